/** The `following` part: the idle CPU usage of watching a home, and the latency of indexing an append. */
import { appendFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { encodeLines } from '../../server/demo/log-builder.ts'
import { formatLogName, getRelativeSessionPath } from '../../server/dsh/layout.ts'
import { type HomeCopy, measureMedianDuration, readCpuMilliseconds, waitUntil } from './measure.ts'

/** Excludes from the idle measurement the one garbage collection that V8 runs up to 30 s after indexing. */
const GC_WAIT_MS = 35_000
const IDLE_MS = 20_000

export async function benchmarkWatcher(copy: HomeCopy) {
  const server = await copy.startServer()
  await server.get('/ready', { diagnosis: true })
  await sleep(GC_WAIT_MS)
  const initialCpuMs = readCpuMilliseconds(server.pid)
  await sleep(IDLE_MS)
  const idleCpuPercent = (100 * (readCpuMilliseconds(server.pid) - initialCpuMs)) / IDLE_MS

  const { id, cwd, format } = await server.get('/session', { id: copy.largestId })
  const logPath = join(
    copy.testHome.home.sessions,
    getRelativeSessionPath({ id, cwd }),
    formatLogName({ version: format, compressed: true }),
  )
  const appendMs = await measureMedianDuration(5, async (runIndex) => {
    const data = { content: [{ type: 'text', text: `appended${runIndex}word` }], source: { kind: 'user' } }
    appendFileSync(logPath, await encodeLines([JSON.stringify({ type: 'user/message', time: Date.now(), data })], true))
    await waitUntil(async () => (await server.searchSessions(`appended${runIndex}word`)).length)
  })
  await server.stop()
  return { 'An append to the largest log, until searchable': appendMs, 'Idle, share of a core (%)': idleCpuPercent }
}
