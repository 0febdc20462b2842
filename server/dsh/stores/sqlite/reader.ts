/** Short read transactions on a database that DSH may be writing, upgrading or replacing at any time. */
import { statSync } from 'node:fs'
import { createError } from '../../../model/error.ts'
import { SqliteConnection } from './connection.ts'
import { detectDialect, UnsupportedStoreError } from './detect-dialect.ts'
import type { Dialect } from './dialect.ts'

/** Even an idle connection prevents DSH from leaving WAL mode or removing its WAL, so connections are short-lived. */
const CONNECTION_TTL_MS = 250
/** File timestamps are coarse, and a commit becomes visible some time after its last write. */
const WRITE_VISIBILITY_DELAY_MS = 2000

const SCHEMA_VERSION_SQL = `
  SELECT concat_ws(':', schema_version, application_id, user_version)
  FROM pragma_schema_version, pragma_application_id, pragma_user_version`

interface OpenConnection {
  db: SqliteConnection
  inode: number
  closeTimer: NodeJS.Timeout
  /** The result of `SCHEMA_VERSION_SQL` when this connection last detected the dialect. */
  schemaVersion?: unknown
}

export class DatabaseReader {
  readonly #file: string
  #connection: OpenConnection | undefined
  #dialect: Dialect | undefined

  constructor(file: string) {
    this.#file = file
  }

  /**
   * Returns a string that changes on every write. Returns undefined within `WRITE_VISIBILITY_DELAY_MS` of a write, when
   * a further change could be missed.
   */
  getVersion(): string | undefined {
    const stats = [statSync(this.#file), statSync(`${this.#file}-wal`, { throwIfNoEntry: false })]
    // A read can create an empty WAL and change the WAL's ctime, so both are ignored.
    const nonEmptyStats = stats.flatMap((stat) => (stat?.size ? stat : []))
    if (nonEmptyStats.some(({ mtimeMs }) => Math.abs(Date.now() - mtimeMs) < WRITE_VISIBILITY_DELAY_MS))
      return undefined
    return nonEmptyStats.map(({ ino, size, mtimeMs }) => `${ino}:${size}:${mtimeMs}`).join()
  }

  /** Wraps `compute` to run again only if the database may have changed. Also caches an `UnsupportedStoreError`. */
  memoizeByVersion<T>(compute: () => T): () => T {
    let cached: { version: string | undefined; value: T | UnsupportedStoreError } | undefined
    const tryCompute = () => {
      try {
        return compute()
      } catch (error) {
        if (error instanceof UnsupportedStoreError) return error
        throw error
      }
    }
    return () => {
      const version = this.getVersion()
      if (!cached || version === undefined || version !== cached.version) cached = { version, value: tryCompute() }
      if (cached.value instanceof UnsupportedStoreError) throw cached.value
      return cached.value
    }
  }

  runReadTransaction<T>(callback: (db: SqliteConnection, dialect: Dialect) => T): T {
    const connection = this.#getConnection()
    return connection.db.runTransaction('deferred', () => {
      const schemaVersion = connection.db.getValue(SCHEMA_VERSION_SQL)
      if (!this.#dialect || connection.schemaVersion !== schemaVersion) this.#dialect = detectDialect(connection.db)
      connection.schemaVersion = schemaVersion
      return callback(connection.db, this.#dialect)
    })
  }

  /** Returns the dialect detected by the last read, or detects it if there has been none. */
  getDialect(): Dialect {
    return this.#dialect ?? this.runReadTransaction((_, dialect) => dialect)
  }

  close(): void {
    clearTimeout(this.#connection?.closeTimer)
    this.#connection?.db.close()
    this.#connection = undefined
  }

  #getConnection(): OpenConnection {
    const stat = statSync(this.#file)
    // Opening a FIFO would block indefinitely.
    if (!stat.isFile()) throw createError('database.not-a-file')
    if (this.#connection?.inode !== stat.ino) this.close()
    this.#connection ??= {
      db: new SqliteConnection(this.#file, 'read'),
      inode: stat.ino,
      closeTimer: setTimeout(() => this.close(), CONNECTION_TTL_MS).unref(),
    }
    return this.#connection
  }
}
