/** Stages and verifies the logs of an archive. If a log cannot be imported, only its session is skipped. */
import { rm } from 'node:fs/promises'
import { join } from 'node:path'
import pLimit from 'p-limit'
import { parseHeader } from '../../dsh/log/header.ts'
import { type LogSummary, readLogSummary } from '../../dsh/log-summary.ts'
import { LATEST_FORMAT_VERSION } from '../../dsh/stores/store.ts'
import { type CodedError, createError, hasMessageCode } from '../../model/error.ts'
import { createMessage } from '../../model/messages/message.ts'
import { createReason, type Reason } from '../../model/reason.ts'
import { type BackupIndex, describeMismatch, hashContent } from './backup-index.ts'
import { type StagedLog, stageLog } from './stage-log.ts'
import { readFirstLine } from './zip-format.ts'
import { type ArchiveEntry, isArchiveError } from './zip-reader.ts'

/** Inflating, compressing and flushing run in the thread pool, which has 4 threads and also serves other requests. */
const CONCURRENT_LOG_COUNT = 3

export interface UnpackContext {
  backup: BackupIndex
  stagingDirectory: string
  compressed: boolean
  /** Reads `entry`, and counts its bytes as progress. Throws once the request is aborted. */
  readEntry(entry: ArchiveEntry): AsyncIterable<Buffer>
  /** Collects the listed files that are missing or fail their checksum. */
  damagedFiles: Set<string>
}

export type SummarizedLog = StagedLog & LogSummary
interface RefusedLog {
  /** Undefined if the header cannot be read. */
  id?: string
  reason: Reason
  error?: CodedError
}

function refuseLog(error: CodedError, id: string | undefined): RefusedLog {
  if (hasMessageCode(error, 'import.not-utf8')) return { id, error, reason: createReason('not-utf8') }
  const code = hasMessageCode(error, 'import.damaged-entry') ? 'archive-damaged' : 'not-importable'
  return { id, error, reason: createReason(code, { cause: error.failure }) }
}

/** Returns undefined if the entry is so damaged that not even its start can be read. */
const readSessionId = async (entry: ArchiveEntry) =>
  parseHeader(await readFirstLine(entry.readContent()).catch(() => ''))?.id

async function unpackLog(
  entry: ArchiveEntry,
  version: number,
  directory: string,
  { backup, compressed, readEntry, damagedFiles }: UnpackContext,
): Promise<SummarizedLog | RefusedLog> {
  const { name } = entry
  if (version > LATEST_FORMAT_VERSION) {
    const cause = createMessage('import.format-unknown', { version, expectedVersion: LATEST_FORMAT_VERSION })
    return { id: await readSessionId(entry), reason: createReason('newer-format', { cause }) }
  }
  try {
    const log = await stageLog(name, readEntry(entry), directory, { version, compressed })
    const { id } = log.header
    // By id for a directory that was renamed, or whose name an archiver has changed.
    const checksum = backup.checksums.get(name) ?? backup.checksums.get(backup.sessions.get(id)?.log ?? '')
    // The second digest is for a log that already had blank lines or CRLF in the home.
    if (checksum && checksum !== log.sha256 && checksum !== (await hashContent(entry.readContent()))) {
      damagedFiles.add(name)
      return { id, reason: createReason('archive-damaged', { cause: describeMismatch(name) }) }
    }
    // With a checksum these are the bytes that DSH had, and not an editor's.
    if (!log.isUtf8 && !checksum) return refuseLog(createError('import.not-utf8', { path: name }), id)
    return { ...log, ...((await readLogSummary(directory)) as LogSummary) }
  } catch (error) {
    if (!isArchiveError(error)) throw error
    if (backup.checksums.has(name)) damagedFiles.add(name)
    return refuseLog(error, await readSessionId(entry))
  }
}

/** Waits for every started task before it rejects, so that the caller can remove the staging directory. */
async function unpackConcurrently(entries: ArchiveEntry[], context: UnpackContext) {
  const limit = pLimit({ concurrency: CONCURRENT_LOG_COUNT })
  const errors: unknown[] = []
  const results = await limit.map(entries, async (entry, index) => {
    if (entry.kind.type !== 'log' || errors.length) return []
    const directory = join(context.stagingDirectory, `log-${index}`)
    try {
      const result = await unpackLog(entry, entry.kind.version, directory, context)
      if ('reason' in result) await rm(directory, { recursive: true, force: true })
      return [{ name: entry.name, result }]
    } catch (error) {
      errors.push(error)
      return []
    }
  })
  if (errors.length) throw errors[0]
  return results.flat()
}

/** `refusals` is by session id, or by entry name for a log that has none. */
export async function unpackLogs(entries: ArchiveEntry[], context: UnpackContext) {
  const { backup, damagedFiles } = context
  const listedIds = new Map(backup.sessions.values().map(({ id, log }) => [log, id]))
  const logs = new Map<string, SummarizedLog>()
  const refusals = new Map<string, Reason>()
  let firstError: CodedError | undefined
  for (const { name, result } of await unpackConcurrently(entries, context)) {
    if ('reason' in result) {
      refusals.set(listedIds.get(name) ?? result.id ?? name, result.reason)
      firstError ??= result.error
      continue
    }
    const { id } = result.header
    if (logs.has(id)) throw createError('import.duplicate-session', { path: name, id })
    logs.set(id, result)
  }
  if (firstError && !logs.size && !backup.sessions.size) throw firstError
  for (const { id, log: path } of backup.sessions.values()) {
    if (logs.has(id) || refusals.has(id)) continue
    if (path) damagedFiles.add(path)
    const cause = path ? createMessage('import.file-missing', { path }) : undefined
    refusals.set(id, cause ? createReason('archive-damaged', { cause }) : createReason('not-importable'))
  }
  return { logs, refusals }
}
