import { createError } from '../../model/error.ts'
import type { ImportPhase } from '../../model/import-plan.ts'
import type { PlanningObserver } from '../operation.ts'

const REPORT_INTERVAL_MS = 100

/** Returns a function that adds to the bytes that `phase` has processed, and throws once the request is aborted. */
export function createProgressCounter(phase: ImportPhase, totalBytes: number, observer?: PlanningObserver) {
  let doneBytes = 0
  let reportedAt = Number.NEGATIVE_INFINITY
  return (byteCount: number): void => {
    if (observer?.signal?.aborted) throw createError('import.cancelled')
    doneBytes += byteCount
    if (doneBytes !== totalBytes && performance.now() - reportedAt < REPORT_INTERVAL_MS) return
    reportedAt = performance.now()
    // An upload may have no `Content-Length`.
    observer?.reportProgress(doneBytes, Math.max(doneBytes, totalBytes), phase)
  }
}
