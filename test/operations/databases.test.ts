import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { LogBuilder } from '../../server/demo/log-builder.ts'
import { resolveHome } from '../../server/dsh/home.ts'
import { createHome, findFilesContaining, listIssueCodes, openApplication } from '../support/application.ts'
import { DATABASE_KINDS, DELETABLE_KINDS, writeDatabase } from '../support/sqlite.ts'
import { extractZip, formatPlainLog } from '../support/zip.ts'

const parseLog = (log: string | Buffer) =>
  log
    .toString()
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line))

async function createDatabaseHome(kind, getDatabasePath?: (home) => string) {
  const home = createHome()
  const version = { segments: 4, rdb3: 3 }[kind] ?? 0
  const createLog = (id: string, header = {}) =>
    new LogBuilder({ version, id, createdAt: 1, cwd: home.projectDirectory, ...header })
  const tools = [{ name: 'bash', args: {}, result: 'long '.repeat(2000) }]
  const parent = createLog('parent').appendTurn({ prompt: 'Shared apricot', steps: [{ text: 'Yes', tools }] })
  const fork = createLog('fork', { parentSession: 'parent' }).seedFrom(parent).appendTurn({ prompt: 'Forked' })
  parent.appendCompaction('Summary').appendTurn({ prompt: 'Private quince' }).appendCompaction('Again')
  const child = createLog('child', { parentSession: 'parent', origin: 'subagent' }).appendTurn({
    prompt: 'Private medlar',
  })
  const database = await writeDatabase(home.home, kind, [parent, child, fork], getDatabasePath?.(home))
  for (const id of ['parent', 'fork']) await home.registerSession(id)
  return { home, database, logs: { parent, child, fork } }
}

const exportLog = async ({ downloadExport }, id: string) =>
  parseLog(Object.values(extractZip(await downloadExport([id], 'zip')))[0])

describe.each(DATABASE_KINDS)('a home with the store %s', (kind) => {
  test('is listed, read, searched and archived, and has no trash', async () => {
    const { home } = await createDatabaseHome(kind)
    const { listIds, get, searchSessions, runAction, findRow } = await openApplication(home)
    expect(await listIds()).toEqual(['child', 'fork', 'parent'])
    expect((await get('/sessions/child/messages')).items).toMatchObject([{ role: 'user', text: 'Private medlar' }])
    expect(await searchSessions('quince')).toMatchObject([{ sessionId: 'parent' }])
    expect(await runAction('trash', ['fork'])).toEqual({ fork: 'no-trash' })
    expect(await runAction('archive', ['fork'])).toEqual({ fork: 'done' })
    expect([home.readRegistry().global.archivedSessionIds, (await findRow('fork')).archived]).toEqual([['fork'], true])
    expect((await get('/health')).findings).toEqual([])
  })

  test('is exported as the logs that DSH would have written, which another home imports', async () => {
    const { home, logs } = await createDatabaseHome(kind)
    const api = await openApplication(home)
    // The rdb2 schemas do not store sourceEventSeqs, and DSH requires that field only on replace events.
    const toExpectedEvent = ({ sourceEventSeqs, ...event }) =>
      /rdb2/.test(kind) && event.surfaceOp?.op !== 'replace' ? event : { ...event, sourceEventSeqs }
    for (const [id, log] of Object.entries(logs))
      expect(await exportLog(api, id)).toEqual(parseLog(formatPlainLog(log)).map(toExpectedEvent))

    const archive = await api.downloadExport(['parent', 'fork'], 'zip')
    const otherApi = await openApplication(createHome())
    expect(await otherApi.applyPlan(await otherApi.post('/imports', archive))).toEqual({
      parent: 'done',
      child: 'done',
      fork: 'done',
    })
    expect((await api.downloadExport(['parent'], 'markdown')).toString()).toContain('Private medlar')
  })
})

test.each(DELETABLE_KINDS)('a delete in %s leaves no text except the events that a fork shares', async (kind) => {
  const { home } = await createDatabaseHome(kind)
  const { createPlan, applyPlan, listIds, get, downloadExport, post } = await openApplication(home)
  const archive = await downloadExport(['parent'], 'zip')
  const plan = await createPlan('delete', ['parent'])
  expect(plan).toMatchObject({ notes: ['no-trash'], forks: [{ id: 'fork' }] })
  expect(await applyPlan(plan)).toEqual({ parent: 'done', child: 'done' })
  expect(await listIds()).toEqual(['fork'])
  expect((await get('/sessions/fork/messages')).items[0].text).toBe('Shared apricot')
  expect(await applyPlan(await post('/imports', archive))).toEqual({ parent: 'uses-database', child: 'uses-database' })
  expect(['quince', 'medlar'].flatMap((text) => findFilesContaining(home, text))).toEqual([])
})

test('the segment store refuses a delete', async () => {
  const { home } = await createDatabaseHome('segments')
  expect(await (await openApplication(home)).runAction('delete', ['fork'])).toEqual({ fork: 'read-only-store' })
})

test('a database that stores the archive state is authoritative, so archive and unarchive are refused', async () => {
  const { home, database } = await createDatabaseHome('rdb3')
  database.exec(
    `INSERT INTO t_workspace_state VALUES (1, 1); UPDATE t_sessions SET f_archived_at = 9e12 WHERE f_session_id = 'fork'`,
  )
  const { runAction, listIds, get } = await openApplication(home)
  expect(await listIds({ state: 'archived' })).toEqual(['fork'])
  expect(await runAction('unarchive', ['fork'])).toEqual({ fork: 'store-owns-archive' })
  expect(await runAction('archive', ['parent'])).toEqual({ parent: 'store-owns-archive', child: 'store-owns-archive' })
  expect((await get('/policies/preview', { policy: 'archive', days: 1 })).items).toEqual([])
})

test('an unknown schema is reported, and operations on its sessions are refused', async () => {
  const { home, database } = await createDatabaseHome('official')
  database.exec('PRAGMA user_version = 19')
  const { runAction, findRow, get } = await openApplication(home)
  expect((await get('/status')).notices).toMatchObject([{ code: 'store-unsupported' }])
  expect(listIssueCodes(await findRow('fork'))).toEqual(['unsupported-store'])
  for (const action of ['archive', 'trash', 'delete'])
    expect(await runAction(action, ['fork'])).toEqual({ fork: 'store-unavailable' })
  expect((await get('/health')).findings).toEqual([])
  expect(database.queryColumn('SELECT count(*) FROM sessions')).toEqual([3])
})

test('a database at a custom path is used when the store option specifies it', async () => {
  const { home, database } = await createDatabaseHome('official', ({ temporaryDirectory }) =>
    join(temporaryDirectory, 'else#where', 'my.db'),
  )
  const { runAction, listIds } = await openApplication(home, {
    home: resolveHome(home.home.root, { store: database.file }),
  })
  expect(await runAction('delete', ['fork'])).toEqual({ fork: 'done' })
  expect(await listIds()).toEqual(['child', 'parent'])
})

test('an export from the official store preserves agentPreset, packed rows, ignorable and sourceEventSeqs', async () => {
  const { home, database, logs } = await createDatabaseHome('official')
  const seq = logs.child.lines.length
  database.exec(`
    UPDATE sessions SET agent_preset = 'coder', delegation_depth = NULL;
    INSERT INTO events VALUES ('child', ${seq}, 'text-chunks', 7, '{"texts":["a","b"]}', NULL, NULL, 0),
      ('child', ${seq + 2}, 'other', 8, '{}', x'AC0202D904', NULL, 1), ('child', ${seq + 3}, 'none', 9, '{}', x'', NULL, NULL)`)
  const lines = await exportLog(await openApplication(home), 'child')
  expect(lines[0]).toMatchObject({ agentPreset: 'coder', delegationDepth: 0 })
  expect(lines.slice(-3)).toEqual([
    { type: 'text-chunks', seq0: seq, time0: 7, data: { texts: ['a', 'b'] } },
    { type: 'other', seq: seq + 2, time: 8, data: {}, sourceEventSeqs: [300, 301, 0], ignorable: true },
    { type: 'none', seq: seq + 3, time: 9, data: {}, sourceEventSeqs: [] },
  ])
})

test.each([
  ['rdb1', 't_events'],
  ['rdb2', 't_session_events'],
])('an export from %s references events by their index in the log, not by f_original_seq', async (kind, table) => {
  const { home, database, logs } = await createDatabaseHome(kind)
  database.exec(`
    UPDATE ${table} SET f_original_seq = f_original_seq + 100, f_surface_op = iif(f_surface_op LIKE '{%',
      json_set(f_surface_op, '$.start', f_surface_op ->> 'start' + 100, '$.end', f_surface_op ->> 'end' + 100), f_surface_op)`)
  if (kind === 'rdb1')
    database.exec(`UPDATE t_events SET f_source_event_seqs = (SELECT json_insert(json_group_array(value + 100), '$[#]', 999)
      FROM json_each(f_source_event_seqs)) WHERE f_source_event_seqs IS NOT NULL`)
  const filterReplaceEvents = (events) => events.filter(({ surfaceOp }) => surfaceOp?.op === 'replace')
  expect(filterReplaceEvents(await exportLog(await openApplication(home), 'parent'))).toEqual(
    filterReplaceEvents(parseLog(formatPlainLog(logs.parent))),
  )
})
