/** Hides sessions in DSH. */
import { z } from 'zod'
import { checkArchiveOwner, setArchived } from './archive-state.ts'
import { defineSessionOperation } from './define-operation.ts'
import { listWorktreeNotes } from './plan-summary.ts'

export const archiveOperation = defineSessionOperation({
  action: 'archive',
  requestSchema: z.object({}),
  scope: 'family',
  blockedBy: ['running', 'pinned', 'scheduled'],
  confirmation: 'none',
  isDone: ({ members: [root] }) => root?.archived === true,
  checkSession: (_session, _request, homeState) => checkArchiveOwner(homeState),
  describePlan: (members, { dshState }) => ({ notes: listWorktreeNotes(members, dshState) }),
  executeBatch: (families, _request, transaction) => setArchived(families, true, transaction),
  createUndoRequest: () => ({ action: 'unarchive' }),
})
