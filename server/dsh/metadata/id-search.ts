/** Finds the files under `storages/` in which plugins and integrations may keep a session's text after a delete. */
import { createReadStream, type Dirent } from 'node:fs'
import { readdir } from 'node:fs/promises'
import { dirname, join, relative } from 'node:path'
import { text } from 'node:stream/consumers'
import pLimit from 'p-limit'
import { getErrorCode } from '../../model/error.ts'
import type { Home } from '../home.ts'
import { IdMatcher } from './id-matcher.ts'
import { DSH_TEMPORARY_FILE_NAME, getCachePaths, getFeedbackPath } from './storage-files.ts'

/** Matches the header of the registry, projection cache or feedback file, which the delete operation itself clears. */
const CLEARED_UNIT_HEADER = /"name":\s*"(workspace|session_projcache|message_feedback)"/
const UNIT_HEADER_BYTES = 256
const MAX_OPEN_FILES = 16

function listClearedPaths(home: Home): Set<string> {
  const { file, directory } = getCachePaths(home)
  const databaseFiles = home.store ? ['', '-wal', '-shm', '-journal'].map((suffix) => home.store + suffix) : []
  return new Set([home.registry, file, dirname(directory), getFeedbackPath(home), ...databaseFiles])
}

const isClearedTemporaryFile = async (path: string) =>
  CLEARED_UNIT_HEADER.test(await text(createReadStream(path, { end: UNIT_HEADER_BYTES })))

/**
 * Returns the sorted paths, relative to `home.root`, whose name or content contains one of `ids`. An unreadable file or
 * directory is included, because it may contain one. Symbolic links are matched by name only, and compressed content is
 * not decoded.
 */
export async function findFilesMentioning(home: Home, ids: string[]): Promise<string[]> {
  if (!ids.length) return []
  const matcher = new IdMatcher(ids)
  const clearedPaths = listClearedPaths(home)
  const limit = pLimit(MAX_OPEN_FILES)
  const matchingPaths: string[] = []

  async function containsId(entry: Dirent, path: string): Promise<boolean> {
    if (matcher.matchesText(relative(home.storages, path))) return true
    if (!entry.isFile()) return false
    if (
      entry.parentPath === home.storages &&
      DSH_TEMPORARY_FILE_NAME.test(entry.name) &&
      (await isClearedTemporaryFile(path))
    )
      return false
    return matcher.matchesStream(createReadStream(path))
  }

  async function visitPath(path: string, entry?: Dirent): Promise<void> {
    if (clearedPaths.has(path)) return
    try {
      if (entry && !entry.isDirectory()) {
        if (await limit(containsId, entry, path)) matchingPaths.push(path)
        return
      }
      const children = await readdir(path, { withFileTypes: true })
      await Promise.all(children.map((child) => visitPath(join(path, child.name), child)))
    } catch (error) {
      if (getErrorCode(error) !== 'ENOENT') matchingPaths.push(path)
    }
  }

  await visitPath(home.storages)
  return matchingPaths.map((path) => relative(home.root, path)).sort()
}
