/** The list's view state. It is stored entirely in the URL, so bookmarks, reload and Back work. */
import { useLocation, useNavigate } from '@solidjs/router'
import { createMemo } from 'solid-js'
import {
  KIND_FILTERS,
  type ListQuery,
  type SessionFilters,
  SORT_KEYS,
  type SortKey,
  STATE_FILTERS,
} from '../../../server/model/query.ts'
import { toQueryParams } from '../../api/client.ts'
import type { SessionRef } from '../../api/queries.ts'

export interface View extends SessionFilters {
  /** If unset, `toListQuery` chooses a default from `q` and `state`. */
  sort?: SortKey
  order?: 'asc' | 'desc'
  flat?: boolean
  session?: string
  /** The index of the transcript entry to show, such as a search match. */
  at?: number
}

export const NO_FILTERS = {
  q: undefined,
  project: undefined,
  kind: undefined,
  idle: undefined,
  idleUnder: undefined,
  archivedFor: undefined,
  size: undefined,
  problems: undefined,
} satisfies Partial<View>

export const MAX_QUERY_LENGTH = 500

/** Treats an invalid parameter as absent. */
function parseView(search: string): View {
  const searchParams = new URLSearchParams(search)
  const getEnumParam = <T extends string>(name: string, allowedValues: readonly T[]) =>
    allowedValues.find((value) => value === searchParams.get(name))
  const getStringParam = (name: string) => searchParams.get(name) || undefined
  const getIntegerParam = (name: string) =>
    /^\d{1,15}$/.test(searchParams.get(name) ?? '') ? Number(searchParams.get(name)) : undefined
  return {
    state: getEnumParam('state', STATE_FILTERS) ?? 'active',
    q: getStringParam('q')?.slice(0, MAX_QUERY_LENGTH),
    project: getStringParam('project'),
    kind: getEnumParam('kind', KIND_FILTERS),
    idle: getIntegerParam('idle') || undefined,
    idleUnder: getIntegerParam('idleUnder') || undefined,
    archivedFor: getIntegerParam('archivedFor') || undefined,
    size: getIntegerParam('size') || undefined,
    problems: searchParams.has('problems') || undefined,
    sort: getEnumParam('sort', SORT_KEYS),
    order: getEnumParam('order', ['asc', 'desc']),
    flat: searchParams.has('flat') || undefined,
    session: getStringParam('session'),
    at: getIntegerParam('at'),
  }
}

function buildHref(path: string, view: Partial<View>): string {
  const search = String(
    new URLSearchParams(
      toQueryParams({ ...view, state: view.state === 'active' ? undefined : view.state }) as Record<string, string>,
    ),
  )
  return search ? `${path}?${search}` : path
}

export const buildListHref = (view: Partial<View>) => buildHref('/', view)
/** The reader's URL includes the list's `view`, so that its back link can restore it. */
export const buildReaderHref = (view: Partial<View>) => buildHref('/read', view)

/** Returns a view that previews session `id` and has no filter that could exclude it. */
export const buildSessionView = ({ id, trashedAt }: { id: string; trashedAt?: number | null }): Partial<View> => ({
  state: trashedAt ? 'trash' : 'all',
  session: id,
})

export const toSessionRef = ({ session = '', state }: View): SessionRef => ({ id: session, trash: state === 'trash' })

export const isFiltered = (view: View) => Object.keys(NO_FILTERS).some((name) => view[name as keyof View] !== undefined)

export function toListQuery({ flat, session: _session, at: _at, sort, ...filters }: View): ListQuery {
  const q = filters.q?.trim() || undefined
  const defaultSort = q ? 'relevance' : filters.state === 'trash' ? 'archived' : 'activity'
  const effectiveSort = sort === undefined || sort === 'relevance' ? defaultSort : sort
  return {
    ...filters,
    q,
    sort: effectiveSort,
    text: q !== undefined,
    fold: true,
    group: !flat && !filters.project && effectiveSort !== 'relevance',
  }
}

export function useView() {
  const location = useLocation()
  const navigate = useNavigate()
  const view = createMemo(() => parseView(location.search))
  const updateView = (changes: Partial<View>, replace = false) =>
    navigate(buildHref(location.pathname, { ...view(), ...changes }), { replace, scroll: false })
  return { view, updateView }
}
