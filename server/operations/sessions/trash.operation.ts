/** Moves sessions into the trash, with the records that DSH has of them. */

import { join } from 'node:path'
import { encodeSessionId } from '../../dsh/layout.ts'
import { ALL_PROTECTIONS } from '../../model/protection.ts'
import { createReason } from '../../model/reason.ts'
import { createTrashBatchPath } from '../../state/trash-manifests.ts'
import { defineSessionOperation } from './define-operation.ts'
import { listWorktreeNotes } from './plan-summary.ts'
import { checkStaleCopy, removalRequestSchema, removeFamilies } from './removal.ts'

export const trashOperation = defineSessionOperation({
  action: 'trash',
  requestSchema: removalRequestSchema,
  scope: 'family',
  blockedBy: ALL_PROTECTIONS,
  confirmation: 'none',
  holdsSessions: true,
  isDone: ({ id, members }, _request, { snapshot }) => !members.length && snapshot.trash.get(id) !== undefined,
  checkSession(session, _request, { snapshot }) {
    if (session.store === 'jsonl') return checkStaleCopy(session, snapshot)
    return createReason(session.store ? 'no-trash' : 'data-missing')
  },
  describePlan: (members, { dshState }) => ({ notes: listWorktreeNotes(members, dshState) }),
  async executeBatch(families, { archiveOpen }, transaction) {
    const { home, ledger } = transaction.homeState
    const batchDirectory = createTrashBatchPath(home)
    const refusals = await removeFamilies(
      families,
      { action: 'trash', archiveOpen, getDestination: ({ id }) => join(batchDirectory, encodeSessionId(id)) },
      transaction,
    )
    return { refusals, pendingIds: ledger.pendingRemovals }
  },
  createUndoRequest: ({ subagents }) => ({ action: 'untrash', subagents, asItWas: true }),
})
