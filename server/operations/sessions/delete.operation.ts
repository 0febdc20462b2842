/** Deletes sessions permanently, from the home or from the trash. */

import { z } from 'zod'
import { createPendingDeletePath } from '../../dsh/session-directory.ts'
import { ALL_PROTECTIONS } from '../../model/protection.ts'
import { createReason } from '../../model/reason.ts'
import { allocateReserve, releaseReserve } from '../../state/disk-reserve.ts'
import { defineSessionOperation } from './define-operation.ts'
import { describeDeletion } from './deletion-details.ts'
import { checkStaleCopy, removalRequestSchema, removeFamilies } from './removal.ts'
import { removeResidualText, scrubBackups } from './residual-text.ts'

export const deleteOperation = defineSessionOperation({
  action: 'delete',
  requestSchema: removalRequestSchema.extend({ fromTrash: z.boolean().optional() }),
  scope: 'family',
  blockedBy: ALL_PROTECTIONS,
  confirmation: 'phrase',
  holdsSessions: true,
  selectTree: (id, { fromTrash }, { live, trash }) => (fromTrash || !live.get(id) ? trash : live),
  /** The subagents that are in the trash already. For an id that is in the home too, the copy in the trash stays. */
  listExtraMembers: (members, { live, trash }) =>
    members
      .flatMap(({ id, trashedAt }) => (trashedAt === null ? trash.getDetachedSubagents(id) : []))
      .flatMap((subagent) => trash.getFamily(subagent))
      .filter(({ id }) => !live.get(id)),
  isDone: ({ id, members }, _request, { snapshot, ledger }) =>
    !members.length && !snapshot.live.get(id) && ledger.removedAt.has(id),
  checkSession(session, _request, { snapshot, dshState }) {
    if (session.store === 'jsonl') return checkStaleCopy(session, snapshot)
    if (session.store === 'sqlite-segments') return createReason('read-only-store')
    return session.store && dshState.status !== 'stopped' ? createReason('quit-dsh') : undefined
  },
  describePlan: describeDeletion,
  async executeBatch(families, { archiveOpen }, transaction) {
    const refusals = await removeFamilies(
      families,
      { action: 'delete', archiveOpen, getDestination: ({ location }) => createPendingDeletePath(location) },
      transaction,
    )
    const deleted = families.flatMap(({ members }) => members).filter(({ id }) => !refusals.has(id))
    const warnings = deleted.length ? await removeResidualText(deleted, transaction) : undefined
    return { refusals, warnings, pendingIds: transaction.homeState.ledger.pendingRemovals }
  },
  /** A repeated delete must not report `done` for a session whose files the first one could not remove. */
  async retryUnfinished(transaction) {
    const failures = await transaction.resumeInterrupted()
    await scrubBackups(transaction.stateReader.getCachedState())
    return failures
  },
  async wrapApply(applyBatches, { stateReader, sessionCache }) {
    const { home } = stateReader.getCachedState()
    releaseReserve(home)
    try {
      await applyBatches()
    } finally {
      await sessionCache.indexer.purgeDeletedRows()
      allocateReserve(home)
    }
  },
})
