/** Flags the imported sessions that DSH cannot use yet. It takes longer than the import, and needs no write mutex. */
import type { ApplyResult } from '../../model/plan.ts'
import { needsRepair } from '../../model/repairable.ts'
import type { Session } from '../../model/session.ts'
import type { HomeStateReader } from '../../queries/home-state.ts'
import type { PlanningObserver } from '../operation.ts'
import { splitIntoBatches } from '../split-batches.ts'

/** Saving the verdicts of a batch rebuilds the snapshot, and a cancellation takes effect only between two. */
const DIAGNOSIS_BATCH_LIMITS = { maxCount: 1000, maxBytes: 8 * 1024 * 1024 }

async function diagnoseSessions(ids: string[], stateReader: HomeStateReader, observer: PlanningObserver) {
  const { snapshot, diagnosisService } = stateReader.getCachedState()
  const sessions = ids.flatMap((id): Session | [] => snapshot.live.get(id) ?? [])
  let doneCount = 0
  for (const batch of splitIntoBatches(sessions, ({ bytes }) => bytes, DIAGNOSIS_BATCH_LIMITS)) {
    if (observer.signal?.aborted) return
    observer.reportProgress(doneCount, sessions.length, 'diagnose')
    await diagnosisService.waitUntilDiagnosed(batch.flatMap(snapshot.getEntries))
    doneCount += batch.length
  }
}

export async function addVerdicts(
  results: ApplyResult[],
  stateReader: HomeStateReader,
  observer: PlanningObserver,
): Promise<ApplyResult[]> {
  const doneIds = results.flatMap(({ id, outcome }) => (outcome === 'done' ? id : []))
  // The sessions are in the home in any case, and each one without a verdict is flagged below.
  await diagnoseSessions(doneIds, stateReader, observer).catch(() => {})
  const { live, getDiagnosis } = stateReader.getCachedState().snapshot
  return results.map((result) => {
    const session = result.outcome === 'done' ? live.get(result.id) : undefined
    if (!session || result.needsRepair) return result
    if (needsRepair(session)) return { ...result, needsRepair: true }
    const diagnosis = getDiagnosis(session)
    return diagnosis && !diagnosis.unchecked ? result : { ...result, isUnchecked: true }
  })
}
