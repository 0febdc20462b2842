import './repair.css'
import { createSignal, For, type ParentProps, Show } from 'solid-js'
import type { DshRelease } from '../../../server/model/diagnosis.ts'
import type { PlannedRepair } from '../../../server/model/plan.ts'
import { common } from '../../i18n/common.ts'
import { formatSentence } from '../../i18n/server-text.ts'
import { ChevronRight } from '../../ui/icons.tsx'
import { ScrollList } from '../PlanLists.tsx'
import { type AggregatedMessage, hasFaultIn, type RepairPlanSummary } from './plan-summary.ts'
import { t } from './text.ts'

const ChangeLine = (props: { text: string; amount?: string | false }) => (
  <li>
    <div class="line repair-change">
      <span class="grow">{props.text}</span>
      <span class="muted small number">{props.amount}</span>
    </div>
  </li>
)

/** With `countsSessions`, each line gives its number of sessions instead of its number of occurrences. */
export const MessageSection = (
  props: ParentProps<{ title: string; hint?: string; items: AggregatedMessage[]; countsSessions: boolean }>,
) => (
  <div class="stack tight">
    <h3>{props.title}</h3>
    <ul class="repair-changes wrap">
      {props.children}
      <For each={props.items}>
        {({ message, count, hasVariants, sessionIds }) => (
          <ChangeLine
            text={formatSentence(message) + (hasVariants ? t.similar : '')}
            amount={props.countsSessions ? common.sessionCount(sessionIds.size) : count > 1 && t.times(count)}
          />
        )}
      </For>
    </ul>
    <Show when={props.hint}>
      <p class="muted small">{props.hint}</p>
    </Show>
  </div>
)

export const ChangeSections = (props: { summary: RepairPlanSummary; countsSessions: boolean }) => (
  <>
    <Show when={props.summary.changes.length || props.summary.movedCount}>
      <MessageSection title={t.changes} items={props.summary.changes} countsSessions={props.countsSessions}>
        <Show when={props.summary.movedCount}>
          {(count) => <ChangeLine text={t.move} amount={props.countsSessions && common.sessionCount(count())} />}
        </Show>
      </MessageSection>
    </Show>
    <Show when={props.summary.omissions.length}>
      <MessageSection title={t.omissions} items={props.summary.omissions} countsSessions={props.countsSessions} />
    </Show>
  </>
)

interface DetailsProps {
  repairs: PlannedRepair[]
  homeRelease: DshRelease
  getName(id: string): string
}

/** Lists each session's changes on request, starting with the sessions that a warning refers to. */
export function SessionChanges(props: DetailsProps) {
  const [isOpen, setOpen] = createSignal(false)
  const getSeverity = (repair: PlannedRepair) =>
    2 * Number(repair.isRebuilt) + Number(hasFaultIn(repair, props.homeRelease))
  return (
    <details class="repair-details" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary class="line link">
        <ChevronRight size={13} />
        {t.bySession}
      </summary>
      <Show when={isOpen()}>
        <ScrollList label={t.bySession} items={props.repairs.toSorted((a, b) => getSeverity(b) - getSeverity(a))}>
          {(repair) => (
            <>
              <div class="line">
                <span class="clip grow">{props.getName(repair.id)}</span>
                <Show when={repair.isRebuilt}>
                  <span class="badge warn">{t.rebuiltBadge}</span>
                </Show>
                <Show when={hasFaultIn(repair, props.homeRelease)}>
                  <span class="badge bad">{t.breaksBadge(props.homeRelease)}</span>
                </Show>
              </div>
              <Show when={repair.movesTo}>
                <p class="muted small">{t.move}</p>
              </Show>
              <For each={repair.changes}>
                {({ description, count, isOmission }) => (
                  <p class={`small wrap ${isOmission ? 'plan-reason' : 'muted'}`}>
                    {formatSentence(description)}
                    {count > 1 ? ` · ${t.times(count)}` : ''}
                  </p>
                )}
              </For>
            </>
          )}
        </ScrollList>
      </Show>
    </details>
  )
}
