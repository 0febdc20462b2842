import { createEffect, Show } from 'solid-js'
import { type ListQuery, SORT_KEYS, type SortKey } from '../../../server/model/query.ts'
import { IconButton } from '../../ui/IconButton.tsx'
import { ArrowDown, ArrowUp, Search, X } from '../../ui/icons.tsx'
import { isComposing, useKeys } from '../../ui/keys.ts'
import { Select } from '../../ui/Select.tsx'
import { sortLabels, t } from './text.ts'
import { MAX_QUERY_LENGTH, useView } from './view.ts'

function SearchBox(props: { onLeave(movesToFirstRow: boolean): void }) {
  const { view, updateView } = useView()
  let input!: HTMLInputElement
  // Replaces the history entry while `q` is being edited, so that a search adds one entry, not one per keystroke.
  const setSearchText = (q: string) => updateView({ q: q || undefined, at: undefined }, Boolean(q && view().q))
  let pendingText: string | undefined
  const commitInput = () => {
    pendingText = input.value
    setSearchText(pendingText)
  }
  createEffect(() => {
    const q = view().q ?? ''
    // The URL updates asynchronously, so an outdated `q` must not overwrite `pendingText`.
    if (pendingText === undefined || pendingText === q)
      [input.value, pendingText] = [pendingText === undefined ? q : input.value, undefined]
  })
  useKeys({ '/': () => input.select() ?? input.focus() })
  function onKeyDown(event: KeyboardEvent): void {
    if (isComposing(event) || !['Escape', 'ArrowDown', 'Enter'].includes(event.key)) return
    event.preventDefault()
    if (event.key === 'Escape' && input.value) setSearchText('')
    else props.onLeave(event.key !== 'Escape')
  }
  return (
    <search class="search grow">
      <Search size={15} />
      <input
        ref={input}
        class="field"
        type="search"
        maxLength={MAX_QUERY_LENGTH}
        aria-label={t.search}
        placeholder={t.search}
        autocomplete="off"
        spellcheck={false}
        onInput={(event) => event.isComposing || commitInput()}
        onCompositionEnd={commitInput}
        onKeyDown={onKeyDown}
      />
      <Show when={view().q} fallback={<kbd>/</kbd>}>
        <IconButton icon={X} label={t.clearSearch} onClick={() => setSearchText('')} />
      </Show>
    </search>
  )
}

export function Toolbar(props: { query: ListQuery; onLeaveSearch(movesToFirstRow: boolean): void }) {
  const { view, updateView } = useView()
  const getSortLabel = (sort: SortKey) => sortLabels[sort === 'archived' && view().state === 'trash' ? 'trashed' : sort]
  const isAscending = () => (view().order ?? (props.query.sort === 'title' ? 'asc' : 'desc')) === 'asc'
  return (
    <div class="line">
      <SearchBox onLeave={props.onLeaveSearch} />
      <Select
        class="button"
        label={t.sort}
        value={props.query.sort}
        options={SORT_KEYS.filter((sort) => sort !== 'relevance' || props.query.q).map((sort) => [
          sort,
          getSortLabel(sort),
        ])}
        onChange={(sort) => updateView({ sort: sort === 'relevance' ? undefined : sort, order: undefined })}
      />
      <Show when={props.query.sort !== 'relevance'}>
        <IconButton
          class="button square"
          icon={isAscending() ? ArrowUp : ArrowDown}
          label={t.reverse}
          onClick={() => updateView({ order: isAscending() ? 'desc' : 'asc' })}
        />
      </Show>
      <Show when={props.query.sort !== 'relevance' && !view().project}>
        <Select
          class="button"
          label={t.layout}
          value={view().flat}
          options={[
            [undefined, t.grouped],
            [true, t.flat],
          ]}
          onChange={(flat) => updateView({ flat })}
        />
      </Show>
    </div>
  )
}
