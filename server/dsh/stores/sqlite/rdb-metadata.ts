/** Reads the metadata that session-rdb's schema 3 can store instead of `workspace.json` and `schedule.json`. */
import { asArray, asRecord, asString } from '../../../model/json.ts'
import { type Workspace, workspaceSchema } from '../../metadata/registry.ts'
import { getActiveTaskSessionIds } from '../../metadata/storage-files.ts'
import type { SqliteConnection } from './connection.ts'

export interface DatabaseMetadata {
  /** DSH reads the archive state from this database, so editing `workspace.json` has no effect. */
  ownsArchive: boolean
  archived: [id: string, archivedAt: number | null][]
  pinned: string[]
  scheduled: string[]
  workspaces: [id: string, Workspace][]
}

type WorkspaceMetadata = Omit<DatabaseMetadata, 'scheduled'>

interface DomainRecord {
  /** Empty for the domain's one global record. */
  table: string
  key: string
  value: unknown
}

const DOMAIN_RECORDS_SQL = `
  SELECT f_table AS "table", f_key AS key, iif(json_valid(f_value), f_value, 'null') AS value
  FROM t_storage_records WHERE f_domain = ? ORDER BY rowid`

const WORKSPACES_SQL = `
  SELECT f_workspace_id AS id, f_path AS path, f_title AS title, f_created_at AS createdAt, f_updated_at AS updatedAt
  FROM t_workspaces ORDER BY f_position`

export const hasDomainRecords = (db: SqliteConnection) =>
  db.hasColumns('t_storage_records', 'f_domain', 'f_table', 'f_key', 'f_value')

export function readDomainRecords(db: SqliteConnection, domain: string): DomainRecord[] {
  const rows = hasDomainRecords(db) ? db.getRows<DomainRecord & { value: string }>(DOMAIN_RECORDS_SQL, domain) : []
  return rows.map((row) => ({ ...row, value: JSON.parse(row.value) }))
}

const toStringArray = (value: unknown) => asArray(value).flatMap((item) => asString(item) ?? [])

function parseWorkspace(id: string, value: unknown): DatabaseMetadata['workspaces'] {
  const { data } = workspaceSchema.safeParse(value)
  return data ? [[id, data]] : []
}

function readArchiveTimes(db: SqliteConnection): Map<string, number> {
  if (!db.hasColumns('t_sessions', 'f_archived_at')) return new Map()
  const sql =
    'SELECT f_session_id AS id, f_archived_at AS archivedAt FROM t_sessions WHERE archivedAt IS NOT NULL ORDER BY archivedAt'
  return new Map(db.getRows<{ id: string; archivedAt: number }>(sql).map(({ id, archivedAt }) => [id, archivedAt]))
}

/** Newer plugin releases store DSH's JSON documents as `records`. The `t_sessions` columns only mirror them. */
function readMetadataFromRecords(db: SqliteConnection, records: DomainRecord[]): WorkspaceMetadata {
  const globalRecord = asRecord(records.find(({ table }) => table === '')?.value)
  const archiveTimes = readArchiveTimes(db)
  return {
    ownsArchive: true,
    archived: toStringArray(globalRecord.archivedSessionIds).map((id) => [id, archiveTimes.get(id) ?? null]),
    pinned: toStringArray(globalRecord.pinnedSessionIds),
    workspaces: records.flatMap(({ table, key, value }) => (table === 'workspaces' ? parseWorkspace(key, value) : [])),
  }
}

function readWorkspacesFromTables(db: SqliteConnection): DatabaseMetadata['workspaces'] {
  const hasTables =
    db.hasColumns(
      't_workspaces',
      'f_workspace_id',
      'f_path',
      'f_title',
      'f_created_at',
      'f_updated_at',
      'f_position',
    ) && db.hasColumns('t_workspace_sessions', 'f_workspace_id', 'f_session_id', 'f_position')
  const sessionIdsSql = 'SELECT f_session_id FROM t_workspace_sessions WHERE f_workspace_id = ? ORDER BY f_position'
  return (hasTables ? db.getRows<{ id: string }>(WORKSPACES_SQL) : []).flatMap((row) =>
    parseWorkspace(row.id, { ...row, sessionIds: db.getColumn(sessionIdsSql, row.id) }),
  )
}

/** The tables exist even if the plugin does not manage the registry, so `ownsArchive` depends on their rows. */
function readMetadataFromTables(db: SqliteConnection): WorkspaceMetadata {
  const archived = [...readArchiveTimes(db)]
  const pinned = db.hasColumns('t_sessions', 'f_pinned_seq')
    ? db.getColumn<string>('SELECT f_session_id FROM t_sessions WHERE f_pinned_seq IS NOT NULL ORDER BY f_pinned_seq')
    : []
  const workspaces = readWorkspacesFromTables(db)
  const isInitialized =
    db.hasColumns('t_workspace_state', 'f_singleton') && db.getValue('SELECT 1 FROM t_workspace_state') === 1
  return {
    ownsArchive: isInitialized || archived.length + pinned.length + workspaces.length > 0,
    archived,
    pinned,
    workspaces,
  }
}

function readScheduleTasks(db: SqliteConnection): unknown[] {
  // `t_schedule_tasks` remains, with stale rows, after its migration to `t_storage_records`.
  if (hasDomainRecords(db)) return readDomainRecords(db, 'schedule').map(({ value }) => value)
  if (!db.hasColumns('t_schedule_tasks', 'f_session_id', 'f_status')) return []
  return db.getRows('SELECT f_session_id AS sessionId, f_status AS status FROM t_schedule_tasks')
}

/** Returns empty metadata for other schemas, which have none of these tables. */
export function readDatabaseMetadata(db: SqliteConnection): DatabaseMetadata {
  const records = readDomainRecords(db, 'workspace')
  return {
    ...(records.length ? readMetadataFromRecords(db, records) : readMetadataFromTables(db)),
    scheduled: [...getActiveTaskSessionIds(readScheduleTasks(db))],
  }
}
