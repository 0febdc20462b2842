import type { Reason } from '../model/reason.ts'
import type { PlanSummary } from './operation.ts'

/** The summary of a plan that changes one thing, or skips it with `refusal`. A skipped plan needs no phrase. */
export function summarizeSingleTarget(
  { id, bytes = 0, phrases }: { id: string; bytes?: number; phrases?: string[] },
  refusal: Reason | undefined,
): PlanSummary {
  return refusal
    ? { included: [], skipped: [{ id, ...refusal }], bytes }
    : { included: [id], skipped: [], bytes, phrases }
}
