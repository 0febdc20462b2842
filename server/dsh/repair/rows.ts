/** A log as the repair rules see it. Rows and events are never mutated, so an unchanged row keeps its identity. */

import { isDeepStrictEqual } from 'node:util'
import { asArray, asRecord, isObject } from '../../model/json.ts'

export type JsonObject = Record<string, unknown>
export type RawEvent = JsonObject & { type: string }

export interface Row {
  event: RawEvent
  /** The seq that the row had in the file. Absent for a row that a rule added. */
  origin?: number
  /** The row's bytes, with its newline, while `event` is unchanged. */
  line?: Buffer
  /** Formats 0 and 1: the row is within the header's `seedLength`. */
  isInherited?: boolean
}

export interface ParsedLog {
  header: JsonObject
  rows: Row[]
  /** Rows were missing, repeated or recovered, so the log's turns and calls cannot be trusted. */
  isResequenced?: boolean
}

const PACKED_TYPES = new Set(['text-chunks', 'reasoning-chunks', 'tool-call-chunks'])
export const BOUNDARY_TYPES = new Set(['turn/start', 'turn/end', 'step/start', 'step/end'])
export const CONVERSATION_TYPES = new Set(['user/message', 'assistant/message', 'tool/result'])
/** The start of the id of a tool result that DSH or a repair wrote in place of a missing one. */
export const PLACEHOLDER_ID_PREFIX = 'interrupted-tool-result-'

export const isCount = (value: unknown): value is number =>
  Number.isSafeInteger(value) && (value as number) >= 0 && !Object.is(value, -0)
export const isName = (value: unknown): value is string => typeof value === 'string' && value !== ''

export const isPacked = ({ type }: RawEvent) => PACKED_TYPES.has(type)
export const isChunk = (event: RawEvent) => event.type === 'assistant/chunk' || isPacked(event)
/** Whether `event` ends the attempt whose chunks precede it. */
export const endsAttempt = ({ type }: RawEvent) =>
  ['assistant/message', 'step/end', 'turn/end', 'llm/retry', 'llm/retry-started'].includes(type)

export const getData = ({ event }: Pick<Row, 'event'>) => asRecord(event.data)
export const getFirstSeq = (event: RawEvent) => (isPacked(event) ? event.seq0 : event.seq)
/** Valid once the log is numbered. */
export const getSeq = ({ event }: Row) => getFirstSeq(event) as number
export const getTime = ({ event }: Row) => (isPacked(event) ? event.time0 : event.time) as number

export function countSeqs(event: RawEvent): number {
  if (!isPacked(event)) return 1
  const { texts, args } = asRecord(event.data)
  return asArray(texts ?? args).length || 1
}

export const isMessageType = (type: string, format: number) =>
  CONVERSATION_TYPES.has(type) ||
  (format >= 3 && type === 'system/message') ||
  (format >= 4 && type === 'developer/message')

export const isAppended = ({ event }: Pick<Row, 'event'>, type: string) =>
  event.type === type && !isObject(event.surfaceOp)

export const getMessage = (row: Pick<Row, 'event'>) =>
  row.event.type === 'user/message' ? getData(row) : asRecord(getData(row).message)

export const isPlaceholderResult = (row: Pick<Row, 'event'>) =>
  row.event.type === 'tool/result' && String(getMessage(row).id).startsWith(PLACEHOLDER_ID_PREFIX)

const filterKeys = (value: JsonObject, isKept: (key: string) => boolean) =>
  Object.fromEntries(Object.entries(value).filter(([key, member]) => member !== undefined && isKept(key)))
export const pickKeys = (value: JsonObject, keys: readonly string[]) => filterKeys(value, (key) => keys.includes(key))
export const omitKeys = (value: JsonObject, keys: readonly string[]) => filterKeys(value, (key) => !keys.includes(key))
export const listOtherKeys = (value: JsonObject, keys: readonly string[]) =>
  Object.keys(value).filter((key) => !keys.includes(key))

export const hasFields = (value: JsonObject, fields: JsonObject) =>
  Object.entries(fields).every(([key, field]) => isDeepStrictEqual(value[key], field))

/** Returns `value` with `fields`. A field that is undefined is removed. */
export const mergeFields = (value: JsonObject, fields: JsonObject) => omitKeys({ ...value, ...fields }, [])

export const withEvent = ({ origin, isInherited }: Row, event: JsonObject): Row => ({
  event: event as RawEvent,
  origin,
  isInherited,
})
export const withEnvelope = (row: Row, fields: JsonObject) => withEvent(row, mergeFields(row.event, fields))
export const withData = (row: Row, fields: JsonObject) => withEnvelope(row, { data: mergeFields(getData(row), fields) })

/** An assistant message no longer agrees with its chunks afterwards, so it stops citing or embedding them. */
export function withMessage(row: Row, message: JsonObject): Row {
  if (row.event.type === 'user/message') return withEnvelope(row, { data: message })
  if (!isAppended(row, 'assistant/message')) return withData(row, { message })
  const changedRow = withData(row, { message, stream: getData(row).stream && [] })
  return withEnvelope(changedRow, { sourceEventSeqs: row.event.sourceEventSeqs && [] })
}

/** Creates a row with the time of `neighbor`. It gets its seq when the log is next numbered. */
export const createRow = (neighbor: Row, type: string, data: JsonObject, envelope?: JsonObject): Row => ({
  event: { type, seq: undefined, time: getTime(neighbor), data, ...envelope },
})

export const createTextBlock = (text: string) => ({ type: 'text', text })

export const createPluginSource = (plugin: string, format: number) =>
  format >= 4 ? { kind: `plugin:${plugin}` } : { kind: 'plugin', plugin }

export const isInheritanceMarker = (row: Row) =>
  row.event.type === 'session/end-seed' && getData(row).inherited === true

/** Returns the index of the first row that the session did not inherit. */
export const findFirstOwnRow = ({ rows }: ParsedLog) =>
  rows.findLastIndex((row) => row.isInherited || isInheritanceMarker(row)) + 1

/** Replaces each row with the result of `mapRow`, which is an empty array to remove it. */
export const mapRows = (log: ParsedLog, mapRow: (row: Row, index: number) => Row | Row[]): ParsedLog => ({
  ...log,
  rows: log.rows.flatMap(mapRow),
})
