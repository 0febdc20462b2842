/** The `backup` and `tenfold` parts: back up a whole home to a file, and restore it into an empty one. */
import { createReadStream, createWriteStream, statSync } from 'node:fs'
import { request } from 'node:http'
import { join } from 'node:path'
import { Readable } from 'node:stream'
import { json } from 'node:stream/consumers'
import { pipeline } from 'node:stream/promises'
import { isDeepStrictEqual } from 'node:util'
import { TestHome } from '../support/home.ts'
import { type Server, startServer } from '../support/server.ts'
import { assertAllDone, type HomeCopy, measureDuration, readPeakMegabytes } from './measure.ts'

const PAGE_SIZE = 1000

/** `fetch` gives up on a response after 5 minutes, which a large home exceeds. Without `body`, the method is GET. */
async function sendWithoutTimeout({ origin, token }: Server, path: string, body?: Readable, headers = {}) {
  const { promise, resolve, reject } = Promise.withResolvers<Readable>()
  const options = { method: body ? 'POST' : 'GET', headers: { authorization: `Bearer ${token}`, ...headers } }
  const outgoing = request(`${origin}/api${path}`, { ...options, agent: false }, resolve).on('error', reject)
  ;(body ?? Readable.from([])).pipe(outgoing)
  const response = await promise
  const responseBody = await json(response)
  if (responseBody.error) throw new Error(`${path}: ${responseBody.error.message}`)
  return responseBody
}

/** Returns what a restore must reproduce, by session id. */
async function describeSessions(server: Server) {
  const { projects } = await server.get('/overview')
  const sessions = new Map()
  const { total } = await server.get('/sessions', { limit: 1 })
  for (let offset = 0; offset < total; offset += PAGE_SIZE)
    for (const { id, title, archived, cwd, project, lastActivity } of await server.listSessions({
      offset,
      limit: PAGE_SIZE,
    }))
      sessions.set(id, [title, archived, cwd, projects.find((each) => each.id === project).path, lastActivity])
  return sessions
}

async function measureBackup(copy: HomeCopy, zipPath: string) {
  // The backup gets a process of its own, so that its peak memory is not that of indexing and diagnosing.
  const indexingServer = await copy.startServer()
  await sendWithoutTimeout(indexingServer, '/ready?diagnosis=true')
  const sessions = await describeSessions(indexingServer)
  await indexingServer.stop()

  const server = await copy.startServer()
  await server.get('/ready', { diagnosis: true })
  const idleMegabytes = readPeakMegabytes(server.pid)
  const backupMs = await measureDuration(async () => {
    const { url } = await server.post('/exports', { all: true })
    await pipeline((await server.request(url)).body, createWriteStream(zipPath))
  })
  const results = {
    'Back up everything': backupMs,
    'The ZIP (MB)': statSync(zipPath).size / 1e6,
    'Peak memory before the backup (MB)': idleMegabytes,
    'Peak memory of the backup (MB)': readPeakMegabytes(server.pid),
  }
  await server.stop()
  return { sessions, results }
}

async function measureRestore(server: Server, zipPath: string) {
  await server.get('/ready')
  let plan: { id: string }
  const planMs = await measureDuration(async () => {
    const headers = { 'content-length': statSync(zipPath).size }
    plan = await sendWithoutTimeout(server, '/imports', createReadStream(zipPath), headers)
  })
  const planMegabytes = readPeakMegabytes(server.pid)
  const applyMs = await measureDuration(async () => {
    const { results } = await sendWithoutTimeout(server, `/plans/${plan.id}/apply`, Readable.from(['{}']))
    assertAllDone('import', Object.fromEntries(results.map(({ id, code, outcome }) => [id, code ?? outcome])))
  })
  return {
    'Restore: upload and plan': planMs,
    'Restore: apply': applyMs,
    'Then, to fully searchable and diagnosed': await measureDuration(() =>
      sendWithoutTimeout(server, '/ready?diagnosis=true'),
    ),
    'Peak memory of the plan (MB)': planMegabytes,
    'Peak memory of the restore (MB)': readPeakMegabytes(server.pid),
  }
}

/** Throws unless the restored home lists the same sessions as `copy`. */
export async function benchmarkBackup(copy: HomeCopy) {
  const zipPath = join(copy.testHome.temporaryDirectory, 'backup.zip')
  const { sessions, results } = await measureBackup(copy, zipPath)
  const emptyHome = new TestHome()
  const server = await startServer(['--home', emptyHome.home.root])
  try {
    const restoreResults = await measureRestore(server, zipPath)
    const restoredSessions = await describeSessions(server)
    const differingIds = [...new Set([...sessions.keys(), ...restoredSessions.keys()])].filter(
      (id) => !isDeepStrictEqual(sessions.get(id), restoredSessions.get(id)),
    )
    if (differingIds.length) throw new Error(`${differingIds.length} sessions differ, such as ${differingIds[0]}`)
    return { ...results, ...restoreResults }
  } finally {
    await server.stop()
    emptyHome.remove()
  }
}
