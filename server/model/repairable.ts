import type { FaultKind } from './diagnosis.ts'
import type { FindingCode } from './health.ts'
import type { IssueCode } from './issue.ts'
import type { Session } from './session.ts'

const REPAIRABLE_ISSUES: ReadonlySet<string> = new Set<IssueCode>([
  'refused',
  'loses-messages',
  'torn',
  'corrupt',
  'sequence',
  'crowded-header',
  'invalid-header',
  'misplaced',
  'version-mismatch',
])
/** With one of these there is no single log to repair. */
const BLOCKING_ISSUES: ReadonlySet<string> = new Set<IssueCode>(['newer-format', 'wrong-encoding', 'duplicate'])

const EQUIVALENT_FAULT_KINDS: Partial<Record<IssueCode | FindingCode, FaultKind[]>> = {
  torn: ['framing'],
  corrupt: ['framing', 'numbering'],
  sequence: ['numbering'],
  'crowded-header': ['framing'],
  'invalid-header': ['header'],
  'version-mismatch': ['header'],
  unreadable: ['framing', 'header'],
}

/** Whether the diagnosis reports, as a fault of `kind`, the damage that the indexer reports as `code`. */
export const isSameDamage = (code: IssueCode | FindingCode, kind: FaultKind) =>
  EQUIVALENT_FAULT_KINDS[code]?.includes(kind) ?? false

/** A log with no header can be repaired if its events can be read, and they then give the session a title. */
export const isRepairableIssue = (code: string, { untitled }: Pick<Session, 'untitled'>) =>
  code === 'unreadable' ? !untitled : REPAIRABLE_ISSUES.has(code)

/** Whether `session` has an issue that a repair removes, and a log that a repair can replace. */
export function needsRepair(session: Session): boolean {
  const { store, trashedAt, running, issues, foreignCwd } = session
  if (store !== 'jsonl' || trashedAt !== null || foreignCwd) return false
  if (issues.some(({ code }) => BLOCKING_ISSUES.has(code))) return false
  // The last frame of a running session is often partially written.
  return issues.some(({ code }) => isRepairableIssue(code, session) && !(code === 'torn' && running))
}
