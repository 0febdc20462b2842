import type { IssueCode } from './issue.ts'
import type { CodedMessage } from './messages/message.ts'

/** The faults in DSH's configuration files. */
const CONFIG_FINDING_CODES = [
  'patch-invalid',
  'plugin-missing',
  'manifest-invalid',
  'settings-invalid',
  'credentials-invalid',
] as const
export type ConfigFindingCode = (typeof CONFIG_FINDING_CODES)[number]

export type FindingCode =
  | ConfigFindingCode
  | Exclude<IssueCode, 'newer-format' | 'unsupported-store' | 'data-missing' | 'refused' | 'loses-messages'>
  /** A log is directly in a project directory, outside any session directory. */
  | 'stray-log'
  | 'registry'
  /** The registry's version is above `REGISTRY_VERSION`. The repair rewrites it in the supported version. */
  | 'registry-newer'
  | 'cache-unreadable'
  | 'cache-oversized'
  | 'feedback-unreadable'
  | 'dead-records'
  /** DSH has session records, but the sessions root was empty. */
  | 'store-unmounted'

/** The user must type one of these to clear the records of a store that may be unmounted. */
export const LOGS_GONE_PHRASES = ['the logs are gone', '日志已不存在']

export const FIX_KINDS = [
  'set-aside',
  'clear-records',
  'set-cache-aside',
  'set-feedback-aside',
  'repair-registry',
  'move-log',
  'edit-config',
  'set-config-aside',
] as const
export type FixKind = (typeof FIX_KINDS)[number]

/** One stored copy of a session with a duplicate id. */
export interface CopySummary {
  directory: string
  /** Null until its log has been indexed. */
  messages: number | null
  lastActivity: number | null
  bytes: number
  /** The issues of this copy, excluding `duplicate`. */
  issues: IssueCode[]
  /** The finding's fix sets this copy aside. */
  isTarget: boolean
}

export interface Finding {
  /** Identifies the finding in a fix request. It is stable while the finding exists. */
  id: string
  code: FindingCode
  /** It stops DSH from starting. */
  fatal: boolean
  file: string
  /** English sentences, a path, or the ids of dead records. */
  details: string[]
  /** If `details` are sentences: the `CodedMessage` of each. */
  causes?: CodedMessage[]
  bytes: number
  session?: { id: string; title: string; untitled: boolean; modifiedAt: number }
  /** Set if the session id is stored in several locations. */
  copies?: CopySummary[]
  /** The line of a configuration file that is at fault. */
  line?: number
  /** The DSH profiles that it stops, unless it stops any profile. */
  profiles?: string[]
  /** Absent if only the user can fix it. */
  fix?: FixKind
  /** For `edit-config`: what the fix does to the file. */
  changes?: CodedMessage[]
  /** For `move-log`: the directory in which DSH expects the session. */
  destination?: string
}

export const isConfigFinding = (finding: Finding) => CONFIG_FINDING_CODES.some((code) => code === finding.code)

/** An applied fix that can be undone. */
export interface Repair {
  id: string
  time: number
  fix: FixKind
  file: string
  /** The size of its backups of DSH's files. */
  bytes: number
}

/** The number of each item that the repaired registry will contain. */
export interface RegistryRecoveryCounts {
  projects: number
  sessions: number
  archived: number
  pinned: number
}

/** The sessions of one group in a `DirectoryReport`. */
export interface SessionGroup {
  /** The group's directory. */
  path: string
  /** Active and archived sessions, newest first. A subagent is omitted, since it moves with its parent. */
  ids: string[]
}

/** The projects and sessions that a relink or a move would put back in DSH's list. None stops DSH from starting. */
export interface DirectoryReport {
  /**
   * Projects whose directory does not exist, or is now a link to `linkTarget`. `count` is the number of their sessions,
   * without subagents.
   */
  missingProjects: { id: string; title: string; path: string; count: number; linkTarget?: string }[]
  /** Unregistered sessions whose `cwd` is the directory of the project `id`. A move to `path` adds them to it. */
  adoptable: (SessionGroup & { id: string; title: string })[]
  /** Unregistered sessions whose `cwd` does not exist, by that directory. */
  missingDirectories: SessionGroup[]
  /** Directories that may or may not exist: the check failed, or did not finish in time. */
  unchecked: string[]
}
