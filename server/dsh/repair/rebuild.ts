/** The last resort: reduces a log to its conversation. The rules then add the turns, steps and calls around it. */
import { asArray, asRecord } from '../../model/json.ts'
import {
  CONVERSATION_TYPES,
  createRow,
  getData,
  getMessage,
  isAppended,
  isInheritanceMarker,
  type JsonObject,
  omitKeys,
  type ParsedLog,
  pickKeys,
  type Row,
  withEvent,
} from './rows.ts'

const STRUCTURE_TYPES = new Set(['turn/start', 'step/start', 'tool/call', 'subagent/descriptor'])
const BLOCK_KEYS = ['type', 'text', 'attachment', 'id', 'name', 'arguments', 'toolCallId', 'content', 'isError']
const MESSAGE_KEYS = ['id', 'role', 'toolCallId', 'isError']
const SOURCE_KEYS = ['kind', 'plugin', 'provider', 'model', 'callId']

function reduceMessage(row: Row): JsonObject {
  const { content, source, ...message } = getMessage(row)
  const blocks = asArray(content).map(asRecord)
  return {
    ...pickKeys(message, MESSAGE_KEYS),
    content: blocks.filter(({ type }) => !String(type).match(/^tool-(add|remov)/)).map((b) => pickKeys(b, BLOCK_KEYS)),
    source: pickKeys(asRecord(source), SOURCE_KEYS),
  }
}

function reduceData(row: Row): JsonObject | undefined {
  const { type } = row.event
  const data = getData(row)
  if (isInheritanceMarker(row)) return { inherited: true }
  if (STRUCTURE_TYPES.has(type)) return omitKeys(data, ['trigger'])
  if (type === 'turn/end') return { turn: data.turn, reason: { kind: 'completed' } }
  if (type === 'session/title') return { title: data.title, messageSeqs: [], source: { kind: 'user' } }
  if (!CONVERSATION_TYPES.has(type) || !isAppended(row, type)) return undefined
  return type === 'user/message' ? reduceMessage(row) : { turn: 1, step: 1, message: reduceMessage(row) }
}

/** `log` has been through the rules, so its messages have the shape of `format`. */
export function reduceToConversation(log: ParsedLog, format: number): ParsedLog {
  const rows = log.rows.flatMap((row) => {
    const { type, seq, time } = row.event
    const data = reduceData(row)
    const envelope = CONVERSATION_TYPES.has(type) ? { surfaceOp: 'append' } : {}
    return data ? withEvent(row, { type, seq, time, data, ...envelope }) : []
  })
  const index = rows.findIndex(({ event }) => CONVERSATION_TYPES.has(event.type))
  const firstMessage = rows[index]
  if (format >= 3 && firstMessage) {
    // DSH keeps its system prompt in the first message, and fills it in at the next request.
    const source = { kind: 'plugin', plugin: '@deepseek-ai/dsh-system-prompt' }
    const message = { id: 'rebuilt-system-prompt', role: 'system', content: [], source }
    const data = {
      turn: 1,
      step: 1,
      message: format >= 4 ? { ...message, source: { kind: 'system-prompt' } } : message,
    }
    rows.splice(index, 0, createRow(firstMessage, 'system/message', data, { surfaceOp: 'append' }))
  }
  return { ...log, rows, isResequenced: true }
}
