import './repair.css'
import { createMemo, createSignal, Show } from 'solid-js'
import type { ApplyResult, PlanRequest } from '../../../server/model/plan.ts'
import { refetchAll } from '../../api/client.ts'
import { status } from '../../api/server-events.ts'
import { common, formatSubject, formatTitle } from '../../i18n/common.ts'
import { showToast } from '../../ui/toast.ts'
import { Progress } from '../Feedback.tsx'
import { PlanDialog } from '../PlanDialog.tsx'
import { collectDoneIds } from '../plan-requests.ts'
import { getOperation } from '../registry.ts'
import { type SelectionContext, selections } from '../selection.ts'
import { t as operationText } from '../text.ts'
import { createRepairPlanResource } from './plan-resource.ts'
import { type RepairPlanSummary, summarizeRepairPlan } from './plan-summary.ts'
import { ChangeSections, MessageSection, SessionChanges } from './RepairChanges.tsx'
import { TargetControls } from './TargetControls.tsx'
import { t } from './text.ts'
import { undoRepair } from './undo-repair.ts'

interface Props {
  request: PlanRequest
  context?: SelectionContext
  onClose(doneIds: string[]): void
}

/** The bar is indeterminate before the first progress event, and for a single session. */
const PlanningProgress = (props: { progress?: { done: number; total: number } }) => (
  <div class="stack muted">
    <p role="status">{t.planning}</p>
    <Show
      when={props.progress && props.progress.total > 1 && props.progress}
      fallback={<progress aria-label={t.planning} />}
    >
      {(progress) => <Progress {...progress()} />}
    </Show>
  </div>
)

/** What the repair keeps, and the limits of its undo. */
function UndoNote(props: { summary: RepairPlanSummary }) {
  const keepsOriginal = () => props.summary.changedRepairs.some(({ changes }) => changes.length)
  const reloadsOpenSessions = () => status()?.dsh === 'connected' && status()?.release.detected === '0.1.0'
  return (
    <div class="callout stack tight">
      <Show when={keepsOriginal()} fallback={<p>{t.moveOnly}</p>}>
        <p>{getOperation('repair').text.consequence('')}</p>
        <p>
          {t.originalKept}
          {reloadsOpenSessions() && t.openSessionReloaded}
          {props.summary.movedCount > 0 && t.moveNotUndone}
        </p>
      </Show>
    </div>
  )
}

/** Opens before its plan exists, because planning reads every log in full. */
export function RepairDialog(props: Props) {
  const { text } = getOperation('repair')
  const [request, setRequest] = createSignal(props.request)
  const { plan, error, isStale, progress } = createRepairPlanResource(request)
  const doneIds: string[] = []
  const sessionsById = createMemo(() => new Map(plan()?.sessions.map((session) => [session.id, session])))
  const getSessions = (ids: string[]) => ids.flatMap((id) => sessionsById().get(id) ?? [])
  const getName = (id: string) => formatTitle(sessionsById().get(id) ?? { title: id, untitled: false })
  const review = createMemo(() => {
    const [currentPlan, homeRelease] = [plan(), status()?.release.value]
    if (currentPlan && homeRelease)
      return { ...currentPlan, homeRelease, ...summarizeRepairPlan(currentPlan, homeRelease) }
  })
  const isSingle = () => request().ids.length === 1 && (plan()?.repairs.length ?? 0) <= 1

  function getTitle(): string {
    const current = review()
    if (!current) return t.planningTitle
    if (current.included.length) return text.question(formatSubject(getSessions(current.included)))
    if (current.waitingFaults.length || current.skipped.some(({ code }) => code !== 'not-repairable'))
      return t.nothingYet
    return current.skipped.length ? t.notRepairable : t.nothingToRepair
  }

  async function reportResults(results: ApplyResult[]): Promise<void> {
    const ids = [...collectDoneIds(results)]
    const { id: planId = '', included = [], repairs = [] } = plan() ?? {}
    const repairedIds = new Set(included).intersection(new Set(ids))
    const repairedSessions = getSessions([...repairedIds])
    const keepsOriginal = repairs.some(({ id, changes }) => changes.length && repairedIds.has(id))
    doneIds.push(...ids)
    selections.live.deselect(ids)
    // The dialog blocks the toast's Undo, and stays open until the queries are refetched.
    await refetchAll()
    if (repairedSessions.length)
      showToast({
        text: text.toast(formatSubject(repairedSessions), ''),
        undo: keepsOriginal ? () => undoRepair(planId) : undefined,
      })
  }

  return (
    <PlanDialog
      title={getTitle()}
      plan={review() ? plan() : undefined}
      stale={isStale()}
      error={error()}
      confirmLabel={text.confirmButton}
      destructive={Boolean(review()?.brokenCount)}
      focusesSubmit
      getName={getName}
      onApplied={reportResults}
      onRetry={(ids) => setRequest({ ...request(), ids })}
      onClose={() => props.onClose(doneIds)}
    >
      <Show
        when={review()}
        fallback={
          <Show when={!error()}>
            <PlanningProgress progress={progress()} />
          </Show>
        }
      >
        {(current) => (
          <>
            <Show when={current().rebuiltCount}>
              {(count) => (
                <p class="callout warn repair-warning">
                  <strong>{isSingle() ? t.rebuiltOne : t.rebuiltSome(count())}</strong> {t.rebuiltHint}
                </p>
              )}
            </Show>
            <TargetControls request={request()} homeRelease={current().homeRelease} onChange={setRequest} />
            <Show when={isStale() && !error() && !isSingle()}>
              <PlanningProgress progress={progress()} />
            </Show>
            <div class="stack repair-plan" aria-busy={isStale()}>
              <Show when={current().brokenCount}>
                {(count) => (
                  <p class="callout bad repair-warning" role="alert">
                    <strong>
                      {t.breaksHome(isSingle() ? t.thisSession : common.sessionCount(count()), current().homeRelease)}
                    </strong>{' '}
                    {t.breaksHomeHint(current().release)}
                  </p>
                )}
              </Show>
              <Show when={current().included.filter((id) => props.context?.hiddenIds.has(id)).length}>
                {(count) => <p class="callout warn">{operationText.hiddenIncluded(count())}</p>}
              </Show>
              <ChangeSections summary={current()} countsSessions={!isSingle()} />
              <Show when={current().included.length && !isSingle()}>
                <SessionChanges
                  repairs={current().changedRepairs}
                  homeRelease={current().homeRelease}
                  getName={getName}
                />
              </Show>
              <Show when={current().waitingFaults.length}>
                <MessageSection
                  title={t.waiting}
                  hint={t.waitingHint(current().homeRelease)}
                  items={current().waitingFaults}
                  countsSessions={!isSingle()}
                />
              </Show>
              <Show when={current().unchangedCount && (current().included.length || !current().waitingFaults.length)}>
                <p class="muted">
                  {current().included.length
                    ? t.unchanged(current().unchangedCount)
                    : t.worksAlready(current().release)}
                </p>
              </Show>
              <Show when={current().included.length}>
                <UndoNote summary={current()} />
              </Show>
              <Show when={current().laterFaults.length}>
                <MessageSection
                  title={t.later}
                  hint={t.laterHint}
                  items={current().laterFaults}
                  countsSessions={!isSingle()}
                />
              </Show>
            </div>
          </>
        )}
      </Show>
    </PlanDialog>
  )
}
