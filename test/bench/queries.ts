/** The `reading` and `dsh` parts: startup, list, transcript and search latency, and DSH's baselines. */
import { statSync } from 'node:fs'
import { startDsh } from '../../e2e/support/dsh.ts'
import type { Server } from '../support/server.ts'
import {
  computeMedian,
  type HomeCopy,
  measureDuration,
  measureMedian,
  measureMedianDuration,
  readPeakMegabytes,
  waitUntil,
} from './measure.ts'

const LIST_QUERIES = [
  {},
  ...['created', 'title', 'size', 'problems', 'archived'].map((sort) => ({ sort })),
  { state: 'active', fold: true, group: true },
  { state: 'archived', idle: 30, sort: 'size' },
  { q: 'e', fold: true },
  { kind: 'subagent' },
  { size: 5000, offset: 100 },
]

export async function benchmarkDsh(copy: HomeCopy) {
  const dsh = await startDsh(copy.testHome)
  await dsh.listSessions()
  const list = await measureMedianDuration(copy.name === 'wide' ? 3 : 9, () => dsh.listSessions())
  const open = await measureDuration(() => dsh.callRpc('session.history', { sessionId: copy.largestId }))
  const memory = readPeakMegabytes(dsh.pid)
  await dsh.kill()
  return { list, open, memory }
}

/** Starts a server. Measures from spawn until it lists every row (`listedMs`) and indexes every log (`indexedMs`). */
async function measureStartup(copy: HomeCopy) {
  const startTime = performance.now()
  const server = await copy.startServer()
  await waitUntil(async () => (await server.get('/sessions', { limit: 100 })).total === copy.ids.length, 40)
  const listedMs = performance.now() - startTime
  await waitUntil(async () => !(await server.get('/status')).indexing, 40)
  return { server, listedMs, indexedMs: performance.now() - startTime }
}

async function measureDuringIndexing(copy: HomeCopy) {
  copy.removeAtticDirectory()
  const server = await copy.startServer()
  await waitUntil(async () => (await server.get('/sessions', { limit: 1 })).total === copy.ids.length, 40)
  const [listDurations, previewDurations] = [[], []]
  await waitUntil(async () => {
    listDurations.push(await measureDuration(() => server.get('/sessions', { limit: 100 })))
    previewDurations.push(await measureDuration(() => server.get('/session/preview', { id: copy.largestId })))
    return !(await server.get('/status')).indexing
  }, 100)
  await server.stop()
  return {
    'A page of rows, while indexing': computeMedian(listDurations),
    'A preview, while indexing': computeMedian(previewDurations),
  }
}

/** Call once indexing has ended. Returns when every log has a verdict. */
async function measureDiagnosis(server: Server) {
  const listDurations = []
  const diagnosisMs = await measureDuration(() =>
    waitUntil(async () => {
      listDurations.push(await measureDuration(() => server.get('/sessions', { limit: 100 })))
      return !(await server.get('/status')).diagnosing
    }, 250),
  )
  return { diagnosisMs, rowsWhileDiagnosing: computeMedian(listDurations) }
}

/** Returns the highest median duration of `action` over `inputs`. */
async function measureSlowest<Input>(inputs: Input[], action: (input: Input) => unknown): Promise<number> {
  let maxMs = 0
  for (const input of inputs) maxMs = Math.max(maxMs, await measureMedianDuration(21, () => action(input)))
  return maxMs
}

async function measureQueries(copy: HomeCopy, server: Server) {
  const getMessages = (offset: number, limit: number) =>
    server.get(`/sessions/${copy.largestId}/messages`, { offset, limit })
  const { total, items } = await getMessages(0, 200)
  // Search terms are sampled from the largest session's answers and from Chinese snippets, to avoid selection bias.
  const answers = items.flatMap(({ role, text }) => (role === 'assistant' ? text : []))
  const text = [...answers, ...(await server.searchSessions('的')).map(({ snippet }) => snippet)].join(' ')
  const sampleTerms = (pattern: RegExp) =>
    [...new Set(text.match(pattern))].filter((_, index) => index % 7 === 3).slice(0, 21)
  const measureSearches = (terms: string[]) =>
    measureMedianDuration(terms.length, (runIndex) => server.searchSessions(terms[runIndex]))
  return {
    rows: await measureSlowest(LIST_QUERIES, (query) => server.get('/sessions', { limit: 100, ...query })),
    messages: await measureMedianDuration(41, (runIndex) =>
      getMessages(Math.floor(Math.max(0, total - 20) * ((runIndex * 0.618) % 1)), 20),
    ),
    common: await measureMedianDuration(21, () => server.searchSessions(copy.commonWord)),
    rare: await measureMedianDuration(21, () => server.searchSessions(copy.rareWord)),
    words: await measureSearches(sampleTerms(/\b[a-z]{4,}\b/g)),
    chinese: await measureSearches(sampleTerms(/\p{Script=Han}{2}/gu)),
    letter: await measureSearches([...'tsaeo']),
  }
}

export async function benchmarkQueries(copy: HomeCopy) {
  const coldStarts = []
  for (let runIndex = 0; runIndex < 3; runIndex++) {
    copy.removeAtticDirectory()
    const { server, ...durations } = await measureStartup(copy)
    coldStarts.push({
      ...durations,
      indexingMemory: readPeakMegabytes(server.pid),
      ...(runIndex === 2 && (await measureDiagnosis(server))),
      ...(runIndex === 2 && (await measureQueries(copy, server))),
      memory: readPeakMegabytes(server.pid),
    })
    await server.stop()
  }
  const restartMs = await measureMedian(5, async () => {
    const { server, listedMs } = await measureStartup(copy)
    await server.stop()
    return listedMs
  })
  const queryResults = coldStarts[2]
  return {
    'First start to all rows listed': computeMedian(coldStarts.map(({ listedMs }) => listedMs)),
    'First start to fully searchable': computeMedian(coldStarts.map(({ indexedMs }) => indexedMs)),
    'Then, to fully diagnosed': queryResults.diagnosisMs,
    'A page of rows, while diagnosing': queryResults.rowsWhileDiagnosing,
    'Restart to all rows listed': restartMs,
    'A page of 100 rows, slowest filter or sort': queryResults.rows,
    'Any 20 messages of the largest log': queryResults.messages,
    'Search, the commonest word': queryResults.common,
    'Search, a rare word': queryResults.rare,
    'Search, sampled words': queryResults.words,
    'Search, sampled Chinese': queryResults.chinese,
    'Search, one letter': queryResults.letter,
    'Peak memory until searchable (MB)': Math.max(...coldStarts.map(({ indexingMemory }) => indexingMemory)),
    'Peak memory (MB)': Math.max(...coldStarts.map(({ memory }) => memory)),
    'Catalog (MB)': statSync(copy.catalogPath).size / 1e6,
    ...(await measureDuringIndexing(copy)),
  }
}
