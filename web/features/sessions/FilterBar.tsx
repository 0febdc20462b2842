import { Show } from 'solid-js'
import { KIND_FILTERS, type KindFilter, LARGE_SESSION_BYTES, type Overview } from '../../../server/model/query.ts'
import { common } from '../../i18n/common.ts'
import { formatBytes, formatNumber } from '../../i18n/format.ts'
import { X } from '../../ui/icons.tsx'
import { Select } from '../../ui/Select.tsx'
import { SelectMatchingCheckbox } from './GroupRow.tsx'
import type { ListState } from './list-state.ts'
import { kindLabels, t } from './text.ts'
import { useView } from './view.ts'

const IDLE_DAY_OPTIONS = [7, 30, 90, 180, 365]
const SIZE_OPTIONS_BYTES = [100_000, 1_000_000, LARGE_SESSION_BYTES, 100_000_000]

interface FilterProps<Value> {
  label: string
  unsetLabel: string
  value: Value | undefined
  values: readonly Value[]
  formatValue(value: Value): string
  onChange(value: Value | undefined): void
}

/** Adds `value` to the options if `values` lacks it, since a URL can specify any value. */
const FilterSelect = <Value,>(props: FilterProps<Value>) => (
  <Select<Value | undefined>
    class={props.value === undefined ? 'chip' : 'chip on'}
    label={props.label}
    text={props.value === undefined ? props.label : undefined}
    value={props.value}
    options={[
      [undefined, props.unsetLabel],
      ...[...new Set([...props.values, ...(props.value === undefined ? [] : [props.value])])].map(
        (value): [Value, string] => [value, props.formatValue(value)],
      ),
    ]}
    onChange={props.onChange}
  />
)

const RemovableChip = (props: { text: string; onRemove(): void }) => (
  <button type="button" class="chip" aria-pressed="true" onClick={props.onRemove}>
    {props.text}
    <X size={12} />
  </button>
)

const formatListTotal = (list?: { count: number; bytes: number }) =>
  list && `${common.sessionCount(list.count)} · ${formatBytes(list.bytes)}`

export function FilterBar(props: { state: ListState; facets?: Overview['facets'] }) {
  const { view, updateView } = useView()
  const formatFacetLabel = (name: string, facet: keyof Overview['facets']) =>
    props.facets ? `${name} ${formatNumber(props.facets[facet])}` : name
  const isBlank = () => view().kind === 'blank'
  return (
    <div class="line filter-bar">
      <SelectMatchingCheckbox state={props.state} count={props.state.list.data?.count ?? 0} label={t.selectAll} />
      <div class="line wraps grow filters">
        <FilterSelect
          label={t.idle}
          unsetLabel={t.anyTime}
          value={view().idle}
          values={IDLE_DAY_OPTIONS}
          formatValue={t.idleFor}
          onChange={(idle) => updateView({ idle })}
        />
        <Show when={view().idleUnder}>
          {(days) => <RemovableChip text={t.idleUnder(days())} onRemove={() => updateView({ idleUnder: undefined })} />}
        </Show>
        <Show when={view().archivedFor}>
          {(days) => (
            <RemovableChip text={t.archivedFor(days())} onRemove={() => updateView({ archivedFor: undefined })} />
          )}
        </Show>
        <FilterSelect
          label={t.size}
          unsetLabel={t.anySize}
          value={view().size}
          values={SIZE_OPTIONS_BYTES}
          formatValue={(size) => t.atLeast(formatBytes(size).replace('.0', ''))}
          onChange={(size) => updateView({ size })}
        />
        <FilterSelect<KindFilter>
          label={kindLabels.label}
          unsetLabel={kindLabels.any}
          value={isBlank() ? undefined : view().kind}
          values={KIND_FILTERS.filter((kind) => kind !== 'blank')}
          formatValue={(kind) => formatFacetLabel(kindLabels[kind], kind)}
          onChange={(kind) => updateView({ kind })}
        />
        <Show when={props.facets?.blank || isBlank()}>
          <button
            type="button"
            class="chip"
            aria-pressed={isBlank()}
            onClick={() => updateView({ kind: isBlank() ? undefined : 'blank' })}
          >
            {formatFacetLabel(kindLabels.blank, 'blank')}
          </button>
        </Show>
        <Show when={props.facets?.problems || view().problems}>
          <button
            type="button"
            class="chip"
            aria-pressed={view().problems === true}
            onClick={() => updateView({ problems: !view().problems })}
          >
            {formatFacetLabel(t.problems, 'problems')}
          </button>
        </Show>
      </div>
      <span class="muted small number list-total" role="status">
        {formatListTotal(props.state.list.data)}
      </span>
    </div>
  )
}
