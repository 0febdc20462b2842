import { readDirectory } from '../../filesystem/read.ts'
import type { SessionRecords } from '../adapters/adapter.ts'
import type { Home } from '../home.ts'
import { decodeSessionId } from '../layout.ts'
import { type Registry, readRegistry } from './registry.ts'
import { findIdsWithRows, getCachePaths, getFeedbackPath, readCacheRecords } from './storage-files.ts'

/** The slot of each session that a workspace lists, in the order of the lists. */
export function listSlots({ workspaces }: Registry): Map<string, SessionRecords['slot']> {
  const slots = new Map<string, SessionRecords['slot']>()
  for (const [workspaceId, { path, sessionIds }] of workspaces) {
    for (const [index, id] of sessionIds.entries())
      slots.set(id, { workspaceId, path, before: sessionIds[index + 1] ?? null })
  }
  return slots
}

/** Reads the input for `DshAdapter.restoreRecords`. DSH's stores are write-through, so its files are current. */
export function readSessionRecords(home: Home, ids: string[]): Map<string, SessionRecords> {
  const registry = readRegistry(home)
  const { archived, pinned } = registry
  const slots = listSlots(registry)
  const cacheRecords = readCacheRecords(home, ids)
  return new Map(
    ids.map((id) => [
      id,
      {
        id,
        archived: archived.has(id),
        ...(pinned.has(id) && { pinned: true }),
        slot: slots.get(id) ?? null,
        ...cacheRecords.get(id),
      },
    ]),
  )
}

/**
 * Returns the `ids` that DSH's metadata still references. Only `permanent` includes feedback, the single-file cache and
 * cache backups.
 */
export function filterRecordedIds(home: Home, ids: string[], permanent: boolean): string[] {
  const { workspaces, archived, pinned } = readRegistry(home)
  const { file, directory } = getCachePaths(home)
  const cacheFileIds = readDirectory(directory).flatMap(
    ({ name }) => (permanent ? /^(.+)\.json(\.bak\b.*)?$/ : /^(.+)\.json$/).exec(name)?.[1] ?? [],
  )
  const recordedIds = new Set([
    ...archived,
    ...pinned,
    ...[...workspaces.values()].flatMap(({ sessionIds }) => sessionIds),
    ...cacheFileIds.map(decodeSessionId),
    ...(permanent ? [...findIdsWithRows(file, ids), ...findIdsWithRows(getFeedbackPath(home), ids)] : []),
  ])
  return ids.filter((id) => recordedIds.has(id))
}
