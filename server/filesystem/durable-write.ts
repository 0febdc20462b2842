/** Atomic, durable writes: a crash or a full disk never leaves a partially written file at the target path. */
import { randomUUID } from 'node:crypto'
import { renameSync, type Stats } from 'node:fs'
import { chmod, chown, mkdir, open, realpath, rename, rm, stat, writeFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { getErrorCode } from '../model/error.ts'
import { readDirectory } from './read.ts'

/** Each flush waits for the disk, and file systems batch concurrent flushes. */
export const MAX_CONCURRENT_FLUSHES = 8

/** DSH ignores this name as it does its own temporary files. The `.attic-` prefix identifies the file for cleanup. */
const createTemporaryFileName = () => `.attic-${randomUUID()}.tmp`
const TEMPORARY_FILE_PATTERN = /^\.attic-[\da-f-]{36}\.tmp$/
/** On Windows, a rename can fail while a virus scanner or search indexer briefly has the file open. */
const WINDOWS_RETRY_DELAYS_MS = [20, 80, 200]

/**
 * Flushes renames and removals in `directory` to disk. No-op on Windows, which cannot open a directory and journals
 * these changes itself.
 */
export async function syncDirectory(directory: string, platform = process.platform): Promise<void> {
  if (platform === 'win32') return
  const handle = await open(directory, 'r')
  try {
    await handle.sync()
  } catch (error) {
    // Some network and virtual-machine file systems do not support fsync on a directory.
    if (!['EINVAL', 'ENOTSUP'].includes(getErrorCode(error))) throw error
  } finally {
    await handle.close()
  }
}

export async function renameWithRetry(from: string, to: string, platform = process.platform): Promise<void> {
  for (const delayMs of platform === 'win32' ? WINDOWS_RETRY_DELAYS_MS : []) {
    try {
      return await rename(from, to)
    } catch (error) {
      if (!['EPERM', 'EACCES', 'EBUSY'].includes(getErrorCode(error))) throw error
      await setTimeout(delayMs)
    }
  }
  await rename(from, to)
}

/** For renames in a row, between which nothing else should run. Only Windows may have to wait for a retry. */
export const renameImmediately = (from: string, to: string) =>
  process.platform === 'win32' ? renameWithRetry(from, to) : renameSync(from, to)

/** Under sudo, a file must stay readable by DSH's user. `chown` fails on file systems without ownership. */
export async function copyOwner(path: string, { uid, gid }: Pick<Stats, 'uid' | 'gid'>): Promise<void> {
  if (process.getuid?.() === 0) await chown(path, uid, gid).catch(() => {})
}

/**
 * The write-file-atomic package is unsuitable: it treats a short write on a full disk as complete, and renames the
 * truncated file over the target.
 */
export async function writeFileAtomically(
  path: string,
  content: string | Buffer,
  { keepMode = false } = {},
): Promise<void> {
  // `realpath` and `stat` fail for a new file. If they fail for another reason, the write below fails too.
  const target = await realpath(path).catch(() => path)
  const directory = dirname(target)
  const temporaryPath = join(directory, createTemporaryFileName())
  const existingStat = await stat(target).catch(() => undefined)
  if (!existingStat) await mkdir(directory, { recursive: true, mode: 0o700 })
  try {
    await writeFile(temporaryPath, content, { mode: 0o600, flag: 'wx', flush: true })
    if (existingStat && keepMode) await chmod(temporaryPath, existingStat.mode)
    if (existingStat) await copyOwner(temporaryPath, existingStat)
    await renameWithRetry(temporaryPath, target)
  } catch (error) {
    // A cleanup failure must not mask `error`. `runStartupTasks` removes leftovers from the directories that it lists.
    await rm(temporaryPath, { force: true }).catch(() => {})
    throw error
  }
  await syncDirectory(directory)
}

/** Writes `value` atomically in DSH's JSON style: two-space indentation and a trailing newline. */
export const writeJson = (path: string, value: unknown) =>
  writeFileAtomically(path, `${JSON.stringify(value, null, 2)}\n`)

/** Lists the temporary files that interrupted writes left in `directory`. They can contain session text. */
export const listTemporaryFiles = (directory: string) =>
  readDirectory(directory).flatMap(({ name }) => (TEMPORARY_FILE_PATTERN.test(name) ? join(directory, name) : []))
