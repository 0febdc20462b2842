import './list.css'
import { createVirtualizer, defaultRangeExtractor } from '@tanstack/solid-virtual'
import { createEffect, createMemo, For, on, onMount, Show } from 'solid-js'
import type { Overview, SessionListItem } from '../../../server/model/query.ts'
import { formatProjectName } from '../../i18n/common.ts'
import type { Cursor } from './cursor.ts'
import { GroupRow } from './GroupRow.tsx'
import { LINE_HEIGHTS_PX, ListLayout } from './list-layout.ts'
import type { ListState } from './list-state.ts'
import { SessionRow } from './SessionRow.tsx'
import { t } from './text.ts'
import type { View } from './view.ts'

interface Props {
  state: ListState
  cursor: Cursor
  view: View
  projects: Overview['projects']
  /** Receives `scrollToRow`, which scrolls `row` into view and focuses the list. */
  ref(scrollToRow: (row: number) => void): void
}

/** Bottom padding, so that the last rows can scroll above the selection bar. */
const END_PADDING_PX = 76
/** The last scroll position, restored on return from the reader. */
let savedScroll = { query: '', offset: 0 }

export function SessionList(props: Props) {
  const { list, query, getRow, selection } = props.state
  let scrollElement!: HTMLDivElement
  const layout = createMemo(() => new ListLayout(list.data?.groups ?? [], list.data?.total ?? 0), undefined, {
    equals: (a, b) => a.equals(b),
  })
  const projectsById = createMemo(() => new Map(props.projects.map((project) => [project.id, project])))
  const restoresScroll = savedScroll.query === JSON.stringify(query())
  const virtualizer = createVirtualizer({
    get count() {
      return layout().lineCount
    },
    getScrollElement: () => scrollElement,
    estimateSize: (line) => (layout().isHeading(line) ? LINE_HEIGHTS_PX.group : LINE_HEIGHTS_PX.row),
    rangeExtractor: (range) =>
      [...new Set([layout().getHeadingLine(range.startIndex) ?? [], defaultRangeExtractor(range)].flat())].sort(
        (a, b) => a - b,
      ),
    overscan: 6,
    paddingEnd: END_PADDING_PX,
    scrollPaddingStart: LINE_HEIGHTS_PX.group,
    scrollPaddingEnd: END_PADDING_PX,
    initialOffset: restoresScroll ? savedScroll.offset : 0,
  })
  const firstVisibleLine = createMemo(
    () => (virtualizer.getVirtualItems().map(({ index }) => index) && virtualizer.range?.startIndex) || 0,
  )
  props.ref((row) => {
    virtualizer.scrollToIndex(layout().getLineIndex(row))
    // Otherwise the last clicked element would keep the focus and receive Enter and Space.
    scrollElement.focus({ preventScroll: true })
  })
  createEffect(on(layout, () => virtualizer.measure()))
  createEffect(on(query, () => scrollElement.scrollTo({ top: 0 }), { defer: true }))
  createEffect(() => props.state.setFirstVisibleRow(layout().getRowIndex(firstVisibleLine())))
  // After a link or a reload, `view.session` can be outside the initial viewport.
  onMount(() => {
    const { session } = props.view
    if (!session || restoresScroll) return
    props.state.withUncollapsedMatches((items) => {
      const row = items.findIndex(([id]) => id === session)
      if (row >= 0) virtualizer.scrollToIndex(layout().getLineIndex(row), { align: 'center' })
    })
  })
  const saveScroll = () => {
    savedScroll = { query: JSON.stringify(query()), offset: scrollElement.scrollTop }
  }

  function onRowClick(event: MouseEvent, row: SessionListItem | undefined): void {
    if (!row || (event.target as Element).closest('a, button, label')) return
    if (event.shiftKey || event.ctrlKey || event.metaKey)
      props.state.selectRow(row, event.shiftKey || !selection().has(row.id), event.shiftKey)
    else props.cursor.openRow(row)
  }
  const getProjectLabel = (row: SessionListItem) => {
    const project = query().group || query().project || row.depth ? undefined : projectsById().get(row.project)
    return project && formatProjectName(project)
  }
  const getCursorElementId = () => {
    const line = layout().getLineIndex(props.cursor.index())
    return props.cursor.index() >= 0 && virtualizer.getVirtualItems().some(({ index }) => index === line)
      ? `row-${props.cursor.index()}`
      : undefined
  }

  return (
    <div
      ref={scrollElement}
      class="list"
      role="grid"
      tabIndex={0}
      aria-label={t.list}
      aria-multiselectable="true"
      aria-rowcount={layout().lineCount}
      aria-activedescendant={getCursorElementId()}
      aria-busy={list.isPlaceholderData}
      onScroll={saveScroll}
    >
      <div role="rowgroup" style={{ height: `${virtualizer.getTotalSize()}px` }}>
        <For each={virtualizer.getVirtualItems()}>
          {(line) => {
            const getGroup = () =>
              layout().isHeading(line.index) ? list.data?.groups[layout().getGroupIndex(line.index)] : undefined
            const getRowIndex = () => layout().getRowIndex(line.index)
            const row = createMemo(() => (getGroup() ? undefined : getRow(getRowIndex())))
            const isSticky = () => line.index === layout().getHeadingLine(firstVisibleLine())
            return (
              <div
                role="row"
                id={getGroup() ? undefined : `row-${getRowIndex()}`}
                class={getGroup() ? 'group-row' : 'row'}
                classList={{
                  sticky: isSticky(),
                  opened: row() !== undefined && row()?.id === props.view.session,
                  cursor: !getGroup() && getRowIndex() === props.cursor.index(),
                }}
                style={{ top: isSticky() ? '0' : `${line.start}px`, height: `${line.size}px` }}
                aria-rowindex={line.index + 1}
                aria-selected={row() && selection().has(row()?.id ?? '')}
                onClick={(event) => onRowClick(event, row())}
              >
                <Show when={getGroup()}>
                  {(currentGroup) => (
                    // `keyed` recreates the controls, so that a click cannot span a change of this line's group.
                    <Show when={currentGroup().id} keyed>
                      <GroupRow
                        group={currentGroup()}
                        isDirectoryMissing={projectsById().get(currentGroup().id)?.missing === true}
                        state={props.state}
                      />
                    </Show>
                  )}
                </Show>
                <Show when={row()} fallback={getGroup() ? undefined : <span role="gridcell" class="skeleton" />}>
                  {(currentRow) => (
                    <SessionRow
                      row={currentRow()}
                      view={props.view}
                      project={getProjectLabel(currentRow())}
                      state={props.state}
                      cursor={props.cursor}
                    />
                  )}
                </Show>
              </div>
            )
          }}
        </For>
      </div>
    </div>
  )
}
