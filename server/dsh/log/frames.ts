/**
 * Splits a file of concatenated zstd frames into runs (consecutive frames) that decode in bounded memory. It reads only
 * frame and block headers, so it never mistakes a magic number inside a block for a frame start.
 */
import type { FileWindow } from '../../filesystem/file-window.ts'

const ZSTD_MAGIC = Buffer.from([0x28, 0xb5, 0x2f, 0xfd])
const ZSTD_MAGIC_UINT32 = ZSTD_MAGIC.readUInt32LE()
export const MAX_BLOCK_BYTES = 128 * 1024
/** Showing one message decodes at least one run, so runs are kept small. */
export const FRAME_RUN_LIMITS = { blockCount: 64, bytes: 32 * 1024 }
/** A block decodes to at most 128 KiB, so a frame with this many blocks decodes to at most 16 MiB. */
const MAX_BUFFERED_FRAME_BLOCKS = 128

export type ByteSource = Pick<FileWindow, 'size' | 'readUint'>

export interface FrameSpan {
  /**
   * `run`: complete frames to decode in one call. `large`: one complete frame to decode as a stream. `torn`: the file
   * ends inside this frame. `invalid`: no valid frame begins at `start`.
   */
  kind: 'run' | 'large' | 'torn' | 'invalid'
  start: number
  end: number
}

/** Returns the frame header's size in bytes. `descriptor` is the byte after the magic number. */
function getFrameHeaderSize(descriptor: number): number {
  const singleSegment = (descriptor >> 5) & 1
  const contentSizeFieldBytes = descriptor >> 6 ? 1 << (descriptor >> 6) : singleSegment
  return 5 + (1 - singleSegment) + ((1 << (descriptor & 3)) >> 1) + contentSizeFieldBytes
}

export const hasZstdMagic = (file: ByteSource, start: number) => file.readUint(start, 4) === ZSTD_MAGIC_UINT32

export const getFirstBlockOffset = (file: ByteSource, start: number) =>
  start + getFrameHeaderSize(file.readUint(start + 4, 1))

/** Reads the block header at `start`. `end` may exceed `file.size`. Returns a string if there is no valid header. */
export function scanBlock(file: ByteSource, start: number): { end: number; isLast: boolean } | 'torn' | 'invalid' {
  if (start + 3 > file.size) return 'torn'
  const blockHeader = file.readUint(start, 3)
  const type = (blockHeader >> 1) & 3
  const blockBytes = blockHeader >> 3
  // No encoder writes an empty non-final block, but zero-filled space would parse as a sequence of them.
  if (blockHeader === 0 || type === 3 || blockBytes > MAX_BLOCK_BYTES) return 'invalid'
  return { end: start + 3 + (type === 1 ? 1 : blockBytes), isLast: (blockHeader & 1) === 1 }
}

/** Scans the frame at `start`. The result's `end` is meaningful only if `kind` is `run` or `large`. */
export function scanFrame(file: ByteSource, start: number): FrameSpan & { blockCount: number } {
  const createInvalidSpan = (kind: 'torn' | 'invalid') => ({ kind, start, end: file.size, blockCount: 0 })
  if (start + 5 > file.size) return createInvalidSpan('torn')
  const descriptor = file.readUint(start + 4, 1)
  if (!hasZstdMagic(file, start) || descriptor & 8) return createInvalidSpan('invalid')

  let end = start + getFrameHeaderSize(descriptor)
  let blockCount = 0
  for (let isLast = false; !isLast; blockCount++) {
    const block = scanBlock(file, end)
    if (typeof block === 'string') return createInvalidSpan(block)
    ;({ end, isLast } = block)
  }
  if (descriptor & 4) end += 4
  if (end > file.size) return createInvalidSpan('torn')
  return { kind: blockCount > MAX_BUFFERED_FRAME_BLOCKS ? 'large' : 'run', start, end, blockCount }
}

/** Returns the longest run from `start` within `FRAME_RUN_LIMITS`, or the single span there if it is not a `run`. */
export function scanFrameRun(file: ByteSource, start: number): FrameSpan {
  const span = scanFrame(file, start)
  while (span.kind === 'run' && span.end - start < FRAME_RUN_LIMITS.bytes) {
    const next = scanFrame(file, span.end)
    if (next.kind !== 'run' || span.blockCount + next.blockCount > FRAME_RUN_LIMITS.blockCount) break
    span.end = next.end
    span.blockCount += next.blockCount
  }
  return span
}

/** Returns the offset of the first zstd magic number after `position`, or `file.size` if there is none. */
export function findNextMagic(file: FileWindow, position: number): number {
  for (
    let offset = position + 1;
    offset + ZSTD_MAGIC.length <= file.size;
    offset += MAX_BLOCK_BYTES - ZSTD_MAGIC.length + 1
  ) {
    const matchIndex = file.readRange(offset, offset + MAX_BLOCK_BYTES).indexOf(ZSTD_MAGIC)
    if (matchIndex >= 0) return offset + matchIndex
  }
  return file.size
}

/**
 * Whether DSH takes the data from `start` for an unfinished write, which it discards. Unlike `scanFrame`, it accepts
 * empty and oversized blocks, so a damaged block size makes it discard the intact frames that follow too.
 */
export function isTornForDsh(file: ByteSource, start: number): boolean {
  if (start + 5 > file.size) return start + 4 > file.size || hasZstdMagic(file, start)
  const descriptor = file.readUint(start + 4, 1)
  if (!hasZstdMagic(file, start) || descriptor & 24) return false
  for (let position = getFirstBlockOffset(file, start); position + 3 <= file.size;) {
    const blockHeader = file.readUint(position, 3)
    const type = (blockHeader >> 1) & 3
    if (type === 3) return false
    position += 3 + (type === 1 ? 1 : blockHeader >> 3)
    if (blockHeader & 1) return position + (descriptor & 4) > file.size
  }
  return true
}
