/** The diagnosis of a whole home, as the API reports it. */
import { DSH_RELEASES, type DshRelease, type FaultKind } from './diagnosis.ts'
import type { CodedMessage } from './messages/message.ts'
import type { Session } from './session.ts'

/** The DSH release that a home is used with. */
export interface HomeRelease {
  value: DshRelease
  /** A connected DSH, the user's override, what DSH has left in the home, or no evidence at all. */
  source: 'bridge' | 'user' | 'files' | 'default'
  /** What `value` would be without the user's override. */
  detected: DshRelease
}

export const isLaterRelease = (release: DshRelease, other: DshRelease) =>
  DSH_RELEASES.indexOf(release) > DSH_RELEASES.indexOf(other)

/** The release that stands for the writer of log format `version`. Format 1 is shaped like 0, and 2 like 3. */
export const findReleaseByFormat = (version: number): DshRelease =>
  version >= 4 ? '0.2.0' : version >= 2 ? '0.1.5' : '0.1.0'

export interface ReportedSession
  extends Pick<Session, 'id' | 'title' | 'untitled' | 'kind' | 'archived' | 'foreignCwd'> {
  cause: CodedMessage
  /** `cause` in English. */
  message: string
}

export interface FaultySession extends ReportedSession {
  /** The number of occurrences of the fault in this session. */
  count: number
  /** The releases that the fault affects in this session. */
  releases: DshRelease[]
  /** The home's release would refuse the change that repairs this fault. Always false in `refused`. */
  waitsForUpgrade: boolean
}

/** The sessions that share a cause. A session with several causes is in several groups. */
export interface FaultGroup {
  /** Unique within its list, and stable. */
  id: string
  kind: FaultKind
  /** For `unknown-event`: the plugin that wrote the events, if it is known. */
  plugin?: string
  /** For `unknown-event` with no known `plugin`. */
  eventType?: string
  /** Most recently active first. Each is a JSONL log, so each can be passed to a repair. */
  sessions: FaultySession[]
}

/** Covers the sessions outside the trash. All is well only if `diagnosing` is false and each list is empty. */
export interface DiagnosisReport {
  release: HomeRelease
  /** Some session has no verdict yet. Unlike `Status.diagnosing`, it stays false while an append is checked. */
  diagnosing: boolean
  /** The number of sessions that have a verdict. */
  checkedCount: number
  /** The number of sessions that are waiting for one. */
  pendingCount: number
  /** Faults for which the home's release refuses a session or loses its messages. Largest group first. */
  refused: FaultGroup[]
  /** Faults that affect only later releases. Largest group first. */
  beforeUpgrade: FaultGroup[]
  unchecked: ReportedSession[]
}
