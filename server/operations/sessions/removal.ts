/** The steps that `trash` and `delete` share to take sessions out of the home. */

import { z } from 'zod'
import type { CatalogEntry } from '../../catalog/entry.ts'
import type { Snapshot } from '../../catalog/snapshot.ts'
import type { Refusals, SessionRecords } from '../../dsh/adapters/adapter.ts'
import { readSessionRecords } from '../../dsh/metadata/session-records.ts'
import { createReason } from '../../model/reason.ts'
import type { Session } from '../../model/session.ts'
import type { Move } from '../../state/journal.ts'
import { deleteDatabaseRows } from '../transaction/database-rows.ts'
import type { Transaction } from '../transaction/transaction.ts'
import type { SessionFamily } from './definition.ts'
import { FamilyBatch } from './family-batch.ts'

export const removalRequestSchema = z.object({ subagents: z.boolean().optional(), archiveOpen: z.boolean().optional() })

interface RemovalOptions {
  action: 'trash' | 'delete'
  archiveOpen?: boolean
  getDestination(entry: CatalogEntry): string
}

/** Removing a stale copy would drop DSH's records, and leave the log that DSH reads. */
export const checkStaleCopy = ({ store, trashedAt }: Session, { logsMovedTo }: Snapshot) =>
  logsMovedTo && trashedAt === null && store === 'jsonl' ? createReason('store-unavailable') : undefined

/**
 * A subagent inherits its parent's archive state, so one that is not removed with its archived parent gets its own flag.
 * Returns the parents for which that failed.
 */
async function archiveRemainingSubagents(batch: FamilyBatch, { adapter, homeState }: Transaction): Promise<Refusals> {
  const { ledger, snapshot } = homeState
  const removed = new Set(batch.members)
  const remaining = batch.families
    .flatMap(({ root }) => (root.archived ? snapshot.live.getChildren(root) : []))
    .filter((child) => !removed.has(child) && !snapshot.explicitlyArchivedIds.has(child.id))
  if (!remaining.length || snapshot.storeOwnsArchive) return new Map()
  const subagentRefusals = await adapter.setArchived(
    remaining.map(({ id }) => id),
    true,
  )
  const parentRefusals: Refusals = new Map()
  for (const { id, parentId, archivedAt } of remaining) {
    const reason = subagentRefusals.get(id)
    if (reason) parentRefusals.set(parentId as string, reason)
    else if (archivedAt !== null) ledger.archivedAt.set(id, archivedAt)
  }
  return parentRefusals
}

/** Returns the sessions that were not removed. */
export async function removeFamilies(
  families: SessionFamily[],
  { action, archiveOpen, getDestination }: RemovalOptions,
  transaction: Transaction,
): Promise<Refusals> {
  const { home, ledger, snapshot } = transaction.homeState
  const batch = new FamilyBatch(families)
  await batch.dropUnverified(transaction)
  const ids = batch.members.map(({ id }) => id)
  const recordsById = readSessionRecords(home, ids)
  // DSH's files do not have these records yet.
  for (const [id, records] of ledger.pendingRestores) if (recordsById.has(id)) recordsById.set(id, records)
  const openRootIds = batch.families
    .filter(({ members }) => archiveOpen && members.some(({ open, archived }) => open && !archived))
    .map(({ root }) => root.id)
  if (openRootIds.length) batch.dropRefused(await transaction.adapter.setArchived(openRootIds, true))

  const createMove = (entry: CatalogEntry): Move => {
    const { id, location, trashed } = entry
    const { archived, slot } = recordsById.get(id) as SessionRecords
    const liveSession = snapshot.live.get(id)
    const archivedAt = liveSession?.archivedAt ?? null
    const copy = trashed && Boolean(liveSession?.store)
    return { id, from: location, to: getDestination(entry), archived, slot, archivedAt, copy }
  }
  const isDirectory = ({ store }: CatalogEntry | Session) => store === 'jsonl'

  transaction.dshMonitor.expectArchiveState(ids)
  return transaction.runWithHold(batch.listHoldTargets(snapshot), async (holdRefusals) => {
    batch.dropRefused(holdRefusals)
    batch.dropRefused(await archiveRemainingSubagents(batch, transaction))
    const hasOnlyDirectories = batch.members.every(isDirectory)
    // Rows go first, so that a locked database leaves the family's directories in place too.
    const rowEntries = batch.members.flatMap(snapshot.getEntries).filter((entry) => !isDirectory(entry))
    batch.dropRefused(await deleteDatabaseRows(home, ledger, rowEntries))
    const moves = batch.families
      .map(({ members }) => members.flatMap(snapshot.getEntries).filter(isDirectory).map(createMove))
      .filter((familyMoves) => familyMoves.length)
    const moveFailures = await transaction.moveDirectories(action, moves, [...recordsById.values()])
    // Only the members whose own move failed are reported: the database rows of their family are deleted by now.
    const refusals = new Map([...batch.refusals, ...moveFailures])
    batch.dropRefused(moveFailures)
    if (!hasOnlyDirectories) {
      for (const { id, store } of batch.members) if (!store) ledger.recordRemoval(id, true)
      await transaction.cleanUpRecords()
    }
    return refusals
  })
}
