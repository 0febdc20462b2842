/**
 * The bridge's wire protocol. A connection carries three lines: the token, one request and one reply. A hold lasts
 * until its connection closes, so it cannot outlive the client process.
 */

/** The client sends no requests to a bridge that announces a different version. */
export const PROTOCOL_VERSION = 1

/** Path segments relative to the home. Each bridge writes one `DiscoveryRecord` file in this directory. */
export const DISCOVERY_DIRECTORY = ['attic', 'bridges'] as const

export interface DiscoveryRecord {
  protocol: number
  /** The home that this DSH serves. It identifies a discovery record that was copied along with its home. */
  home: string
  pid: number
  port: number
  token: string
}

export interface BridgeState {
  /** `starting` if the profile includes the registry plugin but the registry is not open. */
  registry: 'held' | 'none' | 'starting'
  activity: [id: string, activity: 'running' | 'open'][]
  needsMigration: string[]
  removesWorktrees: boolean
  /** The log format that this DSH writes, if it can be told. The bridge of dsh-attic 0.1.0 sends none. */
  logFormat?: number
  /** DSH has the API that came with 0.1.2. */
  hasSessionController?: boolean
  /**
   * The bridge has `saveWorkspaces` and `relocate`, restores pins and listings, and DSH has the members that these need.
   * The bridge of dsh-attic 0.1.0 sends none.
   */
  canRelocate?: boolean
}

/** Whether DSH can open a stored log. `detail` is its own error message. */
export type BridgeVerdict = { opens: true } | { opens: false; detail: string }

export interface BridgeRefusal {
  code:
    | 'not-found'
    | 'running'
    | 'pinned'
    | 'scheduled'
    | 'open'
    | 'in-use'
    | 'changed'
    | 'needs-restart'
    | 'unsupported-dsh'
    | 'error'
  detail?: string
  /** The `code` of the error whose message is `detail`. The bridge of dsh-attic 0.1.0 sends none. */
  errorCode?: string
}

/** The `errorCode` of a call that found DSH's workspace registry closed. */
export const REGISTRY_CLOSED = 'REGISTRY_CLOSED'

export type BridgeRefusals = [id: string, refusal: BridgeRefusal][]

/** The version of the single-file projection cache, and therefore of every `cacheRow`. */
export const SINGLE_FILE_CACHE_VERSION = 3

/** A session's position in its workspace. `before` is the id of the next session in `sessionIds`. */
export interface SessionSlot {
  workspaceId: string
  path: string
  before: string | null
}

/** What DSH's list shows of a session, and the fields of its log's header that identify its cache record. */
export interface SessionListing {
  title: string
  createdAt: number
  cwd?: string
  /** The header's `version`. */
  format: number
  isSeeded: boolean
  inheritedEventCount?: number
  lastPromptAt?: number
}

export interface WorkspaceSpec {
  id: string
  /** A real path. It may be missing on disk. */
  path: string
  title: string
  createdAt?: string
  /** The id of the next workspace, in the registry or in another spec. Null means last, and an unknown id first. */
  before: string | null
  /** If the workspace `id` exists, only its path is changed. */
  isRelink?: boolean
}

export interface RelocatedSession {
  id: string
  /** The `cwd` that the session's headers now have. */
  cwd: string | undefined
  /** Null for a session that is to be in no workspace. The workspace is matched by `path`. */
  slot: SessionSlot | null
}

export interface BridgeSessionRecords {
  id: string
  archived: boolean
  pinned?: boolean
  listing?: SessionListing
  slot: { workspaceId: string; before: string | null } | null
  cacheRow?: unknown
  cacheFile?: unknown
}

export interface CacheReset {
  id: string
  /** What the session's log now says. Without it, the record keeps its title and its identity. */
  log?: { title: string; createdAt: number; cwd?: string; isSeeded: boolean }
}

export interface BridgeMethods {
  state(input: null): BridgeState
  /** Returns the ids of the agent presets, or null if this DSH has no such service. */
  listPresets(input: null): string[] | null
  /** Returns null if DSH gives no verdict on the log's content. */
  inspect(input: { id: string }): BridgeVerdict | null
  setArchived(input: { ids: string[]; archived: boolean }): BridgeRefusals
  /**
   * Returns refusals by root id. `stored` lists the ids that have a directory. With `lease`, DSH acquires the write
   * leases. With `staysInHome`, a session that is pinned, scheduled or open is held too, and is listed again afterwards.
   */
  hold(input: { families: string[][]; stored: string[]; lease: boolean; staysInHome?: boolean }): BridgeRefusals
  resetCacheRecords(input: { resets: CacheReset[] }): null
  /** Implements `removeRecords`. Returns the ids for which the call must be retried after this DSH exits. */
  forget(input: { ids: string[]; erase: boolean }): string[]
  /** Implements `restoreRecords`. */
  remember(input: { records: BridgeSessionRecords[] }): BridgeRefusals
  saveWorkspaces(input: { specs: WorkspaceSpec[] }): null
  /** Implements `relocateRecords`. */
  relocate(input: { sessions: RelocatedSession[] }): null
  removeWorkspace(input: { workspaceId: string }): BridgeRefusal | null
}

/** These do not wait for a change in progress, and have a short timeout. */
export const READ_ONLY_METHODS: (keyof BridgeMethods)[] = ['state', 'listPresets', 'inspect']

export type BridgeInput<Method extends keyof BridgeMethods> = Parameters<BridgeMethods[Method]>[0]
export type BridgeOutput<Method extends keyof BridgeMethods> = ReturnType<BridgeMethods[Method]>
export type BridgeReply<Value> = { value: Value } | { error: string; errorCode?: string }
