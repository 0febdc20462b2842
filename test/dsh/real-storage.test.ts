/** Checks dsh-attic's reads and writes against DSH's own code: the store of 0.1.5 and the validator of 0.2.0. */
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { expect, onTestFinished, test } from 'vitest'
import { createHome, findFilesContaining, openApplication } from '../support/application.ts'
import { importDshPackage, openWithDshLease, readEventsWithDsh, withDshStorage } from '../support/dsh-libraries.ts'
import type { TestHome } from '../support/home.ts'

const TOOLS = [
  { name: 'bash', args: { command: 'ls quince' }, result: 'one.txt' },
  { name: 'read', args: { path: 'absent' }, result: 'No such file', error: true },
]
const addToolTurn = (log) =>
  log.appendTurn({
    prompt: '列出文件',
    context: 'Injected',
    steps: [{ reasoning: 'Thinking', tools: TOOLS }, { text: 'Done' }],
  })

const listDshIds = (home: TestHome) =>
  withDshStorage(home, async ({ sessionPersistence }) =>
    (await sessionPersistence.list()).map(({ header }) => header.id).sort(),
  )

/** Returns the row and messages of session `id`, without the fields that depend on the log format. */
async function readThroughApi({ get, findRow }, id: string) {
  const { items } = await get(`/sessions/${id}/messages`)
  const { bytes: _bytes, familyBytes: _familyBytes, version: _version, ...summary } = await findRow(id)
  return { summary, messages: items }
}

test('a session and its fork read the same after 0.1.5 has migrated them', async () => {
  const home = createHome()
  const source = await home.addSession('source', { title: 'Fruit', build: addToolTurn })
  const fork = await home.addSession('fork', { forkOf: source.log })
  const api = await openApplication(home)
  const readSnapshot = async () => [
    await readThroughApi(api, 'source'),
    await readThroughApi(api, 'fork'),
    (await api.searchSessions('quince')).map(({ id }) => id).sort(),
  ]
  const before = await readSnapshot()
  expect(before[0].messages.length).toBeGreaterThan(5)
  for (const { id, directory } of [source, fork]) {
    await readEventsWithDsh(home, id)
    expect(readdirSync(directory)).toContain('session.v3.jsonl.zstd')
  }
  await api.syncCatalog()
  expect(await readSnapshot()).toEqual(before)
})

test('trash, untrash and delete include both log files of a migrated session', async () => {
  const home = createHome()
  const { directory } = await home.addSession('a', { title: 'Confidential', build: addToolTurn })
  await home.addSession('child', { subagentOf: 'a' })
  await home.addSession('other')
  const events = await readEventsWithDsh(home, 'a')
  expect(readdirSync(directory).sort()).toEqual(['session.jsonl.zstd', 'session.lock', 'session.v3.jsonl.zstd'])
  const readLogs = () => Object.entries(home.readFiles()).filter(([path]) => path.startsWith('sessions'))
  const logs = Object.fromEntries(readLogs())
  const { runAction } = await openApplication(home)

  expect(await runAction('trash', ['a'])).toEqual({ a: 'done', child: 'done' })
  expect([await listDshIds(home), existsSync(directory)]).toEqual([['other'], false])

  expect(await runAction('untrash', ['a'])).toEqual({ a: 'done', child: 'done' })
  expect(Object.fromEntries(readLogs())).toEqual(logs)
  expect([await listDshIds(home), await readEventsWithDsh(home, 'a')]).toEqual([['a', 'child', 'other'], events])

  expect(await runAction('delete', ['a'])).toEqual({ a: 'done', child: 'done' })
  expect([await listDshIds(home), existsSync(directory), findFilesContaining(home, 'Confidential')]).toEqual([
    ['other'],
    false,
    [],
  ])
  await expect(readEventsWithDsh(home, 'a')).rejects.toMatchObject({ name: 'SessionPersistenceNotFoundError' })
  expect((await readEventsWithDsh(home, 'other')).length).toBeGreaterThan(0)
})

test.skipIf(process.platform === 'win32').each(['archive', 'trash', 'delete'])(
  '%s refuses a session for as long as 0.1.5 has it open for writing',
  async (action) => {
    const home = createHome()
    await home.addSession('a')
    const closeSession = await openWithDshLease(home, 'a')
    onTestFinished(closeSession)
    const { runAction } = await openApplication(home)
    expect(await runAction(action, ['a'])).toEqual({ a: 'in-use' })
    await closeSession()
    expect(await runAction(action, ['a'])).toEqual({ a: 'done' })
  },
)

test('a format 4 log reads as format 0 does, and 0.2.0 accepts it after trash and untrash', async () => {
  const [{ validateStoredEvents }, { foldSurface, interruptedTurnClosers }] = await Promise.all(
    ['dsh-session-persistence', 'dsh-session'].map((name) => importDshPackage('0.2.0-validator', name)),
  )
  const home = createHome()
  const build = (log) => addToolTurn(log).appendCompaction('Summary')
  const options = { prompt: 'Prompt', answer: 'Answer', createdAt: 1000, compressed: false, build }
  await home.addSession('old', options)
  const { path } = await home.addSession('new', { ...options, version: 4 })
  const api = await openApplication(home)
  for (const action of ['trash', 'untrash']) expect(await api.runAction(action, ['new'])).toEqual({ new: 'done' })
  await api.syncCatalog()
  expect((await readThroughApi(api, 'new')).messages).toEqual((await readThroughApi(api, 'old')).messages)

  const lines = readFileSync(path, 'utf8').trimEnd().split('\n')
  const [header, ...events] = lines.map((line) => JSON.parse(line))
  validateStoredEvents(header, events)
  expect([foldSurface(events).nodes.length, interruptedTurnClosers(events)]).toEqual([1, []])
})
