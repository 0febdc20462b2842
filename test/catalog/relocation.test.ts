import { randomBytes } from 'node:crypto'
import { appendFileSync, mkdirSync, readdirSync, readFileSync, renameSync, statSync, utimesSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { setImmediate } from 'node:timers/promises'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { encodeLog, LogBuilder } from '../../server/demo/log-builder.ts'
import { getRelativeSessionPath } from '../../server/dsh/layout.ts'
import { copyWithHeader, createRelocatedHeader, readHeaderBlock } from '../../server/dsh/log-header-file.ts'
import { JsonlStore } from '../../server/dsh/stores/jsonl-store.ts'
import { createHome, createInProcessDiagnoser, listIssueCodes, openApplication } from '../support/application.ts'
import { appendEvents } from '../support/home.ts'

const TURN_COUNT = 60
const createFiller = (byteCount: number) => randomBytes(byteCount).toString('hex')
/** It is incompressible, so that it changes where the first run of frames ends. */
const LONG_CWD = `/${Array.from({ length: 100 }, () => createFiller(40)).join('/')}`

function addTurns(log) {
  for (let index = 0; index < TURN_COUNT; index++)
    log.appendTurn({ prompt: `Question marker${index}x`, steps: [{ text: `Answer ${index} ${createFiller(1500)}` }] })
}

async function openSession({ resident = false, prepare = (_session) => {}, ...options } = {}) {
  const home = createHome()
  const session = await home.addSession('a', { title: 'Kept title', ...options })
  await prepare(session)
  const diagnoser = createInProcessDiagnoser()
  const diagnoseSession = vi.spyOn(diagnoser, 'diagnoseSession')
  const api = await openApplication(home, { diagnoser, resident })
  const { get } = api
  const { sessionCache } = api.application

  /** Returns the move to `cwd`, with its two steps. `session` is updated by the second. */
  function createMove(cwd: string) {
    const from = session.directory
    const to = join(home.home.sessions, getRelativeSessionPath({ id: 'a', cwd }))
    const stagingDirectory = join(dirname(from), '.attic~', 'moving-a')
    async function stageDirectory() {
      mkdirSync(dirname(stagingDirectory), { recursive: true })
      renameSync(from, stagingDirectory)
      for (const name of readdirSync(stagingDirectory)) {
        const [path, compressed] = [join(stagingDirectory, name), name.endsWith('.zstd')]
        const block = await readHeaderBlock(path, compressed)
        await copyWithHeader(path, `${path}.new`, block, await createRelocatedHeader(block, cwd, compressed))
        utimesSync(`${path}.new`, new Date(), statSync(path).mtime)
        renameSync(`${path}.new`, path)
      }
    }
    function publishDirectory() {
      mkdirSync(dirname(to), { recursive: true })
      renameSync(stagingDirectory, to)
      Object.assign(session, { directory: to, path: join(to, basename(session.path)) })
    }
    return { moves: [{ from, to }], stageDirectory, publishDirectory }
  }

  function moveSession(cwd: string, onPublished = async () => {}) {
    const { moves, stageDirectory, publishDirectory } = createMove(cwd)
    return sessionCache.relocations.runRelocation(moves, () =>
      stageDirectory().then(publishDirectory).then(onPublished),
    )
  }

  /** Returns everything that is read through a checkpoint. */
  const readContent = async () => ({
    outline: await get('/session/outline', { id: 'a' }),
    pages: await Promise.all([0, 31, 77, 110].map((offset) => get('/sessions/a/messages', { offset, limit: 20 }))),
    hits: await Promise.all(
      Array.from({ length: TURN_COUNT }, async (_, index) =>
        (await get('/search', { q: `marker${index}x` })).items.map((hit) => [hit.index, hit.snippet]),
      ),
    ),
  })
  const getDetail = () => get('/session', { id: 'a' })
  return { ...api, home, session, sessionCache, diagnoseSession, createMove, moveSession, readContent, getDetail }
}

/** Returns a set that receives the state of each row at each change. */
function recordRowStates(sessionCache) {
  const rowStates = new Set<string>()
  sessionCache.on('change', () => {
    for (const row of sessionCache.getSnapshot().live.sessions)
      rowStates.add([row.id, row.title, row.indexed, row.blank, ...listIssueCodes(row)].join())
  })
  return rowStates
}

function spyOnReads() {
  const readEvents = vi.spyOn(JsonlStore.prototype, 'readEvents')
  onTestFinished(() => readEvents.mockRestore())
  return readEvents
}

describe('the index after a move', () => {
  test.each([true, false])('serves the same content without decoding (compressed: %s)', async (compressed) => {
    const { home, session, moveSession, readContent, getDetail, syncCatalog, get, close } = await openSession({
      compressed,
      build: addTurns,
    })
    const expectedContent = await readContent()
    expect(expectedContent.hits[40]).toEqual([[82, 'Question marker40x']])
    const readEvents = spyOnReads()
    // The last two have the same project directory.
    for (const cwd of [LONG_CWD, '/a/b', '/a-b']) {
      readEvents.mockClear()
      await moveSession(cwd)
      await syncCatalog()
      expect(readEvents).not.toHaveBeenCalled()
      expect(await getDetail()).toMatchObject({ cwd, title: 'Kept title', indexed: true, issues: [] })
      expect(await readContent()).toEqual(expectedContent)
    }

    const logBytes = statSync(session.path).size
    await appendEvents(session, addTurns)
    readEvents.mockClear()
    await syncCatalog()
    expect(readEvents.mock.calls[0][2].from.position).toBe(logBytes)
    const readLastPage = (getJson) => getJson('/sessions/a/messages', { offset: 230, limit: 20 })
    const lastPage = await readLastPage(get)
    expect(lastPage.items.at(-2).text).toBe('Question marker59x')
    expect(lastPage.total).toBe(2 + 4 * TURN_COUNT)

    await close()
    readEvents.mockClear()
    const reopened = await openApplication(home)
    expect(readEvents).not.toHaveBeenCalled()
    expect(await readLastPage(reopened.get)).toEqual(lastPage)
  })

  test('is rebuilt if the log was also appended to before the catalog was told', async () => {
    const { session, moveSession, get } = await openSession({ build: addTurns })
    await moveSession(LONG_CWD, () =>
      appendEvents(session, (log) => log.appendTurn({ prompt: 'Late prompt', steps: [{ text: 'Late answer' }] })),
    )
    const { items } = await get('/sessions/a/messages', { offset: 2 + 2 * TURN_COUNT })
    expect(items.map(({ text }) => text)).toEqual(['Late prompt', 'Late answer'])
    expect((await get('/search', { q: 'marker50x' })).items).toMatchObject([{ snippet: 'Question marker50x' }])
  })

  test('resumes an append that was not yet indexed', async () => {
    const { session, moveSession, getDetail, syncCatalog } = await openSession()
    const indexedBytes = statSync(session.path).size
    await appendEvents(session, (log) => log.appendTitle('New title'))
    const unindexedBytes = statSync(session.path).size - indexedBytes
    const readEvents = spyOnReads()
    await moveSession(LONG_CWD)
    await syncCatalog()
    expect(await getDetail()).toMatchObject({ title: 'New title', issues: [] })
    expect(readEvents.mock.calls.map((call) => call[2].from.position)).toEqual([
      statSync(session.path).size - unindexedBytes,
    ])
  })

  test('names the new offset of a torn tail', async () => {
    const prepare = ({ path }) => appendFileSync(path, readFileSync(path).subarray(0, 20))
    const { session, moveSession, getDetail } = await openSession({ prepare })
    await moveSession(LONG_CWD)
    const cause = { code: 'log.at-byte', params: { offset: statSync(session.path).size - 20 } }
    expect((await getDetail()).issues).toMatchObject([{ code: 'torn', params: { cause } }])
  })
})

describe('while a directory moves', () => {
  test('scans change no row, and readers wait', async () => {
    const { sessionCache, createMove, syncCatalog, get } = await openSession({ resident: true })
    const rowStates = recordRowStates(sessionCache)
    const { moves, stageDirectory, publishDirectory } = createMove('/moved')
    let reads: Promise<unknown>[] = []
    await sessionCache.relocations.runRelocation(moves, async () => {
      await stageDirectory()
      await syncCatalog()
      reads = [get('/sessions/a/messages'), get('/session/preview', { id: 'a' }), get('/search', { q: 'answer' })]
      await setImmediate()
      publishDirectory()
      await syncCatalog()
      expect(sessionCache.listEntries().map(({ location }) => location)).toEqual([moves[0].from])
    })
    expect(sessionCache.listEntries().map(({ location }) => location)).toEqual([moves[0].to])
    expect([...rowStates]).toEqual(['a,Kept title,true,false'])
    const conversation = { items: [{ text: 'Prompt of a' }, { text: 'Answer of a' }] }
    expect(await Promise.all(reads)).toMatchObject([
      conversation,
      conversation,
      { items: [{ snippet: 'Answer of a' }] },
    ])
  })

  test('a failure ends the suspension', async () => {
    const { session, sessionCache, createMove, getDetail, syncCatalog } = await openSession()
    const { moves, stageDirectory } = createMove('/moved')
    const failure = new Error('not moved')
    await expect(sessionCache.relocations.runRelocation(moves, () => Promise.reject(failure))).rejects.toBe(failure)
    await appendEvents(session, (log) => log.appendTitle('New title'))
    await syncCatalog()
    expect((await getDetail()).title).toBe('New title')

    await sessionCache.relocations.runRelocation(moves, stageDirectory)
    expect(listIssueCodes(await getDetail())).toEqual(['data-missing'])
  })
})

describe('the diagnosis after a move', () => {
  test('is kept, with its faults, for a log with two generations', async () => {
    const { moveSession, getDetail, waitUntilDiagnosed, diagnoseSession } = await openSession({
      version: 3,
      build: (log) => log.appendEvent('plugin/unknown', {}),
      prepare: async ({ log, directory }) => {
        const olderLog = new LogBuilder({ ...log.header, version: 0 })
        appendFileSync(join(directory, 'session.jsonl.zstd'), await encodeLog(olderLog, true, 4))
      },
    })
    await waitUntilDiagnosed()
    const { diagnosis } = await getDetail()
    expect(diagnosis.faults).toMatchObject([{ kind: 'unknown-event' }])
    await moveSession('/moved')
    expect((await getDetail()).diagnosis).toEqual(diagnosis)
    await waitUntilDiagnosed()
    expect(diagnoseSession).toHaveBeenCalledOnce()
  })

  test('is computed again if the old or the new cwd is of another platform', async () => {
    const { moveSession, getDetail, waitUntilDiagnosed } = await openSession({ cwd: 'C:\\work\\app' })
    await waitUntilDiagnosed()
    const { refusedBy } = await getDetail()
    expect(refusedBy).toContain('0.1.5')
    await moveSession('/work/app')
    expect((await getDetail()).refusedBy).toEqual([])
    await waitUntilDiagnosed()
    expect((await getDetail()).diagnosis).toEqual({ refusedBy: [], faults: [] })
    await moveSession('C:\\work\\app')
    await waitUntilDiagnosed()
    expect((await getDetail()).refusedBy).toEqual(refusedBy)
  })
})

test('a relink and its undo decode no log, and no row loses its title or gains an issue', async () => {
  const { home, sessionCache, diagnoseSession, waitUntilDiagnosed, post, applyPlan, getDetail } = await openSession({
    resident: true,
  })
  await waitUntilDiagnosed()
  const readEvents = spyOnReads()
  const rowStates = recordRowStates(sessionCache)
  const directory = home.createDirectory('renamed project')
  const plan = await post('/projects/relink', { id: 'workspace-1', directory })
  expect(await applyPlan(plan)).toEqual({ a: 'done' })
  expect((await getDetail()).cwd).toBe(directory)
  expect(await applyPlan(await post(`/history/${plan.id}/undo`))).toEqual({ a: 'done' })
  await waitUntilDiagnosed()
  expect(readEvents).not.toHaveBeenCalled()
  expect(diagnoseSession).toHaveBeenCalledOnce()
  expect([...rowStates]).toEqual(['a,Kept title,true,false'])
})
