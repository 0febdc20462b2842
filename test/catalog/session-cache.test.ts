import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test, vi } from 'vitest'
import { encodeLog } from '../../server/demo/log-builder.ts'
import { resolveHome } from '../../server/dsh/home.ts'
import { JsonlStore } from '../../server/dsh/stores/jsonl-store.ts'
import {
  buildCacheRecord,
  createHome,
  listIssueCodes,
  openApplication,
  writeProjectionCache,
} from '../support/application.ts'
import { appendEvents, DAY_MS } from '../support/home.ts'

describe.each([0, 1, 2, 3, 4])('format %i', (version) => {
  test.each([true, false])('is read, compressed: %s', async (compressed) => {
    const home = createHome()
    const tools = [
      { name: 'bash', args: { command: 'ls' }, result: 'a.txt' },
      { name: 'read', args: { path: 'b' }, result: 'gone', error: true },
    ]
    await home.addSession('a', {
      version,
      compressed,
      prompt: null,
      title: 'Listing',
      build: (log) =>
        log.appendTurn({
          context: 'injected',
          prompt: 'List 文件',
          steps: [
            { reasoning: 'think', tools },
            { reasoning: 'again', text: 'One file' },
          ],
        }),
    })
    const { get } = await openApplication(home)

    expect(await get('/session', { id: 'a' })).toMatchObject({
      title: 'Listing',
      firstPrompt: 'List 文件',
      format: version,
      messages: 2,
      toolCalls: 2,
      model: 'deepseek-v4-flash',
      blank: false,
      issues: [],
      data: { log: true, cache: false },
    })
    expect(await get('/sessions/a/messages')).toMatchObject({
      total: 6,
      items: [
        { role: 'context', text: 'injected' },
        { role: 'user', text: 'List 文件' },
        { role: 'reasoning', text: '', reasoning: 'think' },
        { role: 'tool', tool: { name: 'bash', result: { text: 'a.txt', error: false } } },
        { role: 'tool', tool: { name: 'read', result: { text: 'gone', error: true } } },
        { role: 'assistant', text: 'One file', reasoning: 'again' },
      ],
    })
  })

  test('a fork shows its own first prompt, and counts only its own tokens', async () => {
    const home = createHome()
    const source = await home.addSession('source', { version, title: 'Source' })
    await home.addSession('fork', { version, forkOf: source.log, prompt: null })
    await home.addSession('used', { version, forkOf: source.log, prompt: 'Try a queue' })
    const { get } = await openApplication(home)
    expect(await get('/session', { id: 'fork' })).toMatchObject({
      kind: 'fork',
      inherited: 2,
      tokens: { input: 0, output: 0 },
    })
    expect(await get('/session', { id: 'used' })).toMatchObject({
      title: 'Source',
      firstPrompt: 'Try a queue',
      messages: 4,
      parent: { id: 'source' },
    })
  })
})

test('one list contains every kind of session, and reading modifies no file', async () => {
  const home = createHome()
  await home.addSession('active')
  await home.addSession('archived', { archived: true })
  await home.addSession('child', { subagentOf: 'archived' })
  await home.addSession('grandchild', { subagentOf: 'child' })
  await home.addSession('blank', { prompt: null })
  await home.addSession('loose', { registered: false })
  await home.addSession('3f2b6c1e-0000-4000-8000-000000000000', { subagentOf: 'gone' })
  await home.registerSession('dead', { archived: true })
  writeProjectionCache(home, {
    dead: buildCacheRecord('Lost one'),
    cached: buildCacheRecord('Only cached'),
    active: buildCacheRecord('x'),
  })
  const before = home.readFiles()
  const { listIds, findRow, get, searchSessions, close } = await openApplication(home)

  expect(await listIds({ state: 'active' })).toEqual([
    '3f2b6c1e-0000-4000-8000-000000000000',
    'active',
    'blank',
    'cached',
    'loose',
  ])
  expect(await listIds({ state: 'archived' })).toEqual(['archived', 'child', 'dead', 'grandchild'])
  expect(await listIds({ state: 'archived', fold: true })).toEqual(['archived', 'dead'])
  expect(await findRow('archived')).toMatchObject({ subagents: 2, archivedAt: null })
  expect(await findRow('grandchild')).toMatchObject({ project: 'workspace-1' })
  expect(await findRow('loose')).toMatchObject({ project: 'unregistered' })
  expect(await findRow('dead')).toMatchObject({
    title: 'Lost one',
    bytes: 0,
    blank: false,
    issues: [{ code: 'data-missing' }],
  })
  expect(await listIds({ kind: 'orphan' })).toEqual(['3f2b6c1e-0000-4000-8000-000000000000'])
  expect((await get('/session', { id: 'active' })).data).toEqual({ log: true, cache: true })
  await Promise.all([
    get('/session/preview', { id: 'active' }),
    searchSessions('prompt'),
    get('/storage'),
    get('/health'),
  ])
  await close()
  expect(home.readFiles()).toEqual(before)
})

test('a title is the label, else the last title, else the first human prompt, else a placeholder', async () => {
  const home = createHome()
  await home.addSession('twice', { title: 'First', build: (log) => log.appendTitle('Second') })
  await home.addSession('untitled', {
    prompt: null,
    build: (log) => log.appendTurn({ context: 'Injected', prompt: '\x1b[31mFix\x1b[0m\n the  build' }),
  })
  await home.addSession('empty', { prompt: null })
  await home.addSession('labelled', {
    subagentOf: 'twice',
    title: 'Inherited',
    build: (log) => log.appendLabel('Audit callers'),
  })
  const titles = Object.fromEntries(
    (await (await openApplication(home)).listSessions()).map(({ id, title }) => [id, title]),
  )
  expect(titles).toEqual({
    twice: 'Second',
    untitled: 'Fix the build',
    empty: 'Untitled session',
    labelled: 'Audit callers',
  })
})

test('a prompt appended to a header-only log, or an image alone, is not blank', async () => {
  const home = createHome()
  const lateSession = await home.addSession('late', { prompt: null })
  await home.addSession('image', {
    prompt: null,
    build: (log) => log.appendTurn({ prompt: [{ type: 'image', attachment: { attachmentId: 'sha256:0' } }] }),
  })
  const { listIds, syncCatalog } = await openApplication(home)
  expect(await listIds({ kind: 'blank' })).toEqual(['late'])
  await appendEvents(lateSession, (log) => log.appendTurn({ prompt: 'Hello' }))
  await syncCatalog()
  expect(await listIds({ kind: 'blank' })).toEqual([])
})

test('a directory is read from its highest format and sized by all its files', async () => {
  const home = createHome()
  const oldSession = await home.addSession('both', { title: 'Stale' })
  const currentSession = await home.addSession('both', { version: 3, title: 'Current' })
  writeFileSync(join(oldSession.directory, 'notes.txt'), '12345')
  await home.addSession('four', { version: 4 })
  await home.addSession('future', { version: 99 })
  const { findRow } = await openApplication(home)
  expect(await findRow('both')).toMatchObject({
    title: 'Current',
    bytes: readFileSync(oldSession.path).length + readFileSync(currentSession.path).length + 5,
    issues: [],
  })
  expect(listIssueCodes(await findRow('four'))).toEqual([])
  expect(listIssueCodes(await findRow('future'))).toEqual(['newer-format'])
  expect((await findRow('future')).bytes).toBeGreaterThan(0)
})

describe('the catalog', () => {
  test('after a restart, only appended bytes are read', async () => {
    const home = createHome()
    await home.addSession('still')
    const growingSession = await home.addSession('growing')
    await (await openApplication(home)).close()
    const indexedBytes = readFileSync(growingSession.path).length
    await appendEvents(growingSession, (log) => log.appendTurn({ prompt: 'More' }))

    const readEventsSpy = vi.spyOn(JsonlStore.prototype, 'readEvents')
    const { get } = await openApplication(home)
    expect(readEventsSpy.mock.calls.map(([location, , { from }]) => [location, from?.position])).toEqual([
      [growingSession.directory, indexedBytes],
    ])
    readEventsSpy.mockRestore()
    expect((await get('/session', { id: 'growing' })).messages).toBe(3)
  })

  test('a copied home never refers to the original’s files', async () => {
    const home = createHome()
    await home.addSession('a')
    await (await openApplication(home)).close()
    cpSync(home.home.root, join(home.temporaryDirectory, 'copy'), { recursive: true })
    const before = home.readFiles()
    expect(
      await (await openApplication(home, { home: resolveHome(join(home.temporaryDirectory, 'copy')) })).runAction(
        'delete',
        ['a'],
      ),
    ).toEqual({
      a: 'done',
    })
    expect(home.readFiles()).toEqual(before)
  })

  test('new, changed and removed sessions are detected without a manual sync', async () => {
    const home = createHome()
    const oldSession = await home.addSession('old', { registered: false })
    const { listIds, searchSessions } = await openApplication(home, { resident: true })
    await home.addSession('new', { cwd: '/somewhere/else' })
    await expect.poll(listIds, { timeout: 20_000 }).toEqual(['new', 'old'])
    await appendEvents(oldSession, (log) => log.appendTurn({ prompt: 'pomegranate' }))
    await expect.poll(() => searchSessions('pomegranate'), { timeout: 20_000 }).toHaveLength(1)
    rmSync(oldSession.directory, { recursive: true })
    await expect.poll(listIds, { timeout: 20_000 }).toEqual(['new'])
  })
})

test('any page of a long log equals that range of the transcript, and reads only its own frames', async () => {
  const home = createHome()
  const session = await home.addSession('long', { prompt: null })
  for (let turn = 0; turn < 700; turn++)
    session.log.appendTurn({
      prompt: `Prompt ${turn}`,
      steps: [{ tools: [{ name: 'bash', args: { turn }, result: `Result ${turn}` }] }, { text: `Answer ${turn}` }],
    })
  writeFileSync(session.path, await encodeLog(session.log, true, 1))
  const { get } = await openApplication(home)
  const readEventsSpy = vi.spyOn(JsonlStore.prototype, 'readEvents')
  for (const turn of [0, 17, 350, 699]) {
    expect(await get('/sessions/long/messages', { offset: turn * 3, limit: 3 })).toMatchObject({
      total: 2100,
      items: [{ text: `Prompt ${turn}` }, { tool: { result: { text: `Result ${turn}` } } }, { text: `Answer ${turn}` }],
    })
  }
  expect(readEventsSpy.mock.lastCall[2].from.position).toBeGreaterThan(readFileSync(session.path).length * 0.98)
  readEventsSpy.mockRestore()
  expect((await get('/sessions/long/messages', { offset: 2100 })).items).toEqual([])
  expect((await get('/session/outline', { id: 'long' })).items.at(-1)).toEqual({ index: 2097, text: 'Prompt 699' })
  expect((await get('/session/preview', { id: 'long' })).items.filter(({ role }) => role !== 'tool')).toHaveLength(6)
})

describe('archive times', () => {
  test('are imported from dsh-web, with or without the session- id prefix, unless there was activity since', async () => {
    const home = createHome()
    await home.addSession('bare', { archived: true, idleDays: 10 })
    await home.addSession('busy', { archived: true, idleDays: 1 })
    const archivedAt = Date.now() - 5 * DAY_MS
    home.writeFile('dsh-session-archive/archive-ledger.json', {
      version: 1,
      entries: { 'session-bare': { archivedAt }, busy: { archivedAt } },
    })
    const { findRow } = await openApplication(home)
    expect([(await findRow('bare')).archivedAt, (await findRow('busy')).archivedAt]).toEqual([archivedAt, null])
  })

  test('are recorded when DSH archives a session', async () => {
    const home = createHome()
    await home.addSession('a')
    const { findRow } = await openApplication(home)
    const before = Date.now()
    await home.registerSession('a', { archived: true })
    expect((await findRow('a')).archivedAt).toBeGreaterThanOrEqual(before)
  })
})

test('ids in an archive manager’s pending file count as pending cleanup', async () => {
  const home = createHome()
  await home.addSession('real', { archived: true })
  await home.registerSession('left', { archived: true })
  home.writeFile('storages/archive-manager-pending.json', { version: 1, pending: ['left', 'real'] })
  const { listIds, get } = await openApplication(home)
  expect(await listIds()).toEqual(['real'])
  expect((await get('/status')).pendingCleanup).toBe(1)
})
