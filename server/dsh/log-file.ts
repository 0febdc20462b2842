/** Writes whole logs in DSH's framing, and lists the generations of a session directory. */
import { createHash, type Hash } from 'node:crypto'
import { lstatSync } from 'node:fs'
import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { readDirectory } from '../filesystem/read.ts'
import { createError } from '../model/error.ts'
import { parseLogName } from './layout.ts'
import { encodeFrame } from './log/encode.ts'
import { readPlainLog } from './log/events.ts'
import { NEWLINE } from './log/lines.ts'

/** Decoded. Showing one message decodes its whole frame, so frames stay moderate. */
const FRAME_BYTES = 64 * 1024

/** The file names of the logs in `directory`, sorted. */
export const listLogNames = (directory: string) =>
  readDirectory(directory)
    .flatMap(({ name }) => (parseLogName(name) ? name : []))
    .sort()

/** Returns a string that changes when a log in `directory` is added, removed, replaced or written to. */
export const fingerprintGenerations = (directory: string) =>
  listLogNames(directory)
    .map((name) => {
      const stat = lstatSync(join(directory, name), { bigint: true, throwIfNoEntry: false })
      return [name, stat?.ino, stat?.size, stat?.mtimeNs].join(':')
    })
    .join('\n')

type LineChunks = Iterable<Buffer> | AsyncIterable<Buffer>

/** Yields the header line alone, then whole lines up to the first line end at or after `FRAME_BYTES`. */
async function* splitIntoFrames(chunks: LineChunks): AsyncGenerator<Buffer> {
  let rest: Buffer = Buffer.alloc(0)
  let minBytes = 1
  for await (const chunk of chunks) {
    rest = rest.length ? Buffer.concat([rest, chunk]) : chunk
    for (let end = rest.indexOf(NEWLINE, minBytes - 1) + 1; end; end = rest.indexOf(NEWLINE, minBytes - 1) + 1) {
      yield rest.subarray(0, end)
      rest = rest.subarray(end)
      minBytes = FRAME_BYTES
    }
  }
  if (rest.length) yield rest
}

/** Creates and flushes `path`. Each of `chunks` has whole lines, and the first line is the header. */
export async function writeLogFrames(path: string, chunks: LineChunks, compressed: boolean): Promise<void> {
  async function* encodeFrames() {
    for await (const frame of splitIntoFrames(chunks)) yield compressed ? await encodeFrame(frame) : frame
  }
  await writeFile(path, encodeFrames(), { mode: 0o600, flag: 'wx', flush: true })
}

/** Returns the digest of the decoded lines at `path`, or undefined if any part of the file is damaged. */
async function hashDecodedLog(path: string, compressed: boolean): Promise<string | undefined> {
  let hash: Hash | undefined = createHash('sha256')
  const onDamage = () => {
    hash = undefined
  }
  for await (const bytes of readPlainLog(path, compressed, onDamage)) hash?.update(bytes)
  return hash?.digest('hex')
}

/**
 * Creates `path` from `content`, which is JSONL with the header first. Flushes it, decodes it again, and throws
 * `replacement.mismatch` unless that gives `content`.
 */
export async function writeLogFile(path: string, content: Uint8Array, compressed: boolean): Promise<void> {
  const lines = Buffer.from(content.buffer, content.byteOffset, content.byteLength)
  await writeLogFrames(path, [lines], compressed)
  if ((await hashDecodedLog(path, compressed)) !== createHash('sha256').update(lines).digest('hex'))
    throw createError('replacement.mismatch', { path })
}
