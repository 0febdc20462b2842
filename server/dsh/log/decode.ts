/** Decodes a log file into uncompressed chunks of bounded size, in file order, and continues after corrupt data. */
import { decompress } from '@mongodb-js/zstd'
import type { FileWindow } from '../../filesystem/file-window.ts'
import { createIssue, type Issue } from '../../model/issue.ts'
import { createMessage } from '../../model/messages/message.ts'
import { type FrameSpan, findNextMagic, scanFrame, scanFrameRun } from './frames.ts'
import { streamFrame } from './stream-frame.ts'

export interface DecodedChunk {
  bytes: Buffer
  /** The file offset at which decoding can resume after this chunk. Null inside a frame. */
  end: number | null
  /** Set if the data after this chunk could not be decoded. */
  damage?: Issue
  /** Decoding stopped at `EXPANSION_LIMIT`. The rest of the file may be intact. */
  isLimitExceeded?: boolean
}

const EMPTY_BUFFER = Buffer.alloc(0)
const PLAIN_CHUNK_BYTES = 64 * 1024
/** The number of spans that the thread pool decodes ahead while this thread parses. */
const READ_AHEAD_SPAN_COUNT = 6
/** After this many corrupt ranges, the rest of the log is not searched for frames. */
const MAX_DAMAGE_COUNT = 200
/** The maximum output of one read: `baseBytes + ratio * compressed size`. */
const EXPANSION_LIMIT = { baseBytes: 256 * 1024 * 1024, ratio: 200 }

export function* readPlainChunks(file: FileWindow, from: number): Generator<DecodedChunk> {
  for (let offset = from; offset < file.size; offset += PLAIN_CHUNK_BYTES) {
    yield {
      bytes: file.readRange(offset, offset + PLAIN_CHUNK_BYTES),
      end: Math.min(offset + PLAIN_CHUNK_BYTES, file.size),
    }
  }
}

/** Resolves to null if any frame in `span` is corrupt. */
export const decodeFrameRun = (file: FileWindow, span: FrameSpan) =>
  decompress(file.readRange(span.start, span.end)).catch(() => null)

/** Stops at `EXPANSION_LIMIT`, which no real log reaches: a decompression bomb could take hours to read. */
export async function* readZstdChunks(file: FileWindow, from: number): AsyncGenerator<DecodedChunk> {
  let remainingBytes = EXPANSION_LIMIT.baseBytes + EXPANSION_LIMIT.ratio * (file.size - from)
  for await (const chunk of decodeSpans(file, from)) {
    remainingBytes -= chunk.bytes.length
    if (remainingBytes < 0)
      return yield {
        bytes: EMPTY_BUFFER,
        end: null,
        damage: createIssue('corrupt', { cause: createMessage('log.expansion-limit') }),
        isLimitExceeded: true,
      }
    yield chunk
  }
}

async function* decodeSpans(file: FileWindow, from: number): AsyncGenerator<DecodedChunk> {
  let pendingSpans: { span: FrameSpan; decoding?: Promise<Buffer | null> }[] = []
  let scanOffset = from
  /** The end offset of the last run that failed to decode. Frames before it are decoded individually. */
  let failedRunEnd = 0
  let damageCount = 0

  for (let iteration = 1; scanOffset < file.size || pendingSpans.length; iteration++) {
    // Read-ahead grows by one span per iteration, because many callers need only the first run.
    while (scanOffset < file.size && pendingSpans.length < Math.min(iteration, READ_AHEAD_SPAN_COUNT)) {
      const span = scanOffset < failedRunEnd ? scanFrame(file, scanOffset) : scanFrameRun(file, scanOffset)
      pendingSpans.push({ span, decoding: span.kind === 'run' ? decodeFrameRun(file, span) : undefined })
      scanOffset = span.end
    }
    const { span, decoding } = pendingSpans.shift() as (typeof pendingSpans)[number]
    const bytes = await decoding
    if (bytes || (span.kind === 'large' && (yield* streamFrame(file, span)))) {
      yield { bytes: bytes ?? EMPTY_BUFFER, end: span.end }
      continue
    }

    pendingSpans = []
    if (span.kind === 'run' && span.start >= failedRunEnd) {
      scanOffset = span.start
      failedRunEnd = span.end
      continue
    }
    scanOffset = ++damageCount > MAX_DAMAGE_COUNT ? file.size : findNextValidFrame(file, span.start)
    const isTornTail = scanOffset === file.size && damageCount <= MAX_DAMAGE_COUNT && isTornWrite(file, span)
    // A `large` span was already streamed above.
    if (isTornTail && span.kind !== 'large') yield* streamFrame(file, { ...span, end: file.size })
    const cause = createMessage('log.at-byte', { offset: span.start })
    yield { bytes: EMPTY_BUFFER, end: null, damage: createIssue(isTornTail ? 'torn' : 'corrupt', { cause }) }
  }
}

/** Returns the offset of the first structurally complete frame after `from`, or `file.size` if none is found. */
function findNextValidFrame(file: FileWindow, from: number): number {
  let offset = from
  for (let attempt = 0; attempt < MAX_DAMAGE_COUNT && offset < file.size; attempt++) {
    offset = findNextMagic(file, offset)
    if (['run', 'large'].includes(scanFrame(file, offset).kind)) return offset
  }
  return file.size
}

/** An interrupted write leaves the file either truncated or ending in zero bytes. */
const isTornWrite = (file: FileWindow, span: FrameSpan) => span.kind === 'torn' || file.readUint(file.size - 4, 4) === 0
