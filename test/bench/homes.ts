/** The benchmark's homes, generated once into a cache directory. */
import { execFile } from 'node:child_process'
import { createHash } from 'node:crypto'
import { existsSync, mkdirSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { availableParallelism } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { writeRegistry } from '../../server/demo/home-builder.ts'
import { resolveHome } from '../../server/dsh/home.ts'
import { type HomeName, type PlannedSession, planHome } from './homes-plan.ts'
import { writeProjectionCache } from './homes-projection-cache.ts'
import { COMMON_WORD, RARE_WORD } from './text-vocabulary.ts'

export { HOME_NAMES, type HomeName } from './homes-plan.ts'

export interface BenchHome {
  /** Shared between runs, so modify only a copy. A copy refers to the same project directories. */
  directory: string
  ids: string[]
  largestId: string
  commonWord: string
  /** Occurs in the first prompt of the largest session, and of at most two others. */
  rareWord: string
}

const SOURCE_DIRECTORY = fileURLToPath(new URL('.', import.meta.url))

/** Hashes the generators' source files and `outputDirectory`, because logs contain absolute project paths. */
function computeFingerprint(outputDirectory: string) {
  const generatorFiles = readdirSync(SOURCE_DIRECTORY).filter((file) => /^(homes|text)\b/.test(file))
  return generatorFiles
    .reduce(
      (hash, file) => hash.update(readFileSync(join(SOURCE_DIRECTORY, file))),
      createHash('sha256').update(outputDirectory),
    )
    .digest('hex')
}

async function writeLogs(name: HomeName, outputDirectory: string, sessionCount: number) {
  const workerCount = Math.min(availableParallelism(), sessionCount, 8)
  const runWorker = (workerIndex: number) =>
    promisify(execFile)(
      process.execPath,
      [join(SOURCE_DIRECTORY, 'homes-worker.ts'), name, outputDirectory, `${workerIndex}`, `${workerCount}`],
      {
        maxBuffer: 2 ** 26,
      },
    )
  const outputs = await Promise.all(Array.from({ length: workerCount }, (_, workerIndex) => runWorker(workerIndex)))
  return Object.assign({}, ...outputs.map(({ stdout }) => JSON.parse(stdout)))
}

async function generateHome(name: HomeName, outputDirectory: string, plan: PlannedSession[]) {
  const summaries = await writeLogs(name, outputDirectory, plan.length)
  const home = resolveHome(join(outputDirectory, 'home'))
  const headers = plan.map(({ header }) => header)
  const projects: Record<string, string[]> = {}
  for (const { id, cwd, origin } of headers.toSorted((a, b) => b.createdAt - a.createdAt)) {
    projects[cwd] ??= []
    if (!origin) projects[cwd].push(id)
  }
  for (const cwd of Object.keys(projects)) mkdirSync(cwd, { recursive: true })
  await writeRegistry(home, { projects, archived: plan.flatMap(({ archived, header }) => (archived ? header.id : [])) })
  writeProjectionCache(home, headers, summaries)
}

export async function ensureHome(name: HomeName, cacheDirectory: string): Promise<BenchHome> {
  mkdirSync(cacheDirectory, { recursive: true })
  const outputDirectory = join(realpathSync(cacheDirectory), name)
  const plan = planHome(name, join(outputDirectory, 'projects'))
  // Written last, so that an interrupted run leaves no valid cache entry.
  const fingerprintPath = join(outputDirectory, 'fingerprint')
  const expectedFingerprint = computeFingerprint(outputDirectory)
  if (!existsSync(fingerprintPath) || readFileSync(fingerprintPath, 'utf8') !== expectedFingerprint) {
    rmSync(outputDirectory, { recursive: true, force: true })
    await generateHome(name, outputDirectory, plan)
    writeFileSync(fingerprintPath, expectedFingerprint)
  }
  const ids = plan.map(({ header }) => header.id)
  return {
    directory: join(outputDirectory, 'home'),
    ids,
    largestId: ids[0],
    commonWord: COMMON_WORD,
    rareWord: RARE_WORD,
  }
}
