/** Realigns a log's decoded chunks to line boundaries. */
import { createIssue, type Issue } from '../../model/issue.ts'
import { createMessage } from '../../model/messages/message.ts'
import type { DecodedChunk } from './decode.ts'

/** A longer line is skipped and reported. DSH spills tool output to separate files far below this size. */
export const MAX_LINE_BYTES = 64 * 1024 * 1024
/** The line limit when copying a log. DSH reads a line as one string, and V8's maximum is only slightly larger. */
export const MAX_TRANSFER_LINE_BYTES = 500 * 1024 * 1024
export const NEWLINE = 10

/** A chunk that contains only complete lines. */
export interface LineChunk extends Pick<DecodedChunk, 'isLimitExceeded'> {
  bytes: Buffer
  /** The file offset at which reading can resume after this chunk, or null if it cannot. */
  end: number | null
  /** Set if a line was lost before or after `bytes`, respectively. */
  damageBefore?: Issue
  damageAfter?: Issue
  /** With `damageAfter`: the bytes after the last newline. */
  incompleteLine?: Buffer
}

export async function* alignChunksToLines(
  chunks: Iterable<DecodedChunk> | AsyncIterable<DecodedChunk>,
  compressed: boolean,
  maxLineBytes = MAX_LINE_BYTES,
): AsyncGenerator<LineChunk> {
  /** The incomplete line from previous chunks. Beyond `maxLineBytes`, only `partialLineBytes` is tracked. */
  let partialLine: Buffer[] = []
  let partialLineBytes = 0
  for await (const chunk of chunks) {
    let { bytes } = chunk
    const lineChunk: LineChunk = { bytes, end: null, damageAfter: chunk.damage, isLimitExceeded: chunk.isLimitExceeded }
    if (partialLineBytes > maxLineBytes && bytes.includes(NEWLINE)) {
      lineChunk.damageBefore = createIssue('corrupt', {
        cause: createMessage('log.line-too-long', { limit: maxLineBytes / 2 ** 20 }),
      })
      bytes = bytes.subarray(bytes.indexOf(NEWLINE) + 1)
      partialLineBytes = 0
    }
    const completeBytes = bytes.lastIndexOf(NEWLINE) + 1
    lineChunk.bytes =
      completeBytes && partialLine.length
        ? Buffer.concat([...partialLine, bytes.subarray(0, completeBytes)])
        : bytes.subarray(0, completeBytes)
    if (completeBytes) [partialLine, partialLineBytes] = [[], 0]
    if (completeBytes < bytes.length) partialLine.push(bytes.subarray(completeBytes))
    if (chunk.damage) lineChunk.incompleteLine = Buffer.concat(partialLine)
    partialLineBytes = chunk.damage ? 0 : partialLineBytes + bytes.length - completeBytes
    if (chunk.damage || partialLineBytes > maxLineBytes) partialLine = []
    if (chunk.end !== null && !(compressed && partialLineBytes)) lineChunk.end = chunk.end - partialLineBytes
    yield lineChunk
  }
  if (partialLineBytes)
    yield {
      bytes: Buffer.alloc(0),
      end: null,
      damageAfter: createIssue('torn', { cause: createMessage('log.incomplete-line') }),
      incompleteLine: Buffer.concat(partialLine),
    }
}

/** Yields each line of `bytes`, which ends in a newline, with its newline. */
export function* splitLines(bytes: Buffer): Generator<Buffer> {
  for (let start = 0, end = 0; start < bytes.length; start = end) {
    end = bytes.indexOf(NEWLINE, start) + 1
    yield bytes.subarray(start, end)
  }
}

/** JSON has no raw line break or carriage return inside a string. */
const EDITOR_ARTIFACT_PATTERN = /(?<![^\n])[ \t\r]*\n|\r(?=\n)/g
const CARRIAGE_RETURN = 13
const OPENING_BRACE = 123

/**
 * Removes from the whole lines `bytes` what editors add: blank lines, which DSH rejects, and the carriage return of
 * each CRLF. Returns `bytes` itself if each line is already as DSH writes it.
 */
export function normalizeLines(bytes: Buffer): Buffer {
  for (let start = 0, end = 0; start < bytes.length; start = end + 1) {
    end = bytes.indexOf(NEWLINE, start)
    if (bytes[start] !== OPENING_BRACE || bytes[end - 1] === CARRIAGE_RETURN)
      return Buffer.from(bytes.toString('latin1').replace(EDITOR_ARTIFACT_PATTERN, ''), 'latin1')
  }
  return bytes
}
