/** The shape of each message, in the log's format. It also converts a message that was written in another format. */
import { asArray, asRecord, isObject } from '../../../model/json.ts'
import type { Report } from '../findings.ts'
import type { Requirements, Rule } from '../requirements.ts'
import {
  getData,
  getSeq,
  isCount,
  isMessageType,
  isName,
  type JsonObject,
  mapRows,
  mergeFields,
  omitKeys,
  pickKeys,
  type Row,
  withData,
  withEnvelope,
  withMessage,
} from '../rows.ts'
import { keepKnownKeys, type MessageContext, repairContent } from './content-blocks.ts'
import { repairSource } from './message-sources.ts'

const MESSAGE_KEYS = ['id', 'role', 'content', 'source']
const RESULT_KEYS = ['toolCallId', 'content', 'isError']
/** The keys of a message that a pre-release build, or a plugin, wrote directly in the event's `data`. */
const FLAT_KEYS = [...MESSAGE_KEYS, ...RESULT_KEYS, 'callId', 'provenance', 'text']

function repairIdentity(message: JsonObject, role: string, id: string, { note }: MessageContext): JsonObject {
  if (!isName(message.id)) note('message-field', { field: 'id' })
  if (message.role !== role) note('message-field', { field: 'role' })
  return { id: isName(message.id) ? message.id : id, role }
}

function repairMessage(value: unknown, role: string, id: string, context: MessageContext): JsonObject {
  const message = isObject(value) ? value : { content: value }
  const fields = {
    ...repairIdentity(message, role, id, context),
    content: repairContent(message.content ?? message.text, context, role === 'assistant'),
    source: repairSource(message.source ?? message.provenance, role, context),
  }
  return keepKnownKeys({ ...message, ...fields }, MESSAGE_KEYS, context)
}

/** The rule for tool calls makes the call id valid, and the same in the source and the body. */
function repairResult(message: JsonObject, hasError: boolean, id: string, context: MessageContext): JsonObject {
  const { format, isExact, note } = context
  const blocks = asArray(message.content)
  const [wrapper] = blocks.filter((block) => asRecord(block).type === 'tool-result').map(asRecord)
  const isWrapped = wrapper !== undefined && (format <= 3 || message.role !== 'tool')
  if (isWrapped !== format <= 3 || (isWrapped && blocks.length > 1)) note('message-field', { field: 'content' })
  const body = isWrapped ? wrapper : pickKeys(message, RESULT_KEYS)
  const content = [body.content, ...(isWrapped ? [blocks.filter((block) => block !== wrapper)] : [])].flatMap((each) =>
    repairContent(each, context),
  )
  const needsErrorFlag = hasError && (isExact || format >= 3)
  const isError = needsErrorFlag || (isExact && body.isError !== undefined ? Boolean(body.isError) : body.isError)
  if (isError !== body.isError) note('message-field', { field: 'isError' })
  const original = asRecord(message.source)
  if (original.kind !== 'tool') note('message-field', { field: 'source' })

  const callId = original.callId ?? message.callId
  const source = keepKnownKeys(mergeFields(original, { kind: 'tool', callId }), ['kind', 'callId'], context)
  const result = mergeFields(body, { toolCallId: body.toolCallId ?? message.callId, content, isError })
  const fields = { ...repairIdentity(message, format >= 4 ? 'tool' : 'user', id, context), source }
  if (format >= 4) return { ...message, ...omitKeys(result, ['type']), ...fields }
  const block = keepKnownKeys({ type: 'tool-result', ...result }, ['type', ...RESULT_KEYS], context)
  const envelope = isWrapped ? message : omitKeys(message, RESULT_KEYS)
  return keepKnownKeys({ ...envelope, ...fields, content: [block] }, MESSAGE_KEYS, context)
}

function repairRow(row: Row, requirements: Requirements, report: Report): Row {
  const { type, data: payload } = row.event
  const data = getData(row)
  const { format } = requirements
  let isChanged = false
  const context: MessageContext = {
    format,
    isExact: requirements.isExact || (format === 3 && type === 'system/message'),
    note(code, params) {
      isChanged = true
      report(code, row, params)
    },
  }
  const id = `repaired-message-${getSeq(row)}`

  if (type === 'agent/inbox/spliced') {
    if (!context.isExact || !Array.isArray(data.inserted)) return row
    const inserted = data.inserted.map((message, index) => repairMessage(message, 'user', `${id}-${index}`, context))
    return isChanged ? withData(row, { inserted }) : row
  }
  const [role = ''] = type.split('/')
  const isNested = role === 'user' ? data.content === undefined && 'message' in data : data.message !== undefined
  if (isNested === (role === 'user')) context.note('message-field', { field: 'message' })
  const flatMessage = role === 'user' || !isObject(payload) ? payload : pickKeys(data, FLAT_KEYS)
  const original = isNested ? data.message : flatMessage
  const message =
    role === 'tool'
      ? repairResult(isObject(original) ? original : { content: original }, data.error !== undefined, id, context)
      : repairMessage(original, role, id, context)
  if (!isChanged) return row
  const otherData = isNested ? data : omitKeys(isObject(payload) ? payload : {}, FLAT_KEYS)
  return withMessage(withEnvelope(row, { data: otherData }), message)
}

/** From format 2, an assistant or system message must name its step, and the former holds its own chunks. */
function repairSettlement(row: Row, format: number, report: Report): Row {
  const isAnswer = row.event.type === 'assistant/message'
  if (format < 2 || (!isAnswer && row.event.type !== 'system/message')) return row
  const data = getData(row)
  const getNumber = (value: unknown) => (isCount(value) && value > 0 ? value : 1)
  const fields = {
    turn: getNumber(data.turn),
    step: getNumber(data.step),
    ...(isAnswer && { stream: asArray(data.stream) }),
  }
  const [field] = Object.entries(fields).find(([key, value]) => value !== data[key]) ?? []
  if (field) report('message-field', row, { field })
  return field ? withData(row, fields) : row
}

export const repairMessages: Rule = (log, requirements, report) =>
  mapRows(log, (row) => {
    const { type } = row.event
    if (!isMessageType(type, requirements.format) && type !== 'agent/inbox/spliced') return row
    return repairSettlement(repairRow(row, requirements, report), requirements.format, report)
  })
