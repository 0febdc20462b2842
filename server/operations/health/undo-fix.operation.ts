/** Reverses a Health fix from its backup. */

import { z } from 'zod'
import { createReason, type Reason } from '../../model/reason.ts'
import type { HomeState } from '../../queries/home-state.ts'
import type { RepairRecord } from '../../state/repairs.ts'
import { defineOperation } from '../operation.ts'
import { summarizeSingleTarget } from '../single-target.ts'
import { createResult } from '../transaction/results.ts'
import type { Transaction } from '../transaction/transaction.ts'
import { FIX_HANDLERS, findDshRefusal } from './fix-handlers.ts'

const findRefusal = (record: RepairRecord, homeState: HomeState) =>
  findDshRefusal(record.fix, homeState.dshState) ?? FIX_HANDLERS[record.fix].findUndoRefusal?.(record, homeState)

async function executeUndo(record: RepairRecord, transaction: Transaction): Promise<Reason | undefined> {
  const { repairs } = transaction.homeState
  if (!repairs.findUndoableRecord(record.id)) return createReason('changed')
  try {
    const refusal =
      findRefusal(record, transaction.homeState) ?? (await FIX_HANDLERS[record.fix].undoFix(record, transaction))
    if (!refusal) await repairs.removeRepair(record.id)
    return refusal
  } finally {
    await transaction.sessionCache.indexer.indexLocations('all')
  }
}

export const undoFixOperation = defineOperation({
  action: 'undo-repair',
  /** `id` is that of the plan that made the fix. */
  requestSchema: z.object({ id: z.string() }),
  async createPlan({ id }, stateReader) {
    const homeState = await stateReader.readStateWithoutScan()
    const record = homeState.repairs.getUndoableRecord(id)
    const { fix, file } = record
    return {
      summary: summarizeSingleTarget({ id: fix }, findRefusal(record, homeState)),
      async execute(transaction) {
        await transaction.refreshState()
        const reason = await executeUndo(record, transaction)
        transaction.reportResults([{ ...createResult(fix, reason), path: file, bytes: 0 }])
      },
    }
  },
})
