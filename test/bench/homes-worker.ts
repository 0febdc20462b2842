/** Worker process: writes one partition of a home's logs, and prints their summaries as JSON keyed by session id. */
import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { formatLogName, getRelativeSessionPath } from '../../server/dsh/layout.ts'
import { writeSession } from './homes-log.ts'
import { planHome } from './homes-plan.ts'

const [homeName, outputDirectory, workerIndex, workerCount] = process.argv.slice(2)
const bytesByWorker = Array(Number(workerCount)).fill(0)
const summaries = {}

for (const plan of planHome(homeName, join(outputDirectory, 'projects'))) {
  const leastLoadedIndex = bytesByWorker.indexOf(Math.min(...bytesByWorker))
  bytesByWorker[leastLoadedIndex] += plan.targetBytes
  if (leastLoadedIndex !== Number(workerIndex)) continue
  const sessionDirectory = join(outputDirectory, 'home', 'sessions', getRelativeSessionPath(plan.header))
  mkdirSync(sessionDirectory, { recursive: true })
  summaries[plan.header.id] = writeSession(
    plan,
    join(sessionDirectory, formatLogName({ version: plan.header.version, compressed: true })),
  )
}
process.stdout.write(JSON.stringify(summaries))
