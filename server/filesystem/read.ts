/** Reads that return an empty result for a missing path. Other errors throw, except where documented. */
import { type Dirent, readdirSync, readFileSync, statSync } from 'node:fs'
import { getErrorCode, getErrorMessage } from '../model/error.ts'

export const isAbsentError = (error: unknown) => ['ENOENT', 'ENOTDIR'].includes(getErrorCode(error))

/** A rejection handler for an optional read: logs `error` unless it means that the file is missing. */
export function logUnlessAbsent(error: unknown): undefined {
  if (!isAbsentError(error)) console.error(`A file could not be read: ${getErrorMessage(error)}`)
}

export function ignoreNotFound<T>(read: () => T): T | undefined {
  try {
    return read()
  } catch (error) {
    if (isAbsentError(error)) return undefined
    throw error
  }
}

export const readText = (path: string) => ignoreNotFound(() => readFileSync(path, 'utf8'))

export const readDirectory = (directory: string): Dirent[] =>
  ignoreNotFound(() => readdirSync(directory, { withFileTypes: true })) ?? []

/** Returns an empty array on any error. Use it only for optional data, or where a notice reports the failure. */
export function tryReadDirectory(directory: string): Dirent[] {
  try {
    return readDirectory(directory)
  } catch {
    return []
  }
}

/** Compares device and inode numbers, because a symlink or a bind mount gives one directory several paths. */
export function isSameDirectory(firstPath: string, secondPath: string): boolean {
  const [first, second] = [firstPath, secondPath].map((path) =>
    ignoreNotFound(() => statSync(path, { bigint: true, throwIfNoEntry: false })),
  )
  return first !== undefined && first.dev === second?.dev && first.ino === second.ino
}

/** File timestamps are coarse: two changes within this interval may have the same timestamp. */
const TIMESTAMP_RESOLUTION_MS = 2000

/** Wraps `compute` so that it runs again only when the file or directory at `path` may have changed. */
export function memoizeByFileVersion<T>(path: string, compute: () => T): () => T {
  let cached: { fingerprint: string; isStable: boolean; value: T } | undefined
  return () => {
    let stat: ReturnType<typeof statSync>
    try {
      stat = statSync(path, { throwIfNoEntry: false })
    } catch {
      // `compute` reads the same path, and handles or throws this error.
      return compute()
    }
    const fingerprint = stat ? `${stat.ino}:${stat.size}:${stat.mtimeMs}:${stat.ctimeMs}` : ''
    if (cached?.fingerprint !== fingerprint || !cached.isStable) {
      // DSH replaces a file by rename, which changes its inode and so `fingerprint`. A directory's fingerprint depends
      // on timestamps, so it is unreliable just after a change.
      const isStable = !stat?.isDirectory() || Date.now() - Number(stat.ctimeMs) > TIMESTAMP_RESOLUTION_MS
      cached = { fingerprint, isStable, value: compute() }
    }
    return cached.value
  }
}
