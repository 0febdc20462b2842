/** Decodes one large or truncated zstd frame block by block, in bounded memory. */
import { constants, createZstdDecompress } from 'node:zlib'
import type { FileWindow } from '../../filesystem/file-window.ts'
import { type FrameSpan, getFirstBlockOffset, hasZstdMagic, MAX_BLOCK_BYTES, scanBlock } from './frames.ts'

/** Each decoder write is a round trip to the thread pool, so small blocks are batched up to these limits. */
const WRITE_LIMITS = { bytes: 4096, blockCount: 32 }
const MIN_FRAME_BYTES = 9

/**
 * Yields the end offset of each decoder write: complete blocks up to the first invalid one, then the checksum if the
 * frame has its last block.
 */
function* findWriteEnds(file: FileWindow, { start, end }: FrameSpan): Generator<number> {
  let [writeStart, position, blockCount] = [start, getFirstBlockOffset(file, start), 0]
  let block = scanBlock(file, position)
  while (typeof block !== 'string' && block.end <= end) {
    const nextBlock = block.isLast ? 'invalid' : scanBlock(file, block.end)
    const isFinal = typeof nextBlock === 'string' || nextBlock.end > end
    // The decoder discards the output of a failed write, and after a crash the final block is the corrupt one, so that
    // block is written separately.
    if (
      blockCount &&
      (isFinal || blockCount === WRITE_LIMITS.blockCount || block.end - writeStart > WRITE_LIMITS.bytes)
    ) {
      yield position
      ;[writeStart, blockCount] = [position, 0]
    }
    position = block.end
    blockCount++
    if (isFinal) yield position
    if (block.isLast && position < end) yield Math.min(position + 4, end)
    block = nextBlock
  }
}

/** Returns false if the decoder rejects a block or the checksum. Bytes already yielded may then be corrupt. */
export async function* streamFrame(
  file: FileWindow,
  span: FrameSpan,
): AsyncGenerator<{ bytes: Buffer; end: null }, boolean> {
  if (span.end - span.start < MIN_FRAME_BYTES || !hasZstdMagic(file, span.start)) return false
  const output: Buffer[] = []
  const decoder = createZstdDecompress({ chunkSize: MAX_BLOCK_BYTES, finishFlush: constants.ZSTD_e_flush })
  decoder.on('data', (bytes: Buffer) => output.push(bytes))
  let resolveWrite: (isDecoded: boolean) => void
  // A failed write emits `error` and never invokes its callback.
  decoder.on('error', () => resolveWrite(false))
  try {
    let position = span.start
    for (const end of findWriteEnds(file, span)) {
      const isDecoded = await new Promise<boolean>((resolve) => {
        resolveWrite = resolve
        decoder.write(file.readRange(position, end), (error) => resolve(!error))
      })
      for (const bytes of output.splice(0)) yield { bytes, end: null }
      if (!isDecoded) return false
      position = end
    }
    return true
  } finally {
    decoder.destroy()
  }
}
