/** Parses a log's header (its first line) and checks whether DSH would accept it. */

import { zstdDecompressSync } from 'node:zlib'
import { FileWindow } from '../../filesystem/file-window.ts'
import { createIssue, type Issue } from '../../model/issue.ts'
import { asString, asTimestamp, parseJsonObject } from '../../model/json.ts'
import { type CodedMessage, createMessage } from '../../model/messages/message.ts'
import type { SessionHeader } from '../stores/store.ts'
import { decodeFrameRun } from './decode.ts'
import { type FrameSpan, scanFrame } from './frames.ts'
import { NEWLINE } from './lines.ts'

const MAX_HEADER_BYTES = 64 * 1024
/** A frame up to this size decodes in a tenth of the time that a call to the thread pool takes. */
const MAX_SYNC_FRAME_BYTES = 1024
const ZSTD_MAGIC = 0xfd2fb528

export function parseHeader(line: string): SessionHeader | null {
  const { type, id, version, createdAt, cwd, parentSession, origin, seedLength, isSeeded } = parseJsonObject(line) ?? {}
  if (type !== 'session' || typeof id !== 'string' || !id) return null
  if (!Number.isSafeInteger(version) || !Number.isSafeInteger(createdAt)) return null
  return {
    id,
    version: version as number,
    createdAt: createdAt as number,
    cwd: asString(cwd),
    parentSession: asString(parentSession),
    origin: asString(origin),
    seedLength: typeof seedLength === 'number' ? seedLength : undefined,
    isSeeded: isSeeded === true || undefined,
  }
}

/**
 * Returns the reason that DSH would reject the header `line`, if any. Like DSH, it checks for the errors that are fatal
 * at startup only after the shape checks pass.
 */
export function validateHeader(line: string): CodedMessage | undefined {
  const header = parseJsonObject(line) ?? {}
  const isCount = (value: unknown) => Number.isSafeInteger(value) && (value as number) >= 0
  if (!isCount(header.createdAt) || !isCount(header.version) || asTimestamp(header.createdAt) === undefined)
    return createMessage('header.out-of-range')
  if (!isCount(header.delegationDepth)) return createMessage('header.missing-field', { field: 'delegationDepth' })
  if (Number(header.version) >= 2 && typeof header.isSeeded !== 'boolean')
    return createMessage('header.missing-field', { field: 'isSeeded' })
  const nonStringKey = ['origin', 'agentPreset'].find((key) => key in header && asString(header[key]) === undefined)
  if (nonStringKey) return createMessage('header.field-not-text', { field: nonStringKey })
  if (header.id === '') return createMessage('header.empty-id')
  if (header.cwd !== undefined && !asString(header.cwd)) return createMessage('header.invalid-cwd')
  if ('sandboxMode' in header || 'approvalPolicy' in header) return createMessage('header.retired-field')
  return Buffer.byteLength(line) < MAX_HEADER_BYTES
    ? undefined
    : createMessage('header.too-long', { limit: MAX_HEADER_BYTES / 1024 })
}

/** Returns null if `frame`, the first of `file`, is corrupt. */
function decodeFirstFrame(file: FileWindow, frame: FrameSpan): Promise<Buffer | null> | Buffer | null {
  if (frame.end > MAX_SYNC_FRAME_BYTES) return decodeFrameRun(file, frame)
  try {
    return zstdDecompressSync(file.readRange(0, frame.end))
  } catch {
    return null
  }
}

/** Returns the first frame, or the first line if the log is not `compressed`, or why there is none. */
export async function readFirstBlock(
  path: string,
  compressed: boolean,
): Promise<{ stored: Buffer; decoded: Buffer } | CodedMessage> {
  const file = new FileWindow(path)
  try {
    if (file.size === 0) return createMessage('header.empty-file')
    if (!compressed) {
      const bytes = file.readRange(0, MAX_HEADER_BYTES)
      const line = Buffer.from(bytes.subarray(0, bytes.indexOf(NEWLINE) + 1))
      return { stored: line, decoded: line }
    }
    const frame = scanFrame(file, 0)
    // DSH checks the magic number in the first 4 bytes, but `scanFrame` needs at least 5.
    if (frame.kind === 'invalid' || (file.size === 4 && file.readUint(0, 4) !== ZSTD_MAGIC))
      return createMessage('header.not-zstd')
    if (frame.kind === 'torn') return createMessage('header.truncated-frame')
    const decoded = frame.kind === 'run' && (await decodeFirstFrame(file, frame))
    return decoded ? { stored: file.readRange(0, frame.end), decoded } : createMessage('header.damaged-frame')
  } finally {
    file.close()
  }
}

export async function readHeader(
  path: string,
  compressed: boolean,
): Promise<{ header: SessionHeader | null; issues: Issue[] }> {
  const createUnreadableResult = (cause: CodedMessage) => ({
    header: null,
    issues: [createIssue('unreadable', { cause })],
  })
  const block = await readFirstBlock(path, compressed)
  if ('code' in block) return createUnreadableResult(block)
  const end = block.decoded.indexOf(NEWLINE)
  const line = block.decoded.toString('utf8', 0, Math.max(end, 0))
  const header = parseHeader(line)
  if (compressed && end < 0) return createUnreadableResult(createMessage('header.incomplete-line'))
  if (end + 1 < block.decoded.length) return { header, issues: [createIssue('crowded-header')] }
  const validationError = validateHeader(line)
  if (!header)
    return createUnreadableResult(
      validationError?.code === 'header.empty-id' ? validationError : createMessage('header.not-a-header'),
    )
  return { header, issues: validationError ? [createIssue('invalid-header', { cause: validationError })] : [] }
}
