/** Each row's envelope, and the events of types that the release does not know. */

import { decodeStorageRecord } from '@deepseek-ai/dsh-session'
import { isObject } from '../../../model/json.ts'
import { isAccepted } from '../probes.ts'
import { FORMAT_TYPES, type Rule } from '../requirements.ts'
import {
  isMessageType,
  isPacked,
  type JsonObject,
  listOtherKeys,
  mapRows,
  omitKeys,
  withEnvelope,
  withEvent,
} from '../rows.ts'

const ENVELOPE_KEYS = ['type', 'seq', 'time', 'data', 'ignorable']
const MESSAGE_ENVELOPE_KEYS = [...ENVELOPE_KEYS, 'surfaceOp', 'sourceEventSeqs']
/** No release reads a log that holds one of these, even if it is marked `ignorable`. */
const RETIRED_TYPES = ['request/header-delta', 'mode/set']

export const repairEnvelopes: Rule = (log, { format }, report) => {
  let time = log.header.createdAt
  return mapRows(log, (row) => {
    const { event } = row
    if (isPacked(event)) {
      // The message that follows repeats the chunks.
      if (format <= 1 && isAccepted(() => decodeStorageRecord(event))) return row
      report('invalid-event', row)
      return []
    }
    const isKnown = FORMAT_TYPES[format]?.has(event.type)
    const mayCite = isMessageType(event.type, format) || (format >= 3 && !isKnown)
    const otherKeys = listOtherKeys(event, mayCite ? MESSAGE_ENVELOPE_KEYS : ENVELOPE_KEYS)
    for (const field of otherKeys) report('unknown-key', row, { field })

    const validFields: JsonObject = {}
    if (Number.isSafeInteger(event.time)) time = event.time
    else validFields.time = time
    if (event.ignorable !== undefined && event.ignorable !== true) validFields.ignorable = undefined
    // A prompt that is only a string is left to the message rule.
    const isInvalidPayload = isKnown && !isObject(event.data) && !isMessageType(event.type, format)
    if (event.data === undefined || isInvalidPayload) validFields.data = {}
    for (const field of Object.keys(validFields)) report('invalid-value', row, { field })
    if (!otherKeys.length && !Object.keys(validFields).length) return row
    return withEnvelope(withEvent(row, omitKeys(event, otherKeys)), validFields)
  })
}

export const repairUnknownEvents: Rule = (log, { format, isExact, knownTypes }, report) =>
  mapRows(log, (row) => {
    const { event } = row
    if (isPacked(event)) return row
    if (isExact ? !FORMAT_TYPES[format]?.has(event.type) : format === 0 && RETIRED_TYPES.includes(event.type)) {
      report('unsupported-event', row)
      return []
    }
    if (!knownTypes || knownTypes.has(event.type) || event.ignorable === true) return row
    report('unknown-event', row)
    return withEnvelope(row, { ignorable: true })
  })
