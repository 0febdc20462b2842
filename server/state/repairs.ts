/** `repairs/<plan id>/`: for each Health fix, its record and a backup of the files that it replaced. */

import { rm } from 'node:fs/promises'
import { join, relative, resolve } from 'node:path'
import { z } from 'zod'
import type { Home } from '../dsh/home.ts'
import { isPathWithin, pathExists } from '../filesystem/paths.ts'
import { readDirectory } from '../filesystem/read.ts'
import { createError } from '../model/error.ts'
import { FIX_KINDS, type FixKind } from '../model/health.ts'
import { type DamagedFileListener, type FileFormat, readVersionedFile, writeVersionedFile } from './versioned-file.ts'

const RECORD_FILE = 'repair.json'
/** The backup of a cache or feedback file, or of cleared records. It has its rows at `tables.sessions`. */
export const ROWS_BACKUP_FILE = 'rows.json'

/** `file` and `kept` are relative to the home. */
const recordSchema = z.object({ time: z.number(), fix: z.enum(FIX_KINDS), file: z.string(), kept: z.string() })
const RECORD_FORMAT: FileFormat<z.infer<typeof recordSchema>> = { migrations: [], schema: recordSchema }

export interface RepairRecord {
  id: string
  time: number
  fix: FixKind
  /** The absolute path of what was fixed. */
  file: string
  /** Where its old state is. For `move-log`, the session's new directory. */
  backupPath: string
}

export class RepairStore {
  readonly #home: Home
  readonly #directory: string
  readonly #onDamaged: DamagedFileListener

  constructor(home: Home, onDamaged: DamagedFileListener) {
    this.#home = home
    this.#directory = join(home.attic, 'repairs')
    this.#onDamaged = onDamaged
  }

  getDirectory(id: string): string {
    return join(this.#directory, id)
  }

  /** Includes those whose record is missing or damaged. */
  listDirectories(): string[] {
    return readDirectory(this.#directory).map(({ name }) => this.getDirectory(name))
  }

  writeRecord({ id, time, fix, file, backupPath }: RepairRecord): Promise<void> {
    const { root } = this.#home
    const stored = { time, fix, file: relative(root, file), kept: relative(root, backupPath) }
    return writeVersionedFile(join(this.getDirectory(id), RECORD_FILE), RECORD_FORMAT, stored)
  }

  /** Newest first. */
  readRecords(): RepairRecord[] {
    const { root } = this.#home
    const records = readDirectory(this.#directory).flatMap(({ name: id }) => {
      const stored = readVersionedFile(join(this.getDirectory(id), RECORD_FILE), RECORD_FORMAT, this.#onDamaged)
      if (!stored) return []
      const { time, fix, file, kept } = stored
      return { id, time, fix, file: resolve(root, file), backupPath: resolve(root, kept) }
    })
    return records.sort((a, b) => b.time - a.time)
  }

  /** The records whose backup still exists. A log that was set aside may have left the trash since. */
  readUndoableRecords(): RepairRecord[] {
    const { root, sessions, attic } = this.#home
    return this.readRecords().filter(
      ({ fix, file, backupPath }) =>
        (isPathWithin(root, file) || isPathWithin(sessions, file)) &&
        isPathWithin(fix === 'move-log' ? sessions : attic, backupPath) &&
        pathExists(backupPath),
    )
  }

  findUndoableRecord(id: string): RepairRecord | undefined {
    return this.readUndoableRecords().find((record) => record.id === id)
  }

  getUndoableRecord(id: string): RepairRecord {
    const record = this.findUndoableRecord(id)
    if (!record) throw createError('operation.repair-not-found')
    return record
  }

  removeRepair(id: string): Promise<void> {
    return rm(this.getDirectory(id), { recursive: true, force: true })
  }
}
