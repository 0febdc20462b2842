/** Decides what a repair does to one session, without changing it. */
import { join } from 'node:path'
import { type CatalogEntry, isIndexed } from '../../catalog/entry.ts'
import { parseLogName } from '../../dsh/layout.ts'
import { RELEASE_FORMATS, type RepairSummary, type RepairTarget } from '../../model/diagnosis.ts'
import { CodedError } from '../../model/error.ts'
import { hasStorageIssue, issueToMessage } from '../../model/issue.ts'
import { type CodedMessage, createMessage } from '../../model/messages/message.ts'
import type { PlannedRepair } from '../../model/plan.ts'
import { createErrorReason, createReason, type Reason } from '../../model/reason.ts'
import type { Session } from '../../model/session.ts'
import type { HomeState } from '../../queries/home-state.ts'
import { checkDestination } from '../transaction/destination.ts'
import { checkStaleCopy } from './removal.ts'

const createUnrepairableReason = (cause: CodedMessage) => createReason('not-repairable', { cause })

/** Why no repair of the log's content can make `session` usable. */
export function checkRepairable(session: Session, { snapshot }: HomeState): Reason | undefined {
  if (session.store !== 'jsonl')
    return createUnrepairableReason(createMessage(session.store ? 'replacement.in-database' : 'replacement.no-log'))
  if (session.issues.some(({ code }) => code === 'wrong-encoding')) return createReason('wrong-encoding')
  const newerFormat = session.issues.find(({ code }) => code === 'newer-format')
  return newerFormat ? createUnrepairableReason(issueToMessage(newerFormat)) : checkStaleCopy(session, snapshot)
}

export const describeRepairFailure = (error: unknown): Reason =>
  error instanceof CodedError && !/^(system|file|verbatim)\./.test(error.failure.code)
    ? createUnrepairableReason(error.failure)
    : createErrorReason(error)

/** With a `preservedRelease`, that is the release in use, and the rest may wait for the upgrade. */
function findRemainingFault(entry: CatalogEntry, { changes, result }: RepairSummary, target: RepairTarget) {
  const release = target.preservedRelease ?? target.release
  if (result.refusedBy.includes(release)) return createMessage('replacement.still-refused', { release })
  const headerIssue = changes.length ? undefined : entry.issues.find(({ code }) => code !== 'misplaced')
  return result.unchecked ?? (headerIssue && issueToMessage(headerIssue))
}

/** The repair that changes nothing, if the cached diagnosis shows that `target` needs no other. It reads no log. */
export function previewFromDiagnosis(
  session: Session,
  entry: CatalogEntry,
  { release, preservedRelease }: RepairTarget,
): PlannedRepair | undefined {
  const { diagnosis, stat } = entry
  if (diagnosis?.fingerprint !== stat.fingerprint || diagnosis.unchecked) return undefined
  // DSH tolerates some damage that a repair removes, such as a torn tail. That is an issue, and no fault.
  if (!isIndexed(entry) || hasStorageIssue(session)) return undefined
  const { refusedBy, faults } = diagnosis
  const isReadable = (parseLogName(stat.file ?? '')?.version ?? 0) <= RELEASE_FORMATS[release]
  const isAffected = faults.some(({ releases }) =>
    releases.some((each) => each === release || each === preservedRelease),
  )
  if (!isReadable || isAffected) return undefined
  return { id: session.id, changes: [], isRebuilt: false, changesEvents: false, result: { refusedBy, faults } }
}

export async function previewRepair(
  entry: CatalogEntry,
  target: RepairTarget,
  homeState: HomeState,
): Promise<PlannedRepair | Reason> {
  try {
    const { summary } = await homeState.diagnosisService.prepareRepair(entry, target, { includeContent: false })
    const remainingFault = findRemainingFault(entry, summary, target)
    if (remainingFault) return createUnrepairableReason(remainingFault)
    const movesTo = entry.issues.find(({ code }) => code === 'misplaced')?.params?.path
    const refusal = movesTo && checkDestination(homeState, join(homeState.home.sessions, movesTo))
    return refusal || { id: entry.id, ...summary, movesTo }
  } catch (error) {
    return describeRepairFailure(error)
  }
}
