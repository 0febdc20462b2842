/** dsh-attic 0.1.0 did not record whether a Health fix made a trash batch. This migration derives `setAside` for each. */
import { dirname } from 'node:path'
import type { CatalogEntry } from '../../catalog/entry.ts'
import { hasWrongEncoding } from '../../catalog/rows.ts'
import type { Home } from '../../dsh/home.ts'
import { getRelativeSessionPath } from '../../dsh/layout.ts'
import { isPathWithin } from '../../filesystem/paths.ts'
import type { HomeState } from '../../queries/home-state.ts'
import { readAllHistory } from '../../state/history.ts'

/** For each id, whether the last apply that put it in the trash was a fix. */
function readLastRemovals(home: Home): Map<string, boolean> {
  const wasFixById = new Map<string, boolean>()
  for (const { action, results } of readAllHistory(home)) {
    if (action !== 'trash' && action !== 'repair') continue
    // A result without `path` moved nothing: the session was in the trash already.
    for (const { id, outcome, path } of results) if (outcome === 'done' && path) wasFixById.set(id, action === 'repair')
  }
  return wasFixById
}

export async function migrateTrashOrigins({ home, snapshot, trashManifests, repairs }: HomeState): Promise<void> {
  const { live, trash, getEntries, compressed } = snapshot
  const unclassified = trash.sessions.flatMap(getEntries).filter(({ location }) => {
    const { setAside, error } = trashManifests.lookUp(location)
    return setAside === undefined && !error
  })
  if (!unclassified.length) return

  const backupPaths = repairs.readRecords().map(({ backupPath }) => backupPath)
  const wasFixById = readLastRemovals(home)
  // The user may have discarded the fix's record, and the history was rotated, so the log's own state counts too.
  const isSetAside = (entry: CatalogEntry) => {
    const { item } = trashManifests.lookUp(entry.location)
    if (!item || backupPaths.some((path) => isPathWithin(entry.location, path)) || wasFixById.get(entry.id)) return true
    const isMisplaced = item.from !== getRelativeSessionPath(entry.header ?? entry)
    const isDuplicate = Boolean(live.get(entry.id)?.store) || getEntries(trash.get(entry.id)).length > 1
    return isDuplicate || (!wasFixById.has(entry.id) && (isMisplaced || hasWrongEncoding(entry, compressed)))
  }
  for (const [batchDirectory, entries] of Map.groupBy(unclassified, ({ location }) => dirname(location))) {
    // A fix makes a batch of exactly one session.
    await trashManifests.recordOrigin(batchDirectory, entries.length === 1 && entries.every(isSetAside))
  }
}
