/** Shows archived sessions in DSH again. */

import { z } from 'zod'
import { createReason } from '../../model/reason.ts'
import { checkArchiveOwner, setArchived } from './archive-state.ts'
import { defineSessionOperation } from './define-operation.ts'

export const unarchiveOperation = defineSessionOperation({
  action: 'unarchive',
  requestSchema: z.object({}),
  scope: 'family',
  blockedBy: [],
  confirmation: 'none',
  isDone: ({ members }) => members.length > 0 && !members.some(({ archived }) => archived),
  checkFamily: ({ root }, _request, { snapshot }) =>
    snapshot.live.getParent(root)?.archived ? createReason('follows-parent') : undefined,
  checkSession: (_session, _request, homeState) => checkArchiveOwner(homeState),
  executeBatch: (families, _request, transaction) => setArchived(families, false, transaction),
  createUndoRequest: () => ({ action: 'archive' }),
})
