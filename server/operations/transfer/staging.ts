/** Receives an uploaded archive, and unpacks it into a staging directory. */
import { createWriteStream } from 'node:fs'
import { mkdir, rm, statfs } from 'node:fs/promises'
import { join } from 'node:path'
import { pipeline } from 'node:stream/promises'
import { buildSessionRow } from '../../catalog/rows.ts'
import { createListing } from '../../dsh/log-summary.ts'
import { createError, getErrorCode } from '../../model/error.ts'
import { createReason } from '../../model/reason.ts'
import { SessionTree } from '../../model/session-tree.ts'
import type { PlanningObserver } from '../operation.ts'
import { readBackupIndex } from './backup-index.ts'
import { createProgressCounter } from './import-progress.ts'
import type { StagedArchive, StagedSession } from './staged-archive.ts'
import { unpackAttachments, verifyOriginals } from './unpack-attachments.ts'
import { type SummarizedLog, type UnpackContext, unpackLogs } from './unpack-logs.ts'
import { type ArchiveEntry, listZipEntries, openZip, ZIP_LIMITS } from './zip-reader.ts'

export interface Upload {
  body: AsyncIterable<Uint8Array> | Iterable<Uint8Array>
  /** The declared `Content-Length`, or 0 if the request has none. */
  size: number
}

function assertUploadSize(size: number): void {
  if (size > ZIP_LIMITS.archive) throw createError('import.too-large', { limit: ZIP_LIMITS.archive / 1e9 })
}

/** A full disk would also stop a running DSH from writing its logs. */
async function assertFreeSpace(directory: string, requiredBytes: number): Promise<void> {
  // Some network file systems report no size, or cannot be asked.
  const { bavail, bsize, blocks } = await statfs(directory).catch(() => ({ bavail: 0, bsize: 0, blocks: 0 }))
  if (blocks && requiredBytes > bavail * bsize)
    throw createError('import.no-space', {
      count: Math.ceil(requiredBytes / 1e6),
      limit: Math.floor((bavail * bsize) / 1e6),
    })
}

async function receiveUpload({ body, size }: Upload, path: string, observer?: PlanningObserver): Promise<void> {
  const addProgress = createProgressCounter('upload', size, observer)
  async function* readWithLimit() {
    let receivedBytes = 0
    for await (const chunk of body) {
      receivedBytes += chunk.length
      assertUploadSize(receivedBytes)
      addProgress(chunk.length)
      yield chunk
    }
  }
  await pipeline(readWithLimit, createWriteStream(path, { mode: 0o600 })).catch((error) => {
    throw getErrorCode(error) === 'ECONNRESET' || observer?.signal?.aborted
      ? createError('request.upload-aborted')
      : error
  })
}

function toStagedSession(log: SummarizedLog): StagedSession {
  const { header, stat, summary, damage, directory, path, references } = log
  const indexState = { summary, cursor: null, damage: damage ? [damage] : [], tail: [], fingerprint: stat.fingerprint }
  const session = buildSessionRow([
    {
      key: 0,
      location: directory,
      store: 'jsonl',
      trashed: false,
      id: header.id,
      header,
      issues: [],
      stat,
      indexState,
    },
  ])
  return { header, session, directory, path, attachments: references, listing: createListing(log) }
}

function sortByFamily(sessions: StagedSession[]): StagedSession[] {
  const stagedByRow = new Map(sessions.map((staged) => [staged.session, staged]))
  const tree = new SessionTree([...stagedByRow.keys()])
  return tree.sessions
    .flatMap((session) => (tree.getParent(session) ? [] : tree.getFamily(session)))
    .map((session) => stagedByRow.get(session) as StagedSession)
}

const sumBytes = (entries: ArchiveEntry[], getBytes: (entry: ArchiveEntry) => number) =>
  entries.reduce((sum, entry) => sum + getBytes(entry), 0)

async function unpackEntries(
  allEntries: ArchiveEntry[],
  stagingDirectory: string,
  compressed: boolean,
  observer?: PlanningObserver,
): Promise<StagedArchive> {
  const backup = await readBackupIndex(allEntries)
  const entries = allEntries.filter(({ kind }) => kind.type !== 'manifest')
  const getStagedBytes = ({ kind, bytes, compressedBytes }: ArchiveEntry) =>
    kind.type === 'original' ? 0 : kind.type === 'log' && compressed ? compressedBytes : bytes
  await assertFreeSpace(stagingDirectory, sumBytes(entries, getStagedBytes))
  const addProgress = createProgressCounter(
    'unpack',
    sumBytes(entries, ({ bytes }) => bytes),
    observer,
  )
  async function* readEntry(entry: ArchiveEntry) {
    for await (const chunk of entry.readContent()) {
      addProgress(chunk.length)
      yield chunk
    }
  }
  const context: UnpackContext = { backup, stagingDirectory, compressed, readEntry, damagedFiles: new Set() }
  const { logs, refusals } = await unpackLogs(entries, context)
  const { files, unavailable, ignored } = await unpackAttachments(entries, [...logs.values()], context)
  const originalIds = await verifyOriginals(entries, context)
  for (const id of originalIds) refusals.getOrInsert(id, createReason('not-importable'))
  const unusable = [...refusals].flatMap(([id, reason]) => (logs.has(id) ? [] : { id, ...reason }))
  if (!logs.size && !unusable.length) throw createError('import.no-logs')
  const sessions = sortByFamily([...logs.values()].map(toStagedSession))
  const damagedFiles = [...context.damagedFiles]
  return {
    backup,
    compressed,
    sessions,
    unusable,
    files,
    unavailableFiles: unavailable,
    originalIds,
    damagedFiles,
    ignored,
  }
}

export async function stageUpload(
  upload: Upload,
  directory: string,
  compressed: boolean,
  observer?: PlanningObserver,
): Promise<StagedArchive> {
  const archivePath = join(directory, 'archive.zip')
  assertUploadSize(upload.size)
  await mkdir(directory, { recursive: true, mode: 0o700 })
  await assertFreeSpace(directory, upload.size)
  await receiveUpload(upload, archivePath, observer)
  const zip = await openZip(archivePath)
  let archive: StagedArchive
  try {
    const { entries, ignored } = await listZipEntries(zip, observer?.signal)
    archive = await unpackEntries(entries, directory, compressed, observer)
    archive.ignored = ignored.concat(archive.ignored)
  } finally {
    zip.close()
  }
  await rm(archivePath)
  return archive
}
