import { createMemo, createSignal, For, Show, useContext } from 'solid-js'
import type { ApplyResult, PlanRequest, SessionPlan } from '../../server/model/plan.ts'
import { common, formatSessionCount, formatTitle } from '../i18n/common.ts'
import { formatBytes } from '../i18n/format.ts'
import { OpenExportContext } from './export-context.ts'
import { PlanDialog } from './PlanDialog.tsx'
import { IncludedList, ScrollList } from './PlanLists.tsx'
import { createNameLookup } from './plan-items.ts'
import { createSessionPlan } from './plan-requests.ts'
import { createPlanResource } from './plan-resource.ts'
import { getOperation } from './registry.ts'
import type { SelectionContext } from './selection.ts'
import { planNoteTexts, t } from './text.ts'

const MAX_LISTED_FORKS = 5

interface Props {
  request: PlanRequest
  plan: SessionPlan
  results?: ApplyResult[]
  context?: SelectionContext
  /** Called after each apply. Resolves with the ids whose outcome is `done`. */
  onApplied(request: PlanRequest, plan: SessionPlan, results: ApplyResult[]): Promise<string[]>
  onClose(doneIds: string[]): void
}

/** The plan dialog of every session operation. */
export function SessionPlanDialog(props: Props) {
  const [request, setRequest] = createSignal(props.request)
  const planResource = createPlanResource(request, createSessionPlan, props.plan)
  const plan = () => planResource.plan() ?? props.plan
  const { text, variant, dialogOptions } = getOperation(props.request.action)
  const openExportDialog = useContext(OpenExportContext)
  const sessionsById = createMemo(() => new Map(plan().sessions.map((session) => [session.id, session])))
  const getIncludedSessions = () => plan().included.flatMap((id) => sessionsById().get(id) ?? [])
  const doneIds: string[] = []
  const requestedIds = createMemo(() => new Set(request().ids))
  const isHidden = (id: string) => props.context?.hiddenIds.has(id)
  const isUnselected = (id: string) => dialogOptions.subagents && props.context?.unselectedIds.has(id)
  const isUnexpected = ({ id }: { id: string }) => isHidden(id) || isUnselected(id)
  function getTitle(): string {
    const count = plan().included.length
    if (count)
      return text.question(
        getIncludedSessions().length ? formatSessionCount(getIncludedSessions()) : common.sessionCount(count),
      )
    return plan().skipped.some(({ code }) => code === 'open' || code === 'dsh-running')
      ? t.prerequisiteNeeded
      : t.nothingToChange
  }

  return (
    <PlanDialog
      title={getTitle()}
      plan={plan()}
      stale={planResource.isStale()}
      error={planResource.error()}
      results={props.results}
      confirmLabel={text.confirmButton}
      destructive={variant === 'destructive'}
      acknowledgement={plan().large ? t.largeDeletion(formatBytes(plan().bytes)) : undefined}
      getName={createNameLookup(plan)}
      extraButton={
        <Show when={dialogOptions.exportFirst && plan().bytes}>
          <button
            type="button"
            class="button"
            onClick={() =>
              openExportDialog?.(
                getIncludedSessions().map(({ id }) => id),
                request().fromTrash,
              )
            }
          >
            {t.exportFirst}
          </button>
        </Show>
      }
      onApplied={async (results) => doneIds.push(...(await props.onApplied(request(), plan(), results)))}
      onRetry={(ids) => setRequest({ ...request(), ids })}
      onClose={() => props.onClose(doneIds)}
    >
      <Show when={plan().included.length}>
        <p class="muted">{text.consequence(formatBytes(plan().bytes))}</p>
      </Show>
      <Show when={dialogOptions.subagents && plan().subagents && plan().included.length}>
        <div class="line plan-choices">
          <For each={[true, false]}>
            {(subagents) => (
              <label class="choice">
                <input
                  type="radio"
                  name="subagents"
                  checked={(request().subagents ?? true) === subagents}
                  onChange={() => setRequest({ ...request(), subagents })}
                />
                {subagents
                  ? t.withSubagents(plan().subagents)
                  : t.withoutSubagents(
                      Math.max(1, getIncludedSessions().filter(({ id }) => requestedIds().has(id)).length),
                    )}
              </label>
            )}
          </For>
        </div>
      </Show>
      <Show when={plan().included.filter(isHidden).length}>
        {(count) => <p class="callout warn">{t.hiddenIncluded(count())}</p>}
      </Show>
      <Show when={plan().included.filter(isUnselected).length}>
        {(count) => <p class="callout warn">{t.unselectedIncluded(count())}</p>}
      </Show>
      <IncludedList
        items={getIncludedSessions()}
        renderAnnotation={(item) => (
          <Show when={isUnexpected(item)}>
            <span class="badge warn">{isHidden(item.id) ? t.hidden : t.unselected}</span>
          </Show>
        )}
      />
      <Show when={plan().forks.length}>
        <p class="callout">
          {t.forks(
            plan()
              .forks.slice(0, MAX_LISTED_FORKS)
              .map((fork) => `“${formatTitle(fork)}”`)
              .join(', ') + (plan().forks.length > MAX_LISTED_FORKS ? ', …' : ''),
          )}
        </p>
      </Show>
      <Show when={plan().mentionedIn.length}>
        <div class="stack callout warn plan-callout">
          <p>{t.mentionedIn(plan().mentionedIn.length)}</p>
          <ScrollList label={t.unchangedFiles} items={plan().mentionedIn}>
            {(path) => <code class="wrap">{path}</code>}
          </ScrollList>
        </div>
      </Show>
      <For each={plan().notes}>
        {(note) => <p class={note === 'worktree' ? 'callout warn' : 'callout'}>{planNoteTexts[note]}</p>}
      </For>
      <Show
        when={
          dialogOptions.archiveOpen && (request().archiveOpen || plan().skipped.some(({ code }) => code === 'open'))
        }
      >
        <label class="choice callout info">
          <input
            type="checkbox"
            checked={request().archiveOpen}
            onChange={(event) => setRequest({ ...request(), archiveOpen: event.currentTarget.checked })}
          />
          <span>
            <strong>{text.archiveOpen?.(requestedIds().size)}</strong>
            <br />
            {t.archiveOpenHint}
          </span>
        </label>
      </Show>
    </PlanDialog>
  )
}
