/** The store of the session-rdb plugin, schemas 1 to 3. Sessions link to events, which forks can share. */
import { asRecord } from '../../../model/json.ts'
import type { SqliteConnection } from './connection.ts'
import type { Dialect } from './dialect.ts'
import {
  buildHeaderSql,
  buildPayloadFilterSql,
  HEADER_COLUMNS,
  serializeTypeFilter,
  toStoredRows,
} from './event-rows.ts'
import { removeRdbSessions } from './rdb-removal.ts'

const EVENT_JOIN_SQL = 't_session_events link LEFT JOIN t_events event USING (f_event_id)'

const REVISION_SQL = `
  SELECT concat_ws(':', f_store_id, f_incarnation) AS logIdentity,
    concat_ws(':', f_store_id, f_incarnation, f_revision, f_head_event_id) AS fingerprint,
    coalesce((SELECT f_created_at FROM t_events WHERE f_event_id = f_head_event_id), f_created_at) AS modifiedAt
  FROM t_sessions LEFT JOIN t_persistence_state WHERE f_session_id = ?`

function getHeaderLine(db: SqliteConnection, id: string): string | undefined {
  const presetSql = db.hasColumns('t_sessions', 'f_agent_preset') ? 'f_agent_preset' : 'NULL'
  return db.getValue(
    `SELECT ${buildHeaderSql('f_session_id', presetSql, 'f_')} FROM t_sessions WHERE f_session_id = ?`,
    id,
  )
}

const MEASURE_SQL = `
  SELECT total(octet_length(f_data)) AS bytes, max(f_sequence) + 1 AS end FROM ${EVENT_JOIN_SQL}
  WHERE link.f_session_id = ? AND f_sequence >= ?`

const PREFIX_FINGERPRINT_SQL = `
  SELECT f_event_id FROM t_session_events WHERE f_session_id = ? AND f_sequence < ? ORDER BY f_sequence DESC LIMIT 1`

/** Some plugin releases store the whole event as `payload`, and others only its `data`. */
function unwrapPayload(payload: unknown): object {
  if (!['type', 'seq', 'time', 'data'].every((key) => key in asRecord(payload))) return { data: payload }
  // A shared event can have a different `seq` and `surfaceOp` in each session, so the columns override the payload.
  const { type: _type, seq: _seq, time: _time, surfaceOp: _surfaceOp, ...eventFields } = asRecord(payload)
  return eventFields
}

function createRdbDialect(schemaVersion: 1 | 2 | 3): Dialect {
  const isSchema1 = schemaVersion === 1
  const typeColumn = isSchema1 ? 'f_kind' : 'f_type'
  const rowsSql = `
    SELECT f_sequence AS seq, ${typeColumn} AS type, event.f_created_at AS time, octet_length(f_data) AS bytes,
      ${buildPayloadFilterSql(typeColumn, 'f_data')} AS data, ${isSchema1 ? 'event' : 'link'}.f_surface_op AS surfaceOp,
      ${isSchema1 ? 'f_source_event_seqs' : 'NULL'} AS sources,
      ${schemaVersion < 3 ? 'iif(:types IS NULL, f_original_seq, NULL)' : 'NULL'} AS originalSeq
    FROM ${EVENT_JOIN_SQL} WHERE link.f_session_id = :id AND f_sequence >= :from ORDER BY f_sequence`
  const referenceColumns = ['f_surface_op', ...(schemaVersion < 3 ? ['f_original_seq'] : [])]
  const [eventColumns, linkColumns] = isSchema1
    ? [[...referenceColumns, 'f_source_event_seqs'], []]
    : [[], referenceColumns]
  return {
    kind: 'sqlite-rdb',
    columns: {
      t_persistence_state: ['f_store_id'],
      t_sessions: ['session_id', 'incarnation', 'revision', 'head_event_id', ...HEADER_COLUMNS].map(
        (name) => `f_${name}`,
      ),
      t_events: ['f_event_id', 'f_parent_id', 'f_data', 'f_created_at', typeColumn, ...eventColumns],
      t_session_events: ['f_session_id', 'f_event_id', 'f_sequence', ...linkColumns],
    },
    listIds: (db) => db.getColumn('SELECT f_session_id FROM t_sessions ORDER BY f_session_id'),
    getRevision: (db, id) => db.getRow(REVISION_SQL, id),
    getHeaderLine,
    measureRows: (db, id, from) => db.getRow(MEASURE_SQL, id, from),
    iterateRows: (db, id, from, types) =>
      toStoredRows(db.iterateRows(rowsSql, { id, from, types: serializeTypeFilter(types) }), unwrapPayload),
    getPrefixFingerprint: (db, id, position) => db.getValue(PREFIX_FINGERPRINT_SQL, id, position),
    // Schema 1 has no index for the cascade from events, which would scan every link for each event.
    removal: { foreignKeys: !isSchema1, removeSessions: removeRdbSessions },
  }
}

export const rdbDialects = { 1: createRdbDialect(1), 2: createRdbDialect(2), 3: createRdbDialect(3) }
