/** Decompresses a payload column to text, in bounded memory. */
import { decompress } from '@mongodb-js/zstd'
import { createError } from '../../../model/error.ts'
import { MAX_BLOCK_BYTES, scanFrame } from '../../log/frames.ts'
import { MAX_LINE_BYTES } from '../../log/lines.ts'

/** DSH compresses a payload as one frame. The decoder has no output limit, so the block count is checked first. */
export async function decompressPayload(payload: Buffer): Promise<string> {
  const { end, blockCount } = scanFrame(
    { size: payload.length, readUint: (offset, bytes) => payload.readUIntLE(offset, bytes) },
    0,
  )
  if (blockCount === 0 || end !== payload.length) throw createError('database.invalid-frame')
  if (blockCount * MAX_BLOCK_BYTES > MAX_LINE_BYTES)
    throw createError('database.payload-too-long', { limit: MAX_LINE_BYTES / 2 ** 20 })
  return (await decompress(payload)).toString()
}
