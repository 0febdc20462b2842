import type { DshRelease, RepairSummary } from './diagnosis.ts'
import type { Action } from './operation-table.ts'
import type { Reason } from './reason.ts'
import type { Session } from './session.ts'

/** Everything that can be planned, and so appear in the history. */
export type PlanAction =
  Action | 'import' | 'repair' | 'undo-repair' | 'restore-log' | 'remove-project' | 'relink' | 'undo-move'

export const ACTORS = ['page', 'policy', 'agent'] as const
export type Actor = (typeof ACTORS)[number]

/** At or above either threshold, the page requires an additional acknowledgement before a delete. */
export const LARGE_DELETE_THRESHOLDS = { sessions: 50, bytes: 1_000_000_000 }

export interface PlanRequest {
  action: Action
  ids: string[]
  /** If false, subagents are excluded. */
  subagents?: boolean
  /** For `delete`: include only sessions in the trash. */
  fromTrash?: boolean
  /** For `trash` and `delete`: also include idle sessions that are open in DSH, archiving them first. */
  archiveOpen?: boolean
  /** For `untrash`: restore the exact previous state, even if the log stopped DSH from starting. */
  asItWas?: boolean
  /** For `repair`: the release in which the sessions must work. The default is the home's. */
  dshVersion?: string
  /** For `repair`: leave out the changes that the home's release would refuse, if it is older than `dshVersion`. */
  preserveHomeRelease?: boolean
  /** For `move`: the destination, as the user typed it. */
  directory?: string
}

export type SkippedItem = Reason & { id: string }

/** The fields common to all plans. */
export interface Plan {
  id: string
  action: PlanAction
  included: string[]
  skipped: SkippedItem[]
  bytes: number
  /** A confirmation phrase for the apply. Absent if no confirmation is required. */
  confirm?: string
  /** Every accepted confirmation phrase. */
  phrases?: string[]
}

export type PlanNote =
  /** The sessions reference attachments, which are kept because other sessions may share them. */
  | 'attachments-kept'
  /** DSH saved their large tool output in the temporary directory, where a fork may still read it. */
  | 'spill-kept'
  /** DSH's own search index retains their text until its next search. */
  | 'search-index-kept'
  /** The trash contains another copy, which is kept. */
  | 'trash-copy-kept'
  /** Some sessions are in a SQLite store, which has no trash. */
  | 'no-trash'
  /** A damaged backup from a Health fix may contain their text, so it is also deleted. */
  | 'damaged-copy-removed'
  /** Archiving through DSH may remove a clean git worktree that the session created. */
  | 'worktree'

export type PlanItem = Pick<Session, 'id' | 'title' | 'untitled' | 'kind' | 'bytes'>

export interface SessionPlan extends Plan {
  action: Action
  /** Every included and skipped session that exists. */
  sessions: PlanItem[]
  /** The number of subagents of the requested sessions, whether or not the plan includes them. */
  subagents: number
  /** Forks and seeded subagents that are not included and contain a copy of the conversation. */
  forks: PlanItem[]
  notes: PlanNote[]
  /** For `delete`: files, relative to the home, that may hold text of these sessions and are not changed. */
  mentionedIn: string[]
  large: boolean
  /** The request that reverses the apply, given the ids that it changed. Absent if it cannot be undone. */
  undo?: Omit<PlanRequest, 'ids'>
}

export interface PlannedRepair extends RepairSummary {
  id: string
  /** For a misplaced log: the directory that it moves to, relative to the sessions root. */
  movesTo?: string
}

export const changesSession = ({ changes, movesTo }: PlannedRepair) => changes.length > 0 || movesTo !== undefined

/** `POST /api/history/:planId/undo` reverses it, so it has no `undo`. */
export interface RepairPlan extends SessionPlan {
  release: DshRelease
  /** The older release in which the sessions must also work. */
  preservedRelease?: DshRelease
  /** The included sessions that change, or that some release would still refuse. */
  repairs: PlannedRepair[]
}

/** Restores the originals that a repair kept. */
export interface RestoreLogPlan extends Plan {
  action: 'restore-log'
  sessions: PlanItem[]
}

/** The original logs that one repair kept. */
export interface KeptOriginals {
  planId: string
  time: number
  bytes: number
  /** `bytes` is the size of the original. `state` is `missing` if the session is neither in the home nor in the trash. */
  sessions: (Pick<Session, 'id' | 'title' | 'untitled' | 'bytes'> & { state: 'live' | 'trash' | 'missing' })[]
}

/** On an import's result that is `done`. */
export interface ImportOutcome {
  /** DSH cannot use the session until it is repaired. */
  needsRepair?: boolean
  /** The diagnosis was cancelled or failed, so it is unknown whether DSH can use the session. */
  isUnchecked?: boolean
  /** Its directory does not exist. DSH opens and continues it, but runs no command in it until a relink. */
  isDirectoryMissing?: boolean
  /** The home's log was replaced with the archive's. */
  isUpdated?: boolean
}

export interface ApplyResult extends Partial<Reason>, ImportOutcome {
  id: string
  outcome: 'done' | 'skipped' | 'failed'
  /** Done, but some of its records can be cleared only once DSH has restarted or stopped. */
  pending?: boolean
}

/** An `ApplyResult` with the session's path and size. */
export type DetailedApplyResult = ApplyResult & { path?: string; bytes?: number }

/** The record of one apply. It contains no titles and no conversation text. */
export interface HistoryEntry {
  planId: string
  time: number
  action: PlanAction
  /** `log` if the apply replaces logs. It distinguishes the session operation `repair` from a Health fix. */
  target?: 'log'
  /** For a move, a relink and the undo of a relink: the destination. */
  directory?: string
  /** For a relink and its undo: the project's directory before it. */
  previousDirectory?: string
  by: Actor
  results: DetailedApplyResult[]
}

/** Normalizes `text` for comparison: NFKC, lower case, no whitespace. */
const normalizePhrase = (text: string) => text.normalize('NFKC').toLowerCase().replace(/\s+/g, '')

export function isPlanConfirmed(plan: Pick<Plan, 'phrases'>, input = ''): boolean {
  return !plan.phrases || plan.phrases.some((phrase) => normalizePhrase(phrase) === normalizePhrase(input))
}
