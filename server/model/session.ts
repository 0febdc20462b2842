import type { Diagnosis, DshRelease } from './diagnosis.ts'
import type { Issue } from './issue.ts'

export const UNTITLED_TITLE = 'Untitled session'
/** The project id of sessions that no workspace lists. */
export const UNREGISTERED_PROJECT_ID = 'unregistered'

export type SessionKind = 'session' | 'fork' | 'subagent' | 'side'
export type StoreKind = 'jsonl' | 'sqlite-official' | 'sqlite-rdb' | 'sqlite-segments'
/** What a running DSH is doing with a session that it has loaded. */
export type SessionActivity = 'running' | 'open'

/** One row of the list. Times are milliseconds since the epoch. */
export interface Session {
  id: string
  title: string
  /** The title is the English placeholder, which the page translates. */
  untitled: boolean
  firstPrompt: string
  cwd: string | null
  /** Set if `cwd` is not absolute on this platform. DSH refuses the session until it is moved or relinked. */
  foreignCwd?: true
  /** A workspace id, or `UNREGISTERED_PROJECT_ID`. A subagent is in its parent's project. */
  project: string
  kind: SessionKind
  /** The session that started this subagent, or that this one was forked from. */
  parentId: string | null
  /** A subagent whose parent does not exist. */
  orphan: boolean
  /** The number of subagents at any depth. */
  subagents: number
  createdAt: number | null
  lastActivity: number | null
  /** The total size of the files in the session's directory. */
  bytes: number
  /** `bytes`, including its subagents. */
  familyBytes: number
  /** A subagent is archived with its parent. In the trash, this is the state that `untrash` restores. */
  archived: boolean
  /** Null when active, and when the time is unknown. */
  archivedAt: number | null
  trashedAt: number | null
  /** Set once an unattended run of the delete policy finds it due. A run at or after this time deletes it. */
  deleteAfter: number | null
  /** A Health fix put it in the trash, so no policy deletes it. */
  setAside: boolean
  pinned: boolean
  /** The target of a schedule, active or paused. */
  scheduled: boolean
  running: boolean
  /** Loaded in DSH, running or not. */
  open: boolean
  blank: boolean
  /** False until the whole log has been indexed. Until then, `title` may change and `blank` is undetermined. */
  indexed: boolean
  /** Null for a record whose data is missing. */
  store: StoreKind | null
  issues: Issue[]
  /** The releases that would refuse to open or continue it. Empty while unknown, and for an unchecked log. */
  refusedBy: DshRelease[]
}

export interface TokenUsage {
  input: number
  output: number
  cacheRead: number
  cacheWrite: number
}

export type SessionLink = Pick<Session, 'id' | 'title' | 'untitled' | 'kind' | 'trashedAt'>

export interface SessionDetail extends Session {
  format: number | null
  /** Changes when the log is replaced, but not on an append. Null without a log. */
  revision: string | null
  /** Null until the log has been diagnosed, and without a log. */
  diagnosis: Diagnosis | null
  /** The number of prompts and answers. */
  messages: number
  /** The number of transcript entries: `messages`, reasoning, tool calls, context and compactions. */
  entries: number
  /** The number of leading entries inherited from the session that this one was forked from. */
  inherited: number
  toolCalls: number
  /** Calls by tool, most used first. */
  tools: { name: string; calls: number }[]
  tokens: TokenUsage
  model: string | null
  data: { log: boolean; cache: boolean }
  /**
   * `missing`: `cwd` is not a directory on this machine, or null if it could not be checked. `project`: for a session
   * that no workspace lists, the project that has its directory.
   */
  directory: { missing: boolean | null; project: Project | null }
  parent: SessionLink | null
  /** Direct subagents and forks, oldest first. */
  children: SessionLink[]
}

export interface Project {
  id: string
  title: string
  /** Null for `UNREGISTERED_PROJECT_ID`. */
  path: string | null
}
