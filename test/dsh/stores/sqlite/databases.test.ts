import { renameSync, rmSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { resolveHome } from '../../../../server/dsh/home.ts'
import { SqliteConnection } from '../../../../server/dsh/stores/sqlite/connection.ts'
import { findDatabases, openSqliteStore, parseDatabasePath } from '../../../../server/dsh/stores/sqlite/index.ts'
import { renderMessage } from '../../../../server/model/messages/render.ts'
import { createHome } from '../../../support/application.ts'
import { writeDatabase } from '../../../support/sqlite.ts'
import { appendTextTurn, createDatabaseFixture, createLog } from '../../../support/sqlite-fixture.ts'

test('discovery in a home without a database returns nothing and creates no file', () => {
  const testHome = createHome()
  expect(findDatabases(testHome.home)).toEqual([])
  expect(testHome.readFiles()).toEqual({})
})

test('databases at the default paths and at --store are discovered, and a location contains its database path', async () => {
  const testHome = createHome()
  const home = resolveHome(testHome.home.root, { store: join(testHome.temporaryDirectory, 'my #1 数据 100%.db') })
  await writeDatabase(home, 'segments', [createLog('c')])
  await writeDatabase(home, 'rdb3', [createLog('b3')])
  await writeDatabase(home, 'rdb1', [createLog('b1')], join(home.root, 'sessions.sqlite'))
  await writeDatabase(home, 'official', [createLog('a')], home.store)
  const databases = findDatabases(home)
  expect(databases.map(({ store, ownedIds }) => [store.kind, ...ownedIds])).toEqual([
    ['sqlite-segments', 'c'],
    ['sqlite-rdb', 'b3'],
    ['sqlite-rdb', 'b1'],
    ['sqlite-official', 'a'],
  ])
  expect(databases.map(({ store }) => parseDatabasePath(store.listLocations()[0]))).toEqual(
    databases.map(({ file }) => file),
  )
  expect(parseDatabasePath(join(home.sessions, 'sqlite:x#y'))).toBeUndefined()
})

test('a database that is also reachable through a symlink is discovered once', async () => {
  const { home, file } = await createDatabaseFixture('official', createLog('a'))
  symlinkSync(file, join(home.root, 'link.db'))
  expect(findDatabases(resolveHome(home.root, { store: join(home.root, 'link.db') }))).toHaveLength(1)
})

test('results keep their object identity until the set of sessions changes', async () => {
  const log = createLog('a')
  const { home, database, store } = await createDatabaseFixture('rdb3', log)
  const getResults = () => [findDatabases(home), store.listLocations(), store.getMetadata()]
  const before = getResults()
  await database.saveLogs(appendTextTurn(log, 'More'))
  expect(getResults().map((result, index) => result === before[index])).toEqual([true, true, true])
  await database.saveLogs(createLog('b'))
  expect(getResults().map((result, index) => result === before[index])).toEqual([false, false, true])
})

test('an unmodified database is not queried, and a write that is only in its WAL is detected', async () => {
  const { home, database, file, store, statSession } = await createDatabaseFixture('official', createLog('a'))
  utimesSync(file, 1000, 1000)
  const readSnapshot = () => [findDatabases(home)[0].ownedIds, statSession('a').fingerprint, store.getMetadata()]
  const before = readSnapshot()
  const transactionSpy = vi.spyOn(SqliteConnection.prototype, 'runTransaction')
  onTestFinished(() => transactionSpy.mockRestore())
  expect(readSnapshot()).toEqual(before)
  expect(transactionSpy).not.toHaveBeenCalled()

  const dshConnection = database.connect().exec('UPDATE sessions SET revision = 9')
  utimesSync(`${file}-wal`, 2000, 2000)
  expect(statSession('a').fingerprint).not.toBe(before[1])
  dshConnection.close()
})

test.each([
  ['official', 'PRAGMA user_version = 15', /Schema 15/],
  [
    'official',
    `PRAGMA user_version = 20; DROP TABLE events; DROP TABLE sessions;
    CREATE TABLE sessions (id INTEGER PRIMARY KEY, session_key TEXT); INSERT INTO sessions VALUES (1, 'a')`,
    /Schema 20/,
  ],
  ['official', 'PRAGMA user_version = 3', /should have the column/],
  ['official', 'ALTER TABLE events DROP COLUMN ignorable', /events\.ignorable/],
  ['rdb3', 'PRAGMA user_version = 4', /Schema 4/],
  ['segments', 'PRAGMA user_version = 3; DROP TABLE traces', /Segment schema 3/],
])('%s after "%s" is reported with the sessions that it owns', async (kind, sql, expectedPattern) => {
  const { home, database, file } = await createDatabaseFixture(kind, createLog('a'))
  database.exec(sql)
  const cause = expect.toSatisfy((message) => expectedPattern.test(renderMessage(message)))
  const problem = { code: 'store-unsupported', cause }
  expect(findDatabases(home)).toEqual([{ file, problem, ownedIds: ['a'] }])
  expect(findDatabases(home)).toBe(findDatabases(home))
  expect(() => openSqliteStore(file)).toThrow(expectedPattern)
})

test("another program's database owns no session", async () => {
  const { home, database } = await createDatabaseFixture('official', createLog('a'))
  database.exec('PRAGMA application_id = 7')
  expect(findDatabases(home)).toMatchObject([{ problem: { code: 'store-unsupported' }, ownedIds: [] }])
})

test('a database that becomes unreadable keeps the sessions last read from it', async () => {
  const { home, file, store } = await createDatabaseFixture('rdb2', createLog('a'))
  findDatabases(home)
  store.close()
  writeFileSync(file, 'not a database '.repeat(100))
  expect(findDatabases(home)).toMatchObject([{ problem: { code: 'store-unreadable' }, ownedIds: ['a'] }])
  expect(() => store.listLocations()).toThrow(/not a database/)
})

test('markers whose database is missing still own their sessions', async () => {
  const { home, file, store } = await createDatabaseFixture('segments', createLog('a'))
  store.close()
  rmSync(file)
  writeFileSync(join(home.sessions, '.segments', 'torn.json'), '{"id":')
  expect(findDatabases(home)).toEqual([
    { file, problem: { code: 'store-unreadable', cause: { code: 'database.missing-file' } }, ownedIds: ['a'] },
  ])
})

test('a database replaced by another kind is read as that kind', async () => {
  const { home, file, store } = await createDatabaseFixture('official', createLog('a'))
  const replacement = await writeDatabase(home, 'rdb2', [createLog('b')], join(home.root, 'other.db'))
  renameSync(replacement.file, file)
  expect([store.listIds(), store.kind]).toEqual([['b'], 'sqlite-rdb'])
})
