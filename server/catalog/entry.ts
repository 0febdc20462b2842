import type { SessionSummary } from '../dsh/log/summary.ts'
import type { OrphanCacheRecord } from '../dsh/metadata/storage-files.ts'
import type { SqliteStore } from '../dsh/stores/sqlite/index.ts'
import type { HeaderResult, LogCursor, SessionStat } from '../dsh/stores/store.ts'
import type { Issue } from '../model/issue.ts'
import type { CodedMessage } from '../model/messages/message.ts'
import type { Notice } from '../model/notice.ts'
import type { StoreKind } from '../model/session.ts'
import type { Status } from '../model/status.ts'
import type { DiagnosisRecord } from './diagnosis/record.ts'

/** The indexing progress and results for one log. */
export interface IndexState {
  summary: SessionSummary
  /** Null if events past the last resumable position were indexed. A change to the log then requires a full reindex. */
  cursor: LogCursor | null
  /** The bytes by which moves have lengthened the header. Checkpoints are stored without them. */
  checkpointShift?: number
  /** Issues before `cursor`. */
  damage: Issue[]
  /** Issues after `cursor`. A write in progress also causes these, so the next read re-evaluates them. */
  tail: Issue[]
  /** The fingerprint of the log when it was last indexed to its end. */
  fingerprint?: string
}

/** The catalog's record of one stored copy of a session. */
export interface CatalogEntry extends HeaderResult {
  key: number
  /** The session's directory, or a `sqlite:` location for a database. */
  location: string
  store: StoreKind
  trashed: boolean
  stat: SessionStat
  indexState?: IndexState
  /** It outlasts an append, until the next diagnosis, and a move, but no other replacement of the log. */
  diagnosis?: DiagnosisRecord
}

export const isIndexed = (entry: CatalogEntry) => entry.indexState?.fingerprint === entry.stat.fingerprint

export const shiftCursor = (cursor: LogCursor, byteCount = 0) => ({ ...cursor, position: cursor.position + byteCount })

/** The store-level results of a scan. */
export interface ScanResult {
  notices: Notice[]
  /** Every store was listed, so a DSH record that matches no entry refers to missing data. */
  isComplete: boolean
  /** Ids of the sessions in unsupported or unreadable databases. */
  unsupportedStoreIds: string[]
  /** The log encoding that the patch files configure. */
  compressed?: boolean
  /** DSH has its own search index on disk. */
  hasSearchIndex?: boolean
  /** The error of the first patch file that cannot be parsed. */
  configError?: CodedMessage
  /** DSH reads its logs from this directory, so the logs under `home.sessions` are stale copies. */
  logsMovedTo?: string
  /** Set if DSH uses a registry other than `home.registry`: it would miss our writes, and we would miss its pins. */
  registryLocationError?: CodedMessage
  /** No database was found, and the sessions root holds no project directory. */
  isStoreEmpty?: boolean
  /** DSH's single-file cache exists and is not JSON. */
  isCacheUnparseable?: boolean
  /** The metadata that databases store instead of the registry. */
  databaseMetadata: ReturnType<SqliteStore['getMetadata']>[]
  /** Cache records of sessions that are not stored. */
  orphanCacheRecords: [string, OrphanCacheRecord][]
}

/** A message from the indexer to the main thread. Each of `entries` is a `CatalogEntry` as its stored JSON. */
export interface IndexerUpdate {
  entries: string[]
  removed: number[]
  scanResult?: ScanResult
  indexing: boolean
  progress: Status['progress']
}
