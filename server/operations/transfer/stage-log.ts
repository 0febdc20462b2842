/** Writes a plain log from an archive as DSH stores one, without what an editor may have added to it. */
import { isUtf8 } from 'node:buffer'
import { createHash } from 'node:crypto'
import { mkdir } from 'node:fs/promises'
import { join } from 'node:path'
import { findAttachmentReferences } from '../../dsh/attachments.ts'
import { formatLogName, type LogName } from '../../dsh/layout.ts'
import { parseHeader } from '../../dsh/log/header.ts'
import { alignChunksToLines, MAX_TRANSFER_LINE_BYTES, NEWLINE, normalizeLines } from '../../dsh/log/lines.ts'
import { writeLogFrames } from '../../dsh/log-file.ts'
import type { SessionHeader } from '../../dsh/stores/store.ts'
import { createError } from '../../model/error.ts'
import { getIssueCause } from '../../model/issue.ts'
import { findImportError } from './zip-format.ts'

const BYTE_ORDER_MARK = Buffer.from('\ufeff')

export interface StagedLog {
  header: SessionHeader
  /** The staged session directory, ready to be moved into the home. */
  directory: string
  /** The log in `directory`. */
  path: string
  references: ReturnType<typeof findAttachmentReferences>
  /** Of the lines as they were written. */
  sha256: string
  isUtf8: boolean
}

function validateHeader(entryName: string, version: number, bytes: Buffer): SessionHeader {
  if (!isUtf8(bytes)) throw createError('import.not-utf8', { path: entryName })
  const line = bytes.toString()
  const header = parseHeader(line)
  if (!header) throw createError('import.missing-header', { path: entryName })
  const importError = findImportError(line)
  if (importError) throw createError('import.invalid-header', { path: entryName, cause: importError })
  if (header.version !== version)
    throw createError('import.version-mismatch', { path: entryName, expectedVersion: version, version: header.version })
  return header
}

/** Appends a newline. Editors may strip the final one, and DSH would then drop the last event. */
async function* terminateLastLine(content: AsyncIterable<Buffer>) {
  for await (const bytes of content) yield { bytes, end: null }
  yield { bytes: Buffer.from('\n'), end: null }
}

const removeByteOrderMark = (bytes: Buffer) =>
  BYTE_ORDER_MARK.equals(bytes.subarray(0, BYTE_ORDER_MARK.length)) ? bytes.subarray(BYTE_ORDER_MARK.length) : bytes

/** Throws a `bad-archive` error for every header that DSH would not list, or that would stop it from starting. */
export async function stageLog(
  entryName: string,
  content: AsyncIterable<Buffer>,
  directory: string,
  logName: LogName,
): Promise<StagedLog> {
  let header: SessionHeader | undefined
  let isValidText = true
  const references = new Map<string, StagedLog['references'][number]>()
  const hash = createHash('sha256')
  async function* readLines() {
    const chunks = alignChunksToLines(terminateLastLine(content), false, MAX_TRANSFER_LINE_BYTES)
    for await (const { bytes, damageBefore } of chunks) {
      if (damageBefore)
        throw createError('import.log-too-large', { path: entryName, cause: getIssueCause(damageBefore) })
      const lines = normalizeLines(header ? bytes : removeByteOrderMark(bytes))
      if (!lines.length) continue
      header ??= validateHeader(entryName, logName.version, lines.subarray(0, lines.indexOf(NEWLINE) + 1))
      isValidText &&= isUtf8(lines)
      hash.update(lines)
      for (const reference of findAttachmentReferences(lines)) references.set(JSON.stringify(reference), reference)
      yield lines
    }
  }
  await mkdir(directory, { mode: 0o700 })
  const path = join(directory, formatLogName(logName))
  await writeLogFrames(path, readLines(), logName.compressed)
  if (!header) throw createError('import.empty-log', { path: entryName })
  return {
    header,
    directory,
    path,
    references: [...references.values()],
    sha256: hash.digest('hex'),
    isUtf8: isValidText,
  }
}
