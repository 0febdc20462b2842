/** What DSH's releases would make of a session's log, and what a repair does about it. */
import type { CodedMessage } from './messages/message.ts'

/** Oldest first. Each stands for the releases that read the same log formats. */
export const DSH_RELEASES = ['0.1.0', '0.1.5', '0.2.0'] as const
export type DshRelease = (typeof DSH_RELEASES)[number]

/** The log format that each release writes. It also reads every older one. */
export const RELEASE_FORMATS: Record<DshRelease, number> = { '0.1.0': 0, '0.1.5': 3, '0.2.0': 4 }

/** The causes by which Health groups sessions. */
export type FaultKind =
  | 'framing'
  | 'header'
  | 'numbering'
  | 'unknown-event'
  | 'unknown-key'
  | 'descriptor'
  | 'message-shape'
  | 'tool-call'
  | 'turn'
  | 'inbox'
  | 'preset'
  | 'attachment'
  | 'provider-text'
  /** The release would open the log, and silently drop the messages after a bad row. */
  | 'dropped-tail'
  /** A migration has dropped messages that an older generation still holds. */
  | 'lost-messages'
  /** DSH refuses the log for a reason that no rule knows. */
  | 'other'

export interface Fault {
  kind: FaultKind
  /** Describes the first occurrence. It may name an event, a key, a plugin or a file, but quotes no conversation. */
  cause: CodedMessage
  /** The number of occurrences. */
  count: number
  /** The releases that it affects. */
  releases: DshRelease[]
  /** DSH's store reads the log despite it, and DSH fails only when it shows or continues the session. */
  isAfterOpening?: boolean
}

/** With a fault of these kinds DSH opens the session, but without some of its messages. */
export const isMessageLoss = ({ kind }: Pick<Fault, 'kind'>) => kind === 'dropped-tail' || kind === 'lost-messages'

export const listRefusingReleases = (faults: Fault[]) =>
  DSH_RELEASES.filter((release) => faults.some((fault) => !isMessageLoss(fault) && fault.releases.includes(release)))

/** No version of a subagent's descriptor suits both 0.1.0 and the migration of later releases. */
export const waitsForUpgrade = ({ kind, releases }: Fault, currentRelease: DshRelease | undefined) =>
  kind === 'descriptor' && currentRelease === '0.1.0' && !releases.includes(currentRelease)

export interface Diagnosis {
  /** A release that cannot read the log's format at all is not listed. */
  refusedBy: DshRelease[]
  /** In log order. Every release in `refusedBy` is in the `releases` of at least one. */
  faults: Fault[]
  /** Why the log was not checked. `refusedBy` and `faults` are then empty. */
  unchecked?: CodedMessage
}

export interface RepairTarget {
  /** The release in which the session must work. */
  release: DshRelease
  /** An older release in which it must also work. A change that this release would refuse is left out. */
  preservedRelease?: DshRelease
}

export interface RepairChange {
  kind: FaultKind
  /** Describes the first occurrence. */
  description: CodedMessage
  count: number
  /** DSH will no longer see something that the original holds. */
  isOmission: boolean
}

export interface RepairSummary {
  /** Empty if the log stays as it is. */
  changes: RepairChange[]
  /** The rules were not enough, so the log is rebuilt from its conversation. */
  isRebuilt: boolean
  /** False if the decoded bytes stay the same. */
  changesEvents: boolean
  /** The diagnosis of the result, for every release. */
  result: Diagnosis
}
