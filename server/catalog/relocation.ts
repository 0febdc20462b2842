/** Carries the index and the diagnosis of a log over a move, which replaces the log's header and no later byte. */
import { isAbsolute } from 'node:path'
import type { SessionStore } from '../dsh/stores/store.ts'
import type { FaultKind } from '../model/diagnosis.ts'
import { createIssue, type Issue } from '../model/issue.ts'
import { createMessage } from '../model/messages/message.ts'
import type { DiagnosisRecord } from './diagnosis/record.ts'
import { type CatalogEntry, isIndexed, shiftCursor } from './entry.ts'

/** The directory of a session before and after a move. They may be equal. */
export interface Relocation {
  from: string
  to: string
}

/** `utimes` rounds the time that it restores. */
const MTIME_TOLERANCE_MS = 1
/** The cause of such a fault may be in the header, or name a byte offset. */
const HEADER_DEPENDENT_FAULT_KINDS: FaultKind[] = ['header', 'framing', 'other']

const hasValidCwd = ({ header }: CatalogEntry) => header?.cwd === undefined || isAbsolute(header.cwd)
const hasHeaderIssue = ({ issues }: CatalogEntry) => issues.some(({ code }) => code !== 'misplaced')

function shiftIssue(issue: Issue, byteCount: number): Issue {
  const offset = issue.params?.cause?.params?.offset
  return offset !== undefined && (issue.code === 'torn' || issue.code === 'corrupt')
    ? createIssue(issue.code, { cause: createMessage('log.at-byte', { offset: offset + byteCount }) })
    : issue
}

/** A record that keeps its old `fingerprint` is shown until the log has been diagnosed again. */
function carryDiagnosis(previous: CatalogEntry, current: CatalogEntry): DiagnosisRecord | undefined {
  const record = previous.diagnosis
  if (!record || !hasValidCwd(previous) || !hasValidCwd(current)) return undefined
  const isStillValid =
    record.fingerprint === previous.stat.fingerprint &&
    !record.unchecked &&
    !hasHeaderIssue(previous) &&
    !hasHeaderIssue(current) &&
    !record.faults.some(({ kind }) => HEADER_DEPENDENT_FAULT_KINDS.includes(kind))
  return isStillValid ? { ...record, fingerprint: current.stat.fingerprint } : record
}

/**
 * Returns the `indexState` and `diagnosis` of `previous`, adjusted to the log of `current`. If more than the header has
 * changed, the result keeps the summary for display and requires a full reindex.
 */
export function carryEntryState(
  previous: CatalogEntry,
  current: CatalogEntry,
  store: SessionStore,
): Pick<CatalogEntry, 'indexState' | 'diagnosis'> {
  const { indexState } = previous
  const { location, stat } = current
  const byteCount = (stat.logBytes ?? 0) - (previous.stat.logBytes ?? 0)
  const cursor = indexState?.cursor ? shiftCursor(indexState.cursor, byteCount) : null
  const isBodyUnchanged =
    stat.file === previous.stat.file &&
    Math.abs(stat.modifiedAt - previous.stat.modifiedAt) <= MTIME_TOLERANCE_MS &&
    (!cursor || store.canResume(location, stat, cursor))
  if (!isBodyUnchanged) return { indexState: indexState && { ...indexState, cursor: null } }
  return {
    indexState: indexState && {
      ...indexState,
      cursor,
      checkpointShift: (indexState.checkpointShift ?? 0) + byteCount,
      damage: indexState.damage.map((issue) => shiftIssue(issue, byteCount)),
      tail: indexState.tail.map((issue) => shiftIssue(issue, byteCount)),
      fingerprint: isIndexed(previous) ? stat.fingerprint : indexState.fingerprint,
    },
    diagnosis: carryDiagnosis(previous, current),
  }
}
