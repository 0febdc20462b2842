/** SQL and row decoding shared by the official and session-rdb dialects, which store one event per row. */

import { createError } from '../../../model/error.ts'
import type { EventTypeFilter, StoredEvent, StoredRow } from './dialect.ts'
import { decompressPayload } from './payload.ts'

export const HEADER_COLUMNS = [
  'version',
  'created_at',
  'cwd',
  'parent_session',
  'origin',
  'seed_length',
  'delegation_depth',
]

/**
 * Builds the SQL expression for a header line from `HEADER_COLUMNS`, each prefixed with `prefix`. The preset is a
 * parameter because some schemas have no such column.
 */
export const buildHeaderSql = (idColumn: string, presetSql: string, prefix = '') => `
  json_object('type', 'session', 'version', ${prefix}version, 'id', ${idColumn}, 'createdAt', ${prefix}created_at,
    'cwd', ${prefix}cwd, 'parentSession', ${prefix}parent_session, 'origin', ${prefix}origin,
    'seedLength', ${prefix}seed_length,
    'isSeeded', json(iif(${prefix}version >= 2 AND ${prefix}seed_length IS NOT NULL, 'true', 'false')),
    'delegationDepth', coalesce(${prefix}delegation_depth, 0), 'agentPreset', ${presetSql})`

/** Builds SQL that reads `dataColumn` only if `typeColumn` is in `:types`, the result of `serializeTypeFilter`. */
export const buildPayloadFilterSql = (typeColumn: string, dataColumn: string) =>
  `iif(:types IS NULL OR ${typeColumn} IN (SELECT value FROM json_each(:types)), ${dataColumn}, NULL)`

export const serializeTypeFilter = (types: EventTypeFilter) => (types ? JSON.stringify([...types]) : null)

export interface EventRecord {
  seq: number
  /** Null if the referenced event row is missing. */
  type: string | null
  time: number
  bytes: number | null
  data: string | Buffer | null
  surfaceOp: string | null
  /** The event's `sourceEventSeqs`: JSON in a string, or varints in a buffer. */
  sources: string | Buffer | null
  originalSeq?: number | null
  /** 0 marks a packed row. */
  ignorable?: number | null
}

/** Decodes LEB128 varints. The first value is absolute, and each later one is a zigzag-encoded delta. */
function decodeVarints(bytes: Buffer): number[] {
  const seqs: number[] = []
  let [value, scale] = [0, 1]
  for (const byte of bytes) {
    value += (byte & 127) * scale
    scale *= 128
    if (byte & 128) continue
    const previousSeq = seqs.at(-1)
    seqs.push(previousSeq === undefined ? value : previousSeq + (value % 2 ? -(value + 1) / 2 : value / 2))
    ;[value, scale] = [0, 1]
  }
  return seqs
}

/** `unwrapPayload` extracts the event's fields from the parsed payload. */
export function* toStoredRows(
  records: Iterable<EventRecord>,
  unwrapPayload = (data: unknown): object => ({ data }),
): Iterable<StoredRow> {
  for (const { seq, type, time, bytes, data, surfaceOp, sources, originalSeq, ignorable } of records) {
    const packed = ignorable === 0
    const decodeEvents = async (): Promise<StoredEvent[]> => {
      if (type === null || data === null) throw createError('database.missing-row')
      const event = {
        type,
        ...(packed ? { seq0: seq, time0: time } : { seq, time }),
        ...unwrapPayload(JSON.parse(typeof data === 'string' ? data : await decompressPayload(data))),
        ...(sources && { sourceEventSeqs: typeof sources === 'string' ? JSON.parse(sources) : decodeVarints(sources) }),
        ...(surfaceOp && { surfaceOp: JSON.parse(surfaceOp) }),
        ...(ignorable === 1 && { ignorable: true }),
        ...(typeof originalSeq === 'number' && { originalSeq }),
      }
      return [event]
    }
    const isRequested = data !== null || type === null
    yield { seq, end: seq + 1, packed, bytes: bytes ?? 0, decodeEvents: isRequested ? decodeEvents : undefined }
  }
}
