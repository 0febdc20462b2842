/** Reads the lines of one log once, and says for each release whether DSH refuses it or drops its tail, and why. */

import { crc32 } from 'node:zlib'
import { createError, getErrorMessage } from '../../model/error.ts'
import { isObject, parseJsonObject } from '../../model/json.ts'
import { validateHeader } from '../log/header.ts'
import { applyRules, CONTINUATION_RULES, EVENT_RULES } from '../repair/apply-rules.ts'
import { createFinding, type Finding, FindingError, FindingList } from '../repair/findings.ts'
import type { Requirements } from '../repair/requirements.ts'
import { countSeqs, getFirstSeq, isCount, isName, type JsonObject, type RawEvent } from '../repair/rows.ts'
import { createCurrentReader, createFormat0Reader, type LogReader } from './log-readers.ts'
import { getMessageKey, isCallKey } from './message-keys.ts'
import { MigrationReader } from './migration-reader.ts'
import { Skeleton } from './skeleton.ts'

/** Bounds the memory, and the time of DSH's validator, which is quadratic in the number of messages. */
const MAX_EVENT_COUNT = 250_000
/** Every line after a bad one is parsed only to count what DSH drops, and a failed parse is slow. */
const MAX_INVALID_LINE_COUNT = 10_000

/** DSH reads nothing after the first bad row. */
interface BadRow {
  finding: Finding
  line: number
  /** The number of skeleton rows and of `messageKeys` before it. */
  rowCount: number
  keyCount: number
  /** DSH takes a bad row for an unfinished write, unless a turn ended after it. */
  precedesTurnEnd: boolean
}

interface Reading {
  /** Absent if DSH rejects the header. */
  reader?: LogReader
  headerError?: unknown
  badRow?: BadRow
}

export const isHeader = (value: JsonObject | undefined): value is JsonObject =>
  value?.type === 'session' && isName(value.id)

const withStringType = (value: JsonObject) =>
  (typeof value.type === 'string' ? value : { ...value, type: JSON.stringify(value.type ?? null) }) as RawEvent

function startReading(header: JsonObject, format: number, createReader: () => LogReader): Reading {
  try {
    const cause = validateHeader(JSON.stringify(header))
    if (cause) throw createError('issue.invalid-header', { cause })
    if (header.version !== format) throw createError('fault.header-field', { field: 'version' })
    return { reader: createReader() }
  } catch (headerError) {
    return { headerError }
  }
}

const markAfterOpening = (finding: Finding): Finding => ({ ...finding, isAfterOpening: true })

function describeRejection(error: unknown): Finding {
  if (error instanceof FindingError) return error.finding
  // Some of DSH's errors end in the rejected value as JSON, which may be conversation.
  return createFinding('other', undefined, { text: getErrorMessage(error).split('{')[0] })
}

export class LogCheck {
  readonly skeleton: Skeleton
  /** Of every line that can be read, also after a bad row. */
  readonly messageKeys: string[] = []
  /** Damage to the frames or the header, for which every release refuses the log. */
  framingFinding: Finding | undefined
  /** The number of lines that are in whole frames. 0 for an uncompressed log. */
  framedLineCount = 0
  lineCount = 1
  readonly #readings: { native?: Reading; migration?: Reading }
  readonly #lineChecksums = new Set<string>()
  #nextSeq: number | undefined = 0
  #invalidLineCount = 0
  /** DSH reads no line from this one on. */
  #tornAt: { line: number; keyCount: number } | undefined

  /** `headerLine` is undefined if the file has no whole line. */
  constructor(headerLine: Buffer | undefined, format: number) {
    const header = parseJsonObject(String(headerLine)) ?? {}
    if (!isHeader(header)) this.framingFinding = createFinding('lost-header')
    this.skeleton = new Skeleton(header, format)
    const start = (createReader: () => LogReader) => startReading(header, format, createReader)
    const createNativeReader = () => (format ? createCurrentReader(header, format) : createFormat0Reader(header))
    this.#readings = {
      ...((format === 0 || format >= 3) && { native: start(createNativeReader) }),
      ...(format <= 2 && { migration: start(() => new MigrationReader(header, format as 0 | 1 | 2)) }),
    }
  }

  get isResumable(): boolean {
    return !this.#tornAt && Object.values(this.#readings).every(({ reader }) => reader?.isResumable !== false)
  }

  get isTorn(): boolean {
    return this.#tornAt !== undefined
  }

  /** Whether a migration of this log may have succeeded without its tail. */
  get hasBadRow(): boolean {
    return this.#tornAt !== undefined || Object.values(this.#readings).some(({ badRow }) => badRow)
  }

  markTorn(): void {
    this.#tornAt ??= { line: this.lineCount + 1, keyCount: this.messageKeys.length }
  }

  addLine(line: Buffer): void {
    this.lineCount++
    if (this.#invalidLineCount > MAX_INVALID_LINE_COUNT) return
    const value = parseJsonObject(line.toString())
    const event = isObject(value) ? withStringType(value) : undefined
    if (!event) this.#invalidLineCount++
    if (!this.#tornAt) this.#readEvent(event, value as RawEvent)
    const key = event && getMessageKey(event)
    const checksum = key && `${key} ${crc32(line)}`
    if (!key || !checksum || this.#lineChecksums.has(checksum)) return
    this.#lineChecksums.add(checksum)
    this.messageKeys.push(key)
    if (this.messageKeys.length > MAX_EVENT_COUNT)
      throw createError('fault.too-many-events', { limit: MAX_EVENT_COUNT })
  }

  /** `isGrowing`: DSH is appending to the log. */
  async listFindings(requirements: Requirements, isGrowing: boolean): Promise<Finding[]> {
    if (this.framingFinding) return [this.framingFinding]
    const { reader, headerError, badRow } =
      (requirements.isExact ? this.#readings.migration : this.#readings.native) ?? {}
    const { log, rangeRow } = this.skeleton
    const isInWholeFrame = badRow && badRow.line <= this.framedLineCount
    if (badRow && (badRow.precedesTurnEnd || (reader?.refusesEveryBadRow && isInWholeFrame)))
      return this.#explainRefusal(requirements, badRow.finding)
    if (rangeRow && !requirements.allowsSeqRanges) return [createFinding('reference', rangeRow)]
    const rows = log.rows.slice(0, badRow?.rowCount)
    try {
      if (!reader) throw headerError
      await reader.validate(rows, requirements, isGrowing)
    } catch (error) {
      return this.#explainRefusal(requirements, badRow?.finding ?? describeRejection(error))
    }

    const list = new FindingList()
    // The migration has accepted the log's turns and calls.
    const remaining = requirements.isExact ? { isExact: false, needsLifecycle: false } : {}
    const continuation = { ...requirements, ...remaining }
    applyRules({ ...log, rows }, CONTINUATION_RULES, continuation, list.report)
    const findings = continuation.needsLifecycle ? list.findings : list.findings.map(markAfterOpening)
    const { line, keyCount } = badRow ?? this.#tornAt ?? {}
    const count = keyCount === undefined ? 0 : this.messageKeys.slice(keyCount).filter((key) => !isCallKey(key)).length
    return count ? [...findings, createFinding('dropped-tail', undefined, { line, count })] : findings
  }

  /** The rules name the causes. `verdict` is DSH's own, for a row that the rules never saw or do not object to. */
  #explainRefusal(requirements: Requirements, verdict: Finding): Finding[] {
    const list = new FindingList()
    applyRules(this.skeleton.log, EVENT_RULES, requirements, list.report)
    const isGeneric = ['other', 'invalid-event', 'stream'].includes(verdict.code)
    // A skeleton that ends at a bad row may end inside the inherited events.
    const findings = list.findings
      .filter(({ code }) => code !== 'seed' || this.#nextSeq !== undefined)
      // From format 3, DSH follows the replacements only when it loads the session.
      .map((finding) =>
        finding.code === 'replacement' && requirements.format >= 3 ? markAfterOpening(finding) : finding,
      )
    return isGeneric && findings.length ? findings : [...findings, verdict]
  }

  /** `event` is undefined for a line that is not a JSON object. Its `type` is a string, unlike that of `storedEvent`. */
  #readEvent(event: RawEvent | undefined, storedEvent: RawEvent): void {
    const seq = event && getFirstSeq(event)
    const isDense = event && seq === this.#nextSeq && seq !== undefined
    const position = { line: this.lineCount, rowCount: this.skeleton.rows.length, keyCount: this.messageKeys.length }
    const row = event && { event, origin: isCount(seq) ? seq : this.#nextSeq }
    this.#nextSeq = isDense ? Number(seq) + countSeqs(event) : undefined
    if (isDense) this.skeleton.addEvent(event)
    if (position.rowCount > MAX_EVENT_COUNT) throw createError('fault.too-many-events', { limit: MAX_EVENT_COUNT })

    for (const reading of Object.values(this.#readings)) {
      // After a line that is not JSON, the store itself looks for the `turn/end`, before any decoder.
      const isDetected = () => this.#invalidLineCount > 0 || reading.reader?.detectsTurnEnd?.(storedEvent) !== false
      const endsTurn = event?.type === 'turn/end' && ((isDense && !reading.badRow) || isDetected())
      if (reading.badRow) reading.badRow.precedesTurnEnd ||= endsTurn
      else if (!isDense) {
        const finding = createFinding(row ? 'sequence' : 'invalid-line', row, { line: position.line })
        reading.badRow = { ...position, finding, precedesTurnEnd: endsTurn }
      } else {
        try {
          reading.reader?.decodeRow(storedEvent)
        } catch {
          const precedesTurnEnd = endsTurn && reading === this.#readings.native
          reading.badRow = { ...position, finding: createFinding('invalid-event', row), precedesTurnEnd }
        }
      }
    }
  }
}
