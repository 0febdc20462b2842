/** Writes a session's rows in the layout of each kind of database. */
import { randomUUID } from 'node:crypto'
import { compress } from '@mongodb-js/zstd'
import type { Database } from 'better-sqlite3'
import type { LogBuilder } from '../../server/demo/log-builder.ts'

const MIN_COMPRESSED_LENGTH = 4096
const EVENTS_PER_FRAME = 8

const toJson = (value: unknown) => (value === undefined ? null : JSON.stringify(value))

function encodeVarints(seqs: number[]) {
  const bytes: number[] = []
  for (const [index, seq] of seqs.entries()) {
    const delta = seq - seqs[index - 1]
    let value = index ? Math.abs(delta) * 2 - Number(delta < 0) : seq
    for (; value > 127; value >>= 7) bytes.push((value & 127) | 128)
    bytes.push(value)
  }
  return Buffer.from(bytes)
}

function createStatementRunner(db: Database) {
  const statements = new Map()
  const prepare = (source: string) => statements.get(source) ?? statements.set(source, db.prepare(source)).get(source)
  const run = (source: string, ...values: unknown[]) => prepare(source).run(...values)
  const get = (source: string, ...values: unknown[]) => prepare(source).get(...values)
  const insert = (table: string, row: object, prefix = '') => {
    const names = Object.keys(row)
    const values = Object.values(row).map((value) => value ?? null)
    run(`INSERT INTO ${table} (${names.map((name) => prefix + name)}) VALUES (${names.map(() => '?')})`, values)
  }
  return { run, get, insert }
}

const buildHeaderRow = ({ header, depth }: LogBuilder) => ({
  version: header.version,
  created_at: header.createdAt,
  cwd: header.cwd,
  parent_session: header.parentSession,
  seed_length: header.seedLength,
  origin: header.origin,
  delegation_depth: depth,
  incarnation: randomUUID(),
  revision: 0,
})

function createOfficialWriter(db: Database) {
  const { run, get, insert } = createStatementRunner(db)
  const incrementRevision = (id: string) => run('UPDATE sessions SET revision = revision + 1 WHERE id = ?', id)
  return {
    async saveLog(log: LogBuilder) {
      const { id } = log.header
      if (!get('SELECT 1 FROM sessions WHERE id = ?', id)) insert('sessions', { id, ...buildHeaderRow(log) })
      const { stored } = get('SELECT count(*) AS stored FROM events WHERE session_id = ?', id)
      for (const line of log.lines.slice(stored)) {
        const { type, seq, seq0, time, time0, data, surfaceOp, sourceEventSeqs } = JSON.parse(line)
        const text = JSON.stringify(data)
        const payload = text.length < MIN_COMPRESSED_LENGTH ? text : await compress(Buffer.from(text))
        const position = seq === undefined ? { seq: seq0, time: time0, ignorable: 0 } : { seq, time }
        const surfaceColumns = {
          surface_op: toJson(surfaceOp),
          source_event_seqs: sourceEventSeqs && encodeVarints(sourceEventSeqs),
        }
        insert('events', { session_id: id, type, ...position, data: payload, ...surfaceColumns })
      }
      incrementRevision(id)
    },
    truncateSession(id: string, length: number) {
      run('DELETE FROM events WHERE session_id = ? AND seq >= ?', id, length)
      incrementRevision(id)
    },
    recreateSession: (id: string, uuid: string) => run('UPDATE sessions SET incarnation = ? WHERE id = ?', uuid, id),
  }
}

function createRdbWriter(db: Database, version: number) {
  const { run, get, insert } = createStatementRunner(db)
  const findEventId = (id: string | undefined, seq: number) =>
    get('SELECT f_event_id AS id FROM t_session_events WHERE f_session_id = ? AND f_sequence = ?', id, seq)?.id
  const setHead = (id: string, seq: number) =>
    run(
      'UPDATE t_sessions SET f_head_event_id = ?, f_head_sequence = ?, f_revision = f_revision + 1 WHERE f_session_id = ?',
      findEventId(id, seq) ?? '',
      seq,
      id,
    )
  return {
    async saveLog(log: LogBuilder) {
      const { id, parentSession, seedLength = 0 } = log.header
      const sessionRow = get('SELECT f_head_sequence AS head FROM t_sessions WHERE f_session_id = ?', id)
      if (!sessionRow) insert('t_sessions', { session_id: id, ...buildHeaderRow(log) }, 'f_')
      for (let seq = (sessionRow?.head ?? -1) + 1; seq < log.lines.length; seq++) {
        const { type, time, data, surfaceOp, sourceEventSeqs } = JSON.parse(log.lines[seq])
        const surface = { surface_op: toJson(surfaceOp) }
        const sharedEventId = version > 1 && seq < seedLength ? findEventId(parentSession, seq) : undefined
        const event_id = sharedEventId ?? randomUUID()
        const version1Columns = {
          kind: type,
          original_seq: seq,
          source_event_seqs: toJson(sourceEventSeqs),
          ...surface,
        }
        const typeColumns = version === 1 ? version1Columns : { type }
        const payload = { data: version === 3 ? log.lines[seq] : toJson(data), encoding: 'json', created_at: time }
        if (!sharedEventId)
          insert('t_events', { event_id, parent_id: findEventId(id, seq - 1) ?? '', ...typeColumns, ...payload }, 'f_')
        const link = { ...(version > 1 && surface), ...(version === 2 && { original_seq: seq }) }
        insert('t_session_events', { session_id: id, event_id, sequence: seq, ...link }, 'f_')
      }
      setHead(id, log.lines.length - 1)
    },
    truncateSession(id: string, length: number) {
      run('DELETE FROM t_session_events WHERE f_session_id = ? AND f_sequence >= ?', id, length)
      setHead(id, length - 1)
    },
    recreateSession: (id: string, uuid: string) =>
      run('UPDATE t_sessions SET f_incarnation = ? WHERE f_session_id = ?', uuid, id),
  }
}

function createSegmentsWriter(db: Database) {
  const { run, get, insert } = createStatementRunner(db)
  const findSegment = (uuid: string) =>
    get(
      `SELECT segment_uuid AS uuid, parent_segment_uuid AS parent, base_seq AS base,
         (SELECT coalesce(max(end_seq), 0) FROM frames WHERE segment_uuid = s.segment_uuid) AS length
       FROM segments s WHERE segment_uuid = ?`,
      uuid,
    )
  const findTailSegment = (id?: string) =>
    findSegment(get('SELECT tail_segment_uuid AS uuid FROM traces WHERE trace_uuid = ?', id)?.uuid)
  /** Inserts a segment that continues the first `length` events of session `id`, and returns its UUID. */
  const createBranch = (id: string | undefined, length: number, uuid: string = randomUUID()) => {
    let parent = length ? findTailSegment(id) : undefined
    while (parent && parent.base > length) parent = findSegment(parent.parent)
    const parentColumns = parent && { parent_segment_uuid: parent.uuid, parent_end_seq: length - parent.base }
    insert('segments', { segment_uuid: uuid, base_seq: parent ? length : 0, ...parentColumns })
    return uuid
  }
  const setTailSegment = (id: string, uuid: string) =>
    run('UPDATE traces SET tail_segment_uuid = ? WHERE trace_uuid = ?', uuid, id)
  return {
    async saveLog(log: LogBuilder) {
      const { id, parentSession, seedLength = 0 } = log.header
      const header = toJson({ ...JSON.parse(log.headerLine), type: undefined })
      if (!findTailSegment(id))
        insert('traces', {
          trace_uuid: id,
          header,
          tail_segment_uuid: createBranch(parentSession, seedLength),
          inherited_count: seedLength,
        })
      const { uuid, base, length } = findTailSegment(id)
      for (let start = length; base + start < log.lines.length; start += EVENTS_PER_FRAME) {
        const lines = log.lines.slice(base + start, base + start + EVENTS_PER_FRAME)
        const plain = Buffer.from(lines.join('\n'))
        const stored =
          plain.length < MIN_COMPRESSED_LENGTH
            ? { codec: 0, payload: plain }
            : { codec: 1, payload: await compress(plain) }
        insert('frames', { segment_uuid: uuid, start_seq: start, end_seq: start + lines.length, ...stored })
      }
    },
    truncateSession: (id: string, length: number) => setTailSegment(id, createBranch(id, length)),
    recreateSession: (id: string, uuid: string) =>
      setTailSegment(id, createBranch(id, findTailSegment(id).base + findTailSegment(id).length, uuid)),
  }
}

export const WRITERS = {
  official: createOfficialWriter,
  rdb1: (db: Database) => createRdbWriter(db, 1),
  rdb2: (db: Database) => createRdbWriter(db, 2),
  rdb3: (db: Database) => createRdbWriter(db, 3),
  segments: createSegmentsWriter,
}
