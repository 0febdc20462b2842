/** Reads files for a computation and records each one, so that the result can be reused until one of them changes. */
import { readFileSync, type Stats, statSync } from 'node:fs'
import { ignoreNotFound, tryReadDirectory } from '../../filesystem/read.ts'
import { getErrorCode } from '../../model/error.ts'

export type FileContent = { bytes: Buffer } | { errorCode: string }

/** Returns the error code if `path` exists but cannot be inspected. */
function tryStat(path: string): Stats | string | undefined {
  try {
    return ignoreNotFound(() => statSync(path, { throwIfNoEntry: false }))
  } catch (error) {
    return getErrorCode(error)
  }
}

function getFileVersion(path: string): string {
  const stat = tryStat(path)
  if (typeof stat !== 'object') return stat ?? ''
  // A directory's timestamps change with its entries, which `listDirectory` tracks instead.
  return stat.isDirectory() ? 'directory' : `${stat.ino}:${stat.size}:${stat.mode}:${stat.mtimeMs}:${stat.ctimeMs}`
}

const listNames = (directory: string) => tryReadDirectory(directory).map(({ name }) => name)

export class FileTracker {
  readonly #versionsByPath = new Map<string, string>()
  readonly #listingsByPath = new Map<string, string>()

  /** Follows symlinks. Undefined if `path` is missing or inaccessible. */
  statPath(path: string): Stats | undefined {
    // The version is recorded first, so a concurrent change invalidates the result.
    this.#versionsByPath.getOrInsertComputed(path, getFileVersion)
    const stat = tryStat(path)
    return typeof stat === 'object' ? stat : undefined
  }

  /** Whether `path` is known to be absent, as opposed to inaccessible. */
  isMissing(path: string): boolean {
    return this.#versionsByPath.getOrInsertComputed(path, getFileVersion) === ''
  }

  /** Undefined if `path` is missing, or is a FIFO, whose read would block. */
  readFile(path: string): FileContent | undefined {
    if (this.statPath(path)?.isFIFO()) return undefined
    try {
      return ignoreNotFound(() => ({ bytes: readFileSync(path) }))
    } catch (error) {
      return { errorCode: getErrorCode(error) }
    }
  }

  /** Undefined if `path` is missing, unreadable or not JSON. */
  readJson(path: string): unknown {
    const content = this.readFile(path)
    try {
      return content && 'bytes' in content ? JSON.parse(content.bytes.toString()) : undefined
    } catch {
      return undefined
    }
  }

  listDirectory(directory: string): string[] {
    const names = listNames(directory)
    this.#listingsByPath.getOrInsert(directory, names.join('/'))
    return names
  }

  hasChanges(): boolean {
    return (
      this.#versionsByPath.entries().some(([path, version]) => getFileVersion(path) !== version) ||
      this.#listingsByPath.entries().some(([path, listing]) => listNames(path).join('/') !== listing)
    )
  }
}

/** Wraps `compute` so that, for the same `key`, it runs again only after a file that it read has changed. */
export function memoizeByTrackedFiles<Key extends unknown[], Value>(
  compute: (files: FileTracker, ...key: Key) => Value,
): (...key: Key) => Value {
  const resultsByKey = new Map<string, { files: FileTracker; value: Value }>()
  return (...key) => {
    const serializedKey = JSON.stringify(key)
    const cached = resultsByKey.get(serializedKey)
    if (cached && !cached.files.hasChanges()) return cached.value
    const files = new FileTracker()
    const value = compute(files, ...key)
    resultsByKey.set(serializedKey, { files, value })
    return value
  }
}
