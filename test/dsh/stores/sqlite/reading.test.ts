import { compress } from '@mongodb-js/zstd'
import { describe, expect, test, vi } from 'vitest'
import { SqliteStore } from '../../../../server/dsh/stores/sqlite/sqlite-store.ts'
import { DATABASE_KINDS } from '../../../support/sqlite.ts'
import { appendTextTurn, createDatabaseFixture, createLog } from '../../../support/sqlite-fixture.ts'

const createThreeTurnLog = (id = 'a') =>
  appendTextTurn(appendTextTurn(appendTextTurn(createLog(id), 'One'), 'Two'), 'Three')

function createLongLog() {
  const log = createLog('a')
  for (let turn = 0; turn < 300; turn++) appendTextTurn(log, `Prompt ${turn}`)
  return log
}

describe.each(DATABASE_KINDS)('%s', (kind) => {
  test('between batches, DSH can write and truncate its WAL', async () => {
    const log = createLongLog()
    const { database, readBatches } = await createDatabaseFixture(kind, log)
    const batches = readBatches('a')
    await batches.next()
    await database.saveLogs(appendTextTurn(log, 'Meanwhile'))
    expect(database.queryColumn('PRAGMA wal_checkpoint(truncate)')).toEqual([0])
    let lastEvent
    for await (const { events } of batches) lastEvent = events.at(-1) ?? lastEvent
    expect(lastEvent.data.content[0].text).toBe('Meanwhile')
  })

  test('a rewind between batches ends the read with sequence damage', async () => {
    const { database, readBatches } = await createDatabaseFixture(kind, createLongLog())
    const batches = readBatches('a')
    await batches.next()
    database.truncateSession('a', 6)
    expect((await batches.next()).value).toMatchObject({ events: [], next: null, damage: { code: 'sequence' } })
    expect((await batches.next()).done).toBe(true)
  })

  test('the incrementally updated size equals a recomputed one after an append and a rewind', async () => {
    const log = createThreeTurnLog()
    const { database, file, statSession, findLocation } = await createDatabaseFixture(kind, log)
    const recomputeSize = () => new SqliteStore(file).statSession(findLocation('a')).bytes
    const initialSize = statSession('a').bytes
    await database.saveLogs(appendTextTurn(log, 'Four'))
    expect(statSession('a').bytes).toBe(recomputeSize())
    database.truncateSession('a', 6)
    expect(statSession('a').bytes).toBe(recomputeSize())
    expect(recomputeSize()).toBeLessThan(initialSize)
  })
})

test('an idle connection is released without a call to close(), so that DSH can leave WAL mode', async () => {
  const { database, readPrompts } = await createDatabaseFixture('official', createThreeTurnLog())
  await readPrompts('a')
  const disableWal = () =>
    database.withConnection((connection) =>
      connection.exec('PRAGMA busy_timeout = 0').pragma('journal_mode = delete', { simple: true }),
    )
  expect(await vi.waitFor(disableWal, 30_000)).toBe('delete')
})

test('uncommitted rows are not visible and do not block a read', async () => {
  const { database, readPrompts } = await createDatabaseFixture('official', createThreeTurnLog())
  const dshConnection = database.connect().exec('BEGIN IMMEDIATE; DELETE FROM events')
  expect(await readPrompts('a')).toEqual({ prompts: ['One', 'Two', 'Three'], damage: [] })
  dshConnection.close()
})

test('a lock is not reported as damage', async () => {
  const { database, store, findLocation } = await createDatabaseFixture('official', createThreeTurnLog())
  const location = findLocation('a')
  const stat = store.statSession(location)
  store.close()
  const dshConnection = database.connect().exec('PRAGMA journal_mode = delete; BEGIN EXCLUSIVE')
  expect(store.statSession(location)).toEqual(stat)
  await expect(store.readEvents(location, stat, { types: new Set() }).next()).rejects.toThrow(/locked/)
  dshConnection.close()
})

test('packed rows cause no sequence gap', async () => {
  const { database, readPrompts } = await createDatabaseFixture('official', createThreeTurnLog())
  database.exec(`UPDATE events SET type = 'text-chunks', ignorable = 0 WHERE seq = 3; DELETE FROM events WHERE seq = 4`)
  expect(await readPrompts('a')).toEqual({ prompts: ['One', 'Two', 'Three'], damage: [] })
})

test.each([
  ['official', `UPDATE events SET data = '{"cut' WHERE seq = 8`, 'corrupt', ['One', 'Three']],
  ['official', `UPDATE events SET data = x'28b52ffd0000' WHERE seq = 8`, 'corrupt', ['One', 'Three']],
  ['official', 'DELETE FROM events WHERE seq = 8', 'sequence', ['One', 'Three']],
  ['official', `DELETE FROM events WHERE seq > 14; UPDATE events SET data = '' WHERE seq = 14`, 'torn', ['One', 'Two']],
  ['rdb1', `UPDATE t_events SET f_data = 'x' WHERE f_data LIKE '%Two%'`, 'corrupt', ['One', 'Three']],
  ['rdb3', `PRAGMA foreign_keys = off; DELETE FROM t_events WHERE f_data LIKE '%Two%'`, 'corrupt', ['One', 'Three']],
  ['rdb2', 'DELETE FROM t_session_events WHERE f_sequence = 8', 'sequence', ['One', 'Three']],
  ['segments', 'UPDATE frames SET codec = 1 WHERE start_seq = 0', 'corrupt', ['Two', 'Three']],
  ['segments', 'UPDATE frames SET end_seq = 20 WHERE start_seq = 16', 'corrupt', ['One', 'Two', 'Three']],
  ['segments', 'DELETE FROM frames WHERE start_seq = 0', 'sequence', ['Two', 'Three']],
])('%s after "%s" is %s, and the rest is read', async (kind, sql, code, prompts) => {
  const { database, readPrompts } = await createDatabaseFixture(kind, createThreeTurnLog())
  database.exec(sql)
  expect(await readPrompts('a')).toEqual({ prompts, damage: [code] })
})

test('a payload that would decompress past the limit is damage', async () => {
  const { database, readPrompts } = await createDatabaseFixture('official', createThreeTurnLog())
  const oversizedPayload = await compress(
    Buffer.from(JSON.stringify({ content: [{ text: 'x'.repeat(65 * 2 ** 20) }] })),
  )
  database.withConnection((connection) =>
    connection.prepare('UPDATE events SET data = ? WHERE seq = 8').run(oversizedPayload),
  )
  expect(await readPrompts('a')).toEqual({ prompts: ['One', 'Three'], damage: ['corrupt'] })
})

test('a header that cannot be parsed flags only its own session', async () => {
  const { database, readHeader, readPrompts } = await createDatabaseFixture(
    'segments',
    createThreeTurnLog(),
    createThreeTurnLog('b'),
  )
  database.exec(`UPDATE traces SET header = '{' WHERE trace_uuid = 'a'`)
  expect(await readHeader('a')).toMatchObject({ id: 'a', header: null, issues: [{ code: 'unreadable' }] })
  expect([(await readPrompts('a')).prompts.length, (await readHeader('b')).issues]).toEqual([3, []])
})

test('a fork that is its own ancestor is read once, with a sequence gap', async () => {
  const source = appendTextTurn(createLog('source'), 'Shared')
  const { database, readPrompts } = await createDatabaseFixture(
    'segments',
    source,
    appendTextTurn(createLog('a', { parentSession: 'source' }).seedFrom(source), 'Own'),
  )
  database.exec('UPDATE segments SET parent_segment_uuid = segment_uuid WHERE base_seq > 0')
  expect(await readPrompts('a')).toEqual({ prompts: ['Own'], damage: ['sequence'] })
})
