/** The store that DSH shipped from 0.1.0-rc.8 to 0.1.1: schema 17. A fork is a full copy. */
import type { Dialect } from './dialect.ts'
import {
  buildHeaderSql,
  buildPayloadFilterSql,
  HEADER_COLUMNS,
  serializeTypeFilter,
  toStoredRows,
} from './event-rows.ts'

const REVISION_SQL = `
  SELECT concat_ws(':', store_id, incarnation) AS logIdentity, concat_ws(':', store_id, incarnation, revision) AS fingerprint,
    coalesce((SELECT time FROM events WHERE session_id = id ORDER BY seq DESC LIMIT 1), created_at) AS modifiedAt
  FROM sessions LEFT JOIN persistence_state WHERE id = ?`

const HEADER_SQL = `SELECT ${buildHeaderSql('id', 'agent_preset')} FROM sessions WHERE id = ?`

const MEASURE_SQL = `
  SELECT total(octet_length(data)) AS bytes, max(seq) + 1 AS end FROM events WHERE session_id = ? AND seq >= ?`

const ROWS_SQL = `
  SELECT seq, type, time, octet_length(data) AS bytes, ${buildPayloadFilterSql('events.type', 'data')} AS data,
    surface_op AS surfaceOp, source_event_seqs AS sources, ignorable
  FROM events WHERE session_id = :id AND seq >= :from ORDER BY seq`

const PREFIX_FINGERPRINT_SQL = `
  SELECT concat_ws(':', seq, type, time, octet_length(data)) FROM events
  WHERE session_id = ? AND seq < ? ORDER BY seq DESC LIMIT 1`

const LATER_TURN_END_SQL = `SELECT 1 FROM events WHERE session_id = ? AND seq >= ? AND type = 'turn/end' LIMIT 1`

export const officialDialect: Dialect = {
  kind: 'sqlite-official',
  columns: {
    persistence_state: ['store_id'],
    sessions: ['id', 'incarnation', 'revision', 'agent_preset', ...HEADER_COLUMNS],
    events: ['session_id', 'seq', 'type', 'time', 'data', 'source_event_seqs', 'surface_op', 'ignorable'],
  },
  listIds: (db) => db.getColumn('SELECT id FROM sessions ORDER BY id'),
  getRevision: (db, id) => db.getRow(REVISION_SQL, id),
  getHeaderLine: (db, id) => db.getValue(HEADER_SQL, id),
  measureRows: (db, id, from) => db.getRow(MEASURE_SQL, id, from),
  iterateRows: (db, id, from, types) =>
    toStoredRows(db.iterateRows(ROWS_SQL, { id, from, types: serializeTypeFilter(types) })),
  getPrefixFingerprint: (db, id, position) => db.getValue(PREFIX_FINGERPRINT_SQL, id, position),
  isTornTail: (db, id, seq) => !db.getValue(LATER_TURN_END_SQL, id, seq),
  removal: {
    foreignKeys: true,
    removeSessions(db, ids) {
      for (const id of ids) {
        db.runStatement('DELETE FROM events WHERE session_id = ?', id)
        db.runStatement('DELETE FROM sessions WHERE id = ?', id)
      }
    },
  },
}
