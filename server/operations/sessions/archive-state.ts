/** The change that `archive` and `unarchive` share. */
import { createReason } from '../../model/reason.ts'
import type { HomeState } from '../../queries/home-state.ts'
import type { Transaction } from '../transaction/transaction.ts'
import type { BatchResult, SessionFamily } from './definition.ts'
import { FamilyBatch } from './family-batch.ts'

export const checkArchiveOwner = ({ snapshot }: HomeState) =>
  snapshot.storeOwnsArchive ? createReason('store-owns-archive') : undefined

/** Like DSH, archiving flags only each root, whose subagents inherit the state. Restoring clears every member's flag. */
export async function setArchived(
  families: SessionFamily[],
  archived: boolean,
  transaction: Transaction,
): Promise<BatchResult> {
  const { adapter, dshMonitor } = transaction
  const { ledger, snapshot, dshState } = transaction.homeState
  const batch = new FamilyBatch(families)
  // A lease that is taken reveals a DSH that the process list missed, which would overwrite the edit.
  if (dshState.status === 'stopped')
    await transaction.runWithHold(batch.listHoldTargets(snapshot), (refusals) => batch.dropRefused(refusals))

  const ids = batch.families.flatMap(({ root, members }) =>
    archived ? root.id : members.map(({ id }) => id).filter((id) => snapshot.explicitlyArchivedIds.has(id)),
  )
  dshMonitor.expectArchiveState(ids)
  const refusals = await adapter.setArchived(ids, archived)
  batch.dropRefused(refusals)
  const changedIds = ids.filter((id) => !refusals.has(id))
  for (const id of changedIds) {
    ledger.recordArchived(id, archived)
    const pendingRecords = ledger.pendingRestores.get(id)
    if (pendingRecords) pendingRecords.archived = archived
  }
  dshMonitor.expectArchiveState(changedIds, archived)
  await ledger.trySave()
  return { refusals: batch.refusals }
}
