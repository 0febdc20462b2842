/** A read-only `SessionStore` over one database. The database's dialect may change while the store is in use. */
import { createError, describeError, getErrorMessage } from '../../../model/error.ts'
import { createIssue } from '../../../model/issue.ts'
import { createMessage } from '../../../model/messages/message.ts'
import type { StoreKind } from '../../../model/session.ts'
import { parseHeader } from '../../log/header.ts'
import {
  type EventBatch,
  type HeaderResult,
  LATEST_FORMAT_VERSION,
  type LogCursor,
  type ReadOptions,
  type SessionStat,
  type SessionStore,
} from '../store.ts'
import { isCursorValid, readBatches } from './batches.ts'
import { isBusyError, type SqliteConnection } from './connection.ts'
import type { Dialect } from './dialect.ts'
import { formatSqliteLocation, parseSessionId } from './location.ts'
import { memoizeEqual } from './memoize-equal.ts'
import { readPlainLog } from './plain-log.ts'
import { type DatabaseMetadata, readDatabaseMetadata } from './rdb-metadata.ts'
import { DatabaseReader } from './reader.ts'

interface Measurement {
  stat: SessionStat
  /** The position up to which `stat.bytes` was counted. */
  cursor: LogCursor
  /** The result of `DatabaseReader.getVersion` when this measurement was last validated. */
  version?: string
}

/** Measures only the rows added since `previous`, unless earlier rows were replaced. */
function measureSession(
  db: SqliteConnection,
  dialect: Dialect,
  id: string,
  previous?: Measurement,
): Measurement | undefined {
  const revision = dialect.getRevision(db, id)
  if (!revision) return undefined
  if (revision.fingerprint === previous?.stat.fingerprint) return previous
  const base =
    previous?.stat.logIdentity === revision.logIdentity && isCursorValid(db, dialect, id, previous.cursor)
      ? previous
      : undefined
  const from = base?.cursor.position ?? 0
  const addedRows = dialect.measureRows(db, id, from)
  const position = addedRows?.end ?? from
  return {
    stat: { ...revision, bytes: (base?.stat.bytes ?? 0) + (addedRows?.bytes ?? 0), supersededBytes: 0 },
    cursor: { position, prefixFingerprint: dialect.getPrefixFingerprint(db, id, position) },
  }
}

export class SqliteStore implements SessionStore {
  readonly file: string
  /** Like `listLocations` and `getMetadata`, throws if the database is unreadable or no longer supported. */
  readonly listIds: () => string[]
  readonly listLocations: () => readonly string[]
  readonly getMetadata: () => DatabaseMetadata
  readonly #reader: DatabaseReader
  readonly #measurements = new Map<string, Measurement>()

  constructor(file: string) {
    const reader = new DatabaseReader(file)
    const memoizeQuery = <T>(read: (db: SqliteConnection, dialect: Dialect) => T) =>
      reader.memoizeByVersion(memoizeEqual(() => reader.runReadTransaction(read)))
    this.file = file
    this.#reader = reader
    this.listIds = memoizeQuery((db, dialect) => dialect.listIds(db))
    this.listLocations = memoizeQuery((db, dialect) => dialect.listIds(db).map((id) => formatSqliteLocation(file, id)))
    this.getMetadata = memoizeQuery(readDatabaseMetadata)
  }

  get kind(): StoreKind {
    return this.#reader.getDialect().kind
  }

  statSession(location: string): SessionStat | undefined {
    const id = parseSessionId(location)
    const previous = this.#measurements.get(id)
    try {
      const version = this.#reader.getVersion()
      if (version !== undefined && version === previous?.version) return previous.stat
      const measurement = this.#reader.runReadTransaction((db, dialect) => measureSession(db, dialect, id, previous))
      if (measurement) this.#measurements.set(id, { ...measurement, version })
      else this.#measurements.delete(id)
      return measurement?.stat
    } catch (error) {
      if (previous && isBusyError(error)) return previous.stat
      // Keeps a session that cannot be measured in the list, so that reading it reports the error.
      return { fingerprint: getErrorMessage(error), logIdentity: '', bytes: 0, supersededBytes: 0, modifiedAt: 0 }
    }
  }

  /** Like `readEvents`, throws on `SQLITE_BUSY`, which is transient and does not mean that the session is corrupt. */
  async readHeader(location: string, _stat: SessionStat): Promise<HeaderResult> {
    const id = parseSessionId(location)
    try {
      const header = parseHeader(this.#reader.runReadTransaction((db, dialect) => dialect.getHeaderLine(db, id)) ?? '')
      if (header?.id !== id) throw createError('database.missing-header')
      return {
        id,
        header,
        issues:
          header.version > LATEST_FORMAT_VERSION
            ? [createIssue('newer-format', { cause: createMessage('header.format', { version: header.version }) })]
            : [],
      }
    } catch (error) {
      if (isBusyError(error)) throw error
      return { id, header: null, issues: [createIssue('unreadable', { cause: describeError(error) })] }
    }
  }

  async *readEvents(location: string, _stat: SessionStat, options: ReadOptions): AsyncGenerator<EventBatch> {
    try {
      yield* readBatches(this.#reader, parseSessionId(location), options)
    } catch (error) {
      if (isBusyError(error)) throw error
      yield { events: [], next: null, damage: createIssue('corrupt', { cause: describeError(error) }) }
    }
  }

  /** Yields the readable part of the session as JSONL, header first. Calls `onDamage` if any part is omitted. */
  async *readPlainLog(location: string, onDamage: () => void): AsyncGenerator<Buffer> {
    try {
      yield* readPlainLog(this.#reader, parseSessionId(location), onDamage)
    } catch (error) {
      if (isBusyError(error)) throw error
      onDamage()
    }
  }

  canResume(location: string, _stat: SessionStat, cursor: LogCursor): boolean {
    try {
      return this.#reader.runReadTransaction((db, dialect) =>
        isCursorValid(db, dialect, parseSessionId(location), cursor),
      )
    } catch {
      // The caller then reads from the first row, which reports the error as an issue.
      return false
    }
  }

  /** The store remains usable: the next read reconnects. */
  close(): void {
    this.#reader.close()
  }
}

const storesByFile = new Map<string, SqliteStore>()

/** Returns this thread's shared store for `file`, because a store caches its session sizes. */
export function getSqliteStore(file: string): SqliteStore {
  const store = storesByFile.get(file) ?? new SqliteStore(file)
  storesByFile.set(file, store)
  return store
}

/** Throws unless `file` is a supported database. */
export function openSqliteStore(file: string): SqliteStore {
  const store = getSqliteStore(file)
  store.listIds()
  return store
}
