/** Removes the keys that DSH rejects in a payload. An event that still fails is removed, unless the log needs it. */

import { RELEASED_V0_EVENT_DISPOSITIONS } from '@deepseek-ai/dsh-session-format-v0-to-v1'
import { RELEASED_V2_EVENT_DISPOSITIONS } from '@deepseek-ai/dsh-session-format-v1-to-v2'
import { asRecord, isObject } from '../../../model/json.ts'
import type { Report } from '../findings.ts'
import { isMigratable, isOpenable, removeRejectedKeys } from '../probes.ts'
import type { Requirements, Rule } from '../requirements.ts'
import {
  getData,
  isChunk,
  isCount,
  isMessageType,
  isName,
  type JsonObject,
  listOtherKeys,
  mapRows,
  mergeFields,
  omitKeys,
  pickKeys,
  type Row,
  withEnvelope,
} from '../rows.ts'

const USAGE_KEYS = ['input', 'output', 'total', 'cacheRead', 'cacheWrite', 'reasoning'].map((name) => `${name}Tokens`)
/** Apart from messages, the types whose payload a release checks when it opens a log of its own format. */
const OPENED_TYPES = new Set(['request/header', 'assistant/attempt', 'system/message'])

type Accepts = (data: JsonObject) => boolean

function createProbe({ event: { type, data } }: Row, { format, isExact }: Requirements): Accepts | undefined {
  const isTurnBoundary = type === 'turn/end' || (type === 'turn/start' && 'trigger' in asRecord(data))
  // The descriptor's version may stay 2 until the upgrade.
  const fields = type === 'subagent/descriptor' ? { version: 3 } : {}
  if (isExact || (format === 0 && isTurnBoundary))
    return (candidate) =>
      isMigratable({ type, data: { ...candidate, ...fields } }, format) && !(isTurnBoundary && candidate.turn === 0)
  const isOpened = OPENED_TYPES.has(type) && (format >= 3 || type === 'request/header')
  return isOpened ? (candidate) => isOpenable({ type, data: candidate }, format) : undefined
}

/** Removes the keys that DSH's tables do not list, however many they are. */
function removeUnlistedKeys(row: Row, format: number): { value: JsonObject; fields: string[] } {
  const data = getData(row)
  const disposition = (format === 2 ? RELEASED_V2_EVENT_DISPOSITIONS : RELEASED_V0_EVENT_DISPOSITIONS)[row.event.type]
  if (!disposition || format > 2) return { value: data, fields: [] }
  const keys = listOtherKeys(data, [...disposition.required, ...disposition.optional])
  const usageKeys = isObject(data.usage) && !keys.includes('usage') ? listOtherKeys(data.usage, USAGE_KEYS) : []
  const usage = usageKeys.length ? { usage: omitKeys(asRecord(data.usage), usageKeys) } : {}
  return { value: { ...omitKeys(data, keys), ...usage }, fields: [...keys, ...usageKeys.map((key) => `usage.${key}`)] }
}

/** The fields that make an event valid with the least loss. `turn` is that of the last `turn/start`. */
function createFallbackFields(type: string, data: JsonObject, turn: number): JsonObject {
  switch (type) {
    case 'turn/start':
      return { turn }
    case 'turn/end':
      return { turn, reason: { kind: asRecord(data.reason).kind === 'completed' ? 'completed' : 'interrupted' } }
    case 'session/title':
      return { messageSeqs: [], source: { kind: 'user' } }
    case 'request/header':
      return { reason: 'resume' }
    case 'subagent/descriptor':
      return { mode: 'one-shot', provider: isName(data.provider) ? data.provider : 'spawn' }
    case 'assistant/message':
      return { usage: undefined, interrupted: undefined, stream: data.stream && [] }
    case 'tool/result':
      return { error: undefined }
    default:
      return {}
  }
}

function repairPayload(row: Row, accepts: Accepts, turn: number, format: number, report: Report): Row | Row[] {
  const { type } = row.event
  const listed = removeUnlistedKeys(row, format)
  const findAccepted = (data: JsonObject) =>
    accepts(data) ? { value: data, fields: [] } : removeRejectedKeys(data, accepts)
  const fallbackFields = createFallbackFields(type, listed.value, turn)
  const pruned = findAccepted(listed.value)
  const repaired = pruned ?? findAccepted(mergeFields(listed.value, fallbackFields))
  // The verification of the repair decides about a message, which is never removed.
  if (!repaired && isMessageType(type, format)) return row
  if (!repaired) {
    report('invalid-event', row)
    return []
  }
  for (const field of [...listed.fields, ...repaired.fields]) report('unknown-key', row, { field })
  const replacedKeys = pruned ? [] : Object.keys(pickKeys(listed.value, Object.keys(fallbackFields)))
  if (!pruned) report('invalid-value', row, { field: replacedKeys.join(', ') || 'data' })
  return withEnvelope(row, { data: repaired.value })
}

export const repairPayloads: Rule = (log, requirements, report) => {
  let turn = 1
  return mapRows(log, (row) => {
    const data = getData(row)
    if (row.event.type === 'turn/start' && isCount(data.turn)) turn = Math.max(data.turn, 1)
    const accepts = isChunk(row.event) ? undefined : createProbe(row, requirements)
    return !accepts || accepts(data) ? row : repairPayload(row, accepts, turn, requirements.format, report)
  })
}
