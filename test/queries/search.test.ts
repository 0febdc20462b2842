import { expect, test } from 'vitest'
import { createHome, openApplication } from '../support/application.ts'

async function createSearchFunction(prompts: Record<string, string>) {
  const home = createHome()
  for (const [id, prompt] of Object.entries(prompts)) await home.addSession(id, { prompt, answer: 'ok' })
  const { searchSessions } = await openApplication(home)
  const getHighlightedText = ({ snippet, marks }) => marks.map(([from, to]) => snippet.slice(from, to))
  return async (query: string) =>
    Object.fromEntries((await searchSessions(query)).map((hit) => [hit.sessionId, getHighlightedText(hit)]))
}

test('Chinese and Japanese match on any substring', async () => {
  const searchHighlights = await createSearchFunction({
    zh: '请重构auth中间件',
    stop: '你好，世界',
    ja: 'データベースを確認してください',
  })
  for (const query of ['重构', 'auth', '件', '构auth中', '请重构auth中间件'])
    expect(await searchHighlights(query)).toEqual({ zh: [query] })
  for (const query of ['ベース', '確認して', 'だ']) expect(await searchHighlights(query)).toEqual({ ja: [query] })
  expect(await searchHighlights('你好，世界。')).toEqual({ stop: ['你好，世界'] })
  for (const query of ['构重', '好世', 'た']) expect(await searchHighlights(query)).toEqual({})
})

test('words match by prefix, regardless of case, accents and width', async () => {
  const searchHighlights = await createSearchFunction({
    a: 'Le Café de Zoë: ΆΛΦΑ, Ёлка, ＡＰＩ, re\u0301sume\u0301, 데이터베이스를, Łódź, Søren, Straße',
  })
  const expected = {
    cafe: 'Café',
    lodz: 'Łódź',
    soren: 'Søren',
    strasse: 'Straße',
    CAFÉ: 'Café',
    zo: 'Zoë',
    αλφα: 'ΆΛΦΑ',
    елка: 'Ёлка',
    api: 'ＡＰＩ',
    résumé: 're\u0301sume\u0301',
    데이터: '데이터베이스를',
  }
  for (const [query, word] of Object.entries(expected))
    expect(await searchHighlights(query), query).toEqual({ a: [word] })
  expect(await searchHighlights('afe')).toEqual({})
})

test('an emoji or an icon is not part of an adjacent word', async () => {
  const searchHighlights = await createSearchFunction({ a: '🤖deploy done🥳 \uf101branch ⚠️warning' })
  for (const query of ['deploy', 'branch', 'warning'])
    expect(await searchHighlights(query), query).toEqual({ a: [query] })
  expect(await searchHighlights('"deploy done"')).toEqual({ a: ['deploy done'] })
  expect(await searchHighlights('⚠️ warning')).toEqual({ a: ['warning'] })
})

test('quotes make a phrase, and operators are plain text', async () => {
  const searchHighlights = await createSearchFunction({
    a: 'retry with backoff, do NOT call foo.bar(x)',
    b: 'backoff with retry',
  })
  expect(Object.keys(await searchHighlights('retry backoff')).sort()).toEqual(['a', 'b'])
  expect(await searchHighlights('"retry with"')).toEqual({ a: ['retry with'] })
  expect(await searchHighlights('“with retry”')).toEqual({ b: ['with retry'] })
  expect(await searchHighlights('retry NOT')).toEqual({ a: ['retry', 'NOT'] })
  expect(await searchHighlights('foo.bar(')).toEqual({ a: ['foo.bar'] })
  for (const query of [
    'retry OR absent',
    '"retry wi"',
    '*',
    '"',
    '()',
    "'; --",
    'text:retry',
    'NEAR(retry backoff)',
    '\0',
  ])
    expect(await searchHighlights(query), query).toEqual({})
  expect(Object.keys(await searchHighlights('"retry -backoff^'))).toHaveLength(2)
})

test('covers prompts, answers and arguments, but not reasoning, results or injected text', async () => {
  const home = createHome()
  const tools = [{ name: 'bash', args: { command: 'cd x\nargument 路径' }, result: 'output' }]
  await home.addSession('a', {
    prompt: null,
    build: (log) =>
      log.appendTurn({
        context: 'injected',
        prompt: 'question',
        steps: [{ reasoning: 'musing', tools }, { text: 'reply' }],
      }),
  })
  const { searchSessions } = await openApplication(home)
  for (const [query, index] of [
    ['question', 1],
    ['argument', 3],
    ['路径', 3],
    ['reply', 4],
  ])
    expect(await searchSessions(query)).toMatchObject([{ index }])
  for (const query of ['injected', 'musing', 'output', '"question cd"', 'question absent'])
    expect(await searchSessions(query), query).toEqual([])
  expect(await searchSessions('question reply')).toHaveLength(1)
})

test('ranks adjacent words first, applies the filters, and locates a message late in a long log', async () => {
  const home = createHome()
  const appendFillerTurns = (log) =>
    Array.from({ length: 150 }, (_, index) => log.appendTurn({ prompt: `filler ${index}` }))
  await home.addSession('apart', {
    prompt: 'webhook',
    build: (log) => [appendFillerTurns(log), log.appendTurn({ prompt: 'timeout' })],
  })
  await home.addSession('together', {
    archived: true,
    build: (log) => [
      appendFillerTurns(log),
      log.appendTurn({ prompt: `${'word '.repeat(100)}webhook timeout ${'more '.repeat(100)}` }),
    ],
  })
  const { searchSessions, listIds, runAction } = await openApplication(home)
  const hits = await searchSessions('webhook timeout')
  expect(hits).toMatchObject([{ sessionId: 'together', index: 152 }, { sessionId: 'apart' }])
  expect(hits[0].snippet).toMatch(/^…word .*webhook timeout .*…$/)
  expect(await searchSessions('webhook', { state: 'active' })).toMatchObject([{ sessionId: 'apart' }])
  expect([await listIds({ q: 'timeout' }), await listIds({ q: 'timeout', text: true, state: 'active' })]).toEqual([
    [],
    ['apart'],
  ])
  await runAction('trash', ['apart'])
  expect([await searchSessions('webhook'), await searchSessions('webhook', { state: 'trash' })]).toMatchObject([
    [{ sessionId: 'together' }],
    [{ sessionId: 'apart' }],
  ])
})

test('a snippet has its match near the start, so that a narrow row shows it', async () => {
  const home = createHome()
  await home.addSession('a', { prompt: `${'word '.repeat(30)}quince`, answer: `${'字'.repeat(60)}重试` })
  const { searchSessions } = await openApplication(home)
  expect((await searchSessions('quince'))[0].snippet).toBe('…word word word word quince')
  expect((await searchSessions('重试'))[0].snippet).toBe(`…${'字'.repeat(10)}重试`)
})
