/** Opens the sessions of an export where they are now: an operation may have moved them since it was prepared. */
import { lstatSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import type { LimitFunction } from 'p-limit'
import type { CatalogEntry } from '../../catalog/entry.ts'
import type { SessionCache } from '../../catalog/session-cache.ts'
import { readLineChunks } from '../../dsh/log/events.ts'
import { MAX_TRANSFER_LINE_BYTES } from '../../dsh/log/lines.ts'
import { isCompressed } from '../../dsh/stores/store.ts'
import { FileWindow } from '../../filesystem/file-window.ts'
import { ignoreNotFound, isAbsentError } from '../../filesystem/read.ts'
import { describeError, isSystemMessage } from '../../model/error.ts'
import type { TranscriptReader } from '../../queries/transcript-reader.ts'
import type { ExportScope, StoredSession } from './export-scope.ts'

export interface SourceDependencies {
  sessionCache: Pick<SessionCache, 'indexer' | 'getSnapshot'>
  transcriptReader: Pick<TranscriptReader, 'getStore'>
  runExclusive: LimitFunction
}

/** `file` stays readable through a move or a replacement of the log, and does not grow with it. */
export interface OpenSession extends Disposable {
  entry: CatalogEntry
  /** Absent for a session in a database, and for a log that is a link leading out of the store or cannot be opened. */
  file?: FileWindow
}

const READ_AHEAD_BYTES = 256 * 1024
/** A torn tail of a log that changed within `ageMs` may be an append in progress, which ends within `delayMs`. */
const APPEND_LIMITS = { ageMs: 2000, delayMs: 50 }

export const getLogPath = ({ location, stat }: CatalogEntry) => join(location, stat.file ?? '')

/** Whether the operating system refused a read. */
export const isReadError = (error: unknown) => isSystemMessage(describeError(error))

/** Undefined if `cachedEntry` no longer describes the session at its location. */
async function openEntry({ transcriptReader }: SourceDependencies, cachedEntry: CatalogEntry) {
  const store = transcriptReader.getStore(cachedEntry)
  const stat = store.statSession(cachedEntry.location)
  if (!stat) return undefined
  const isChanged = stat.fingerprint !== cachedEntry.stat.fingerprint
  const entry = { ...cachedEntry, stat, ...(isChanged && (await store.readHeader(cachedEntry.location, stat))) }
  if (entry.id !== cachedEntry.id) return undefined
  let file: FileWindow | undefined
  try {
    // The store reads no header through a link that leads out of its root.
    if (stat.file && (entry.header || lstatSync(getLogPath(entry)).isFile()))
      file = new FileWindow(getLogPath(entry), READ_AHEAD_BYTES)
  } catch (error) {
    if (isAbsentError(error)) return undefined
    if (!isReadError(error)) throw error
  }
  // The header was unreadable only because the log was moving.
  if (isChanged && cachedEntry.header && !entry.header && !store.statSession(entry.location)) return void file?.close()
  return { entry, file, [Symbol.dispose]: () => file?.close() }
}

/** Follows a session that was moved, trashed or put back. Undefined if it was deleted. */
export async function openSession(
  dependencies: SourceDependencies,
  { time }: ExportScope,
  { session, copies: [entry] }: StoredSession,
): Promise<OpenSession | undefined> {
  const { sessionCache, runExclusive } = dependencies
  return (
    (await openEntry(dependencies, entry)) ??
    // The operation that moved it may still be running.
    runExclusive(async () => {
      await sessionCache.indexer.scanLocations([entry.location])
      const { live, trash, getEntries } = sessionCache.getSnapshot()
      const trashed = trash.get(session.id)
      // An older copy in the trash is not this session's.
      const candidates = [live.get(session.id), (trashed?.trashedAt ?? 0) >= time ? trashed : undefined]
      const [movedEntry] = candidates.flatMap(getEntries)
      return movedEntry && openEntry(dependencies, movedEntry)
    })
  )
}

async function isBeingAppended(entry: CatalogEntry, file: FileWindow): Promise<boolean> {
  if (Math.abs(Date.now() - entry.stat.modifiedAt) < APPEND_LIMITS.ageMs) await setTimeout(APPEND_LIMITS.delayMs)
  return (ignoreNotFound(() => lstatSync(getLogPath(entry)))?.size ?? 0) > file.size
}

/** Yields the complete lines of `file`. A failed read, and a limit of the decoder, also count as damage. */
export async function* readLogLines(
  entry: CatalogEntry,
  file: FileWindow,
  listener: { onDamage(): void; onPosition(position: number): void },
): AsyncGenerator<Buffer> {
  try {
    for await (const chunk of readLineChunks(file, isCompressed(entry.stat), 0, MAX_TRANSFER_LINE_BYTES)) {
      const damage = chunk.damageBefore ?? chunk.damageAfter
      if (damage && !(damage.code === 'torn' && (await isBeingAppended(entry, file)))) listener.onDamage()
      if (chunk.end !== null) listener.onPosition(chunk.end)
      yield chunk.bytes
    }
  } catch (error) {
    if (!isReadError(error)) throw error
    listener.onDamage()
  }
}
