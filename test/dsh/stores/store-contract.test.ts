import { randomBytes } from 'node:crypto'
import { appendFileSync, renameSync, writeFileSync } from 'node:fs'
import { afterEach, beforeEach, describe, expect, test } from 'vitest'
import { writeLog } from '../../../server/demo/home-builder.ts'
import { encodeLines, encodeLog, LogBuilder } from '../../../server/demo/log-builder.ts'
import { createEmptySummary, SUMMARY_EVENT_TYPES, summarizeEvents } from '../../../server/dsh/log/summary.ts'
import { JsonlStore } from '../../../server/dsh/stores/jsonl-store.ts'
import { openSqliteStore } from '../../../server/dsh/stores/sqlite/index.ts'
import { TestHome } from '../../support/home.ts'
import { DATABASE_KINDS, writeDatabase } from '../../support/sqlite.ts'

const EVENT_TYPES = new Set([
  ...SUMMARY_EVENT_TYPES,
  'tool/result',
  'step/start',
  'step/end',
  'turn/end',
  'compaction/start',
  'compaction/end',
])

function createJsonlFactory(compressed: boolean) {
  return async ({ home }: TestHome) => {
    const storedLogs = new Map()
    const saveLogs = async (...logs: LogBuilder[]) => {
      for (const log of logs) {
        const storedLog = storedLogs.get(log.header.id)
        if (storedLog) appendFileSync(storedLog.path, await encodeLines(log.lines.slice(storedLog.length), compressed))
        const path = storedLog?.path ?? (await writeLog(home, log, { compressed }))
        storedLogs.set(log.header.id, { log, path, length: log.lines.length })
      }
    }
    const truncateSession = async (id: string, length: number) => {
      const { log, path } = storedLogs.get(id)
      writeFileSync(
        path,
        await encodeLog({ headerLine: log.headerLine, lines: log.lines.slice(0, length) }, compressed),
      )
      storedLogs.get(id).length = length
    }
    const recreateSession = async (id: string) => {
      const { log, path } = storedLogs.get(id)
      writeFileSync(`${path}.tmp`, await encodeLog(log, compressed))
      renameSync(`${path}.tmp`, path)
    }
    return { store: new JsonlStore(home.sessions), writer: { saveLogs, truncateSession, recreateSession } }
  }
}

const createSqliteFactory =
  (kind) =>
  async ({ home }: TestHome) => {
    const writer = await writeDatabase(home, kind, [])
    return { store: openSqliteStore(writer.file), writer }
  }

const FORMAT_VERSIONS = { official: 0, rdb1: 0, rdb2: 2, rdb3: 4, segments: 4 }

describe.each([
  { name: 'compressed JSONL', version: 4, createStore: createJsonlFactory(true) },
  { name: 'plain JSONL', version: 0, createStore: createJsonlFactory(false) },
  ...DATABASE_KINDS.map((kind) => ({
    name: `SQLite ${kind}`,
    version: FORMAT_VERSIONS[kind],
    createStore: createSqliteFactory(kind),
  })),
])('$name', ({ version, createStore }) => {
  let testHome: TestHome
  let store
  let writer

  beforeEach(async () => {
    testHome = new TestHome()
    ;({ store, writer } = await createStore(testHome))
  })
  afterEach(() => {
    store.close()
    testHome.remove()
  })

  const createLog = (id: string, header = {}) =>
    new LogBuilder({ version, id, createdAt: 1_700_000_000_000, cwd: '/work/项目', ...header })
  const appendTextTurn = (log: LogBuilder, prompt: string, text = 'Done') =>
    log.appendTurn({ prompt, steps: [{ text }] })
  const appendLargeTurns = (log: LogBuilder, turnCount = 150) => {
    for (let turn = 0; turn < turnCount; turn++)
      appendTextTurn(log, `Prompt ${turn}`, randomBytes(turn % 10 ? 900 : 6000).toString('base64'))
    return log
  }
  const pickEventFields = ({ type, seq, time, data, surfaceOp }) => ({ type, seq, time, data, surfaceOp })
  const parseEvents = (log: LogBuilder) => log.lines.map((line) => pickEventFields(JSON.parse(line)))

  async function readSession(id: string, { from = undefined, types = EVENT_TYPES } = {}) {
    for (const location of store.listLocations()) {
      const stat = store.statSession(location)
      const headerResult = await store.readHeader(location, stat)
      if (headerResult.id !== id) continue
      const batches = []
      for await (const batch of store.readEvents(location, stat, { from, types })) batches.push(batch)
      const events = batches.flatMap((batch) => batch.events.map(pickEventFields))
      const damage = batches.flatMap((batch) => batch.damage ?? [])
      return {
        location,
        stat,
        ...headerResult,
        batches,
        events,
        damage,
        endCursor: batches.findLast(({ next }) => next)?.next,
      }
    }
    throw new Error(`${id} is not listed`)
  }

  test('an empty store lists nothing', () => {
    expect(store.listLocations()).toEqual([])
  })

  test('ids are opaque, and each has a unique location', async () => {
    const ids = ['a', 'session-a', "o'clock #1?", '会话/一', '..', '42']
    await writer.saveLogs(...ids.map((id) => appendTextTurn(createLog(id), `I am ${id}`)))
    expect(new Set(store.listLocations()).size).toBe(ids.length)
    for (const id of ids) expect(JSON.stringify((await readSession(id)).events)).toContain(`I am ${id}"`)
  })

  test('the list changes only when a session is added', async () => {
    const log = appendTextTurn(createLog('a'), 'One')
    await writer.saveLogs(log)
    const locations = store.listLocations()
    expect(locations).toHaveLength(1)
    await writer.saveLogs(appendTextTurn(log, 'Two'))
    expect(store.listLocations()).toEqual(locations)
    await writer.saveLogs(createLog('b'))
    expect(store.listLocations()).toHaveLength(2)
  })

  test('a location with no session has no stat', async () => {
    await writer.saveLogs(createLog('a'))
    expect(store.statSession(`${store.listLocations()[0]}-other`)).toBeUndefined()
  })

  test('the header round-trips', async () => {
    const child = createLog('child', { parentSession: 'a', origin: 'subagent' })
    await writer.saveLogs(child, createLog('nowhere', { cwd: undefined }))
    expect(await readSession('child')).toMatchObject({ header: child.header, issues: [] })
    expect((await readSession('nowhere')).header).toEqual({ version, id: 'nowhere', createdAt: 1_700_000_000_000 })
  })

  test('a session with no events is listed, and is not damaged', async () => {
    await writer.saveLogs(createLog('a'))
    expect(await readSession('a')).toMatchObject({ events: [], damage: [], issues: [] })
  })

  test('a newer format is listed with its size, and flagged', async () => {
    await writer.saveLogs(appendTextTurn(createLog('a', { version: 5 }), 'From the future'))
    const { issues, stat } = await readSession('a')
    expect(issues.map(({ code }) => code)).toEqual(['newer-format'])
    expect(stat.bytes).toBeGreaterThan(100)
  })

  test('events round-trip in order', async () => {
    const tools = [{ name: 'bash', args: { command: 'ls' }, result: '文件\n'.repeat(5000), error: true }]
    const log = createLog('a').appendTurn({
      prompt: 'Look 🔍',
      context: 'Notes',
      steps: [{ reasoning: 'Hm', tools }, { text: 'Seen' }],
    })
    await writer.saveLogs(appendTextTurn(log.appendTitle('Title').appendCompaction('Summary'), 'More'))
    expect(await readSession('a')).toMatchObject({ events: parseEvents(log), damage: [] })
  })

  test('only the requested event types are returned', async () => {
    await writer.saveLogs(appendTextTurn(createLog('a'), 'One').appendTitle('Title'))
    const { events, damage } = await readSession('a', { types: new Set(['session/title']) })
    expect([events.map(({ data }) => data.title), damage]).toEqual([['Title'], []])
  })

  test('a long session is read in bounded batches, and reading resumes from any of them', async () => {
    const log = appendLargeTurns(createLog('a'))
    await writer.saveLogs(log)
    const { location, stat, batches, events } = await readSession('a')
    expect(events).toEqual(parseEvents(log))
    expect(batches.length).toBeGreaterThan(3)
    let readEventCount = 0
    for (const { events: batchEvents, next } of batches) {
      expect(JSON.stringify(batchEvents).length).toBeLessThan(200_000)
      readEventCount += batchEvents.length
      const from = JSON.parse(JSON.stringify(next))
      expect(store.canResume(location, stat, from)).toBe(true)
      const resumed = await readSession('a', { from })
      expect([resumed.events.map(({ seq }) => seq), resumed.damage]).toEqual([
        events.slice(readEventCount).map(({ seq }) => seq),
        [],
      ])
    }
  })

  test('an append changes the fingerprint and the size, keeps the log identity, and is read incrementally', async () => {
    const log = appendTextTurn(createLog('a'), 'One')
    await writer.saveLogs(log)
    const before = await readSession('a')
    await writer.saveLogs(appendTextTurn(log, 'Two'))
    const after = await readSession('a', { from: before.endCursor })
    expect(after.stat.fingerprint).not.toBe(before.stat.fingerprint)
    expect(after.stat.logIdentity).toBe(before.stat.logIdentity)
    expect(after.stat.bytes).toBeGreaterThan(before.stat.bytes)
    expect(store.canResume(after.location, after.stat, before.endCursor)).toBe(true)
    expect(after).toMatchObject({ events: parseEvents(log).slice(before.events.length), damage: [] })
  })

  test("one session's change leaves another's stat unchanged", async () => {
    const otherLog = appendTextTurn(createLog('b'), 'One')
    await writer.saveLogs(appendTextTurn(createLog('a'), 'One'), otherLog)
    const { stat } = await readSession('a')
    await writer.saveLogs(appendTextTurn(otherLog, 'Two'))
    expect((await readSession('a')).stat).toEqual(stat)
  })

  test('a cursor does not resume after a truncation, even once the session has grown past it', async () => {
    const log = appendTextTurn(createLog('a'), 'One')
    const retainedLineCount = log.lines.length
    await writer.saveLogs(appendTextTurn(log, 'Regretted'))
    const before = await readSession('a')
    await writer.truncateSession('a', retainedLineCount)
    const rewound = await readSession('a')
    expect(rewound.events).toEqual(before.events.slice(0, retainedLineCount))
    expect(store.canResume(rewound.location, rewound.stat, before.endCursor)).toBe(false)

    log.lines.length = retainedLineCount
    await writer.saveLogs(appendLargeTurns(log, 3))
    const after = await readSession('a')
    expect(after.events).toEqual(parseEvents(log))
    expect(after.stat.fingerprint).not.toBe(before.stat.fingerprint)
    expect(store.canResume(after.location, after.stat, before.endCursor)).toBe(false)
  })

  test('a session recreated with the same id has a different log identity', async () => {
    await writer.saveLogs(appendTextTurn(createLog('a'), 'One'))
    const before = (await readSession('a')).stat
    await writer.recreateSession('a')
    const after = (await readSession('a')).stat
    expect(after.logIdentity).not.toBe(before.logIdentity)
    expect(after.fingerprint).not.toBe(before.fingerprint)
  })

  test('a fork contains its source’s events only up to the fork point, at any depth', async () => {
    const source = appendTextTurn(createLog('source'), 'Shared')
    const fork = appendTextTurn(createLog('fork', { parentSession: 'source' }).seedFrom(source), 'Forked')
    const nestedFork = appendTextTurn(createLog('again', { parentSession: 'fork' }).seedFrom(fork), 'Forked again')
    await writer.saveLogs(appendTextTurn(source, 'Later'), appendTextTurn(fork, 'Later'), nestedFork)
    for (const log of [source, fork, nestedFork])
      expect(await readSession(log.header.id)).toMatchObject({ events: parseEvents(log), damage: [] })

    const { header, events } = await readSession('again')
    const summary = createEmptySummary()
    summarizeEvents(summary, header, events)
    expect(summary).toMatchObject({ entryCount: 6, inheritedCount: 4, firstOwnPrompt: 'Forked again' })
  })

  test('reading changes no stored byte', async () => {
    await writer.saveLogs(appendLargeTurns(createLog('a'), 20))
    // Any reader of a database in WAL mode may leave a `-shm` file and an empty WAL.
    const readStoredFiles = () =>
      Object.entries(testHome.readFiles()).filter(([path, bytes]) => !path.endsWith('-shm') && bytes.length)
    store.close()
    const before = readStoredFiles()
    await readSession('a')
    store.close()
    expect(readStoredFiles().map(([path, bytes], index) => [path, bytes.equals(before[index][1])])).toEqual(
      before.map(([path]) => [path, true]),
    )
  })
})
