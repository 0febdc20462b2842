import './plan-dialog.css'
import { createSignal, For, type JSX, Show } from 'solid-js'
import type { ApplyResult, PlanItem, SkippedItem } from '../../server/model/plan.ts'
import { formatTitle } from '../i18n/common.ts'
import { formatBytes, formatNumber } from '../i18n/format.ts'
import { formatReason } from '../i18n/server-text.ts'
import { outcomeLabels, t } from './text.ts'

const INITIAL_ITEM_LIMIT = 200
const OUTCOME_TONES = { done: 'good', skipped: 'warn', failed: 'bad' }

export function ScrollList<Item>(props: { label: string; items: Item[]; children(item: Item): JSX.Element }) {
  const [itemLimit, setItemLimit] = createSignal(INITIAL_ITEM_LIMIT)
  return (
    <Show when={props.items.length}>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: keyboard scrolling requires focus */}
      <ul class="plan-list" aria-label={props.label} tabIndex={0}>
        <For each={props.items.slice(0, itemLimit())}>{(item) => <li>{props.children(item)}</li>}</For>
        <Show when={props.items.length > itemLimit()}>
          <li>
            <button type="button" class="link" onClick={() => setItemLimit(itemLimit() * 3)}>
              {t.showMore(Math.min(props.items.length, itemLimit() * 3) - itemLimit())}
            </button>
          </li>
        </Show>
      </ul>
    </Show>
  )
}

export function IncludedList<Item extends PlanItem>(props: {
  items: Item[]
  renderAnnotation?(item: Item): JSX.Element
}) {
  return (
    <ScrollList label={t.included} items={props.items}>
      {(item) => (
        <div class="line">
          <span class="clip">{formatTitle(item)}</span>
          <Show when={item.kind === 'subagent'}>
            <span class="badge">{t.subagent}</span>
          </Show>
          <span class="grow" />
          {props.renderAnnotation?.(item)}
          <span class="muted number plan-size">{formatBytes(item.bytes)}</span>
        </div>
      )}
    </ScrollList>
  )
}

export const SkippedList = (props: { skips: SkippedItem[]; getName(id: string): string }) => (
  <Show when={props.skips.length}>
    <div class="stack tight">
      <h3>{t.skipped(props.skips.length)}</h3>
      <ScrollList label={outcomeLabels.skipped} items={props.skips}>
        {(skip) => (
          <>
            <p class="clip">{props.getName(skip.id)}</p>
            <p class="plan-reason wrap">{formatReason(skip)}</p>
          </>
        )}
      </ScrollList>
    </div>
  </Show>
)

export const OutcomeLine = (props: { result: ApplyResult; name: string }) => (
  <>
    <div class="line">
      <span class="clip grow">{props.name}</span>
      <span class={`badge ${OUTCOME_TONES[props.result.outcome]}`}>{outcomeLabels[props.result.outcome]}</span>
    </div>
    <Show when={props.result.code ?? props.result.pending}>
      <p class="muted small wrap">{props.result.code ? formatReason(props.result) : t.pending}</p>
    </Show>
  </>
)

export const OutcomeCounts = (props: { getCount(outcome: ApplyResult['outcome']): number }) => (
  <For each={['done', 'skipped', 'failed'] as const}>
    {(outcome) => (
      <Show when={props.getCount(outcome)}>
        <span class={`badge ${OUTCOME_TONES[outcome]}`}>
          {outcomeLabels[outcome]} {formatNumber(props.getCount(outcome))}
        </span>
      </Show>
    )}
  </For>
)

export const OutcomeList = (props: { results: ApplyResult[]; getName(id: string): string }) => (
  <>
    <div class="line">
      <OutcomeCounts getCount={(expected) => props.results.filter(({ outcome }) => outcome === expected).length} />
    </div>
    <ScrollList
      label={t.outcome}
      items={props.results.toSorted((a, b) => Number(a.outcome === 'done') - Number(b.outcome === 'done'))}
    >
      {(result) => <OutcomeLine result={result} name={props.getName(result.id)} />}
    </ScrollList>
  </>
)
