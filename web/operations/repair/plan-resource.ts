import { createSignal } from 'solid-js'
import type { PlanRequest, RepairPlan } from '../../../server/model/plan.ts'
import { changesSession } from '../../../server/model/plan.ts'
import { watchProgress } from '../../api/server-events.ts'
import { createSessionPlan } from '../plan-requests.ts'
import { createPlanResource } from '../plan-resource.ts'

/** Like `createPlanResource`, with the `progress` of the planning. Its `included` has only the sessions that change. */
export function createRepairPlanResource(getRequest: () => PlanRequest) {
  const [progress, setProgress] = createSignal<{ done: number; total: number }>()

  async function createRepairPlan(request: PlanRequest, signal: AbortSignal) {
    const progressId = crypto.randomUUID()
    setProgress(undefined)
    const stopWatching = watchProgress(progressId, setProgress)
    const plan = (await createSessionPlan({ ...request, progressId }, signal).finally(stopWatching)) as RepairPlan
    const included = plan.repairs.filter(changesSession).map(({ id }) => id)
    return { ...plan, included, unchangedCount: plan.included.length - included.length }
  }

  return { ...createPlanResource(getRequest, createRepairPlan), progress }
}
