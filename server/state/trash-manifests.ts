/**
 * `trash/<batch>.json`: when the session directories in `trash/<batch>/` were trashed, and the records to restore
 * with them. A session whose manifest is lost is still listed, and can still be put back.
 */

import { randomUUID } from 'node:crypto'
import { existsSync, statSync } from 'node:fs'
import { rm, rmdir } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'
import { z } from 'zod'
import type { Home } from '../dsh/home.ts'
import { readDirectory } from '../filesystem/read.ts'
import { hasMessageCode } from '../model/error.ts'
import { sessionRecordsSchema } from './session-records.ts'
import { type DamagedFileListener, type FileFormat, readVersionedFile, writeVersionedFile } from './versioned-file.ts'

const itemSchema = z.looseObject({
  /** The name of the session's directory in the batch. */
  folder: z.string(),
  /** Its original path, relative to the sessions root. */
  from: z.string(),
  archivedAt: z.number().nullable(),
  records: sessionRecordsSchema,
})
const manifestSchema = z.looseObject({
  trashedAt: z.number(),
  /** A Health fix made the batch. Absent means unknown, until `migrateTrashOrigins` derives it. */
  setAside: z.boolean().optional(),
  sessions: z.array(itemSchema),
})

export type TrashItem = z.infer<typeof itemSchema>
type Manifest = z.infer<typeof manifestSchema>

const MANIFEST_FORMAT: FileFormat<Manifest> = { migrations: [], schema: manifestSchema }

interface Batch {
  manifest: Manifest
  itemsByName: Map<string, TrashItem>
  /** Why the manifest, which may be valid, cannot be read. */
  error?: unknown
}

/** A unique path for a new batch, which sorts by time. */
export const createTrashBatchPath = (home: Home) =>
  join(home.trash, `${new Date().toISOString().replace(/\D/g, '').slice(0, 14)}-${randomUUID().slice(0, 8)}`)

export class TrashManifests {
  /** Incremented whenever `lookUp` may give another result for a session that has not moved. */
  revision = 0
  readonly #batches = new Map<string, Batch>()
  readonly #unreadDirectories = new Set<string>()
  readonly #onDamaged: DamagedFileListener

  constructor(onDamaged: DamagedFileListener) {
    this.#onDamaged = onDamaged
  }

  /** `location` is a session directory in the trash. */
  lookUp(location: string): { trashedAt: number; setAside?: boolean; item?: TrashItem; error?: unknown } {
    const { manifest, itemsByName, error } = this.#getBatch(dirname(location))
    return {
      trashedAt: manifest.trashedAt,
      setAside: manifest.setAside,
      item: itemsByName.get(basename(location)),
      error,
    }
  }

  createManifest(batchDirectory: string, sessions: TrashItem[], setAside: boolean): Promise<void> {
    return this.#writeManifest(batchDirectory, { trashedAt: Date.now(), setAside, sessions })
  }

  recordOrigin(batchDirectory: string, setAside: boolean): Promise<void> {
    return this.#writeManifest(batchDirectory, { ...this.#getBatch(batchDirectory).manifest, setAside })
  }

  async updateItems(batchDirectory: string, updateItem: (item: TrashItem) => TrashItem): Promise<void> {
    const { manifest, error } = this.#getBatch(batchDirectory)
    if (error) throw error
    await this.#writeManifest(batchDirectory, { ...manifest, sessions: manifest.sessions.map(updateItem) })
  }

  retryFailedReads(): void {
    for (const batchDirectory of [...this.#unreadDirectories]) {
      this.#unreadDirectories.delete(batchDirectory)
      this.#batches.delete(batchDirectory)
      if (!this.#getBatch(batchDirectory).error) this.revision++
    }
  }

  /** Removes the items of sessions that have left the batch, since their cache records hold text. */
  async pruneBatch(batchDirectory: string): Promise<void> {
    this.retryFailedReads()
    const { manifest, error } = this.#getBatch(batchDirectory)
    const names = new Set(readDirectory(batchDirectory).map(({ name }) => name))
    if (names.size) {
      if (error) throw error
      const sessions = manifest.sessions.filter(({ folder }) => names.has(folder))
      if (sessions.length < manifest.sessions.length)
        await this.#writeManifest(batchDirectory, { ...manifest, sessions })
      return
    }
    if (existsSync(batchDirectory)) await rmdir(batchDirectory)
    await rm(`${batchDirectory}.json`, { force: true })
    this.#batches.delete(batchDirectory)
  }

  async #writeManifest(batchDirectory: string, manifest: Manifest): Promise<void> {
    await writeVersionedFile(`${batchDirectory}.json`, MANIFEST_FORMAT, manifest)
    this.#batches.delete(batchDirectory)
    this.revision++
  }

  #getBatch(batchDirectory: string): Batch {
    return this.#batches.getOrInsertComputed(batchDirectory, () => this.#readBatch(batchDirectory))
  }

  #readBatch(batchDirectory: string): Batch {
    const createFallback = () => ({
      trashedAt: Math.round(statSync(batchDirectory, { throwIfNoEntry: false })?.ctimeMs ?? Date.now()),
      sessions: [],
    })
    try {
      const manifest = readVersionedFile(`${batchDirectory}.json`, MANIFEST_FORMAT, this.#onDamaged) ?? createFallback()
      return { manifest, itemsByName: new Map(manifest.sessions.map((item) => [item.folder, item])) }
    } catch (error) {
      // No retry can read the manifest of a newer release.
      if (!hasMessageCode(error, 'file.newer-version')) this.#unreadDirectories.add(batchDirectory)
      return { manifest: createFallback(), itemsByName: new Map(), error }
    }
  }
}
