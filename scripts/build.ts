/** Builds `dist/`, unless both the sources and `dist/` are byte for byte those of the last build. */
import { createHash } from 'node:crypto'
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'

const ROOT = dirname(import.meta.dirname)
const FINGERPRINT_PATH = join(ROOT, '.cache/build-digest')
/** Every other entry of `ROOT` counts as an input, so a new source directory needs no change here. */
const NON_INPUTS = new Set(['.cache', '.git', 'dist', 'docs', 'e2e', 'node_modules', 'test', 'test-results'])

/** Returns the SHA-256 of the names and contents of the files at or under `relativePaths`. */
function computeDigest(relativePaths: string[]): string {
  const hash = createHash('sha256')
  function hashEntry(relativePath: string): void {
    const path = join(ROOT, relativePath)
    const stats = statSync(path, { throwIfNoEntry: false })
    if (stats?.isFile()) hash.update(`${relativePath}\0${stats.size}\0`).update(readFileSync(path))
    if (stats?.isDirectory()) for (const name of readdirSync(path).sort()) hashEntry(join(relativePath, name))
  }
  relativePaths.toSorted().forEach(hashEntry)
  return hash.digest('hex')
}

// Computed before the build, so that an edit during the build causes another. npm's hidden lockfile records the
// installed version of each bundled library.
const inputDigest = computeDigest([
  ...readdirSync(ROOT).filter((name) => !NON_INPUTS.has(name)),
  'node_modules/.package-lock.json',
])
// Vite reads `NODE_ENV`, and sets it during the build.
const nodeEnvironment = process.env.NODE_ENV
const computeFingerprint = () => [process.version, nodeEnvironment, inputDigest, computeDigest(['dist'])].join()

if (existsSync(FINGERPRINT_PATH) && readFileSync(FINGERPRINT_PATH, 'utf8') === computeFingerprint()) {
  console.log('dist/ is up to date.')
} else {
  const { createBuilder } = await import('vite')
  await (await createBuilder({ configFile: join(ROOT, 'vite.config.ts') })).buildApp()
  mkdirSync(dirname(FINGERPRINT_PATH), { recursive: true })
  writeFileSync(FINGERPRINT_PATH, computeFingerprint())
}
