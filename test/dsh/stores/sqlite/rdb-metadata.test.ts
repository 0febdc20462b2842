import { expect, test } from 'vitest'
import { DATABASE_KINDS } from '../../../support/sqlite.ts'
import { createDatabaseFixture, createLog } from '../../../support/sqlite-fixture.ts'

const EMPTY_METADATA = { ownsArchive: false, archived: [], pinned: [], scheduled: [], workspaces: [] }
const WORKSPACE = { path: '/work', title: 'work', sessionIds: ['b', 'a'], createdAt: 'then', updatedAt: 'now' }

const LEGACY_TABLES_SQL = `
  UPDATE t_sessions SET f_archived_at = 1234 WHERE f_session_id = 'a';
  UPDATE t_sessions SET f_pinned_seq = 0 WHERE f_session_id = 'b';
  INSERT INTO t_workspaces VALUES ('w', '/work', 'work', 'then', 'now', 0);
  INSERT INTO t_workspace_sessions (f_workspace_id, f_session_id, f_position) VALUES ('w', 'a', 1), ('w', 'b', 0);
  INSERT INTO t_schedule_tasks VALUES ('1', 'b', 'active'), ('2', 'a', 'inactive');`

async function readMetadataAfter(sql: string) {
  const { database, store } = await createDatabaseFixture('rdb3', createLog('a'), createLog('b'))
  database.exec(sql)
  return store.getMetadata()
}

test.each(DATABASE_KINDS)('%s with only sessions does not own the archive state', async (kind) => {
  expect((await createDatabaseFixture(kind, createLog('a'))).store.getMetadata()).toEqual(EMPTY_METADATA)
})

test.each([
  'INSERT INTO t_workspace_state VALUES (1, 1)',
  `INSERT INTO t_storage_records VALUES ('workspace', '', '', '{"initialized":true}')`,
  `INSERT INTO t_storage_records VALUES ('workspace', '', '', 'not JSON')`,
])('the database owns the archive state after "%s", though nothing is archived', async (sql) => {
  expect(await readMetadataAfter(sql)).toEqual({ ...EMPTY_METADATA, ownsArchive: true })
})

test('older releases store the metadata in tables and columns', async () => {
  expect(await readMetadataAfter(`${LEGACY_TABLES_SQL} DROP TABLE t_storage_records`)).toEqual({
    ownsArchive: true,
    archived: [['a', 1234]],
    pinned: ['b'],
    scheduled: ['b'],
    workspaces: [['w', WORKSPACE]],
  })
})

test('storage records take precedence over the tables that they replaced', async () => {
  const recordsSql = `INSERT INTO t_storage_records VALUES
    ('workspace', '', '', '{"archivedSessionIds":["a","elsewhere"]}'),
    ('workspace', 'workspaces', 'new', '${JSON.stringify(WORKSPACE)}'),
    ('schedule', 'tasks', '1', '{"target":{"sessionId":"a"}}'),
    ('schedule', 'tasks', '2', '{"sessionId":"b","status":"inactive"}')`
  expect(await readMetadataAfter(LEGACY_TABLES_SQL + recordsSql)).toEqual({
    ownsArchive: true,
    archived: [
      ['a', 1234],
      ['elsewhere', null],
    ],
    pinned: [],
    scheduled: ['a'],
    workspaces: [['new', WORKSPACE]],
  })
})
