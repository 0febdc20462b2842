/** Computes the rows for a `ListQuery`: sorts, filters, groups by project and expands subagents. */
import { createNameMatcher, filterSessions, groupByProject, type SearchScores, sumFamilyBytes } from './filter.ts'
import type { ListQuery, ProjectGroup, SortKey } from './query.ts'
import { type Project, type Session, UNREGISTERED_PROJECT_ID } from './session.ts'
import type { SessionTree } from './session-tree.ts'

const collator = new Intl.Collator('zh', { numeric: true, sensitivity: 'base' })
const compareNewestFirst = (a: Session, b: Session) =>
  (b.lastActivity ?? 0) - (a.lastActivity ?? 0) || (a.id < b.id ? -1 : 1)

const SORT_VALUE_GETTERS: Record<Exclude<SortKey, 'title' | 'relevance'>, (session: Session) => number | null> = {
  activity: (session) => session.lastActivity,
  archived: (session) => session.trashedAt ?? session.archivedAt,
  created: (session) => session.createdAt,
  size: (session) => session.familyBytes,
  problems: (session) => session.issues.length,
}

const sortCache = new WeakMap<SessionTree, Map<string, Session[]>>()

function sortSessions(tree: SessionTree, sort: Exclude<SortKey, 'relevance'>, order: ListQuery['order']): Session[] {
  const sign = (order ?? (sort === 'title' ? 'asc' : 'desc')) === 'asc' ? 1 : -1
  const compareSessions = (a: Session, b: Session) => {
    if (sort === 'title') return sign * collator.compare(a.title, b.title)
    const [valueA, valueB] = [SORT_VALUE_GETTERS[sort](a), SORT_VALUE_GETTERS[sort](b)]
    // A null value sorts last in both directions.
    return valueA === null || valueB === null
      ? Number(valueA === null) - Number(valueB === null)
      : sign * (valueA - valueB)
  }
  const cachedOrders = sortCache.get(tree) ?? new Map<string, Session[]>()
  const sessions =
    cachedOrders.get(sort + sign) ?? tree.sessions.toSorted((a, b) => compareSessions(a, b) || compareNewestFirst(a, b))
  sortCache.set(tree, cachedOrders.set(sort + sign, sessions))
  return sessions
}

/** A match in the title outranks any in the text. */
function sortByRelevance(sessions: Session[], q: string, scores?: SearchScores): Session[] {
  const matchesName = createNameMatcher(q)
  const scoredSessions = sessions.map((session) => ({
    session,
    score: (matchesName(session) ? 1e6 : 0) + (scores?.get(session.id) ?? 0),
  }))
  return scoredSessions.sort((a, b) => b.score - a.score).map(({ session }) => session)
}

export interface Listing {
  rows: Session[]
  /** Only for subagents under an expanded parent. */
  depths: Map<Session, number>
  groups: ProjectGroup[]
  count: number
  bytes: number
}

export function buildListing(
  tree: SessionTree,
  query: ListQuery,
  { projects, now, scores }: { projects: Map<string, Project>; now: number; scores?: SearchScores },
): Listing {
  const { sort, order, q } = query
  const sortedSessions = sort === 'relevance' ? sortSessions(tree, 'activity', 'desc') : sortSessions(tree, sort, order)
  let matches = filterSessions(tree, sortedSessions, query, now, scores)
  if (sort === 'relevance' && q) matches = sortByRelevance(matches, q, scores)

  const rows: Session[] = []
  const depths = new Map<Session, number>()
  const expandedIds = new Set(query.fold ? query.expand : [])
  const listedSessions = new Set(expandedIds.size ? matches : [])
  const addRow = (session: Session, depth: number) => {
    rows.push(session)
    if (depth) depths.set(session, depth)
    if (!session.subagents || !expandedIds.has(session.id)) return
    for (const child of tree.getChildren(session)) if (!listedSessions.has(child)) addRow(child, depth + 1)
  }

  const groups: ProjectGroup[] = []
  if (query.group) {
    // Projects are ordered by their first rows, so that grouped and ungrouped lists sort consistently.
    const projectGroups = [...groupByProject(matches)].sort(
      ([a], [b]) => Number(a === UNREGISTERED_PROJECT_ID) - Number(b === UNREGISTERED_PROJECT_ID),
    )
    for (const [id, sessions] of projectGroups) {
      const startIndex = rows.length
      if (!query.collapse?.includes(id)) for (const session of sessions) addRow(session, 0)
      const project = projects.get(id) as Project
      groups.push({
        ...project,
        count: sessions.length,
        bytes: sumFamilyBytes(tree, sessions),
        rows: rows.length - startIndex,
      })
    }
  } else for (const session of matches) addRow(session, 0)
  return { rows, depths, groups, count: matches.length, bytes: sumFamilyBytes(tree, matches) }
}
