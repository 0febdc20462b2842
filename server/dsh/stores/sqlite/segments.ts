/** The store of DSH 0.2.3, schema 1. Frames are immutable, and a fork continues its source session's segment. */

import { createError } from '../../../model/error.ts'
import { asRecord } from '../../../model/json.ts'
import type { LogEvent } from '../store.ts'
import type { SqliteConnection } from './connection.ts'
import type { Dialect, StoredRow } from './dialect.ts'
import { decompressPayload } from './payload.ts'

const REVISION_SQL = `
  SELECT tail_segment_uuid AS logIdentity,
    concat_ws(':', tail_segment_uuid,
      (SELECT end_seq FROM frames WHERE segment_uuid = tail_segment_uuid ORDER BY start_seq DESC LIMIT 1)) AS fingerprint,
    coalesce(iif(json_valid(header), header ->> 'createdAt', NULL), 0) AS modifiedAt
  FROM traces WHERE trace_uuid = ?`

const MEASURE_SQL = `
  SELECT total(octet_length(payload)) AS bytes, max(end_seq) AS end
  FROM traces JOIN frames ON segment_uuid = tail_segment_uuid WHERE trace_uuid = ? AND start_seq >= ?`

const SEGMENT_SQL = `
  SELECT base_seq AS base, parent_segment_uuid AS parent, parent_end_seq AS parentEnd FROM segments WHERE segment_uuid = ?`

const FRAMES_SQL = `
  SELECT start_seq AS start, end_seq AS end, codec, payload FROM frames
  WHERE segment_uuid = ? AND start_seq >= ? AND start_seq < ? ORDER BY start_seq`

interface Segment {
  uuid: string
  base: number
  /** The number of the segment's events that belong to the session. */
  eventCount: number
}

interface Frame {
  start: number
  end: number
  codec: number
  payload: Buffer
}

const getTailSegmentUuid = (db: SqliteConnection, id: string) =>
  db.getValue<string>('SELECT tail_segment_uuid FROM traces WHERE trace_uuid = ?', id)

/**
 * Returns the segments with events from seq `from` on, oldest first. A broken chain is truncated, which the reader
 * reports as a sequence gap.
 */
function readSegmentChain(db: SqliteConnection, id: string, from: number): Segment[] {
  const segmentsByUuid = new Map<string, Segment>()
  let eventCount = Number.MAX_SAFE_INTEGER
  for (let uuid = getTailSegmentUuid(db, id); uuid && !segmentsByUuid.has(uuid);) {
    const row = db.getRow<{ base: number; parent: string | null; parentEnd: number }>(SEGMENT_SQL, uuid)
    if (!row) break
    segmentsByUuid.set(uuid, { uuid, base: row.base, eventCount })
    uuid = row.base > from ? (row.parent ?? undefined) : undefined
    eventCount = row.parentEnd
  }
  return [...segmentsByUuid.values()].reverse()
}

async function decodeFrameEvents({ codec, payload }: Frame, eventCount: number): Promise<LogEvent[]> {
  if (codec > 1) throw createError('database.unknown-codec', { codec })
  const lines = (codec === 1 ? await decompressPayload(payload) : payload.toString()).split('\n', eventCount)
  const events = lines.map((line) => JSON.parse(line))
  if (events.length < eventCount || events.some((event) => typeof asRecord(event).type !== 'string'))
    throw createError('database.frame-mismatch')
  return events
}

function* iterateRows(db: SqliteConnection, id: string, from: number): Iterable<StoredRow> {
  for (const { uuid, base, eventCount } of readSegmentChain(db, id, from)) {
    for (const frame of db.iterateRows<Frame>(FRAMES_SQL, uuid, from - base, eventCount)) {
      // A fork can start in the middle of a frame.
      const end = Math.min(frame.end, eventCount)
      const decodeEvents = () => decodeFrameEvents(frame, end - frame.start)
      yield { seq: base + frame.start, end: base + end, bytes: frame.payload.length, decodeEvents }
    }
  }
}

export const segmentsDialect: Dialect = {
  kind: 'sqlite-segments',
  columns: {
    traces: ['trace_uuid', 'header', 'tail_segment_uuid'],
    segments: ['segment_uuid', 'parent_segment_uuid', 'parent_end_seq', 'base_seq'],
    frames: ['segment_uuid', 'start_seq', 'end_seq', 'codec', 'payload'],
  },
  listIds: (db) => db.getColumn('SELECT trace_uuid FROM traces ORDER BY trace_uuid'),
  getRevision: (db, id) => db.getRow(REVISION_SQL, id),
  getHeaderLine: (db, id) =>
    db.getValue(`SELECT json_set(header, '$.type', 'session') FROM traces WHERE trace_uuid = ?`, id),
  measureRows: (db, id, from) => db.getRow(MEASURE_SQL, id, from),
  iterateRows,
  getPrefixFingerprint: getTailSegmentUuid,
}
