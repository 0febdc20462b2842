/** The read-only interface between DSH's storage backends and the transcript reader. */
import type { Issue } from '../../model/issue.ts'
import type { StoreKind } from '../../model/session.ts'

export const LATEST_FORMAT_VERSION = 4

export interface SessionHeader {
  id: string
  version: number
  createdAt: number
  cwd?: string
  parentSession?: string
  origin?: string
  /** Formats 0 and 1: the number of inherited events. */
  seedLength?: number
  isSeeded?: boolean
}

/** An event as DSH wrote it, except that an `assistant/message` may lack its `stream`. `data` is not validated. */
export interface LogEvent {
  type: string
  seq?: number
  time?: number
  surfaceOp?: unknown
  data?: unknown
  /** Not stored by DSH: `classifyPrompts` sets it on a `user/message`. */
  isPrompt?: boolean
}

export interface SessionStat {
  /** Changes whenever the session's stored data changes. Renaming its directory does not. */
  fingerprint: string
  /** Identifies the log: appends do not change it, but replacing the log does. */
  logIdentity: string
  bytes: number
  /** The size of the file `file`. */
  logBytes?: number
  /** The part of `bytes` used by superseded log generations. */
  supersededBytes: number
  /** Changes whenever a superseded generation changes. Absent if there is none. */
  supersededFingerprint?: string
  modifiedAt: number
  /** The log's file name. Undefined for a session in a database. */
  file?: string
  /** The directory contains both an uncompressed and a compressed log. */
  hasBothEncodings?: boolean
}

export const isCompressed = (stat: SessionStat) => stat.file?.endsWith('.zstd') === true

export interface HeaderResult {
  /** The id in the header or, without a header, the id derived from the location. */
  id: string
  header: SessionHeader | null
  issues: Issue[]
}

/** A position from which reading can resume. Opaque outside the store that created it. */
export interface LogCursor {
  position: number
  /** The next event's seq, if known. */
  seq?: number
  /** Used to verify that the data before `position` has not been replaced. */
  prefixFingerprint?: string
  /** The number of lines before `position` that are not valid events. */
  invalidLineCount?: number
}

export interface EventBatch {
  events: LogEvent[]
  /** The cursor for the next batch, or null if reading cannot resume after this batch. */
  next: LogCursor | null
  /** The first issue found in this batch. */
  damage?: Issue
  /** Issues, keyed by the index of the event that they precede. If absent, `damage` follows the last event. */
  gaps?: Map<number, Issue>
}

export const getGaps = ({ events, damage, gaps }: EventBatch): Map<number, Issue> =>
  gaps ?? new Map(damage ? [[events.length, damage]] : [])

export interface ReadOptions {
  from?: LogCursor
  /**
   * The event types to read. A store may skip other types without parsing them, and may skip any `assistant/chunk`
   * whose chunk type is not `usage`.
   */
  types: ReadonlySet<string>
  /** Log files only: a longer line is skipped and reported as an issue. Defaults to `MAX_LINE_BYTES`. */
  maxLineBytes?: number
}

export interface SessionStore {
  readonly kind: StoreKind
  /**
   * Returns an opaque location for each session, unique across stores. It is polled every second, so while nothing
   * changes it must be cheap and return the same array. Throws if the store is absent or unreadable.
   */
  listLocations(): readonly string[]
  /** Returns undefined if there is no session at `location`. */
  statSession(location: string): SessionStat | undefined
  readHeader(location: string, stat: SessionStat): Promise<HeaderResult>
  /** Yields events in stored order, in bounded batches. Corruption is reported in `damage` and does not throw. */
  readEvents(location: string, stat: SessionStat, options: ReadOptions): AsyncIterable<EventBatch>
  /** Whether the data before `cursor` is unchanged, so that reading can resume from it. */
  canResume(location: string, stat: SessionStat, cursor: LogCursor): boolean
  close(): void
}
