import { existsSync, statSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { deleteDatabaseSessions } from '../../../../server/dsh/stores/sqlite/index.ts'
import { DELETABLE_KINDS } from '../../../support/sqlite.ts'
import { appendTextTurn, createDatabaseFixture, createLog } from '../../../support/sqlite-fixture.ts'

const SECRET = 'quillwort'
const createLogPair = () => [appendTextTurn(createLog('gone'), SECRET), appendTextTurn(createLog('kept'), 'Harmless')]

describe.each(DELETABLE_KINDS)('%s', (kind) => {
  test('only the target sessions are deleted, and the schema and file mode are unchanged', async () => {
    const { database, file, store, buildDeleteTargets, statSession, readPrompts } = await createDatabaseFixture(
      kind,
      ...createLogPair(),
    )
    const readSnapshot = () => [
      database.queryColumn('SELECT sql FROM sqlite_schema ORDER BY name'),
      ...['application_id', 'user_version', 'journal_mode'].map((name) => database.queryColumn(`PRAGMA ${name}`)),
      statSync(file).mode,
      statSession('kept'),
    ]
    const before = readSnapshot()
    await deleteDatabaseSessions(file, buildDeleteTargets('gone'))
    expect(store.listIds()).toEqual(['kept'])
    expect(await readPrompts('kept')).toEqual({ prompts: ['Harmless'], damage: [] })
    expect(readSnapshot()).toEqual(before)
    expect([database.queryColumn('PRAGMA integrity_check'), database.queryColumn('PRAGMA foreign_key_check')]).toEqual([
      ['ok'],
      [],
    ])
  })

  test.each(['wal', 'persist'])('no deleted text remains in free space or a journal, in %s mode', async (mode) => {
    const logs = createLogPair()
    const { database, file, store, buildDeleteTargets } = await createDatabaseFixture(kind)
    for (let turn = 0; turn < 40; turn++)
      await database.saveLogs(
        appendTextTurn(logs[0], `${SECRET} `.repeat(turn * 9)),
        appendTextTurn(logs[1], 'Harmless'),
      )
    store.close()
    // An open connection keeps the WAL file on disk, as a crash would.
    const dshConnection = database.connect()
    dshConnection.pragma(`journal_mode = ${mode}`)
    const [table, column] = kind === 'official' ? ['events', 'data'] : ['t_events', 'f_data']
    dshConnection.exec(`UPDATE ${table} SET ${column} = '{}' WHERE length(${column}) > 2000`)
    expect(statSync(file + (mode === 'wal' ? '-wal' : '-journal')).size).toBeGreaterThan(0)

    await deleteDatabaseSessions(file, buildDeleteTargets('gone'))
    const bytes = database.readRawBytes()
    dshConnection.close()
    expect([bytes.includes(SECRET), bytes.includes('Harmless')]).toEqual([false, true])
  })

  test('events truncated by a rewind are deleted with their session', async () => {
    const { database, file, buildDeleteTargets } = await createDatabaseFixture(
      kind,
      appendTextTurn(appendTextTurn(createLog('gone'), 'One'), SECRET),
    )
    database.truncateSession('gone', 6)
    await deleteDatabaseSessions(file, buildDeleteTargets('gone'))
    expect(database.readRawBytes().includes(SECRET)).toBe(false)
  })

  test('deleting a source keeps its fork, and shared text is deleted with the last session that references it', async () => {
    const source = appendTextTurn(createLog('source'), 'Shared words')
    const fork = appendTextTurn(createLog('fork', { parentSession: 'source' }).seedFrom(source), 'Forked')
    const { database, file, buildDeleteTargets, readPrompts } = await createDatabaseFixture(
      kind,
      appendTextTurn(source, SECRET),
      fork,
    )
    await deleteDatabaseSessions(file, buildDeleteTargets('source'))
    expect(await readPrompts('fork')).toEqual({ prompts: ['Shared words', 'Forked'], damage: [] })
    expect(database.readRawBytes().includes(SECRET)).toBe(false)
    await deleteDatabaseSessions(file, buildDeleteTargets('fork'))
    expect(database.readRawBytes().includes('Shared words')).toBe(false)
  })

  test('deleting a fork keeps its source', async () => {
    const source = appendTextTurn(createLog('source'), 'Shared words')
    const { file, buildDeleteTargets, readPrompts } = await createDatabaseFixture(
      kind,
      source,
      appendTextTurn(createLog('fork', { parentSession: 'source' }).seedFrom(source), SECRET),
    )
    await deleteDatabaseSessions(file, buildDeleteTargets('fork'))
    expect(await readPrompts('source')).toEqual({ prompts: ['Shared words'], damage: [] })
  })

  test('if one session has changed, none is deleted', async () => {
    const logs = createLogPair()
    const { database, file, store, buildDeleteTargets } = await createDatabaseFixture(kind, ...logs)
    const targets = buildDeleteTargets('gone', 'kept')
    await database.saveLogs(appendTextTurn(logs[1], 'More'))
    await expect(deleteDatabaseSessions(file, targets)).rejects.toMatchObject({
      code: 'changed',
      message: expect.stringContaining('kept'),
    })
    expect(store.listIds()).toEqual(['gone', 'kept'])
  })

  test('deletion is idempotent', async () => {
    const { file, store, buildDeleteTargets } = await createDatabaseFixture(kind, ...createLogPair())
    const targets = buildDeleteTargets('gone')
    await deleteDatabaseSessions(file, targets)
    await deleteDatabaseSessions(file, targets)
    expect(store.listIds()).toEqual(['kept'])
  })
})

test('a locked database is not modified', async () => {
  const { database, file, store, buildDeleteTargets } = await createDatabaseFixture('official', ...createLogPair())
  const dshConnection = database.connect().exec('BEGIN IMMEDIATE')
  await expect(deleteDatabaseSessions(file, buildDeleteTargets('gone'))).rejects.toMatchObject({ code: 'store-locked' })
  dshConnection.close()
  expect(store.listIds()).toEqual(['gone', 'kept'])
})

test('text that a reader keeps in the WAL is reported, and deleting again clears it', async () => {
  const { database, file, store, buildDeleteTargets } = await createDatabaseFixture('official', ...createLogPair())
  const targets = buildDeleteTargets('gone')
  const reader = database.connect().exec('BEGIN; SELECT * FROM sessions')
  await expect(deleteDatabaseSessions(file, targets)).rejects.toMatchObject({
    failure: { code: 'database.text-remains' },
  })
  expect(store.listIds()).toEqual(['kept'])
  reader.exec('COMMIT')
  await deleteDatabaseSessions(file, targets)
  expect(database.readRawBytes().includes(SECRET)).toBe(false)
  reader.close()
})

test.each([
  ['another version', 'official', 'PRAGMA user_version = 19'],
  ['a missing column', 'rdb3', 'ALTER TABLE t_events DROP COLUMN f_parent_id'],
  ['a trigger', 'rdb2', 'CREATE TRIGGER audit AFTER DELETE ON t_events BEGIN SELECT 1; END'],
  ['segments', 'segments', ''],
])('a database with %s is refused, with no byte changed', async (_, kind, sql) => {
  const { database, file, store, buildDeleteTargets } = await createDatabaseFixture(kind, ...createLogPair())
  const targets = buildDeleteTargets('gone')
  store.close()
  database.exec(sql)
  const before = database.readRawBytes()
  await expect(deleteDatabaseSessions(file, targets)).rejects.toMatchObject({ code: 'store-unsupported' })
  expect(database.readRawBytes().equals(before)).toBe(true)
})

test('a failure during deletion rolls back the transaction', async () => {
  const { database, file, buildDeleteTargets, readPrompts } = await createDatabaseFixture('rdb3', ...createLogPair())
  database.exec(
    `CREATE TABLE t_new (f_id TEXT REFERENCES t_sessions (f_session_id)); INSERT INTO t_new VALUES ('gone')`,
  )
  await expect(deleteDatabaseSessions(file, buildDeleteTargets('gone'))).rejects.toThrow(/Nothing was deleted/)
  expect(await readPrompts('gone')).toEqual({ prompts: [SECRET], damage: [] })
})

test('a missing database is not created', async () => {
  const { file } = await createDatabaseFixture('official')
  await expect(deleteDatabaseSessions(`${file}.other`, [])).rejects.toMatchObject({ code: 'store-unreadable' })
  expect(existsSync(`${file}.other`)).toBe(false)
})

test('events truncated by a rewind of another session are not deleted', async () => {
  const { database, file, buildDeleteTargets } = await createDatabaseFixture(
    'rdb3',
    createLogPair()[0],
    appendTextTurn(appendTextTurn(createLog('kept'), 'One'), 'Cut off'),
  )
  database.truncateSession('kept', 6)
  await deleteDatabaseSessions(file, buildDeleteTargets('gone'))
  expect(database.readRawBytes().includes('Cut off')).toBe(true)
})

test("only the deleted session is removed from session-rdb's records", async () => {
  const source = appendTextTurn(createLog('kept'), 'Harmless')
  const child = appendTextTurn(
    createLog('gone', { parentSession: 'kept', origin: 'subagent' }).seedFrom(source),
    SECRET,
  )
  const { database, file, buildDeleteTargets } = await createDatabaseFixture('rdb3', source, child)
  database.exec(`
    UPDATE t_sessions SET f_title = '${SECRET}' WHERE f_session_id = 'gone';
    INSERT INTO t_session_projcache_row (f_session_id, f_val) VALUES ('gone', '${SECRET}'), ('kept', 'title');
    INSERT INTO t_event_usage SELECT f_event_id, 1 FROM t_events WHERE f_type = 'assistant/message';
    INSERT INTO t_workspaces (f_workspace_id) VALUES ('w');
    INSERT INTO t_workspace_sessions (f_workspace_id, f_session_id) VALUES ('w', 'gone'), ('w', 'kept');
    INSERT INTO t_storage_records VALUES
      ('workspace', '', '', '{"archivedSessionIds":["gone","kept"],"pinnedSessionIds":["gone"],"novel":1}'),
      ('workspace', 'workspaces', 'w', '{"sessionIds":["kept","gone"],"path":"/work"}'),
      ('message_feedback', 'sessions', 'gone', '"${SECRET}"'),
      ('schedule', 'tasks', 't', '{"sessionId":"gone"}')`)
  await deleteDatabaseSessions(file, buildDeleteTargets('gone'))
  expect(database.queryColumn('SELECT f_value FROM t_storage_records ORDER BY rowid')).toEqual([
    '{"archivedSessionIds":["kept"],"pinnedSessionIds":[],"novel":1}',
    '{"sessionIds":["kept"],"path":"/work"}',
    '{"sessionId":"gone"}',
  ])
  expect(database.queryColumn('SELECT f_session_id FROM t_workspace_sessions')).toEqual(['kept'])
  expect(database.queryColumn('SELECT f_val FROM t_session_projcache_row')).toEqual(['title'])
  expect(database.queryColumn('SELECT f_subagent FROM t_event_usage')).toEqual([0])
  expect(database.readRawBytes().includes(SECRET)).toBe(false)
})
