/** Gives a log another `cwd`. The header is a frame or a line of its own, so every later byte is copied unchanged. */
import { closeSync, fstatSync, fsync, openSync, readSync, writeFileSync } from 'node:fs'
import { setImmediate } from 'node:timers/promises'
import { promisify } from 'node:util'
import { createError } from '../model/error.ts'
import { encodeFrame } from './log/encode.ts'
import { parseHeader, readFirstBlock } from './log/header.ts'

const CHUNK_BYTES = 512 * 1024
const CHUNKS_PER_YIELD = 8

export interface HeaderBlock {
  /** As stored: the first frame, or the first line of an uncompressed log. */
  bytes: Buffer
  /** With its line ending. */
  line: string
}

/** Undefined unless the log begins with a header that shares its frame with nothing. */
export async function readHeaderBlock(path: string, compressed: boolean): Promise<HeaderBlock | undefined> {
  const block = await readFirstBlock(path, compressed)
  if ('code' in block) return undefined
  const line = block.decoded.toString()
  return line.indexOf('\n') === line.length - 1 && parseHeader(line) ? { bytes: block.stored, line } : undefined
}

/** Returns the header of `block` with `cwd`, as it is to be stored. */
export async function createRelocatedHeader(
  { line }: HeaderBlock,
  cwd: string | undefined,
  compressed: boolean,
): Promise<Buffer> {
  const bytes = Buffer.from(`${JSON.stringify({ ...JSON.parse(line), cwd })}\n`)
  return compressed ? encodeFrame(bytes) : bytes
}

/** Shared by all copies: no content outlasts an `await`. A call to the thread pool costs more than a cached read. */
const [sourceBuffer, targetBuffer] = [Buffer.allocUnsafe(CHUNK_BYTES), Buffer.allocUnsafe(CHUNK_BYTES)]

/** Calls `onChunk` with `header`, then with the bytes of `source` from `start`. Returns their total length. */
async function forEachChunk(
  source: number,
  start: number,
  header: Buffer,
  onChunk: (chunk: Buffer, position: number) => void,
) {
  onChunk(header, 0)
  for (let offset = 0, chunkCount = 1; ; chunkCount++) {
    const byteCount = readSync(source, sourceBuffer, 0, CHUNK_BYTES, start + offset)
    if (!byteCount) return header.length + offset
    onChunk(sourceBuffer.subarray(0, byteCount), header.length + offset)
    offset += byteCount
    if (chunkCount % CHUNKS_PER_YIELD === 0) await setImmediate()
  }
}

/**
 * Creates `to` from the log `from`, with `header` instead of `previous`. Flushes it, and throws `replacement.mismatch`
 * unless it reads back as intended.
 */
export async function copyWithHeader(from: string, to: string, previous: HeaderBlock, header: Buffer): Promise<void> {
  using files = new DisposableStack()
  const source = files.adopt(openSync(from, 'r'), closeSync)
  const target = files.adopt(openSync(to, 'wx+', 0o600), closeSync)
  await forEachChunk(source, previous.bytes.length, header, (chunk) => writeFileSync(target, chunk))
  await promisify(fsync)(target)
  const byteCount = await forEachChunk(source, previous.bytes.length, header, (chunk, position) => {
    const stored = targetBuffer.subarray(0, readSync(target, targetBuffer, 0, chunk.length, position))
    if (!chunk.equals(stored)) throw createError('replacement.mismatch', { path: to })
  })
  if (fstatSync(target).size !== byteCount) throw createError('replacement.mismatch', { path: to })
}
