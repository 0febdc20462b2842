import { type Accessor, type JSX, Show } from 'solid-js'
import { createStore } from 'solid-js/store'
import { t as operationText } from '../../operations/text.ts'
import { KeyedList } from '../../ui/KeyedList.tsx'
import { t } from './diagnosis-text.ts'

const EXPANSION_STEP = 100

/** The item limit of each expanded list, by `listId`. Module-level, so that it persists across a visit to a preview. */
const [expandedLimits, setExpandedLimits] = createStore<Record<string, number | undefined>>({})

interface Props<Item> {
  listId: string
  class: string
  items: Item[]
  initialLimit: number
  /** Returns an `li`. */
  children(item: Accessor<Item>): JSX.Element
}

/** Renders the first `initialLimit` items, and more on request. */
export function ExpandableList<Item extends { id: string }>(props: Props<Item>) {
  // A button that reveals one item would take as much space as the item.
  const isShort = () => props.items.length <= props.initialLimit + 1
  const getLimit = () => (isShort() ? props.items.length : (expandedLimits[props.listId] ?? props.initialLimit))
  const getNextCount = () => Math.max(0, Math.min(EXPANSION_STEP, props.items.length - getLimit()))
  return (
    <ul class={props.class}>
      <KeyedList each={props.items.slice(0, getLimit())}>{props.children}</KeyedList>
      <Show when={!isShort()}>
        <li class="line small">
          {/* One button for both directions, so that it keeps the focus. */}
          <button
            type="button"
            class="link"
            onClick={() => setExpandedLimits(props.listId, getNextCount() ? getLimit() + EXPANSION_STEP : undefined)}
          >
            {getNextCount() ? operationText.showMore(getNextCount()) : t.showFewer}
          </button>
          <Show when={getNextCount() && expandedLimits[props.listId]}>
            <button type="button" class="link" onClick={() => setExpandedLimits(props.listId, undefined)}>
              {t.showFewer}
            </button>
          </Show>
        </li>
      </Show>
    </ul>
  )
}
