/** Turns a message's `content` into an array of blocks that the release accepts, and keeps every text in it. */
import { asRecord, asString, isObject } from '../../../model/json.ts'
import type { MessageParams } from '../../../model/messages/template.ts'
import type { FindingCode } from '../findings.ts'
import { isMigratableMessage, removeRejectedKeys } from '../probes.ts'
import type { Requirements } from '../requirements.ts'
import { createTextBlock, type JsonObject, listOtherKeys, pickKeys } from '../rows.ts'

export interface MessageContext extends Pick<Requirements, 'format' | 'isExact'> {
  /** Records a change to the message. */
  note(code: FindingCode, params: MessageParams): void
}

const BLOCK_KEYS = new Map([
  ['text', ['type', 'text']],
  ['reasoning', ['type', 'text']],
  ['image', ['type', 'attachment']],
  ['file', ['type', 'attachment']],
  ['tool-call', ['type', 'id', 'name', 'arguments']],
])

export function keepKnownKeys(value: JsonObject, keys: string[], { isExact, note }: MessageContext): JsonObject {
  const otherKeys = isExact ? listOtherKeys(value, keys) : []
  for (const field of otherKeys) note('unknown-key', { field })
  return otherKeys.length ? pickKeys(value, keys) : value
}

function convertToText(block: unknown, { note }: MessageContext): JsonObject {
  const { type, text, ...otherFields } = asRecord(block)
  note('content-block', { name: asString(type) ?? typeof block })
  if (typeof block === 'string') return createTextBlock(block)
  return createTextBlock(typeof text === 'string' && !Object.keys(otherFields).length ? text : JSON.stringify(block))
}

function repairBlock(block: unknown, context: MessageContext, allowsCalls: boolean): JsonObject {
  if (!isObject(block)) return convertToText(block, context)
  const { format, isExact, note } = context
  if (!isExact) return block
  // The rule for tool calls gives a call its id, name and arguments.
  const accepts = (candidate: JsonObject) =>
    (allowsCalls && candidate.type === 'tool-call') ||
    (['text', 'reasoning'].includes(candidate.type as string)
      ? typeof candidate.text === 'string'
      : isMigratableMessage('user', { content: [candidate] }, format))
  const keys = BLOCK_KEYS.get(block.type as string)
  if (keys && accepts(pickKeys(block, keys))) return keepKnownKeys(block, keys, context)
  if (accepts(block)) return block
  const pruned = keys && removeRejectedKeys(block, accepts)
  if (!pruned) return convertToText(block, context)
  for (const field of pruned.fields) note('unknown-key', { field })
  return pruned.value
}

export function repairContent(content: unknown, context: MessageContext, allowsCalls = false): JsonObject[] {
  if (Array.isArray(content)) return content.map((block) => repairBlock(block, context, allowsCalls))
  context.note('message-field', { field: 'content' })
  if (content === undefined || content === null) return []
  return [typeof content === 'string' ? createTextBlock(content) : repairBlock(content, context, allowsCalls)]
}
