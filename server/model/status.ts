import type { HomeRelease } from './diagnosis-report.ts'
import type { ImportPhase } from './import-plan.ts'
import type { Notice } from './notice.ts'
import type { ApplyResult } from './plan.ts'
import type { ReasonCode } from './reason.ts'

export type DshStatus = 'stopped' | 'running' | 'connected'

export interface Status {
  dsh: DshStatus
  indexing: boolean
  /** The number of sessions indexed, out of those that need indexing. */
  progress: { done: number; total: number }
  /** True until `refusedBy` is known for every session. */
  diagnosing: boolean
  /** The number of logs with a verdict, out of all logs. */
  diagnosisProgress: { done: number; total: number }
  release: HomeRelease
  bridge: 'absent' | 'installed' | 'outdated'
  /** The reason that changes are currently refused, or null. */
  refusal: ReasonCode | null
  /** The number of removed sessions whose records can be cleared only after DSH restarts or stops. */
  pendingCleanup: number
  home: string
  /** The user's home directory, for abbreviating paths with `~`. */
  userHome: string
  demo: boolean
  notices: Notice[]
}

/** The data of each server-sent event. The stream opens with a `status`. */
export type ServerEvent =
  /** Sessions or their records changed, so the client should refetch. */
  | { type: 'change' }
  | { type: 'status'; status: Status }
  /**
   * `results` holds only the outcomes that are new since the last event. While a repair or an import is planned,
   * `planId` is the request's `progressId`. Only the latter has a `phase`.
   */
  | { type: 'progress'; planId: string; done: number; total: number; results: ApplyResult[]; phase?: ImportPhase }

/** Commands and configuration for using this installation from cron, an MCP client and DSH's own page. */
export interface SetupCommands {
  cron: string
  mcp: string
  plugin: string
}
