import { readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { createHome, openApplication } from '../support/application.ts'
import { appendEvents } from '../support/home.ts'

const APPEND_OPTIONS = { surfaceOp: 'append' }
const STEP = { turn: 2, step: 1 }
const RUNTIME_CONTEXT = { kind: 'plugin', plugin: '@deepseek-ai/dsh-system-prompt', form: 'snapshot', sections: [] }
const createMessage = (text: string, source: object) => ({
  id: text,
  role: 'user',
  content: [{ type: 'text', text }],
  source,
})
const createAnswer = (content: object[], extraFields = {}) => ({
  ...STEP,
  message: { id: 'm', role: 'assistant', content, source: { kind: 'model', provider: 'p', model: 'm' } },
  ...extraFields,
})

/** Appends a turn that starts at the current time, with `messages` as its user messages. */
function addTurn(log, messages: object[]) {
  log.appendEvent('turn/start', { turn: 2 }, { time: Date.now() }).appendEvent('step/start', STEP)
  for (const message of messages) log.appendEvent('user/message', message, { ...APPEND_OPTIONS, time: Date.now() })
  log.appendEvent('assistant/message', createAnswer([{ type: 'text', text: 'Noted' }]), APPEND_OPTIONS)
  log.appendEvent('step/end', STEP).appendEvent('turn/end', { turn: 2, reason: { kind: 'completed' } })
}

async function openSession(build, options = {}) {
  const home = createHome()
  const session = await home.addSession('a', { idleDays: 90, build, ...options })
  const api = await openApplication(home)
  const getMessages = async (query = {}) => (await api.get('/sessions/a/messages', query)).items
  return { home, session, getMessages, ...api }
}

describe('a turn that no typed prompt starts', () => {
  test.each([
    ['feishu', { kind: 'feishu', chatId: 'c' }],
    ['dsh-im', { kind: 'plugin', plugin: 'dsh-im' }],
    ['webhook', { kind: 'webhook', form: 'notice' }],
    ['schedule', { kind: 'plugin', plugin: 'schedule' }],
    ['user-question-reply', { kind: 'user-question-reply' }],
  ])('from %s is activity, and its prompt is shown and searched', async (source, storedSource) => {
    const initialMessages = [
      createMessage('deploy the quince', storedSource),
      createMessage('sandbox rules', RUNTIME_CONTEXT),
    ]
    const { getMessages, get, searchSessions } = await openSession((log) => addTurn(log, initialMessages))
    expect((await get('/policies/preview', { policy: 'archive', days: 30 })).items).toEqual([])
    expect((await getMessages()).slice(2, 4)).toMatchObject([{ role: 'user', source }, { role: 'context' }])
    expect([await searchSessions('quince'), await searchSessions('sandbox')]).toMatchObject([
      [{ index: 2, role: 'user' }],
      [],
    ])
    expect((await get('/session/outline', { id: 'a' })).items[1]).toEqual({ index: 2, text: 'deploy the quince' })
  })

  test('is activity even if only a notice of DSH’s starts it', async () => {
    const notice = createMessage('The subagent settled', { kind: 'subagent-settled', form: 'notice' })
    const { getMessages, listIds } = await openSession((log) => addTurn(log, [notice]))
    expect([await listIds({ idle: 1 }), (await getMessages())[2].role]).toEqual([[], 'context'])
  })

  test('is read the same when its prompt is appended after its start', async () => {
    const { session, syncCatalog, getMessages } = await openSession((log) => log.appendEvent('turn/start', { turn: 2 }))
    await appendEvents(session, (log) =>
      log.appendEvent('user/message', createMessage('Late', { kind: 'telegram' }), APPEND_OPTIONS),
    )
    await syncCatalog()
    expect(await getMessages({ offset: 2 })).toMatchObject([{ role: 'user', text: 'Late' }])
  })
})

test.each([
  ['a short prompt', 'Typed', true],
  ['a prompt that ends in a later batch', `Typed${' '.repeat(200_000)}`, false],
])('text that an unknown plugin injects around %s is context', async (_name, text, compressed) => {
  const memory = createMessage('remembered', { kind: 'plugin', plugin: 'memory' })
  const build = (log) => addTurn(log, [memory, createMessage(text, { kind: 'user' }), memory])
  const { getMessages, findRow, searchSessions } = await openSession(build, { prompt: null, compressed })
  expect((await getMessages()).map(({ role }) => role)).toEqual(['context', 'user', 'context', 'assistant'])
  expect([(await findRow('a')).title, await searchSessions('remembered')]).toEqual(['Typed', []])
})

test.each([
  ['next-turn', { kind: 'user' }, { blank: false, title: 'Queued' }],
  ['next-turn', { kind: 'webhook' }, { blank: false, title: 'Queued' }],
  ['next-step', { kind: 'user' }, { blank: false, title: 'Queued' }],
  ['next-step', { kind: 'plugin', plugin: 'plan-mode' }, { blank: true, untitled: true }],
])('a message queued for the %s by %j gives %j', async (target, source, expected) => {
  const splice = { target, start: 0, inserted: [createMessage('Queued', source)] }
  const { findRow } = await openSession((log) => log.appendEvent('agent/inbox/spliced', splice), { prompt: null })
  expect(await findRow('a')).toMatchObject(expected)
})

describe.each(['', 'call-1'])('tool calls that share the id %j', (callId) => {
  const addCall = (log, name: string) => log.appendEvent('tool/call', { ...STEP, callId, name, arguments: '{}' })
  const addResult = (log, text: string) =>
    log.appendEvent(
      'tool/result',
      { message: { toolCallId: callId, content: [{ type: 'text', text }] } },
      APPEND_OPTIONS,
    )
  const addAnswer = (log) =>
    log.appendEvent(
      'assistant/message',
      createAnswer([1, 2].map(() => ({ type: 'tool-call', id: callId }))),
      APPEND_OPTIONS,
    )

  test('are paired with their results in order, at any page offset', async () => {
    const { session, syncCatalog, getMessages } = await openSession((log) => addCall(addAnswer(log), 'first'))
    await appendEvents(session, (log) => addResult(addResult(addCall(log, 'second'), 'one'), 'two'))
    await syncCatalog()
    const getPairs = async (offset: number) =>
      (await getMessages({ offset })).map(({ tool }) => `${tool.name} ${tool.result?.text}`)
    expect([await getPairs(2), await getPairs(3)]).toEqual([['first one', 'second two'], ['second two']])
  })
})

describe('every model call counts once', () => {
  const createUsage = (inputTokens: number, outputTokens = 10) => ({ inputTokens, outputTokens })
  const createChunk = (chunk: object) => ['assistant/chunk', { ...STEP, chunk }]
  const createUsageChunk = (input: number) => createChunk({ type: 'usage', usage: createUsage(input) })
  const FINISH_EVENT = createChunk({ type: 'finish' })
  const ANSWER_EVENT = ['assistant/message', createAnswer([], { usage: createUsage(100) }), APPEND_OPTIONS]
  const stream = [{ type: 'chunk', chunk: { type: 'usage', usage: createUsage(70) } }]

  test.each([
    ['a compaction', [ANSWER_EVENT, ['compaction/summary', { summary: [], usage: createUsage(5000, 200) }]], 5100, 210],
    [
      'an answer that repeats its chunks',
      [createUsageChunk(90), createUsageChunk(100), FINISH_EVENT, ANSWER_EVENT],
      100,
      10,
    ],
    [
      'a failed call in chunks',
      [createUsageChunk(70), FINISH_EVENT, ['llm/retry', STEP], createUsageChunk(100), FINISH_EVENT, ANSWER_EVENT],
      170,
      20,
    ],
    ['a failed attempt', [['assistant/attempt', { ...STEP, stream }], ANSWER_EVENT], 170, 20],
    [
      'a replaced answer',
      [ANSWER_EVENT, [ANSWER_EVENT[0], ANSWER_EVENT[1], { surfaceOp: { op: 'replace' } }]],
      100,
      10,
    ],
  ])('with %s', async (_name, events, input, output) => {
    const { get } = await openSession((log) => events.map((event) => log.appendEvent(...event)), { prompt: null })
    expect((await get('/session', { id: 'a' })).tokens).toMatchObject({ input, output })
  })
})

test.each([false, true])(
  'a log replaced in place with the same size and mtime is read again (restart: %s)',
  async (shouldRestart) => {
    const home = createHome()
    const { path } = await home.addSession('a', { title: 'quince', prompt: 'quince', compressed: false })
    utimesSync(path, 1000, 1000)
    let api = await openApplication(home)
    const before = statSync(path)
    writeFileSync(path, readFileSync(path, 'utf8').replaceAll('quince', 'medlar'))
    utimesSync(path, 1000, 1000)
    expect(statSync(path)).toMatchObject({ ino: before.ino, size: before.size, mtimeMs: before.mtimeMs })
    if (shouldRestart) api = await api.close().then(() => openApplication(home))
    await api.syncCatalog()
    expect([
      (await api.findRow('a')).title,
      await api.searchSessions('quince'),
      await api.searchSessions('medlar'),
    ]).toMatchObject(['medlar', [], [{ sessionId: 'a' }]])
  },
)
