/** The list's state: a window of rows around the viewport, and the selection, which can span all matches. */
import { keepPreviousData, useQuery } from '@tanstack/solid-query'
import { createMemo, createSignal, onCleanup } from 'solid-js'
import type { MatchList, SessionListItem } from '../../../server/model/query.ts'
import { api, queryClient, readResponse, toQueryParams } from '../../api/client.ts'
import { type SelectionContext, selections } from '../../operations/selection.ts'
import { showErrorToast } from '../../ui/toast.ts'
import { LINE_HEIGHTS_PX } from './list-layout.ts'
import { createSelectionTotals } from './selection-totals.ts'
import { toListQuery, type View } from './view.ts'

/**
 * The fetched window is aligned to multiples of `windowStep`, and spans one step behind and three ahead. This is the
 * minimum step, in rows, when there is no search.
 */
const WINDOW_STEP = 25

function createIdSet() {
  const [ids, setIds] = createSignal<string[]>([])
  const toggleId = (id: string, value = !ids().includes(id)) =>
    setIds([...ids().filter((other) => other !== id), ...(value ? [id] : [])])
  return { ids, toggle: toggleId, has: (id: string) => ids().includes(id) }
}

// Module-level, like the selection, so that they persist across navigation to the reader.
export const expandedSessions = createIdSet()
export const collapsedProjects = createIdSet()

export type ListState = ReturnType<typeof createListState>

export function createListState(view: () => View) {
  const query = createMemo(() => toListQuery(view()), undefined, {
    equals: (a, b) => JSON.stringify(a) === JSON.stringify(b),
  })
  const [firstVisibleRow, setFirstVisibleRow] = createSignal(0)
  const [viewportHeight, setViewportHeight] = createSignal(innerHeight)
  const onResize = () => setViewportHeight(innerHeight)
  addEventListener('resize', onResize)
  onCleanup(() => removeEventListener('resize', onResize))
  // Each search result's snippet is read from a log, so a search fetches only as many rows as the viewport needs.
  const windowStep = createMemo(() =>
    Math.max(query().q ? 0 : WINDOW_STEP, Math.ceil(viewportHeight() / LINE_HEIGHTS_PX.row / 2) + 3),
  )
  const offset = createMemo(() => Math.max(0, Math.floor(firstVisibleRow() / windowStep()) - 1) * windowStep())
  const list = useQuery(() => {
    const window = { offset: offset(), limit: 4 * windowStep() }
    const request = toQueryParams({
      ...query(),
      expand: expandedSessions.ids(),
      collapse: collapsedProjects.ids(),
      ...window,
    })
    const queryJson = JSON.stringify(query())
    return {
      queryKey: ['sessions', request],
      queryFn: async () => ({ ...(await readResponse(api.sessions.$get({ query: request }))), ...window, queryJson }),
      placeholderData: keepPreviousData,
    }
  })
  const getRow = (index: number): SessionListItem | undefined => list.data?.items[index - list.data.offset]

  const getScope = () => (query().state === 'trash' ? 'trash' : 'live')
  const selection = () => selections[getScope()]
  const createMatchesQuery = () => {
    const request = toQueryParams({ ...query(), expand: expandedSessions.ids() })
    // Returning a function stops the query's store from wrapping thousands of rows in proxies.
    const queryFn = () =>
      readResponse(api.matches.$get({ query: request })).then(
        ({ items }) =>
          () =>
            items as MatchList['items'],
      )
    return { queryKey: ['matches', request], queryFn }
  }
  const hasSelection = createMemo(() => selection().bytesById().size > 0)
  // A query error is not shown: it affects only counts. Commands fetch the matches again, and report a failure.
  const matches = useQuery(() => ({
    ...createMatchesQuery(),
    enabled: hasSelection(),
    placeholderData: keepPreviousData,
  }))
  const withMatches = (callback: (items: MatchList['items']) => void) =>
    queryClient.fetchQuery(createMatchesQuery()).then((items) => callback(items()), showErrorToast)

  /**
   * The selected ids that the filters hide, and the count of selected top-level rows per project. The key `undefined`
   * holds the total.
   */
  const selectionCoverage = createMemo(() => {
    const bytesById = selection().bytesById()
    const hiddenIds = new Set(hasSelection() && matches.data ? bytesById.keys() : [])
    const countsByProject = new Map<string | undefined, number>()
    for (const [id, , project, depth] of hiddenIds.size ? (matches.data?.() ?? []) : []) {
      if (!hiddenIds.delete(id) || depth) continue
      for (const key of [project, undefined]) countsByProject.set(key, (countsByProject.get(key) ?? 0) + 1)
    }
    return { hiddenIds: [...hiddenIds], countsByProject }
  })

  const isCollapsed = (project: string) => Boolean(query().group && collapsedProjects.has(project))
  const withUncollapsedMatches = (callback: (items: MatchList['items']) => void) =>
    withMatches((items) => callback(items.filter(([, , project]) => !isCollapsed(project))))

  let anchorId: string | undefined
  return {
    query,
    list,
    getRow,
    /** False while `list.data` is placeholder data from the previous `query`. */
    isCurrent: createMemo(() => list.data?.queryJson === JSON.stringify(query())),
    setFirstVisibleRow,
    selection,
    ...createSelectionTotals(getScope),
    selectionCoverage,
    async getSelectionContext(): Promise<SelectionContext> {
      const [selectedIds, deselectedIds] = [new Set(selection().getIds()), selection().getDeselectedIds()]
      const items = (await queryClient.fetchQuery(createMatchesQuery()))()
      const listedIds = new Set(items.map(([id]) => id))
      return {
        hasCollapsed: items.some(([id, , project]) => selectedIds.has(id) && isCollapsed(project)),
        hiddenIds: selectedIds.difference(listedIds),
        unselectedIds: new Set([...listedIds, ...deselectedIds]).difference(selectedIds),
      }
    },
    withUncollapsedMatches,
    /** Selects or deselects the matching sessions of `project`, or of all projects. */
    selectMatching: (selected: boolean, project?: string) =>
      withMatches((items) =>
        selection().set(
          items.filter(([, , itemProject, depth]) => (!project || itemProject === project) && !(depth && selected)),
          selected,
        ),
      ),
    /** With `selectsRange`, applies `selected` to every row between `row` and `anchorId`, the last row toggled. */
    selectRow(row: SessionListItem, selected: boolean, selectsRange = false) {
      const endpointIds = [anchorId, row.id]
      anchorId = row.id
      selection().set([[row.id, row.familyBytes]], selected)
      if (!selectsRange) return
      withUncollapsedMatches((items) => {
        const [startIndex = -1, endIndex = -1] = endpointIds
          .map((endpointId) => items.findIndex(([id]) => id === endpointId))
          .sort((a, b) => a - b)
        if (startIndex >= 0) selection().set(items.slice(startIndex, endIndex + 1), selected)
      })
    },
  }
}
