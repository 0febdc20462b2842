/**
 * `originals/<plan id>/<session>/`: a log as it was before that plan replaced it, and its record. An original is found
 * by the session's id, so it is unaffected by where the session's directory moves.
 */
import { lstatSync } from 'node:fs'
import { mkdir, rm } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { z } from 'zod'
import type { Home } from '../dsh/home.ts'
import { decodeSessionId, encodeSessionId, parseLogName } from '../dsh/layout.ts'
import { listLogNames } from '../dsh/log-file.ts'
import { removeIfEmpty } from '../dsh/session-directory.ts'
import { copyVerified } from '../filesystem/copy.ts'
import { syncDirectory } from '../filesystem/durable-write.ts'
import type { FileDigest } from '../filesystem/file-digest.ts'
import { pathExists } from '../filesystem/paths.ts'
import { readDirectory } from '../filesystem/read.ts'
import { type DamagedFileListener, type FileFormat, readVersionedFile, writeVersionedFile } from './versioned-file.ts'

const RECORD_FILE = 'original.json'

export const fileDigestSchema: z.ZodType<FileDigest> = z.object({ bytes: z.int().min(0), sha256: z.string() })

const recordSchema = z.object({
  time: z.number(),
  /** The log's name, both in the session's directory and beside the record. */
  file: z.string().refine(parseLogName),
  original: fileDigestSchema,
  replacement: fileDigestSchema,
  /** The names of all logs that the session's directory held. */
  generations: z.array(z.string()),
})
export type OriginalRecord = z.infer<typeof recordSchema>
const RECORD_FORMAT: FileFormat<OriginalRecord> = { migrations: [], schema: recordSchema }

export interface OriginalKey {
  planId: string
  /** The session. */
  id: string
}

export interface Original extends OriginalKey {
  path: string
  time: number
  bytes: number
  /** Undefined if it is missing or damaged. The original can then only be discarded. */
  record: OriginalRecord | undefined
}

const listSubdirectoryNames = (directory: string) =>
  readDirectory(directory).flatMap((entry) => (entry.isDirectory() ? entry.name : []))

export class OriginalStore {
  readonly #directory: string
  readonly #onDamaged: DamagedFileListener

  constructor(home: Home, onDamaged: DamagedFileListener) {
    this.#directory = join(home.attic, 'originals')
    this.#onDamaged = onDamaged
  }

  /** Includes incomplete copies. Reads no record. */
  listKeys(): OriginalKey[] {
    return listSubdirectoryNames(this.#directory).flatMap((planId) =>
      listSubdirectoryNames(join(this.#directory, planId)).map((name) => ({ planId, id: decodeSessionId(name) })),
    )
  }

  /** Newest first. */
  readOriginals(isSelected: (key: OriginalKey) => boolean = () => true): Original[] {
    const originals = this.listKeys()
      .filter(isSelected)
      .flatMap((key) => this.#readOriginal(key) ?? [])
    return originals.sort((a, b) => b.time - a.time)
  }

  /** The record is written last, so a copy without one may be incomplete. */
  isComplete(key: OriginalKey): boolean {
    return pathExists(join(this.#getDirectory(key), RECORD_FILE))
  }

  /** Copies the log at `path`. Throws unless the copy matches `record.original`. */
  async keepOriginal(key: OriginalKey, path: string, record: OriginalRecord): Promise<void> {
    const directory = this.#getDirectory(key)
    await mkdir(directory, { recursive: true, mode: 0o700 })
    await copyVerified(path, join(directory, record.file), record.original)
    await writeVersionedFile(join(directory, RECORD_FILE), RECORD_FORMAT, record)
    for (const parent of [dirname(directory), this.#directory, dirname(this.#directory)]) await syncDirectory(parent)
  }

  async removeOriginal(key: OriginalKey): Promise<void> {
    const directory = this.#getDirectory(key)
    await rm(directory, { recursive: true, force: true })
    await removeIfEmpty(dirname(directory))
  }

  /** A plan id is unchanged by the encoding, which keeps any other value inside the store. */
  #getDirectory({ planId, id }: OriginalKey): string {
    return join(this.#directory, encodeSessionId(planId), encodeSessionId(id))
  }

  #readOriginal(key: OriginalKey): Original | undefined {
    const directory = this.#getDirectory(key)
    const [file] = listLogNames(directory)
    const stat = file === undefined ? undefined : lstatSync(join(directory, file), { throwIfNoEntry: false })
    if (!file || !stat) return undefined
    const record = readVersionedFile(join(directory, RECORD_FILE), RECORD_FORMAT, this.#onDamaged)
    return {
      ...key,
      path: join(directory, file),
      time: record?.time ?? Math.round(stat.mtimeMs),
      bytes: stat.size,
      record,
    }
  }
}
