import type { Project, Session } from './session.ts'
import type { HighlightRanges, Role } from './transcript.ts'

export const STATE_FILTERS = ['active', 'archived', 'all', 'trash'] as const
export const KIND_FILTERS = ['session', 'fork', 'subagent', 'orphan', 'blank'] as const
export const SORT_KEYS = ['activity', 'archived', 'created', 'title', 'size', 'problems', 'relevance'] as const

export type StateFilter = (typeof STATE_FILTERS)[number]
export type KindFilter = (typeof KIND_FILTERS)[number]
export type SortKey = (typeof SORT_KEYS)[number]

/** The minimum size for the page's filter of large sessions. */
export const LARGE_SESSION_BYTES = 10_000_000

export interface SessionFilters {
  state: StateFilter
  /** Part of a title or an id. */
  q?: string
  /** `q` also matches prompts, answers and tool-call arguments. */
  text?: boolean
  project?: string
  kind?: KindFilter
  /** Idle for at least this many days. */
  idle?: number
  /** Idle for fewer than this many days. */
  idleUnder?: number
  /** Known to have been archived for at least this many days. */
  archivedFor?: number
  /** At least this many bytes, with subagents. */
  size?: number
  problems?: boolean
}

export interface ListQuery extends SessionFilters {
  /** In the trash, `archived` sorts by the time of trashing. */
  sort: SortKey
  /** Titles ascend by default, and everything else descends. */
  order?: 'asc' | 'desc'
  /** Keep each project's rows together. */
  group?: boolean
  /** Omit subagents whose parent is listed. */
  fold?: boolean
  /** With `fold`: ids of the parents whose subagents are listed under them. */
  expand?: string[]
  /** With `group`: ids of the projects whose rows are omitted. */
  collapse?: string[]
}

/** `depth` is above 0 for a subagent listed under its expanded parent. */
export type SessionListItem = Session & { depth: number; hit?: SearchHit }

export interface ProjectGroup extends Project {
  /** Matching sessions, without folded or expanded subagents. */
  count: number
  bytes: number
  /** The number of items in the whole list under this heading: 0 if it is collapsed. */
  rows: number
}

export interface SessionList {
  /** Items in the whole list. */
  total: number
  /** Matching sessions, with those in collapsed groups and without expanded subagents. */
  count: number
  bytes: number
  /** In list order, when grouped. */
  groups: ProjectGroup[]
  items: SessionListItem[]
}

/** The whole list in order, with only the fields that selection needs. Collapsed groups are included. */
export interface MatchList {
  items: [id: string, familyBytes: number, project: string, depth: number][]
  /** For each item that is a subagent and not an orphan. */
  parents: [id: string, parentId: string][]
  /** The ids of the matches that need a repair and can have one. */
  repairable: string[]
}

/** Where a search matched in a session. */
export interface SearchHit {
  snippet: string
  marks: HighlightRanges
  /** The transcript entry that the snippet is from. */
  index: number
  role: Role
}

/** The counts for the views, projects and filters. Each equals `SessionList.count` for that filter with `fold`. */
export interface Overview {
  states: Record<StateFilter, number>
  bytes: { sessions: number; trash: number }
  /** For the requested `state`, largest first. `missing`: the directory is gone, or is now a link. */
  projects: (Project & { count: number; bytes: number; missing: boolean | null })[]
  /** For the requested `state` and `project`. */
  facets: Record<KindFilter | 'large' | 'problems', number>
}
