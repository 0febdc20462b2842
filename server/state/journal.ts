/** `journal/`: the write-ahead journal of directory moves, from which the next start completes or rolls back each. */

import { randomUUID } from 'node:crypto'
import { rm } from 'node:fs/promises'
import { dirname, join, relative, resolve } from 'node:path'
import { z } from 'zod'
import type { Home } from '../dsh/home.ts'
import { renameWithRetry, syncDirectory } from '../filesystem/durable-write.ts'
import { readDirectory } from '../filesystem/read.ts'
import { createError, getErrorCode, isDiskFull } from '../model/error.ts'
import { ACTORS } from '../model/plan.ts'
import { slotSchema } from './session-records.ts'
import { type DamagedFileListener, type FileFormat, readVersionedFile, writeVersionedFile } from './versioned-file.ts'

const moveSchema = z.object({
  id: z.string(),
  from: z.string(),
  to: z.string(),
  archived: z.boolean(),
  archivedAt: z.number().nullable(),
  slot: slotSchema,
  /** For an import, which has no other durable copy of the records. Its title is read from the log. */
  pinned: z.boolean().optional(),
  /** Another copy of the id stays in the home, so DSH's records must not change. */
  copy: z.boolean().optional(),
})
const intentSchema = z.object({
  planId: z.string(),
  by: z.enum(ACTORS),
  action: z.enum(['trash', 'delete', 'untrash', 'import']),
  /** The moves of one family are atomic. */
  families: z.array(z.array(moveSchema)),
})

export type Move = z.infer<typeof moveSchema>
export type Intent = z.infer<typeof intentSchema>

const JOURNAL_FORMAT: FileFormat<Intent> = { migrations: [], schema: intentSchema }
const ENTRY_SUFFIX = '.json'
const COMMITTED_SUFFIX = '.sealed.json'
/** The entries of `ReplacementJournal`, which shares the directory. */
export const REPLACEMENT_SUFFIX = '.replacement.json'

export const getJournalDirectory = (home: Home) => join(home.attic, 'journal')

function mapPaths(intent: Intent, mapPath: (path: string) => string): Intent {
  const families = intent.families.map((moves) =>
    moves.map((move) => ({ ...move, from: mapPath(move.from), to: mapPath(move.to) })),
  )
  return { ...intent, families }
}

export class JournalEntry {
  readonly intent: Intent
  #path: string

  constructor(path: string, intent: Intent) {
    this.#path = path
    this.intent = intent
  }

  /** A committed entry is never rolled back: deletion may have begun, or later changes may depend on it. */
  get isCommitted(): boolean {
    return this.#path.endsWith(COMMITTED_SUFFIX)
  }

  /** Only renames the file, which succeeds on a full disk. */
  async commit(): Promise<void> {
    if (this.isCommitted) return
    const committedPath = this.#path.slice(0, -ENTRY_SUFFIX.length) + COMMITTED_SUFFIX
    await renameWithRetry(this.#path, committedPath)
    this.#path = committedPath
    await syncDirectory(dirname(committedPath))
  }

  remove(): Promise<void> {
    return rm(this.#path, { force: true })
  }
}

/** Paths are stored relative to the home, so that a copy of the home never acts on the original. */
export class Journal {
  readonly directory: string
  readonly #homeRoot: string
  readonly #onDamaged: DamagedFileListener

  constructor(home: Home, onDamaged: DamagedFileListener) {
    this.directory = getJournalDirectory(home)
    this.#homeRoot = home.root
    this.#onDamaged = onDamaged
  }

  async createEntry(intent: Intent): Promise<JournalEntry> {
    const path = join(this.directory, `${Date.now()}-${randomUUID()}${ENTRY_SUFFIX}`)
    const stored = mapPaths(intent, (absolutePath) => relative(this.#homeRoot, absolutePath))
    await writeVersionedFile(path, JOURNAL_FORMAT, stored).catch((error) => {
      if (!isDiskFull(error)) throw error
      throw createError('file.no-journal-space', { errorCode: getErrorCode(error) })
    })
    return new JournalEntry(path, intent)
  }

  /** Oldest first. */
  readEntries(): JournalEntry[] {
    const names = readDirectory(this.directory).flatMap(({ name }) =>
      name.endsWith(ENTRY_SUFFIX) && !name.endsWith(REPLACEMENT_SUFFIX) ? name : [],
    )
    return names.sort().flatMap((name) => {
      const path = join(this.directory, name)
      const stored = readVersionedFile(path, JOURNAL_FORMAT, this.#onDamaged)
      const intent = stored && mapPaths(stored, (relativePath) => resolve(this.#homeRoot, relativePath))
      return intent ? new JournalEntry(path, intent) : []
    })
  }
}
