/** Sessions that were in the trash when their project was relinked. The ledger has their new `cwd` until they return. */
import { basename, dirname } from 'node:path'
import { relocateRow } from '../../bridge/row-relocation.ts'
import type { CatalogEntry } from '../../catalog/entry.ts'
import type { Refusals } from '../../dsh/adapters/adapter.ts'
import { getRelativeSessionPath } from '../../dsh/layout.ts'
import { asRecord } from '../../model/json.ts'
import type { Session } from '../../model/session.ts'
import type { HomeState } from '../../queries/home-state.ts'
import type { Placement } from '../../state/moves.ts'
import type { TrashItem } from '../../state/trash-manifests.ts'
import type { SessionFamily } from '../sessions/definition.ts'
import { prepareRelocatedLogs } from '../transaction/relocated-logs.ts'
import type { Transaction } from '../transaction/transaction.ts'

/** Where `session` would go if it were put back now. */
export function getTrashedPlacement(session: Session, { snapshot, ledger, trashManifests }: HomeState): Placement {
  const entry = snapshot.getEntries(session)[0] as CatalogEntry
  const slot = trashManifests.lookUp(entry.location).item?.records.slot ?? null
  const cwd = ledger.relinkedCwds.get(session.id)
  return cwd === undefined ? { cwd: entry.header?.cwd, slot } : { cwd, slot: slot && { ...slot, path: cwd } }
}

function relocateItem(item: TrashItem, cwd: string): TrashItem {
  const { id, slot, cacheRow, cacheFile } = item.records
  const cacheFileRecord = relocateRow('session_projcache', asRecord(cacheFile).record, cwd)
  const records = {
    ...item.records,
    slot: slot && { ...slot, path: cwd },
    cacheRow: relocateRow('session_projcache', cacheRow, cwd) ?? cacheRow,
    cacheFile: cacheFileRecord ? { ...asRecord(cacheFile), record: cacheFileRecord } : cacheFile,
  }
  return { ...item, from: getRelativeSessionPath({ id, cwd }), records }
}

/**
 * Gives the relinked members of `families` their new `cwd` while they are still in the trash, first in their logs and
 * then in their manifests. Each step can be repeated. Returns the sessions for which it failed.
 */
export async function relocateTrashedSessions(families: SessionFamily[], transaction: Transaction): Promise<Refusals> {
  const { snapshot, ledger, trashManifests } = transaction.homeState
  const listRelinked = ({ members }: SessionFamily) =>
    members.flatMap((member) => {
      const entry = snapshot.getEntries(member)[0] as CatalogEntry
      const cwd = ledger.relinkedCwds.get(member.id)
      // A header with an issue cannot be rewritten, so its session returns to where it was.
      return cwd === undefined || entry.issues.length ? [] : { id: member.id, entry, cwd }
    })
  const relinkedFamilies = families.map(listRelinked)
  const replacementFamilies = relinkedFamilies.map((members) =>
    members
      .filter(({ entry, cwd }) => entry.header?.cwd !== cwd)
      .map(({ id, entry: { location }, cwd }) => ({
        id,
        directory: location,
        destination: location,
        prepareLogs: () => prepareRelocatedLogs(id, location, { cwd }),
      })),
  )
  const refusals = await transaction.relocateLogs(replacementFamilies.filter((members) => members.length))
  const relocated = relinkedFamilies.flat().filter(({ id }) => !refusals.has(id))
  for (const [batchDirectory, members] of Map.groupBy(relocated, ({ entry }) => dirname(entry.location))) {
    const cwdsByName = new Map(members.map(({ entry, cwd }) => [basename(entry.location), cwd]))
    await trashManifests.updateItems(batchDirectory, (item) => {
      const cwd = cwdsByName.get(item.folder)
      return cwd === undefined ? item : relocateItem(item, cwd)
    })
  }
  return refusals
}
