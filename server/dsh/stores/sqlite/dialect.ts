/** The interface that each database schema implements. Every method is called inside a transaction. */
import type { StoreKind } from '../../../model/session.ts'
import type { LogEvent, SessionStat } from '../store.ts'
import type { SqliteConnection } from './connection.ts'

/** The event types to read. Undefined selects all types. */
export type EventTypeFilter = ReadonlySet<string> | undefined

export interface StoredEvent extends LogEvent {
  sourceEventSeqs?: unknown
  /** In a store that renumbers events: the seq by which later events reference this one. */
  originalSeq?: number
}

/** A database row, which contains one event or several consecutive events. */
export interface StoredRow {
  /** The seq of the row's first event. */
  seq: number
  /** The lower bound for the next row's `seq`. */
  end: number
  /** The row contains more than `end - seq` events. */
  packed?: boolean
  bytes: number
  /** Absent if the row has no requested event. Called after the transaction. Rejects if the row is corrupt. */
  decodeEvents?: () => Promise<StoredEvent[]>
}

export type SessionRevision = Pick<SessionStat, 'fingerprint' | 'logIdentity' | 'modifiedAt'>

export interface Dialect {
  kind: StoreKind
  /** The required columns, by table. Optional columns are checked where they are used. */
  columns: Record<string, string[]>
  listIds(db: SqliteConnection): string[]
  getRevision(db: SqliteConnection, id: string): SessionRevision | undefined
  /** Returns the session header as JSON, in the form of a log's first line. */
  getHeaderLine(db: SqliteConnection, id: string): string | undefined
  /** Returns the size of the session's rows starting at seq `from`. `end` is the `from` for the next call. */
  measureRows(db: SqliteConnection, id: string, from: number): { bytes: number; end: number | null } | undefined
  iterateRows(db: SqliteConnection, id: string, from: number, types: EventTypeFilter): Iterable<StoredRow>
  /** Returns a value that changes if the rows before `position` are replaced. */
  getPrefixFingerprint(db: SqliteConnection, id: string, position: number): string | undefined
  /** Whether DSH treats corruption at `seq` as an interrupted write. */
  isTornTail?(db: SqliteConnection, id: string, seq: number): boolean
  /** Absent if sessions cannot be deleted safely. */
  removal?: { foreignKeys: boolean; removeSessions(db: SqliteConnection, ids: string[]): void }
}
