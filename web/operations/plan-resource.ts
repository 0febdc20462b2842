import { createEffect, createSignal, on, onCleanup } from 'solid-js'
import { status } from '../api/server-events.ts'
import { deletePlan } from './plan-requests.ts'

interface PlanSource {
  /** Recreates the plan from the same request. */
  replan(): Promise<void>
  error(): unknown
}

/** Keyed by the id of the current plan of each source. */
const planSources = new Map<string, PlanSource>()

export const findPlanSource = (planId: string | undefined) => planSources.get(planId ?? '')

function disposePlan(plan: { id: string } | undefined): void {
  if (!plan) return
  planSources.delete(plan.id)
  deletePlan(plan.id)
}

/**
 * Creates a plan whenever `getRequest` changes or DSH stops refusing changes. Until the new plan arrives, `plan`
 * returns the previous one and `isStale` is true. A plan is deleted on the server when replaced, and on cleanup.
 * `signal` is aborted once the result of that call is no longer needed.
 */
export function createPlanResource<Request, PlanType extends { id: string } | undefined>(
  getRequest: () => Request,
  createPlan: (request: Request, signal: AbortSignal) => Promise<PlanType>,
  initialPlan?: PlanType,
) {
  const [plan, setPlan] = createSignal(initialPlan)
  const [isStale, setStale] = createSignal(false)
  const [error, setError] = createSignal<unknown>()
  let latestController: AbortController | undefined
  async function replan(): Promise<void> {
    latestController?.abort()
    latestController = new AbortController()
    const { signal } = latestController
    const promise = createPlan(getRequest(), signal)
    setStale(true)
    setError(undefined)
    // The error of a superseded request is ignored: the latest request reports its own.
    const newPlan = await promise.catch((cause) => void (!signal.aborted && setError(cause)))
    if (signal.aborted || !newPlan) return disposePlan(newPlan)
    disposePlan(plan())
    planSources.set(newPlan.id, { replan, error })
    setPlan(() => newPlan)
    setStale(false)
  }
  if (initialPlan) planSources.set(initialPlan.id, { replan, error })
  createEffect(on(getRequest, replan, { defer: initialPlan !== undefined }))
  createEffect(
    on(
      () => status()?.refusal,
      (refusal, previousRefusal) => previousRefusal && !refusal && replan(),
    ),
  )
  onCleanup(() => {
    latestController?.abort()
    disposePlan(plan())
  })
  return { plan, error, isStale }
}
