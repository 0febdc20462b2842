/** Copies and compares files and directory trees. */
import { lstatSync, readdirSync, readlinkSync, type Stats } from 'node:fs'
import { cp, open, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { createError } from '../model/error.ts'
import { syncDirectory } from './durable-write.ts'
import { compareWithDigest, type FileDigest, hashFilePrefix } from './file-digest.ts'
import { ignoreNotFound } from './read.ts'

/** Yields the relative path and stats of `root` and its descendants, in post-order. Does not follow symlinks. */
function* walkTree(root: string, relativePath = ''): Generator<[string, Stats]> {
  const stat = lstatSync(join(root, relativePath))
  if (stat.isDirectory())
    for (const name of readdirSync(join(root, relativePath)).sort()) yield* walkTree(root, join(relativePath, name))
  yield [relativePath, stat]
}

/** Returns a string that changes when any file under `root` is added or modified. */
export const computeFingerprint = (root: string) =>
  [...walkTree(root)]
    .map(([relativePath, stat]) => (stat.isFile() ? `${relativePath}:${stat.size}:${stat.mtimeMs}` : relativePath))
    .join('\n')

export async function copyDurably(from: string, to: string): Promise<void> {
  await cp(from, to, { recursive: true, preserveTimestamps: true, verbatimSymlinks: true })
  for (const [relativePath, stat] of walkTree(to)) {
    if (stat.isDirectory()) await syncDirectory(join(to, relativePath))
    if (!stat.isFile()) continue
    const handle = await open(join(to, relativePath), stat.mode & 0o200 ? 'r+' : 'r')
    await handle.sync().finally(() => handle.close())
  }
}

/** Streams the file `from` to the new file `to`, flushes it, and throws unless it reads back as `expected`. */
export async function copyVerified(from: string, to: string, expected: FileDigest): Promise<void> {
  const source = await open(from)
  const options = { mode: 0o600, flag: 'wx', flush: true }
  await writeFile(to, source.createReadStream({ autoClose: false }), options).finally(() => source.close())
  if ((await compareWithDigest(to, expected)) !== 'equal') throw createError('replacement.mismatch', { path: to })
}

/** Whether each file in `copy` is a prefix of the same file in `original`, to which DSH may have appended. */
export async function isRedundantCopy(copy: string, original: string): Promise<boolean> {
  for (const [relativePath, stat] of walkTree(copy)) {
    const [copyPath, originalPath] = [join(copy, relativePath), join(original, relativePath)]
    const originalStat = ignoreNotFound(() => lstatSync(originalPath))
    const isSame = stat.isFile()
      ? originalStat?.isFile() &&
        (await hashFilePrefix(copyPath, stat.size)) === (await hashFilePrefix(originalPath, stat.size))
      : stat.isSymbolicLink()
        ? originalStat?.isSymbolicLink() && readlinkSync(copyPath) === readlinkSync(originalPath)
        : originalStat?.isDirectory()
    if (!isSame) return false
  }
  return true
}
