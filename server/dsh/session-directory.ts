/**
 * Crash-safe moves of session directories. If a move is interrupted at any step, a complete copy exists and no partial
 * copy is visible to DSH.
 */
import { randomUUID } from 'node:crypto'
import { existsSync, lstatSync, realpathSync } from 'node:fs'
import { mkdir, rm, rmdir } from 'node:fs/promises'
import { basename, dirname, join, relative, sep } from 'node:path'
import { computeFingerprint, copyDurably } from '../filesystem/copy.ts'
import { renameWithRetry, syncDirectory } from '../filesystem/durable-write.ts'
import { isPathWithin, pathExists } from '../filesystem/paths.ts'
import { ignoreNotFound, readDirectory } from '../filesystem/read.ts'
import { createError, getErrorCode } from '../model/error.ts'
import { LOCK_FILE } from './layout.ts'

/**
 * A subdirectory of a project directory. Its entries are on the same volume as the sessions, but one level deeper than
 * DSH scans for logs. `encodeSessionId` never returns this name.
 */
const STAGING_DIRECTORY_NAME = '.attic~'

const PENDING_DELETE_PREFIX = 'erasing-'
/** A `ReplacementDirectory`, which may hold the only copy of a session. */
export const REPLACEMENT_PREFIX = 'replacing-'
export const getStagingDirectory = (projectDirectory: string) => join(projectDirectory, STAGING_DIRECTORY_NAME)

/** Returns a staging path outside DSH's scan, where `directory` stays until it is deleted. */
export const createPendingDeletePath = (directory: string) =>
  join(getStagingDirectory(dirname(directory)), PENDING_DELETE_PREFIX + randomUUID())

/** Whether `directory` is `<root>/<project>/<session>` after resolving symlinks. `root` itself may be a symlink. */
export function isSessionLocation(root: string, directory: string): boolean {
  const relativePath = relative(root, directory)
  if (!isPathWithin(root, directory) || relativePath.split(sep).length !== 2) return false
  const resolveRealPath = (path: string) => ignoreNotFound(() => realpathSync(path))
  const projectDirectory = dirname(directory)
  const expected = join(resolveRealPath(root) ?? root, relativePath)
  return pathExists(directory)
    ? resolveRealPath(directory) === expected
    : !pathExists(projectDirectory) || resolveRealPath(projectDirectory) === dirname(expected)
}

/** DSH creates a directory containing only `LOCK_FILE` when it tries to open a session that no longer exists. */
export function isAbsentOrLockOnly(path: string): boolean {
  const stat = ignoreNotFound(() => lstatSync(path, { throwIfNoEntry: false }))
  return !stat || (stat.isDirectory() && readDirectory(path).every(({ name }) => name === LOCK_FILE))
}

/** Returns an unused path outside DSH's scan, on the volume of the session directory `siblingPath`. */
async function createStagingPath(siblingPath: string): Promise<string> {
  await mkdir(getStagingDirectory(dirname(siblingPath)), { recursive: true, mode: 0o700 })
  return join(getStagingDirectory(dirname(siblingPath)), randomUUID())
}

/** Atomically moves the redundant copy at `path` out of DSH's scan. `removeStagingFiles` deletes it. */
export const moveToStaging = async (path: string) => renameWithRetry(path, await createStagingPath(path))

async function moveAcrossVolumes(from: string, to: string): Promise<void> {
  try {
    const [stagedCopy, stagedOriginal] = [await createStagingPath(to), await createStagingPath(from)]
    const sourceFingerprint = computeFingerprint(from)
    await copyDurably(from, stagedCopy)
    await renameWithRetry(stagedCopy, to)
    try {
      for (const directory of [dirname(to), dirname(dirname(to))]) await syncDirectory(directory)
      // An undetected DSH process may have appended to `from` during the copy.
      if (computeFingerprint(from) !== sourceFingerprint) throw createError('file.changed-during-copy', { path: from })
      await renameWithRetry(from, stagedOriginal)
    } catch (error) {
      await renameWithRetry(to, stagedCopy)
      throw error
    }
  } finally {
    // Staging files that cannot be removed now are removed at the next startup.
    for (const parent of [dirname(to), dirname(from)]) await removeStagingFiles(parent).catch(() => {})
  }
}

/** Throws `file.already-exists` if `to` exists, unless it is a directory with at most a lock file in it. */
export async function prepareDestination(to: string): Promise<void> {
  if (!isAbsentOrLockOnly(to)) throw createError('file.already-exists', { path: to })
  if (pathExists(to)) await rm(to, { recursive: true })
  if (!pathExists(dirname(to))) await mkdir(dirname(to), { recursive: true, mode: 0o700 })
}

/** Throws as `prepareDestination` does. */
export async function moveSessionDirectory(from: string, to: string): Promise<void> {
  await prepareDestination(to)
  await renameWithRetry(from, to).catch((error) => {
    if (getErrorCode(error) !== 'EXDEV') throw error
    return moveAcrossVolumes(from, to)
  })
}

/** Ignores errors: `rmdir` fails if `directory` is absent or not empty, and a leftover empty directory is harmless. */
export const removeIfEmpty = (directory: string) => rmdir(directory).catch(() => {})
export const hasStagingDirectory = (parent: string) => existsSync(getStagingDirectory(parent))

/** Does not follow a link. */
export function listStagingEntries(parent: string): string[] {
  const stagingDirectory = getStagingDirectory(parent)
  if (!ignoreNotFound(() => lstatSync(stagingDirectory))?.isDirectory()) return []
  return readDirectory(stagingDirectory).map(({ name }) => join(stagingDirectory, name))
}

/**
 * Removes the staging files that moves left in `parent`. With `includePendingDeletes`, also removes the directories
 * that are staged for deletion.
 */
export async function removeStagingFiles(parent: string, includePendingDeletes = false): Promise<void> {
  const keptPrefixes = includePendingDeletes ? [REPLACEMENT_PREFIX] : [REPLACEMENT_PREFIX, PENDING_DELETE_PREFIX]
  for (const path of listStagingEntries(parent))
    if (!keptPrefixes.some((prefix) => basename(path).startsWith(prefix)))
      await rm(path, { recursive: true, force: true })
  await removeIfEmpty(getStagingDirectory(parent))
}
