/**
 * The part of a log that a diagnosis keeps in memory: every event, without chunks and long texts. Its size follows
 * the number of events, and the validators and rules judge it as they would the log.
 */

import { crc32 } from 'node:zlib'
import { isObject } from '../../model/json.ts'
import { areEarlierSeqs, expandSeqRanges, hasSeqRanges, mapReferences } from '../repair/references.ts'
import {
  countSeqs,
  getData,
  getFirstSeq,
  isCount,
  isPacked,
  type JsonObject,
  type ParsedLog,
  type RawEvent,
  type Row,
} from '../repair/rows.ts'
import { isProjectableChunk } from '../repair/rules/projected-values.ts'

/** Above the length of every text that a validator compares with a constant. */
const MAX_TEXT_LENGTH = 160
/** One id may have to contain another. */
const ID_KEYS = new Set(['id', 'callId', 'toolCallId'])

/** Equal texts stay equal, and an ill-formed one stays ill-formed. */
const shortenText = (text: string) => `${text.length}:${crc32(text)}${text.isWellFormed() ? '' : '\ud800'}`

function shortenTexts(value: unknown): unknown {
  if (typeof value === 'string') return value.length > MAX_TEXT_LENGTH ? shortenText(value) : value
  if (Array.isArray(value)) return value.map(shortenTexts)
  if (!isObject(value)) return value
  const copy = { ...value }
  for (const key in copy) if (!ID_KEYS.has(key)) copy[key] = shortenTexts(copy[key])
  return copy
}

export function shortenEvent<Event extends JsonObject>(event: Event): Event {
  const { data } = event
  if (data === undefined) return event
  return { ...event, data: shortenTexts(isObject(data) && Array.isArray(data.stream) ? { ...data, stream: [] } : data) }
}

const isPlainChunk = (event: RawEvent) =>
  isPacked(event) ||
  (event.type === 'assistant/chunk' &&
    Number.isSafeInteger(event.time) &&
    isProjectableChunk(getData({ event }).chunk) &&
    Object.keys(event).length === 4)

export class Skeleton {
  readonly rows: Row[] = []
  /** The first row that cites a range of seqs. The skeleton's ranges are expanded. */
  rangeRow: Row | undefined
  readonly #header: JsonObject
  readonly #format: number
  #seqCount = 0
  #chunkRun: JsonObject | undefined

  constructor(header: JsonObject, format: number) {
    this.#header = header
    this.#format = format
  }

  get log(): ParsedLog {
    const { seedLength } = this.#header
    if (!isCount(seedLength) || seedLength > this.#seqCount) return { header: this.#header, rows: this.rows }
    const inheritedCount = this.rows.findLastIndex(({ isInherited }) => isInherited) + 1
    return { header: { ...this.#header, seedLength: inheritedCount }, rows: this.rows }
  }

  /** The seq of `event` must be the next one. One row stands for each run of chunks, so later seqs shrink. */
  addEvent(event: RawEvent): void {
    const origin = getFirstSeq(event) as number
    const { seedLength } = this.#header
    const isInherited = (this.#format <= 1 && isCount(seedLength) && origin < seedLength) || undefined
    const seq = this.rows.length
    this.#seqCount += countSeqs(event)
    if (this.#format <= 1 && isPlainChunk(event)) {
      const { turn, step } = getData({ event })
      if (this.#chunkRun && this.#chunkRun.turn === turn && this.#chunkRun.step === step) return
      this.#chunkRun = { turn, step, chunk: {} }
      const time = isPacked(event) ? 0 : event.time
      this.rows.push({ event: { type: 'assistant/chunk', seq, time, data: this.#chunkRun }, origin, isInherited })
      return
    }
    this.#chunkRun = undefined
    const row = { event: shortenEvent({ ...this.#mapReferences(event, origin), seq }), origin, isInherited }
    if (hasSeqRanges(event)) this.rangeRow ??= row
    this.rows.push(row)
  }

  #mapReferences(event: RawEvent, origin: number): RawEvent {
    const citedSeqs = Array.isArray(event.sourceEventSeqs) && expandSeqRanges(event.sourceEventSeqs)
    const expandedEvent = citedSeqs ? { ...event, sourceEventSeqs: citedSeqs } : event
    if (origin === this.rows.length) return expandedEvent
    const mappedEvent = mapReferences(expandedEvent, this.#format, (seq) =>
      seq < origin ? this.#findRowIndex(seq) : origin,
    )
    // Mapping would remove the invalid members.
    return citedSeqs && !areEarlierSeqs(citedSeqs, origin) ? { ...mappedEvent, sourceEventSeqs: [-1] } : mappedEvent
  }

  #findRowIndex(seq: number): number {
    let [low, high] = [0, this.rows.length - 1]
    while (low < high) {
      const middle = (low + high + 1) >> 1
      if ((this.rows[middle]?.origin ?? 0) <= seq) low = middle
      else high = middle - 1
    }
    return low
  }
}
