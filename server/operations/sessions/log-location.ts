/** Puts sessions whose headers or locations were damaged where DSH lists them. */
import type { CatalogEntry } from '../../catalog/entry.ts'
import type { Refusals, SessionRecords } from '../../dsh/adapters/adapter.ts'
import { readSessionRecords } from '../../dsh/metadata/session-records.ts'
import { isListedByDsh } from '../../dsh/startup-checks.ts'
import { createErrorReason } from '../../model/reason.ts'
import { findMoveDestination } from '../../queries/misplaced-log.ts'
import { moveLog } from '../health/move-log.ts'
import { createDefaultRecords } from '../transaction/destination.ts'
import type { Transaction } from '../transaction/transaction.ts'

/** Moves each of `ids` that the catalog now has as misplaced, and that can be moved. Returns the failed moves. */
export async function moveMisplacedLogs(ids: string[], transaction: Transaction): Promise<Refusals> {
  const homeState = transaction.stateReader.getCachedState()
  const { live, getEntries } = homeState.snapshot
  const refusals: Refusals = new Map()
  for (const entry of ids.flatMap((id) => getEntries(live.get(id)))) {
    const to = findMoveDestination(homeState, entry)
    if (!to) continue
    const moveVerifiedLog = async () =>
      (await transaction.verifyEntry(entry)) ?? moveLog({ id: entry.id, from: entry.location, to }, transaction)
    const reason = await moveVerifiedLog().catch(createErrorReason)
    if (reason) refusals.set(entry.id, reason)
  }
  return refusals
}

/**
 * A running DSH reads the headers once, and any DSH drops from its project a session whose header it rejects.
 * `entries` are the sessions as they were before their repair.
 */
export async function relistSessions(entries: CatalogEntry[], { stateReader, adapter }: Transaction): Promise<void> {
  if (!entries.length) return
  const { home, snapshot } = stateReader.getCachedState()
  const recordsById = readSessionRecords(
    home,
    entries.map(({ id }) => id),
  )
  const records = entries.map((entry) => {
    const { id, archived, slot } = recordsById.get(entry.id) as SessionRecords
    const [{ header } = entry] = snapshot.getEntries(snapshot.live.get(id))
    const droppedSlot = isListedByDsh(entry) ? null : createDefaultRecords(snapshot.registry, id, header).slot
    return { id, archived, slot: slot ?? droppedSlot }
  })
  // The logs are repaired either way, and DSH lists a session that is in no project as ungrouped.
  await adapter.restoreRecords(records).catch(() => {})
}
