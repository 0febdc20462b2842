import { batch, createSignal, onCleanup } from 'solid-js'
import { type CodedError, hasMessageCode } from '../../../server/model/error.ts'
import type { ImportPhase, ImportPlan } from '../../../server/model/import-plan.ts'
import type { CodedMessage } from '../../../server/model/messages/message.ts'
import type { ApplyResult } from '../../../server/model/plan.ts'
import { api, readResponse, refetchAll } from '../../api/client.ts'
import { watchProgress } from '../../api/server-events.ts'
import { formatSentence } from '../../i18n/server-text.ts'
import type { ReviewedPlan } from '../../operations/PlanDiff.tsx'
import { deletePlan, isPlanExpired } from '../../operations/plan-requests.ts'
import { findPlanSource } from '../../operations/plan-resource.ts'
import { showToast } from '../../ui/toast.ts'
import type { ImportForm } from './import-form.ts'
import { t } from './import-text.ts'
import { sendLongRequest } from './long-request.ts'

interface Options {
  getPlan(): ImportPlan | undefined
  form: ImportForm
  getName(id: string): string
  onClose(): void
}

const needsAttention = ({ outcome, needsRepair, isDirectoryMissing, isUnchecked }: ApplyResult) =>
  outcome !== 'done' || needsRepair || isDirectoryMissing || isUnchecked

export function formatImported(results: ApplyResult[]): string {
  const done = results.filter(({ outcome }) => outcome === 'done')
  const updatedCount = done.filter(({ isUpdated }) => isUpdated).length
  return done.length ? t.imported(done.length - updatedCount, updatedCount) : t.nothingImported
}

/** Applies the current plan with the choices of `form`. `results` is set if they need the user's attention. */
export function createImportApply({ getPlan, form, getName, onClose }: Options) {
  const [progress, setProgress] = createSignal<{ done: number; total: number; phase?: ImportPhase }>()
  const [isCancelling, setCancelling] = createSignal(false)
  const [results, setResults] = createSignal<ApplyResult[]>()
  const [error, setError] = createSignal<unknown>()
  const [expired, setExpired] = createSignal<ReviewedPlan>()

  // The unpacked archive would otherwise stay on disk until the plan expires. A running apply is left to finish.
  function discardPlan(): void {
    const id = getPlan()?.id
    if (id && !progress()) api.plans[':id'].$delete({ param: { id } }, { init: { keepalive: true } }).catch(() => {})
  }
  addEventListener('pagehide', discardPlan)
  onCleanup(() => removeEventListener('pagehide', discardPlan))

  function handleFailure(cause: unknown, plan: ImportPlan): void {
    if (hasMessageCode(cause, 'import.invalid-mapping')) {
      const params = (cause as CodedError).failure.params as { directory: string; cause: CodedMessage }
      form.setFieldError({ directory: params.directory, getText: () => formatSentence(params.cause) })
    } else if (!isPlanExpired(cause)) setError(cause)
    // The cancellation reached the server before the apply.
    else if (isCancelling()) onClose()
    else {
      setExpired({ plan, names: new Map(plan.included.map((id) => [id, getName(id)])) })
      void findPlanSource(plan.id)?.replan()
    }
  }

  function reportResults(allResults: ApplyResult[], requestedIds: Set<string>): void {
    // The review has already listed the sessions that the plan skips.
    const requested = allResults.filter(({ id }) => requestedIds.has(id))
    if (requested.some(needsAttention)) return void setResults(requested)
    showToast({ text: formatImported(requested) })
    onClose()
  }

  async function applyImport(plan: ImportPlan): Promise<void> {
    const requestedIds = new Set([...plan.included, ...form.getUpdates()])
    const [firstUnmapped] = form.getUnmappedDirectories().filter(({ sessionCount }) => sessionCount)
    // Such an apply would import nothing, and use up the upload.
    if (firstUnmapped && form.getUnmappedCount() >= requestedIds.size)
      return void form.setFieldError({ directory: firstUnmapped.path, getText: () => t.directoryRequired })
    let doneCount = 0
    batch(() => {
      setError(undefined)
      setCancelling(false)
      form.setFieldError(undefined)
      setProgress({ done: 0, total: requestedIds.size })
    })
    const stopWatching = watchProgress(plan.id, (event) => {
      if (event.phase) return void setProgress(event)
      doneCount += event.results.filter(({ id }) => requestedIds.has(id)).length
      setProgress({ done: doneCount, total: requestedIds.size })
    })
    try {
      const request = { param: { id: plan.id }, json: form.getOptions() }
      const response = await sendLongRequest(() => readResponse(api.plans[':id'].apply.$post(request)))
      await refetchAll()
      setProgress(undefined)
      setExpired(undefined)
      reportResults(response.results, requestedIds)
    } catch (cause) {
      // First, since a disabled field cannot take the focus.
      setProgress(undefined)
      handleFailure(cause, plan)
    }
    stopWatching()
  }

  return {
    progress,
    isCancelling,
    results,
    error,
    expired,
    applyImport,
    cancelApply(plan: ImportPlan): void {
      setCancelling(true)
      deletePlan(plan.id)
    },
    /** Uploads the archive again. */
    replanImport(plan: ImportPlan): void {
      batch(() => {
        setResults(undefined)
        void findPlanSource(plan.id)?.replan()
      })
    },
  }
}
