import { batch, createEffect, createMemo, createSignal, on, onCleanup } from 'solid-js'
import type { Plan } from '../../../server/model/plan.ts'
import { status } from '../../api/server-events.ts'
import { createPlanResource } from '../plan-resource.ts'

const PLAN_DEBOUNCE_MS = 200

/**
 * Creates a plan for `getDirectory()` while the user types. `plan` and `error` are always those of its current value,
 * and undefined until they arrive. An empty directory has neither.
 *
 * `queueSubmit` is for a submit that precedes the plan: `appliesAtOnce` becomes true when that plan arrives, unless
 * `needsReview` accepts it. An error or `cancelSubmit`, which every edit must call, clears the queued submit.
 */
export function createDirectoryPlan<PlanType extends Plan>(
  getDirectory: () => string,
  createPlan: (directory: string, signal: AbortSignal) => Promise<PlanType>,
  needsReview: (plan: PlanType) => boolean,
) {
  const directory = createMemo(getDirectory)
  const [requestedDirectory, setRequestedDirectory] = createSignal('', { equals: false })
  const [isSubmitQueued, setSubmitQueued] = createSignal(false)
  const resource = createPlanResource(requestedDirectory, async (input, signal) =>
    input ? { ...(await createPlan(input, signal)), input } : undefined,
  )
  const isRequested = () => requestedDirectory() === directory()
  const plan = createMemo(() => (isRequested() && resource.plan()?.input === directory() ? resource.plan() : undefined))
  const error = () => (isRequested() ? resource.error() : undefined)
  const getFreshPlan = () => (resource.isStale() ? undefined : plan())
  const replan = () => void setRequestedDirectory(directory())

  createEffect(
    on(directory, () => {
      const timer = setTimeout(() => isRequested() || replan(), PLAN_DEBOUNCE_MS)
      onCleanup(() => clearTimeout(timer))
    }),
  )
  // A plan may require DSH to be stopped even if it is connected. A plan that includes nothing cannot be in an apply.
  createEffect(
    on(
      createMemo(() => status()?.dsh),
      () => plan()?.included.length === 0 && replan(),
    ),
  )
  // The microtask runs after the dialog's effect that reads `appliesAtOnce`.
  createEffect(() => (getFreshPlan() || error()) && queueMicrotask(() => setSubmitQueued(false)))

  return {
    plan,
    error,
    isStale: resource.isStale,
    replan,
    appliesAtOnce() {
      const freshPlan = getFreshPlan()
      return isSubmitQueued() && freshPlan !== undefined && !freshPlan.skipped.length && !needsReview(freshPlan)
    },
    queueSubmit: () =>
      batch(() => {
        setSubmitQueued(true)
        // After an error, the directory may have been created.
        if (!isRequested() || error()) replan()
      }),
    cancelSubmit: () => void setSubmitQueued(false),
  }
}
