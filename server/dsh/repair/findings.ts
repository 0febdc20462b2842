/** What the checks and the rules report. Each code has one sentence as a fault and one as a change. */
import type { DshRelease, Fault, FaultKind, RepairChange } from '../../model/diagnosis.ts'
import { asRecord, asString } from '../../model/json.ts'
import { type CodedMessage, createMessage } from '../../model/messages/message.ts'
import type { MessageParams } from '../../model/messages/template.ts'
import { toSingleLine } from '../../model/text.ts'
import { getData, getMessage, type Row } from './rows.ts'

const FINDING_KINDS = {
  'crowded-header': 'framing',
  'corrupt-frame': 'framing',
  'torn-tail': 'framing',
  'invalid-line': 'framing',
  'lost-header': 'header',
  'header-field': 'header',
  seed: 'header',
  sequence: 'numbering',
  'repeated-event': 'numbering',
  reference: 'numbering',
  'stale-reference': 'numbering',
  replacement: 'numbering',
  'unknown-event': 'unknown-event',
  'unsupported-event': 'unknown-event',
  'unknown-key': 'unknown-key',
  'invalid-value': 'unknown-key',
  'invalid-event': 'unknown-key',
  descriptor: 'descriptor',
  'message-field': 'message-shape',
  'message-source': 'message-shape',
  'content-block': 'message-shape',
  stream: 'message-shape',
  'call-id': 'tool-call',
  'call-record': 'tool-call',
  'unanswered-call': 'tool-call',
  'unrequested-call': 'tool-call',
  'late-result': 'tool-call',
  'split-call': 'tool-call',
  'turn-structure': 'turn',
  'unpaired-event': 'turn',
  compaction: 'turn',
  title: 'turn',
  inbox: 'inbox',
  preset: 'preset',
  image: 'attachment',
  'image-properties': 'attachment',
  surrogate: 'provider-text',
  'dropped-tail': 'dropped-tail',
  'lost-messages': 'lost-messages',
  other: 'other',
} as const satisfies Record<string, FaultKind>
export type FindingCode = keyof typeof FINDING_KINDS

/** After these changes, DSH no longer sees something that the original holds. */
const OMISSION_CODES: FindingCode[] = [
  'corrupt-frame',
  'torn-tail',
  'invalid-line',
  'stale-reference',
  'unsupported-event',
  'unknown-key',
  'invalid-event',
  'unpaired-event',
  'image',
  'other',
]
/** The faults for which the writer of the event is to blame. */
const PAYLOAD_KINDS: FaultKind[] = ['unknown-event', 'unknown-key', 'message-shape', 'provider-text']
/** A log can hold any string where a name belongs. */
const MAX_NAME_LENGTH = 120
/** Further distinct findings are counted with the first of their code. */
const MAX_FINDING_COUNT = 40

export interface Finding {
  code: FindingCode
  params: MessageParams
  count: number
  isAfterOpening?: boolean
}

export type Report = (code: FindingCode, row?: Row, params?: MessageParams) => void

function findPlugin(row: Row): string | undefined {
  const { kind, plugin } = asRecord(getMessage(row).source ?? getData(row).source)
  return asString(plugin) ?? asString(getData(row).plugin) ?? /^plugin:([^/]+)/.exec(`${kind ?? row.event.type}`)?.[1]
}

export function createFinding(code: FindingCode, row?: Row, params?: MessageParams): Finding {
  const plugin = row && PAYLOAD_KINDS.includes(FINDING_KINDS[code]) && findPlugin(row)
  const rowParams = row && { eventType: row.event.type, seq: row.origin ?? 0, ...(plugin && { plugin }) }
  const entries = Object.entries({ ...rowParams, ...params }).map(([name, value]) => [
    name,
    typeof value === 'string' && name !== 'text' ? toSingleLine(value.toWellFormed(), MAX_NAME_LENGTH) : value,
  ])
  return { code, params: Object.fromEntries(entries), count: 1 }
}

/** Thrown by a reader that can name the cause of DSH's refusal. */
export class FindingError extends Error {
  readonly finding: Finding

  constructor(finding: Finding) {
    super(finding.code)
    this.finding = finding
  }
}

/** Counts the occurrences of one code as one finding, unless they name different things. */
export class FindingList {
  readonly #findingsByKey = new Map<string, Finding>()

  get findings(): Finding[] {
    return [...this.#findingsByKey.values()]
  }

  readonly report: Report = (code, row, params) => {
    const isAboutType = FINDING_KINDS[code] === 'unknown-event' || FINDING_KINDS[code] === 'unknown-key'
    const key = JSON.stringify([code, isAboutType && row?.event.type, params?.field, params?.name])
    const isFull = this.#findingsByKey.size >= MAX_FINDING_COUNT
    const known = this.#findingsByKey.get(key) ?? (isFull && this.findings.find((finding) => finding.code === code))
    if (known) known.count++
    else this.#findingsByKey.set(key, createFinding(code, row, params))
  }
}

export function describeFault({ code, params, ...fields }: Finding, release: DshRelease): Fault {
  const message: CodedMessage = { code: `fault.${code}`, params }
  const { plugin } = params
  const cause = plugin ? createMessage('fault.from-plugin', { cause: message, plugin }) : message
  return { kind: FINDING_KINDS[code], cause, ...fields, releases: [release] }
}

export const describeChange = ({ code, params, count }: Finding): RepairChange => ({
  kind: FINDING_KINDS[code],
  // A repair reports the bad row that causes a dropped tail.
  description: { code: `repair.${code as Exclude<FindingCode, 'dropped-tail'>}`, params },
  count,
  isOmission: OMISSION_CODES.includes(code),
})
