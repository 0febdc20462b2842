/**
 * Parses a log file into batches of events. Keeps every complete line, and reports corruption as issues in the batch.
 */

import { FileWindow } from '../../filesystem/file-window.ts'
import { createError } from '../../model/error.ts'
import { createIssue, getIssueCause, type Issue } from '../../model/issue.ts'
import { asRecord, parseJsonObject } from '../../model/json.ts'
import { createMessage } from '../../model/messages/message.ts'
import type { EventBatch, LogCursor, LogEvent, ReadOptions } from '../stores/store.ts'
import { readPlainChunks, readZstdChunks } from './decode.ts'
import { FRAME_RUN_LIMITS } from './frames.ts'
import { alignChunksToLines, MAX_TRANSFER_LINE_BYTES } from './lines.ts'

/** DSH writes `type` and `seq` first, so this pattern filters out most lines without parsing their JSON. */
const ENVELOPE_PATTERN = /\{"type":"([^"\\]{1,64})","seq(0?)":(\d{1,15}),/y
/** Reading stops after this many invalid lines, because a failed parse is expensive even for a short line. */
const MAX_INVALID_LINES = 10_000
const INVALID_LINE_ISSUE = createIssue('corrupt', { cause: createMessage('log.invalid-line') })

/** Matches directly after `ENVELOPE_PATTERN` in every `assistant/chunk` event except a `usage` chunk. */
const CONTENT_CHUNK_PATTERN = /"time":\d+,"data":\{"turn":\d+,"step":\d+,"chunk":\{"type":"(?!usage")/y

/**
 * Since format 2, an `assistant/message` ends with a `stream` array of its chunks. The array is most of the line's
 * bytes and duplicates the message.
 */
const STREAM_DELIMITERS = { start: ',"stream":[{', end: ']},"surfaceOp":"append"}' }

/**
 * Parses the line at offset `start` of `bytes` without its `stream`. Returns undefined unless it is an assistant
 * message that has one. `latin1Text` is the same line with one character per byte.
 */
function parseWithoutStream(latin1Text: string, bytes: Buffer, start: number) {
  // Quotes inside JSON strings are escaped, so the delimiter can match only a key. If the key is at another nesting
  // depth, the braces are unbalanced and the parse fails.
  const streamOffset = latin1Text.endsWith(STREAM_DELIMITERS.end) ? latin1Text.indexOf(STREAM_DELIMITERS.start) : -1
  const event =
    streamOffset < 0
      ? undefined
      : parseJsonObject(bytes.toString('utf8', start, start + streamOffset) + STREAM_DELIMITERS.end.slice(1))
  return asRecord(event?.data).message ? event : undefined
}

function addGap(batch: EventBatch, damage: Issue): void {
  batch.damage ??= damage
  batch.gaps ??= new Map()
  batch.gaps.getOrInsert(batch.events.length, damage)
}

/** Parses complete lines into events of the requested types, and detects gaps in their sequence numbers. */
class LineParser {
  readonly #types: ReadonlySet<string>
  /** The expected next seq. A packed row's event count is not read, so after one this is the negated lower bound. */
  nextSeq: number | undefined
  invalidLineCount: number

  constructor(types: ReadonlySet<string>, from: LogCursor | undefined) {
    this.#types = types
    this.nextSeq = from?.position ? from.seq : 0
    this.invalidLineCount = from?.invalidLineCount ?? 0
  }

  parseLines(bytes: Buffer, batch: EventBatch): void {
    // Latin-1 has one character per byte, so string offsets equal byte offsets.
    const latin1Text = bytes.toString('latin1')
    for (
      let start = 0, end = 0;
      start < latin1Text.length && this.invalidLineCount <= MAX_INVALID_LINES;
      start = end + 1
    ) {
      end = latin1Text.indexOf('\n', start)
      ENVELOPE_PATTERN.lastIndex = start
      const envelope = latin1Text[end - 1] === '}' ? ENVELOPE_PATTERN.exec(latin1Text) : null
      if (envelope && !this.#isRequested(envelope[1] as string, latin1Text)) {
        this.#checkSequence(Number(envelope[3]), envelope[2] === '0', batch)
        continue
      }
      const line = latin1Text.slice(start, end)
      const event = parseWithoutStream(line, bytes, start) ?? parseJsonObject(bytes.toString('utf8', start, end))
      if (typeof event?.type !== 'string') {
        if (line.trim()) this.recordDamage(batch, INVALID_LINE_ISSUE)
        this.invalidLineCount++
        continue
      }
      const seq = event.seq ?? event.seq0
      if (typeof seq === 'number') this.#checkSequence(seq, event.seq === undefined, batch)
      if (this.#types.has(event.type)) batch.events.push(event as unknown as LogEvent)
    }
  }

  /** Resets `nextSeq`, so that the sequence gap caused by `damage` is not reported as a second issue. */
  recordDamage(batch: EventBatch, damage: Issue): void {
    addGap(batch, damage)
    this.nextSeq = undefined
  }

  /** Must be called directly after `ENVELOPE_PATTERN` matches in `latin1Text`, because it reads `lastIndex`. */
  #isRequested(type: string, latin1Text: string): boolean {
    if (!this.#types.has(type)) return false
    CONTENT_CHUNK_PATTERN.lastIndex = ENVELOPE_PATTERN.lastIndex
    return type !== 'assistant/chunk' || !CONTENT_CHUNK_PATTERN.test(latin1Text)
  }

  #checkSequence(seq: number, isPacked: boolean, batch: EventBatch): void {
    const expectedSeq = this.nextSeq
    if (expectedSeq !== undefined && (expectedSeq < 0 ? seq < -expectedSeq : seq !== expectedSeq)) {
      addGap(batch, createIssue('sequence', { cause: createMessage('log.at-event', { seq }) }))
    }
    this.nextSeq = isPacked ? -(seq + 1) : seq + 1
  }
}

export const readPrefixFingerprint = (file: FileWindow, position: number) =>
  file.readRange(Math.max(0, position - 12), position).toString('base64')

export function isCursorValid(path: string, cursor: LogCursor): boolean {
  const file = new FileWindow(path)
  try {
    return cursor.position <= file.size && readPrefixFingerprint(file, cursor.position) === cursor.prefixFingerprint
  } finally {
    file.close()
  }
}

export const readLineChunks = (file: FileWindow, compressed: boolean, from: number, maxLineBytes?: number) =>
  alignChunksToLines((compressed ? readZstdChunks : readPlainChunks)(file, from), compressed, maxLineBytes)

export async function* readLogBatches(
  path: string,
  compressed: boolean,
  options: ReadOptions,
): AsyncGenerator<EventBatch> {
  const file = new FileWindow(path, FRAME_RUN_LIMITS.bytes)
  try {
    const from = options.from?.position ?? 0
    const parser = new LineParser(options.types, options.from)
    for await (const { bytes, end, damageBefore, damageAfter } of readLineChunks(
      file,
      compressed,
      from,
      options.maxLineBytes,
    )) {
      const batch: EventBatch = { events: [], next: null }
      if (damageBefore) parser.recordDamage(batch, damageBefore)
      parser.parseLines(bytes, batch)
      if (damageAfter) parser.recordDamage(batch, damageAfter)
      if (parser.invalidLineCount > MAX_INVALID_LINES) {
        const damage = createIssue('corrupt', { cause: createMessage('log.too-many-invalid-lines') })
        return yield { ...batch, damage, gaps: new Map(batch.gaps).set(batch.events.length, damage) }
      }
      if (end !== null)
        batch.next = {
          position: end,
          seq: parser.nextSeq,
          prefixFingerprint: readPrefixFingerprint(file, end),
          invalidLineCount: parser.invalidLineCount || undefined,
        }
      yield batch
    }
  } finally {
    file.close()
  }
}

/** Yields every complete line, including the header. Throws if a size limit would drop intact data. */
export async function* readPlainLog(path: string, compressed: boolean, onDamage?: () => void): AsyncGenerator<Buffer> {
  const file = new FileWindow(path)
  try {
    for await (const { bytes, damageBefore, damageAfter, isLimitExceeded } of readLineChunks(
      file,
      compressed,
      0,
      MAX_TRANSFER_LINE_BYTES,
    )) {
      const limitIssue = damageBefore ?? (isLimitExceeded ? damageAfter : undefined)
      if (limitIssue) throw createError('export.incomplete-copy', { path, cause: getIssueCause(limitIssue) })
      if (damageAfter) onDamage?.()
      yield bytes
    }
  } finally {
    file.close()
  }
}
