/** Reverses an apply through `POST /api/history/:planId/undo`. */
import { Show } from 'solid-js'
import type { ApplyResult, Plan, PlanItem } from '../../server/model/plan.ts'
import { api, readResponse, refetchAll } from '../api/client.ts'
import { common } from '../i18n/common.ts'
import { defineTexts } from '../i18n/language.ts'
import { openModal } from '../ui/modal.ts'
import { showErrorToast } from '../ui/toast.ts'
import { PlanDialog } from './PlanDialog.tsx'
import { IncludedList } from './PlanLists.tsx'
import { createNameLookup, selectSessions } from './plan-items.ts'
import { applyPlan, collectDoneIds, REVIEW_THRESHOLD } from './plan-requests.ts'
import { createPlanResource } from './plan-resource.ts'

const t = defineTexts({ alreadyUndone: ['This change is already undone', '这项修改已经撤销'] })

type UndoPlan = Plan & { sessions: PlanItem[]; isUndone?: boolean }

export interface UndoRequest {
  /** The apply to reverse. */
  planId: string
  text: { undoQuestion: string; undoImpossible: string; undoHint: string }
  /** Called if a result is `done`, after the queries are refetched. `planId` is that of the undo itself. */
  onUndone(sessions: PlanItem[], planId: string): void
}

/** A plan that would change nothing includes nothing, so that it cannot be applied. */
async function createUndoPlan(planId: string): Promise<UndoPlan> {
  const plan: UndoPlan = await readResponse(api.history[':planId'].undo.$post({ param: { planId }, json: {} }))
  return plan.isUndone ? { ...plan, included: [] } : plan
}

async function reportResults(request: UndoRequest, plan: UndoPlan | undefined, results: ApplyResult[]): Promise<void> {
  const doneIds = collectDoneIds(results)
  await refetchAll()
  if (plan && doneIds.size) request.onUndone(selectSessions(plan, doneIds), plan.id)
}

export const openUndoPlanDialog = (request: UndoRequest, initialPlan?: UndoPlan, results?: ApplyResult[]) =>
  openModal((close) => {
    const { plan, isStale, error } = createPlanResource(() => request.planId, createUndoPlan, initialPlan)
    const isImpossible = () => plan()?.included.length === 0 || Boolean(error() && !plan())
    function getTitle(): string {
      if (plan()?.isUndone) return t.alreadyUndone
      return isImpossible() ? request.text.undoImpossible : request.text.undoQuestion
    }
    return (
      <PlanDialog
        title={getTitle()}
        plan={plan()}
        stale={isStale()}
        error={error()}
        results={results}
        confirmLabel={common.undo}
        focusesSubmit
        getName={createNameLookup(plan)}
        onApplied={(applyResults) => reportResults(request, plan(), applyResults)}
        onClose={close}
      >
        <Show when={!isImpossible()}>
          <p class="muted">{request.text.undoHint}</p>
        </Show>
        <IncludedList items={selectSessions(plan())} />
      </PlanDialog>
    )
  })

/** Applies the undo at once, unless its plan skips a session or is large enough to need a progress bar. */
export async function undoPlan(request: UndoRequest): Promise<void> {
  try {
    const plan = await createUndoPlan(request.planId)
    const { included, skipped } = plan
    if (skipped.length || !included.length || included.length >= REVIEW_THRESHOLD)
      return openUndoPlanDialog(request, plan)
    const results = await applyPlan(plan.id)
    await reportResults(request, plan, results)
    if (results.some(({ outcome }) => outcome !== 'done')) openUndoPlanDialog(request, plan, results)
  } catch (error) {
    showErrorToast(error)
  }
}
