/** Converts events to transcript entries, for every store and for formats 0 to 4. */

import { asArray, asCount, asRecord, asString, asTimestamp } from '../../model/json.ts'
import type { Attachment, Message, ToolResult } from '../../model/transcript.ts'
import type { LogEvent } from '../stores/store.ts'
import { getSourceName, TURN_EVENT_TYPES } from './prompts.ts'

/** The event types that `classifyPrompts` and `parseTranscriptEntry` need. */
export const TRANSCRIPT_EVENT_TYPES = [
  ...TURN_EVENT_TYPES,
  'user/message',
  'assistant/message',
  'system/message',
  'developer/message',
  'tool/call',
  'compaction/summary',
]

export function joinContentBlocks(content: unknown, type: 'text' | 'reasoning'): string {
  if (typeof content === 'string') return type === 'text' ? content : ''
  const blocks = asArray(content).map(asRecord)
  return blocks.flatMap((block) => (block.type === type && asString(block.text)) || []).join('\n\n')
}

function parseAttachments(content: unknown): { attachments?: Attachment[] } {
  const attachments = asArray(content).flatMap((block): Attachment[] => {
    const { type, attachment } = asRecord(block)
    if (type !== 'image' && type !== 'file') return []
    const { attachmentId, name, mediaType, bytes } = asRecord(attachment)
    return [
      {
        type,
        id: asString(attachmentId) ?? '',
        name: asString(name),
        mediaType: asString(mediaType),
        bytes: asCount(bytes),
      },
    ]
  })
  return attachments.length ? { attachments } : {}
}

/** A replacement event changes the model's context, but not the transcript. */
export const isReplacement = (event: LogEvent) => asRecord(event.surfaceOp).op === 'replace'

/** `classifyPrompts` must already have processed `event`. */
export function parseTranscriptEntry(event: LogEvent, index: number): Message | undefined {
  if (isReplacement(event)) return undefined
  const data = asRecord(event.data)
  const time = asTimestamp(event.time) ?? null
  switch (event.type) {
    case 'user/message':
    case 'system/message':
    case 'developer/message': {
      const { content, source } = event.type === 'user/message' ? data : asRecord(data.message)
      const body = { text: joinContentBlocks(content, 'text'), ...parseAttachments(content) }
      // Migration to format 3 adds a system message, which is empty if the log had no system prompt.
      if (event.type !== 'user/message' && !body.text && !body.attachments) return undefined
      const role = event.type === 'user/message' && event.isPrompt ? 'user' : 'context'
      if (role === 'user' && asRecord(source).kind === 'user') return { index, role, time, ...body }
      return { index, role, time, ...body, source: getSourceName(source) }
    }
    case 'assistant/message': {
      const { content } = asRecord(data.message)
      const body = { text: joinContentBlocks(content, 'text'), ...parseAttachments(content) }
      const reasoning = joinContentBlocks(content, 'reasoning') || undefined
      if (body.text.trim() || body.attachments) return { index, role: 'assistant', time, ...body, reasoning }
      return reasoning ? { index, role: 'reasoning', time, text: '', reasoning } : undefined
    }
    case 'tool/call': {
      const tool = { name: asString(data.name) ?? '', callId: asString(data.callId) ?? '' }
      return { index, role: 'tool', time, text: asString(data.arguments) ?? '', tool }
    }
    case 'compaction/summary':
      return { index, role: 'compaction', time, text: joinContentBlocks(data.summary, 'text') }
    default:
      return undefined
  }
}

export function parseToolResult(event: LogEvent): { callId: string; result: ToolResult } | undefined {
  if (event.type !== 'tool/result' || isReplacement(event)) return undefined
  const data = asRecord(event.data)
  const message = asRecord(data.message)
  // Up to format 3 the result is a block inside the message. In format 4 it is the message.
  const firstBlock = asRecord(asArray(message.content)[0])
  const { toolCallId, content, isError } = firstBlock.type === 'tool-result' ? firstBlock : message
  return {
    callId: asString(toolCallId) ?? asString(asRecord(message.source).callId) ?? '',
    result: {
      text: joinContentBlocks(content, 'text'),
      error: isError === true || Boolean(data.error),
      ...parseAttachments(content),
    },
  }
}
