/** `journal/*.replacement.json`: the write-ahead journal of log replacements. Paths are stored relative to the home. */
import { randomUUID } from 'node:crypto'
import { join, relative, resolve } from 'node:path'
import { z } from 'zod'
import type { Home } from '../dsh/home.ts'
import { readDirectory } from '../filesystem/read.ts'
import { ACTORS } from '../model/plan.ts'
import { getJournalDirectory, REPLACEMENT_SUFFIX } from './journal.ts'
import { fileDigestSchema } from './originals.ts'
import { type DamagedFileListener, type FileFormat, readVersionedFile, writeVersionedFile } from './versioned-file.ts'

const replacementSchema = z.object({
  id: z.string(),
  /** The log. */
  path: z.string(),
  previous: fileDigestSchema,
  next: fileDigestSchema,
})
const intentSchema = z.object({
  planId: z.string(),
  by: z.enum(ACTORS),
  action: z.enum(['repair', 'restore-log', 'import']),
  /** The plan whose originals are put back. Without it, the previous logs are kept as the originals of `planId`. */
  restoresPlanId: z.string().optional(),
  replacements: z.array(replacementSchema),
})

export type JournalledReplacement = z.infer<typeof replacementSchema>
export type ReplacementIntent = z.infer<typeof intentSchema>
export interface ReplacementEntry {
  path: string
  intent: ReplacementIntent
}

const JOURNAL_FORMAT: FileFormat<ReplacementIntent> = { migrations: [], schema: intentSchema }

const mapPaths = (intent: ReplacementIntent, mapPath: (path: string) => string): ReplacementIntent => ({
  ...intent,
  replacements: intent.replacements.map((replacement) => ({ ...replacement, path: mapPath(replacement.path) })),
})

export class ReplacementJournal {
  readonly #home: Home
  readonly #onDamaged: DamagedFileListener

  constructor(home: Home, onDamaged: DamagedFileListener) {
    this.#home = home
    this.#onDamaged = onDamaged
  }

  async createEntry(intent: ReplacementIntent): Promise<ReplacementEntry> {
    const path = join(getJournalDirectory(this.#home), `${Date.now()}-${randomUUID()}${REPLACEMENT_SUFFIX}`)
    const stored = mapPaths(intent, (absolutePath) => relative(this.#home.root, absolutePath))
    await writeVersionedFile(path, JOURNAL_FORMAT, stored)
    return { path, intent }
  }

  /** Oldest first. */
  readEntries(): ReplacementEntry[] {
    const directory = getJournalDirectory(this.#home)
    const names = readDirectory(directory).flatMap(({ name }) => (name.endsWith(REPLACEMENT_SUFFIX) ? name : []))
    return names.sort().flatMap((name) => {
      const path = join(directory, name)
      const stored = readVersionedFile(path, JOURNAL_FORMAT, this.#onDamaged)
      return stored ? { path, intent: mapPaths(stored, (relativePath) => resolve(this.#home.root, relativePath)) } : []
    })
  }
}
