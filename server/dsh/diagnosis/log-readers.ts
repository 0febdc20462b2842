/** The three ways in which DSH reads a log, each made of DSH's own decoders and validators. */
import { decodeStorageRecord, KNOWN_SESSION_EVENT_TYPES as FORMAT_0_TYPES } from '@deepseek-ai/dsh-session'
import { SessionFormatEventCollector } from '@deepseek-ai/dsh-session-format'
import { releasedV2SessionFormatCodec, releasedV3SessionFormatCodec } from '@deepseek-ai/dsh-session-format-v2-to-v3'
import { createError } from '../../model/error.ts'
import type { Requirements } from '../repair/requirements.ts'
import { isPacked, type JsonObject, omitKeys, type RawEvent, type Row } from '../repair/rows.ts'
import { restoreFormat0Session, restoreSession } from './restore-session.ts'

export interface LogReader {
  /** DSH refuses a compressed log with a bad row even if no `turn/end` follows it. */
  readonly refusesEveryBadRow: boolean
  /** False once `validate` has consumed state that further rows would need. */
  readonly isResumable: boolean
  /** Throws if DSH cannot decode the row, after which it reads no further one. */
  decodeRow(event: RawEvent): void
  /** Whether `event`, a `turn/end` at or after a bad row, makes DSH refuse the log. By default each one does. */
  detectsTurnEnd?(event: RawEvent): boolean
  /** Throws if DSH refuses what it decoded. `rows` is the skeleton of that. `isGrowing`: more rows will follow. */
  validate(rows: Row[], requirements: Requirements, isGrowing: boolean): void | Promise<void>
}

/** 0.1.0 on format 0. */
export function createFormat0Reader(header: JsonObject): LogReader {
  return {
    refusesEveryBadRow: true,
    isResumable: true,
    decodeRow: (event) => void (isPacked(event) && decodeStorageRecord(event)),
    validate(rows, { knownTypes }) {
      const isLaterType = ({ type }: RawEvent) => knownTypes?.has(type) && !FORMAT_0_TYPES.has(type)
      const events = rows.map(({ event }) => (isLaterType(event) ? { ...event, ignorable: true } : event))
      return restoreFormat0Session(header, events)
    },
  }
}

/** 0.1.5 on format 3, and 0.2.0 on format 4, whose codec is not published but frames rows as format 2 does. */
export function createCurrentReader(header: JsonObject, format: number): LogReader {
  const storedHeader = header.origin === 'side' && format >= 4 ? omitKeys(header, ['origin']) : header
  const decoder =
    format === 3
      ? releasedV3SessionFormatCodec.createDecoder(storedHeader, 'strict')
      : releasedV2SessionFormatCodec.createDecoder({ ...storedHeader, version: 2 }, 'strict')
  return {
    refusesEveryBadRow: true,
    isResumable: true,
    decodeRow: (event) => decoder.decodeRow(event, new SessionFormatEventCollector()),
    validate(rows, { knownTypes }) {
      const events = rows.map(({ event }) => event)
      const unknownEvent = events.find(({ type, ignorable }) => !knownTypes?.has(type) && ignorable !== true)
      if (unknownEvent) throw createError('fault.unknown-event', { eventType: unknownEvent.type })
      restoreSession({ ...decoder.header, version: format }, events, decoder.finish(new SessionFormatEventCollector()))
    },
  }
}
