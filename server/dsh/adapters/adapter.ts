/**
 * The interface through which operations change DSH's metadata. `FileAdapter` edits the files while no DSH process has
 * them loaded, and `BridgeAdapter` calls the bridge inside DSH. An adapter never moves a session directory. Every
 * method is idempotent, and throws only if its outcome is unknown.
 */
import type {
  BridgeVerdict,
  CacheReset,
  RelocatedSession,
  SessionListing,
  SessionSlot,
  WorkspaceSpec,
} from '../../bridge/protocol.ts'
import type { DshRelease } from '../../model/diagnosis.ts'
import type { PlainReasonCode, Reason } from '../../model/reason.ts'
import type { SessionActivity } from '../../model/session.ts'
import type { DshStatus, Status } from '../../model/status.ts'

export type { RelocatedSession, SessionListing, WorkspaceSpec }

/** The reason for each session that a call did not change, by session id. */
export type Refusals = Map<string, Reason>

export interface HoldTarget {
  id: string
  /** Null for a session with no directory. */
  directory: string | null
}

/** The metadata that DSH stores for a session outside the session directory. */
export interface SessionRecords {
  id: string
  archived: boolean
  /** True pins the session, unless it is archived or a connected DSH has no pins. Any other value keeps its pin. */
  pinned?: boolean
  slot: SessionSlot | null
  /** If no cache record gives the session a title, one is created from this, so that DSH lists it with its title. */
  listing?: SessionListing
  /** The session's row in the single-file projection cache of DSH 0.1.0 and 0.1.1. */
  cacheRow?: unknown
  /** The parsed per-session cache file of later releases, `{version, record}`. Null if the cache had no such file. */
  cacheFile?: unknown
}

export interface HoldOptions {
  /**
   * The sessions' logs are to be replaced. Only a running session is refused for its state, a missing lock file is
   * created, and DSH never opens a log to take its lease, which would migrate it.
   */
  replacesLogs?: boolean
}

export interface SaveWorkspacesOptions {
  /**
   * The home had no session before an import. DSH's first start then keeps the registry as it is. Otherwise that start
   * adds the home's other sessions, and orders all by creation time.
   */
  isHomeEmpty?: boolean
}

export interface Hold {
  /** If one member of a family is refused, this has an entry for every member. */
  refused: Refusals
  /** Allows DSH to load the sessions again. */
  release(): Promise<void>
}

export interface DshAdapter {
  /** The maximum total log size for one `acquireHold` call. `Infinity` if acquiring a hold reads no logs. */
  readonly maxHoldBytes: number
  /**
   * Whether `saveWorkspaces`, `relocateRecords` and `SessionRecords.listing` are supported. If not, a plan that needs
   * them is refused as `bridge-unsupported`.
   */
  readonly canRelocate: boolean
  setArchived(ids: string[], archived: boolean): Promise<Refusals>
  /** Unloads `families` from DSH and prevents loading them until `Hold.release`. Each lists its parent first. */
  acquireHold(families: HoldTarget[][], options?: HoldOptions): Promise<Hold>
  /** Reduces the cache records of sessions to the rows that stay valid when their logs are replaced. */
  resetCacheRecords(resets: CacheReset[]): Promise<Refusals>
  /**
   * Removes the registry entries and cache records of sessions whose logs were removed. With `permanent`, also removes
   * their feedback and cache backups. Returns the ids for which the call must be retried later.
   */
  removeRecords(ids: string[], options: { permanent: boolean }): Promise<string[]>
  /**
   * Restores `records`. The sessions' logs must already be restored. Without `canRelocate`, throws before any change if
   * one has a `listing`, so that the records stay pending.
   */
  restoreRecords(records: SessionRecords[]): Promise<Refusals>
  /**
   * Does nothing for a spec whose `path` a workspace has. Relinks or creates a workspace for each other one. A created
   * workspace has the spec's `id` if that is free and DSH is stopped.
   */
  saveWorkspaces(specs: WorkspaceSpec[], options?: SaveWorkspacesOptions): Promise<Reason | undefined>
  /**
   * Binds the cache records and feedback of `sessions` to their new `cwd`, and moves each to its `slot`, unless it is in
   * that workspace already. Archive flags and pins stay. The logs must already be moved.
   */
  relocateRecords(sessions: RelocatedSession[]): Promise<Refusals>
  /** Removes a workspace from the registry without deleting its sessions. */
  removeWorkspace(workspaceId: string): Promise<Reason | undefined>
}

/** Read-only calls to the DSH that serves the home's sessions. */
export interface ConnectedDsh {
  /** Changes when DSH or its bridge restarts. */
  id: string
  release: DshRelease
  /** It is 0.1.2, for which `release` is 0.1.0. */
  isLateFormat0: boolean
  /** Null if this DSH has no presets service. */
  listPresets(): Promise<string[] | null>
  /** Null if DSH gives no verdict on the log's content. */
  inspectSession(id: string): Promise<BridgeVerdict | null>
}

/** A snapshot of the DSH processes that serve one home. */
export interface DshRuntimeState {
  status: DshStatus
  bridge: Status['bridge']
  /** The activity of each loaded session that a bridge reports. */
  activity: Map<string, SessionActivity>
  /** The ids of the sessions that DSH reports as `migration-required`. */
  needsMigration: Set<string>
  /** Whether archiving through this DSH may remove a clean git worktree that the session created. */
  removesWorktrees: boolean
  /** Absent unless a bridge reports DSH's release. */
  connectedDsh?: ConnectedDsh
  /** Changes whenever a DSH process starts or exits. */
  epoch: string
  /** The adapter for changes in this state, or the reason that changes are refused. */
  access: { adapter: DshAdapter } | { refusal: PlainReasonCode }
}
