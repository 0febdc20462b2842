/** The catalog's SQLite database. It is only a cache, so it is rebuilt after any error. */
import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { crc32 } from 'node:zlib'
import Sqlite from 'better-sqlite3'
import type { Home } from '../dsh/home.ts'
import { FRAME_RUN_LIMITS } from '../dsh/log/frames.ts'
import type { LogCursor } from '../dsh/stores/store.ts'
import { createError, getErrorMessage, hasMessageCode } from '../model/error.ts'
import type { OutlineItem } from '../model/transcript.ts'

const CATALOG_VERSION = 7
/**
 * A rowid is `key * KEY_SPAN + part * PART_SPAN + index`, where `index` is that of the row's first transcript entry.
 */
export const PART_SPAN = 2 ** 26
/** Only a very long passage has a part above 0. */
export const PART_COUNT = 2 ** 7
export const KEY_SPAN = PART_SPAN * PART_COUNT

const SCHEMA_SQL = `
  CREATE TABLE meta (identity TEXT NOT NULL, stale INTEGER NOT NULL);
  CREATE TABLE entries (key INTEGER PRIMARY KEY, json TEXT NOT NULL, crc INTEGER NOT NULL);
  CREATE TABLE checkpoints (at INTEGER PRIMARY KEY, cursor TEXT NOT NULL, crc INTEGER NOT NULL);
  CREATE TABLE prompts (at INTEGER PRIMARY KEY, text TEXT NOT NULL);
  CREATE VIRTUAL TABLE passages
    USING fts5(text, content='', contentless_delete=1, tokenize='unicode61 remove_diacritics 0');
  INSERT INTO passages (passages, rank) VALUES ('hashsize', 8000000), ('automerge', 8);`

/** `keep` reuses the existing file, `fresh` recreates it, and `memory` uses an in-memory database. */
export type OpenMode = 'keep' | 'fresh' | 'memory'

/** Whether `error` originates in the catalog database, so that a rebuild may resolve it. */
export const isCatalogError = (error: unknown) =>
  hasMessageCode(error, 'catalog.damaged', 'catalog.locked') || error instanceof Sqlite.SqliteError

/** SQLite does not detect corruption inside a value, and an entry is never re-read while its log is unchanged. */
function verifyChecksum(json: string, crc: number): string {
  if (typeof json !== 'string' || crc32(json) !== crc) throw createError('catalog.damaged')
  return json
}

export const getCatalogPath = (home: Home) => join(home.attic, 'catalog.sqlite')

function openDatabase(path: string, identity: string): Sqlite.Database {
  const db = new Sqlite(path, { timeout: 200 })
  try {
    db.pragma('journal_mode = WAL')
    db.pragma('synchronous = NORMAL')
    db.pragma('cache_size = -8000')
    db.exec('BEGIN IMMEDIATE')
    if (!db.prepare('SELECT 1 FROM sqlite_schema').get()) {
      db.exec(SCHEMA_SQL).prepare('INSERT INTO meta VALUES (?, 0)').run(identity)
    }
    db.exec('COMMIT')
    // A copied home must not inherit rows that point into the original.
    if (db.prepare('SELECT identity FROM meta').pluck().get() !== identity)
      throw createError('catalog.identity-mismatch')
    return db
  } catch (error) {
    db.close()
    throw error
  }
}

/** Falls back to an in-memory database if the file cannot be created, as on a full disk. */
function openOrRebuildDatabase(home: Home, openMode: OpenMode): Sqlite.Database {
  const path = getCatalogPath(home)
  // Includes `FRAME_RUN_LIMITS` because a snippet is searched only in the run of frames that produced its passage.
  const identity = JSON.stringify([CATALOG_VERSION, FRAME_RUN_LIMITS, home.root, home.sessions])
  try {
    if (openMode !== 'keep') for (const suffix of ['', '-wal', '-shm']) rmSync(path + suffix, { force: true })
    if (openMode !== 'memory') return openDatabase(path, identity)
  } catch (error) {
    // An outdated or damaged catalog is expected, and is rebuilt.
    if (openMode === 'keep') return openOrRebuildDatabase(home, 'fresh')
    console.error(`The catalog is kept in memory, because ${path} cannot be created: ${getErrorMessage(error)}`)
  }
  return openDatabase(':memory:', identity)
}

export class CatalogDatabase {
  readonly #db: Sqlite.Database
  readonly #statements = new Map<string, Sqlite.Statement>()

  constructor(home: Home, openMode: OpenMode) {
    this.#db = openOrRebuildDatabase(home, openMode)
  }

  #prepareStatement(sql: string): Sqlite.Statement {
    const statement = this.#statements.get(sql) ?? this.#db.prepare(sql)
    this.#statements.set(sql, statement)
    return statement
  }

  /** Writes share one transaction until `commit`. Numbers are bound as BigInt, since FTS5 requires integer rowids. */
  #executeWrite(sql: string, ...values: (string | number)[]): void {
    if (!this.#db.inTransaction) this.#db.exec('BEGIN')
    this.#prepareStatement(sql).run(values.map((value) => (typeof value === 'number' ? BigInt(value) : value)))
  }

  commit(): void {
    if (this.#db.inTransaction) this.#db.exec('COMMIT')
  }

  readEntries(): Map<number, string> {
    const rows = this.#prepareStatement('SELECT key, json, crc FROM entries').raw().all() as [number, string, number][]
    return new Map(rows.map(([key, json, crc]) => [key, verifyChecksum(json, crc)]))
  }

  saveEntry(key: number, json: string): void {
    this.#executeWrite('INSERT OR REPLACE INTO entries VALUES (?, ?, ?)', key, json, crc32(json))
  }

  removeEntry(key: number): void {
    this.clearSessionIndex(key)
    this.#executeWrite('DELETE FROM entries WHERE key = ?', key)
    this.#executeWrite('UPDATE meta SET stale = 1')
  }

  clearSessionIndex(key: number): void {
    for (const table of ['checkpoints', 'prompts', 'passages']) {
      this.#executeWrite(`DELETE FROM ${table} WHERE rowid >= ? AND rowid < ?`, key * KEY_SPAN, (key + 1) * KEY_SPAN)
    }
  }

  /** Records that reading from `cursor` starts at transcript entry `index`. */
  addCheckpoint(key: number, index: number, cursor: LogCursor): void {
    const json = JSON.stringify(cursor)
    this.#executeWrite('INSERT OR REPLACE INTO checkpoints VALUES (?, ?, ?)', key * KEY_SPAN + index, json, crc32(json))
  }

  addPrompt(key: number, index: number, text: string): void {
    this.#executeWrite('INSERT INTO prompts VALUES (?, ?)', key * KEY_SPAN + index, text)
  }

  addPassage(key: number, index: number, part: number, text: string): void {
    this.#executeWrite(
      'INSERT INTO passages (rowid, text) VALUES (?, ?)',
      key * KEY_SPAN + part * PART_SPAN + index,
      text,
    )
  }

  /** Returns the last checkpoint at or before transcript entry `index`. */
  findCheckpoint(key: number, index: number): { index: number; cursor?: LogCursor } {
    const baseRowId = key * KEY_SPAN
    const statement = this.#prepareStatement(
      'SELECT * FROM checkpoints WHERE at BETWEEN ? AND ? ORDER BY at DESC LIMIT 1',
    )
    const row = statement.get(baseRowId, baseRowId + index) as { at: number; cursor: string; crc: number } | undefined
    return row
      ? { index: row.at - baseRowId, cursor: JSON.parse(verifyChecksum(row.cursor, row.crc)) as LogCursor }
      : { index: 0 }
  }

  getOutline(key: number): OutlineItem[] {
    const statement = this.#prepareStatement(
      `SELECT at % ${KEY_SPAN} AS "index", text FROM prompts WHERE at >= ? AND at < ?`,
    )
    return statement.all(key * KEY_SPAN, (key + 1) * KEY_SPAN) as OutlineItem[]
  }

  /** Returns the rowids of the passages that match the FTS5 `expression`, in ascending order. */
  findPassages(expression: string): number[] {
    const statement = this.#prepareStatement('SELECT json_group_array(rowid) FROM passages WHERE passages MATCH ?')
    return JSON.parse(statement.pluck().get(expression) as string) as number[]
  }

  /**
   * Removes all data of deleted sessions from the database file and its WAL. The index is rewritten, because a delete
   * from a contentless index only writes tombstones, and FTS5's `secure-delete` needs the text, which is not stored.
   */
  purgeDeletedRows(): void {
    this.commit()
    if (this.#prepareStatement('SELECT stale FROM meta').pluck().get()) {
      this.#db.exec(`INSERT INTO passages (passages) VALUES ('optimize'); VACUUM`)
      if (!this.#truncateWal()) throw createError('catalog.locked')
      this.#db.exec('UPDATE meta SET stale = 0')
    }
    this.#truncateWal()
  }

  #truncateWal(): boolean {
    return this.#db.pragma('wal_checkpoint(TRUNCATE)', { simple: true }) === 0
  }

  close(): void {
    try {
      this.commit()
    } catch {
      // The next start reindexes whatever was not committed.
    }
    this.#db.close()
  }
}
