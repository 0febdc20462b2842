import type { KindFilter, SessionFilters } from './query.ts'
import type { Session } from './session.ts'
import type { SessionTree } from './session-tree.ts'
import { DAY_MS } from './time.ts'
import { foldText } from './tokenizer.ts'

/** Full-text relevance scores, by session id. */
export type SearchScores = ReadonlyMap<string, number>

const KIND_PREDICATES: Record<KindFilter, (session: Session) => boolean> = {
  session: ({ kind }) => kind !== 'subagent',
  fork: ({ kind }) => kind === 'fork',
  subagent: ({ kind }) => kind === 'subagent',
  orphan: ({ orphan }) => orphan,
  blank: ({ blank }) => blank,
}

const foldedNameCache = new WeakMap<Session, string>()

export function createNameMatcher(q: string): (session: Session) => boolean {
  const foldedQuery = foldText(q.trim().replace(/\s+/g, ' '))
  return (session) => {
    let name = foldedNameCache.get(session)
    if (name === undefined) {
      name = foldText(`${session.title}\n${session.id}`)
      foldedNameCache.set(session, name)
    }
    return name.includes(foldedQuery)
  }
}

function createFilterPredicate(
  filters: SessionFilters,
  now: number,
  scores?: SearchScores,
): (session: Session) => boolean {
  const { state, q, project, kind, idle, idleUnder, archivedFor, size, problems } = filters
  const matchesName = q ? createNameMatcher(q) : undefined
  const isOlder = (time: number | null, days: number) => time !== null && now - time >= days * DAY_MS
  return (session) =>
    (state !== 'active' || !session.archived) &&
    (state !== 'archived' || session.archived) &&
    (!project || session.project === project) &&
    (!kind || KIND_PREDICATES[kind](session)) &&
    (!idle || isOlder(session.lastActivity, idle)) &&
    (!idleUnder || !isOlder(session.lastActivity, idleUnder)) &&
    (!archivedFor || isOlder(session.archivedAt, archivedFor)) &&
    (!size || session.familyBytes >= size) &&
    (!problems || session.issues.length > 0) &&
    (!matchesName || scores?.has(session.id) === true || matchesName(session))
}

/** Returns the `sessions` that match `filters`, in their original order. */
export function filterSessions(
  tree: SessionTree,
  sessions: Session[],
  filters: SessionFilters & { fold?: boolean },
  now: number,
  scores?: SearchScores,
): Session[] {
  const matches = createFilterPredicate(filters, now, scores)
  // An idle subagent of an active parent must not get its own row in a cleanup list,
  // unless the filters explicitly select subagents.
  const includesSubagents = Boolean(filters.q || filters.problems || filters.kind === 'subagent')
  const isTopLevelRow = (session: Session) => {
    const parent = tree.getParent(session)
    if (!parent || filters.q || filters.problems) return true
    return (includesSubagents || parent.archived !== session.archived) && !tree.hasAncestor(session, matches)
  }
  return sessions.filter((session) => matches(session) && (!filters.fold || isTopLevelRow(session)))
}

/** Sums `familyBytes`, skipping each session that has an ancestor in `sessions`. */
export function sumFamilyBytes(tree: SessionTree, sessions: Session[]): number {
  let listedParents: Set<Session> | undefined
  const isListed = (session: Session) => {
    listedParents ??= new Set(sessions.filter(({ subagents }) => subagents))
    return listedParents.has(session)
  }
  return sessions.reduce(
    (sum, session) => (session.parentId && tree.hasAncestor(session, isListed) ? sum : sum + session.familyBytes),
    0,
  )
}

export const groupByProject = (sessions: Session[]) => Map.groupBy(sessions, ({ project }) => project)
