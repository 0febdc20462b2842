/** Reads and edits DSH's files in `storages/` other than the registry: cache records, feedback and schedules. */
import { existsSync, statSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { join } from 'node:path'
import { writeJson } from '../../filesystem/durable-write.ts'
import { readDirectory, readText, tryReadDirectory } from '../../filesystem/read.ts'
import { asRecord, asString, asTimestamp, parseJsonObject } from '../../model/json.ts'
import type { SessionRecords } from '../adapters/adapter.ts'
import type { Home } from '../home.ts'
import { decodeSessionId, encodeSessionId } from '../layout.ts'

/** The temporary file of one of DSH's atomic writes. */
export const DSH_TEMPORARY_FILE_NAME = /^\.[\da-f-]{36}\.tmp$/

export const getCachePaths = (home: Home) => ({
  /** The single-file cache of DSH 0.1.0 and 0.1.1. Upgrading DSH does not delete it. */
  file: join(home.storages, 'session_projcache.json'),
  /** The per-session cache of later releases. */
  directory: join(home.storages, 'session_projcache', 'sessions'),
})
export const getFeedbackPath = (home: Home) => join(home.storages, 'message_feedback.json')
export const getSchedulePath = (home: Home) => join(home.storages, 'schedule.json')
export const getCacheFilePath = (home: Home, id: string) =>
  join(getCachePaths(home).directory, `${encodeSessionId(id)}.json`)

/** Returns undefined if `path` is missing or unreadable, because neither case may block an operation. */
export function readJson(path: string): unknown {
  try {
    return JSON.parse(readText(path) ?? '')
  } catch {
    return undefined
  }
}

const getTable = (document: unknown, name = 'sessions') => asRecord(asRecord(asRecord(document).tables)[name])

/** The rows at `tables.sessions`, by key. Empty if `path` is missing or cannot be parsed. */
export const readSessionsTable = (path: string) => getTable(readJson(path))

export function readCacheRecords(
  home: Home,
  ids: string[],
): Map<string, Pick<SessionRecords, 'cacheRow' | 'cacheFile'>> {
  const rows = new Map(Object.entries(getTable(readJson(getCachePaths(home).file))))
  const hasCacheDirectory = existsSync(getCachePaths(home).directory)
  return new Map(
    ids.map((id) => [
      id,
      {
        cacheRow: rows.get(id),
        cacheFile: hasCacheDirectory ? (readJson(getCacheFilePath(home, id)) ?? null) : undefined,
      },
    ]),
  )
}

/** The metadata that the cache still has for a session whose log is missing. */
export interface OrphanCacheRecord {
  title?: string
  cwd?: string
  createdAt?: number
}

function parseOrphanRecord(record: unknown): OrphanCacheRecord {
  const { cwd, createdAt } = asRecord(asRecord(record).identity)
  return {
    title: asString(asRecord(asRecord(asRecord(record).rows).title).val),
    cwd: asString(cwd),
    createdAt: asTimestamp(createdAt),
  }
}

export function readSingleFileCacheRecords(home: Home): Map<string, OrphanCacheRecord> {
  const rows = Object.entries(getTable(readJson(getCachePaths(home).file)))
  return new Map(rows.map(([id, record]) => [id, parseOrphanRecord(record)]))
}

export const readPerSessionCacheRecord = (home: Home, id: string) =>
  parseOrphanRecord(asRecord(readJson(getCacheFilePath(home, id))).record)

export function listPerSessionCacheIds(home: Home): Set<string> {
  const names = tryReadDirectory(getCachePaths(home).directory).map(({ name }) => name)
  return new Set(names.filter((name) => name.endsWith('.json')).map((name) => decodeSessionId(name.slice(0, -5))))
}

/** Returns the `ids` that occur in the text of an unparseable file. NUL bytes are ignored, so UTF-16 matches too. */
export function findIdsInFileText(path: string, ids: string[]): string[] {
  const content = statSync(path, { throwIfNoEntry: false })?.isFile() ? readText(path)?.replaceAll('\0', '') : ''
  return ids.filter((id) => content?.includes(JSON.stringify(id)))
}

/** Returns the parsed file, or undefined unless its `tables.sessions` is an object. */
export function readStorageDocument(path: string): unknown {
  const document = readJson(path)
  const { sessions } = asRecord(asRecord(document).tables)
  return sessions && typeof sessions === 'object' && !Array.isArray(sessions) ? document : undefined
}

/** Returns the `ids` that have a row in `tables.sessions`, or that occur in the text of an unparseable file. */
export function findIdsWithRows(path: string, ids: string[]): string[] {
  const document = readStorageDocument(path)
  return document === undefined
    ? findIdsInFileText(path, ids)
    : ids.filter((id) => Object.hasOwn(getTable(document), id))
}

/** Requires that DSH does not have the file loaded. Returns the `ids` that remain because it cannot be parsed. */
export async function deleteStorageRows(path: string, ids: string[]): Promise<string[]> {
  const document = readStorageDocument(path)
  if (document === undefined) return findIdsInFileText(path, ids)
  const table = getTable(document)
  const presentIds = ids.filter((id) => Object.hasOwn(table, id))
  for (const id of presentIds) delete table[id]
  if (presentIds.length) await writeJson(path, document)
  return []
}

/** Removes the temporary cache and feedback files that remain after DSH was killed, if they contain one of `ids`. */
export async function removeDshTemporaryFiles({ storages }: Home, ids: string[]): Promise<void> {
  for (const entry of readDirectory(storages)) {
    const path = join(storages, entry.name)
    if (!entry.isFile() || !DSH_TEMPORARY_FILE_NAME.test(entry.name)) continue
    // A temporary registry file is skipped: a running DSH may be writing it with a deleted session's archive flag.
    const containsSessionText = /"name":\s*"(session_projcache|message_feedback)"/.test(readText(path) ?? '')
    if (containsSessionText && findIdsInFileText(path, ids).length) await rm(path, { force: true })
  }
}

/** With `includeBackups`, also removes the `.bak` copies that DSH makes of invalid records. */
export async function removeCacheFiles(home: Home, ids: string[], includeBackups: boolean): Promise<void> {
  const { directory } = getCachePaths(home)
  const names = new Set(ids.map((id) => `${encodeSessionId(id)}.json`))
  const entriesToDelete = readDirectory(directory).filter(({ name }) =>
    names.has(includeBackups ? name.replace(/\.json\.bak\b.*$/, '.json') : name),
  )
  await Promise.all(entriesToDelete.map(({ name }) => rm(join(directory, name), { force: true, recursive: true })))
}

/** Returns every `sessionId` value in the text of `path`, which need not be valid JSON. */
function extractSessionIds(path: string): Set<string> {
  const pairs = readText(path)?.match(/"sessionId"\s*:\s*"(?:[^"\\]|\\.)*"/g) ?? []
  return new Set(pairs.flatMap((pair) => asString(parseJsonObject(`{${pair}}`)?.sessionId) ?? []))
}

/**
 * Returns the sessions that active schedules target or, if no task can be parsed, every `sessionId` in the file.
 * Throws if the file cannot be read.
 */
export function readScheduledSessionIds(home: Home): Set<string> {
  const tasks = Object.values(getTable(readJson(getSchedulePath(home)), 'tasks'))
  return tasks.length ? getActiveTaskSessionIds(tasks) : extractSessionIds(getSchedulePath(home))
}

/** The `status` of a task that cannot run again: `inactive` in unit version 1, and `ended` after. */
const ENDED_STATUSES: unknown[] = ['inactive', 'ended']

/** Returns the session ids of the `tasks` that are active, paused, or have an unknown `status`. */
export function getActiveTaskSessionIds(tasks: unknown[]): Set<string> {
  const activeTasks = tasks.map(asRecord).filter(({ status }) => !ENDED_STATUSES.includes(status))
  return new Set(
    activeTasks.flatMap((task) => asString(task.sessionId) ?? asString(asRecord(task.target).sessionId) ?? []),
  )
}
