/** Derives what the API shows from a cached diagnosis, the connected DSH's verdict and the home's release. */
import {
  type Diagnosis,
  type DshRelease,
  type Fault,
  type FaultKind,
  isMessageLoss,
  listRefusingReleases,
} from '../../model/diagnosis.ts'
import { createIssue, getIssueCause } from '../../model/issue.ts'
import { type CodedMessage, createMessage } from '../../model/messages/message.ts'
import { isSameDamage } from '../../model/repairable.ts'
import type { Session } from '../../model/session.ts'
import type { CatalogEntry } from '../entry.ts'

/** What the connected DSH answered when it was asked to read a log. */
export interface DshVerdict {
  release: DshRelease
  /** The status of the log that it read. */
  stat: CatalogEntry['stat']
  /** Absent if DSH opens the log. */
  refusal?: CodedMessage
}

export interface VerdictContext {
  release: DshRelease
  /** By entry key. */
  dshVerdicts: ReadonlyMap<number, DshVerdict>
}

/** Faults that stop DSH from opening a log. The other kinds can stop a session that opens from being continued. */
const OPENING_FAULT_KINDS: FaultKind[] = ['framing', 'numbering', 'unknown-event', 'unknown-key', 'turn', 'other']

/** 0.1.0 opens a subagent with a wrong descriptor and cannot list it. Later releases check it when they migrate. */
export const blocksOpening = ({ kind, releases, isAfterOpening }: Fault, release: DshRelease) =>
  !isAfterOpening &&
  releases.includes(release) &&
  (OPENING_FAULT_KINDS.includes(kind) || (kind === 'descriptor' && release !== '0.1.0'))

/** Returns the reason that `entry` cannot be diagnosed, if any. */
export function findUncheckedCause({ store, issues }: CatalogEntry): CodedMessage | undefined {
  if (store !== 'jsonl') return createMessage('diagnosis.database')
  // A damaged header is a fault, unlike a file that cannot be opened.
  const issue = issues.find(
    ({ code, params }) =>
      code === 'newer-format' || (code === 'unreadable' && !params?.cause?.code.startsWith('header.')),
  )
  return (
    issue && createMessage(`diagnosis.${issue.code as 'unreadable' | 'newer-format'}`, { cause: getIssueCause(issue) })
  )
}

export const createUncheckedDiagnosis = (cause: CodedMessage): Diagnosis => ({
  refusedBy: [],
  faults: [],
  unchecked: cause,
})

const replaceFaults = (faults: Fault[]): Diagnosis => ({ refusedBy: listRefusingReleases(faults), faults })

function applyDshVerdict(diagnosis: Diagnosis, { release, refusal }: DshVerdict): Diagnosis {
  const { faults, refusedBy } = diagnosis
  if (refusal)
    return refusedBy.includes(release)
      ? diagnosis
      : replaceFaults([...faults, { kind: 'other', cause: refusal, count: 1, releases: [release] }])
  const remainingFaults = faults.map((fault) =>
    blocksOpening(fault, release) ? { ...fault, releases: fault.releases.filter((other) => other !== release) } : fault,
  )
  return replaceFaults(remainingFaults.filter(({ releases }) => releases.length))
}

/** Returns undefined until `entry` has been diagnosed. */
export function resolveDiagnosis(entry: CatalogEntry, { dshVerdicts }: VerdictContext): Diagnosis | undefined {
  const cause = findUncheckedCause(entry)
  if (cause) return createUncheckedDiagnosis(cause)
  if (!entry.diagnosis) return undefined
  const { refusedBy, faults, unchecked } = entry.diagnosis
  if (unchecked) return createUncheckedDiagnosis(unchecked)
  const diagnosis = { refusedBy, faults }
  const dshVerdict = dshVerdicts.get(entry.key)
  return dshVerdict ? applyDshVerdict(diagnosis, dshVerdict) : diagnosis
}

/** Sets `refusedBy`, and outside the trash adds the issues that apply to `release`. */
export function applyDiagnosis(session: Session, { refusedBy, faults }: Diagnosis, release: DshRelease): void {
  session.refusedBy = refusedBy
  if (!faults.length) return
  // An older generation holds messages, so the session must not be offered for cleanup as empty.
  if (faults.some(isMessageLoss)) session.blank = false
  if (session.trashedAt !== null) return
  const isStated = ({ kind }: Fault) => session.issues.some(({ code }) => isSameDamage(code, kind))
  const ownFaults = faults.filter(({ releases }) => releases.includes(release))
  const refusal = ownFaults.find((fault) => !isMessageLoss(fault) && !isStated(fault))
  const loss = ownFaults.find(isMessageLoss)
  if (refusal && refusedBy.includes(release)) session.issues.push(createIssue('refused', { cause: refusal.cause }))
  if (loss) session.issues.push(createIssue('loses-messages', { cause: loss.cause }))
}
