/**
 * 0.1.0 computes a session's title, token counts and modes from its events before it shows the history, and fails if a
 * value has the wrong type. Its validator does not check these values.
 */

import { z } from 'zod'
import { asArray, asRecord, asString, isObject } from '../../../model/json.ts'
import type { Report } from '../findings.ts'
import type { Rule } from '../requirements.ts'
import {
  CONVERSATION_TYPES,
  createTextBlock,
  getData,
  getMessage,
  isCount,
  mapRows,
  type Row,
  withData,
  withMessage,
} from '../rows.ts'

const todoSchema = z.object({ content: z.string(), status: z.enum(['pending', 'in_progress', 'completed']) })
/** Of these types, only the last event counts. */
const LAST_VALUE_SCHEMAS = new Map<string, z.ZodType>([
  ['request/context', z.object({ contextWindow: z.int().positive().optional() })],
  ['session/title', z.object({ title: z.string().min(1).nullable() })],
  ['plan/mode', z.object({ active: z.boolean() })],
  ['todo/write', z.object({ todos: z.array(todoSchema).nullable() })],
])
const PROJECTED_TYPES = new Set([
  ...LAST_VALUE_SCHEMAS.keys(),
  'command/run',
  'permission/preset',
  'sandbox/mode',
  'approval/policy',
  'step/start',
  'step/end',
  'tool/call',
])

function isValidUsage(usage: unknown): boolean {
  const { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens } = asRecord(usage)
  return [inputTokens, outputTokens, cacheReadTokens ?? 0, cacheWriteTokens ?? 0].every(isCount)
}

export const isProjectableChunk = (chunk: unknown) =>
  isObject(chunk) && (chunk.type !== 'usage' || isValidUsage(chunk.usage))

/** Returns `value` itself if DSH can measure it. */
function repairBlock(value: unknown): unknown {
  const block = asRecord(value)
  const { type, text, name, arguments: json, content } = block
  if (type === 'tool-result') {
    const blocks = asArray(content).map(repairBlock)
    const isValid = Array.isArray(content) && blocks.every((each, index) => each === content[index])
    return isValid ? value : { ...block, content: blocks }
  }
  if (type === 'tool-call' && (typeof name !== 'string' || typeof json !== 'string'))
    return { ...block, name: asString(name) ?? 'unknown', arguments: asString(json) ?? JSON.stringify(json ?? {}) }
  const lacksText = (type === 'text' || type === 'reasoning') && typeof text !== 'string'
  return value === null || lacksText ? createTextBlock(JSON.stringify(value)) : value
}

function repairMessage(originalRow: Row, report: Report): Row {
  let row = originalRow
  const { usage } = getData(row)
  if (row.event.type === 'assistant/message' && usage !== undefined && !isValidUsage(usage)) {
    report('unknown-key', row, { field: 'usage' })
    row = withMessage(withData(row, { usage: undefined }), getMessage(row))
  }
  const blocks = asArray(getMessage(row).content)
  const content = blocks.map(repairBlock)
  if (content.every((block, index) => block === blocks[index])) return row
  report('message-field', row, { field: 'content' })
  return withMessage(row, { ...getMessage(row), content })
}

/** A summary or a prune says how many tokens the replacement that follows it directly removes. */
function repairTokenClaim(row: Row, nextRow: Row | undefined, report: Report): Row | Row[] {
  const { shadowedRange, shadowedTokenCount } = getData(row)
  const replacement = nextRow?.event.surfaceOp
  if (!isObject(replacement)) {
    if (shadowedRange !== undefined && shadowedRange !== null) return row
    report('invalid-event', row)
    return []
  }
  const { start, end } = replacement
  const isSameRange = asRecord(shadowedRange).start === start && asRecord(shadowedRange).end === end
  if (isSameRange && isCount(shadowedTokenCount)) return row
  if (isSameRange) report('invalid-value', row, { field: 'shadowedTokenCount' })
  else report('replacement', row)
  return withData(row, { shadowedRange: { start, end }, shadowedTokenCount: 0 })
}

/** Returns the malformed events among the last of their types. A new turn clears the to-do list. */
function findInvalidLastValues(rows: Row[]): Set<Row> {
  const schemas = new Map(LAST_VALUE_SCHEMAS)
  const invalidRows = new Set<Row>()
  for (const row of rows.toReversed()) {
    const { type, data } = row.event
    if (schemas.get(type)?.safeParse(data).success === false) invalidRows.add(row)
    else schemas.delete(type === 'turn/start' ? 'todo/write' : type)
  }
  return invalidRows
}

export const repairProjectedValues: Rule = (log, { checksProjectedValues }, report) => {
  if (!checksProjectedValues || log.header.origin === 'subagent') return log
  const invalidRows = findInvalidLastValues(log.rows)
  return mapRows(log, (row, index) => {
    const { type, data } = row.event
    if (CONVERSATION_TYPES.has(type)) return repairMessage(row, report)
    if (type === 'compaction/summary' || type === 'compaction/prune')
      return repairTokenClaim(row, log.rows[index + 1], report)
    const isInvalid =
      invalidRows.has(row) ||
      (data === null && PROJECTED_TYPES.has(type)) ||
      (type === 'command/done' && getData(row).commandId === undefined) ||
      (type === 'assistant/chunk' && !isProjectableChunk(getData(row).chunk))
    if (isInvalid) report('invalid-event', row)
    return isInvalid ? [] : row
  })
}
