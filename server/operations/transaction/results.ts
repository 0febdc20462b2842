import type { ApplyResult, SkippedItem } from '../../model/plan.ts'
import type { Reason } from '../../model/reason.ts'

export const createSkippedResult = (skip: SkippedItem): ApplyResult => ({ ...skip, outcome: 'skipped' })

/** `done` without a `reason`, `failed` if it is an error, and otherwise `skipped`. */
export function createResult(id: string, reason?: Reason): ApplyResult {
  if (!reason) return { id, outcome: 'done' }
  return { id, outcome: reason.code === 'error' ? 'failed' : 'skipped', ...reason }
}
