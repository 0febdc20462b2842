/** Writes session databases from `LogBuilder`s, and modifies them as DSH does. */
import { createHash, randomUUID } from 'node:crypto'
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import Sqlite from 'better-sqlite3'
import type { LogBuilder } from '../../server/demo/log-builder.ts'
import type { Home } from '../../server/dsh/home.ts'
import { SCHEMAS } from './sqlite-schemas.ts'
import { WRITERS } from './sqlite-writers.ts'

export type DatabaseKind = keyof typeof SCHEMAS
export const DATABASE_KINDS = Object.keys(SCHEMAS) as DatabaseKind[]
export const DELETABLE_KINDS = DATABASE_KINDS.filter((kind) => kind !== 'segments')

/** No connection stays open between calls, as when DSH is stopped. */
export class TestDatabase {
  readonly kind: DatabaseKind
  readonly file: string

  constructor(kind: DatabaseKind, file: string) {
    this.kind = kind
    this.file = file
    mkdirSync(dirname(file), { recursive: true })
    writeFileSync(file, '', { mode: 0o600, flag: 'wx' })
    this.exec(`PRAGMA journal_mode = WAL; BEGIN; ${SCHEMAS[kind]} COMMIT;`)
  }

  connect() {
    const db = new Sqlite(this.file)
    db.pragma('synchronous = off')
    return db
  }

  withConnection<T>(callback: (db: Sqlite.Database) => T): T {
    const db = this.connect()
    try {
      return callback(db)
    } finally {
      db.close()
    }
  }

  exec(sql: string) {
    this.withConnection((db) => db.exec(sql))
  }

  /** Returns the first column of each row. */
  queryColumn(sql: string) {
    return this.withConnection((db) => db.prepare(sql).pluck().all())
  }

  /** Inserts each session, or appends its events that are not stored yet. A fork must follow its source. */
  async saveLogs(...logs: LogBuilder[]) {
    const db = this.connect()
    try {
      db.exec('BEGIN')
      const writer = WRITERS[this.kind](db)
      for (const log of logs) await writer.saveLog(log)
      db.exec('COMMIT')
    } finally {
      db.close()
    }
    if (this.kind !== 'segments') return
    for (const { header } of logs) {
      const marker = `${createHash('sha256').update(header.id).digest('hex')}.json`
      writeFileSync(join(dirname(this.file), marker), JSON.stringify({ id: header.id, database: this.file }))
    }
  }

  /** Keeps the first `length` events of a session. */
  truncateSession(id: string, length: number) {
    this.withConnection((db) => WRITERS[this.kind](db).truncateSession(id, length))
  }

  /** Simulates deleting the session and creating it again with the same `id`. */
  recreateSession(id: string) {
    this.withConnection((db) => WRITERS[this.kind](db).recreateSession(id, randomUUID()))
  }

  /** Returns the bytes of the database and its journals. Reading them releases this process's locks on them. */
  readRawBytes() {
    const files = ['', '-wal', '-journal'].map((suffix) => this.file + suffix)
    return Buffer.concat(files.filter((file) => existsSync(file)).map((file) => readFileSync(file)))
  }
}

/**
 * `file` defaults to the path that is detected without `--store`. The segment store holds format 4, and the official
 * one format 0.
 */
export async function writeDatabase(home: Home, kind: DatabaseKind, logs: LogBuilder[], file?: string) {
  const database = new TestDatabase(
    kind,
    file ?? join(home.sessions, kind === 'segments' ? '.segments' : '', 'sessions.sqlite'),
  )
  await database.saveLogs(...logs)
  return database
}
