/** Computes the session list's summary of a log incrementally, so that an append requires reading only new events. */

import { asArray, asCount, asRecord, asString, asTimestamp } from '../../model/json.ts'
import { toSingleLine, truncateText } from '../../model/text.ts'
import { isConversationMessage, type Message } from '../../model/transcript.ts'
import type { LogEvent, SessionHeader } from '../stores/store.ts'
import { classifyPrompts, type TurnState } from './prompts.ts'
import { joinContentBlocks, parseTranscriptEntry, TRANSCRIPT_EVENT_TYPES } from './transcript.ts'
import { accumulateUsage, parseUsage, USAGE_EVENT_TYPES, type UsageState } from './usage.ts'

export const SUMMARY_EVENT_TYPES: ReadonlySet<string> = new Set([
  ...TRANSCRIPT_EVENT_TYPES,
  ...USAGE_EVENT_TYPES,
  'agent/inbox/spliced',
  'session/title',
  'session/end-seed',
  'subagent/descriptor',
  'schedule/change',
])

const MAX_TITLE_LENGTH = 300
const MAX_PROMPT_LENGTH = 200
const MAX_NAME_LENGTH = 200

export interface SessionSummary extends TurnState, UsageState {
  entryCount: number
  inheritedCount: number
  messageCount: number
  toolCallCounts: [name: string, callCount: number][]
  /** A turn has started, or a prompt was sent or queued. */
  hasActivity?: true
  title?: string
  label?: string
  model?: string
  firstPrompt?: string
  /** The first prompt that was not inherited. Set only for a seeded session. */
  firstOwnPrompt?: string
  /** The first queued prompt. Cleared when a prompt is delivered. */
  queuedPrompt?: string
  firstPromptAt?: number
  /** The time of the latest queued prompt, delivered prompt or turn start. */
  lastActiveAt?: number
  /** The current step has tool calls with duplicate or empty ids, so results can be matched only by order. */
  hasAmbiguousCalls?: true
  hasAttachments?: true
  /** Pending reminders. DSH before 0.2 stores them in the log. */
  reminders?: [id: string, isRecurring: boolean][]
}

export const createEmptySummary = (): SessionSummary => ({
  entryCount: 0,
  inheritedCount: 0,
  messageCount: 0,
  toolCallCounts: [],
  tokens: parseUsage(),
})

/** Whether a reader with no prior state yields correct entries if it starts after the events in `summary`. */
export const canResumeTranscript = (summary: SessionSummary) => !summary.isAwaitingPrompt && !summary.hasAmbiguousCalls

/** From format 2, the events before the last such marker are inherited. */
export const endsInheritedEvents = ({ type, data }: LogEvent) =>
  type === 'session/end-seed' && asRecord(data).inherited === true

/** Counts all entries so far as inherited, and resets the source session's usage, activity, reminders and label. */
function resetInheritedTotals(summary: SessionSummary): void {
  Object.assign(summary, { inheritedCount: summary.entryCount, tokens: parseUsage() })
  summary.label = summary.firstOwnPrompt = summary.reminders = summary.lastSample = summary.lastActiveAt = undefined
}

function trackReminder(summary: SessionSummary, { operation, schedule, id }: Record<string, unknown>): void {
  const { id: createdId, kind } = asRecord(schedule)
  const pendingReminders = summary.reminders ?? []
  summary.reminders =
    operation === 'create'
      ? [...pendingReminders, [asString(createdId) ?? '', kind !== 'at' && kind !== 'after']]
      : pendingReminders.filter(
          ([reminderId, isRecurring]) => reminderId !== id || (operation === 'dispatch' && isRecurring),
        )
}

function recordActivity(summary: SessionSummary, eventTime: unknown): void {
  summary.hasActivity = true
  summary.lastActiveAt = asTimestamp(eventTime) ?? summary.lastActiveAt
}

/** DSH queues context for `next-step` and prompts for the next turn. A user's steering prompt targets `next-step`. */
function recordQueuedPrompt(summary: SessionSummary, event: LogEvent): void {
  const { target, inserted } = asRecord(event.data)
  const prompt = asArray(inserted)
    .map(asRecord)
    .find(({ source }) => target !== 'next-step' || asRecord(source).kind === 'user')
  if (!prompt) return
  recordActivity(summary, event.time)
  if (!summary.firstPrompt)
    summary.queuedPrompt ||= toSingleLine(joinContentBlocks(prompt.content, 'text'), MAX_PROMPT_LENGTH)
}

function hasRepeatedCallId(content: unknown): boolean {
  const calls = asArray(content).filter((block) => asRecord(block).type === 'tool-call')
  return calls.length > 1 && new Set(calls.map((call) => asRecord(call).id)).size < calls.length
}

function recordEntry(summary: SessionSummary, header: SessionHeader | null, entry: Message): void {
  summary.entryCount++
  if (entry.attachments) summary.hasAttachments = true
  if (isConversationMessage(entry)) summary.messageCount++
  if (entry.role === 'user') {
    recordActivity(summary, entry.time)
    summary.queuedPrompt = undefined
    summary.firstPrompt ||= toSingleLine(entry.text, MAX_PROMPT_LENGTH)
    if (header?.isSeeded || header?.seedLength) summary.firstOwnPrompt ||= toSingleLine(entry.text, MAX_PROMPT_LENGTH)
    summary.firstPromptAt ??= entry.time ?? undefined
  }
  if (entry.tool) {
    const name = truncateText(entry.tool.name, MAX_NAME_LENGTH)
    if (!entry.tool.callId) summary.hasAmbiguousCalls = true
    const toolCount = summary.toolCallCounts.find(([tool]) => tool === name)
    if (toolCount) toolCount[1]++
    else summary.toolCallCounts.push([name, 1])
  }
}

/** Updates `summary` with `event`, and returns the event's transcript entry, if any. */
function updateSummary(summary: SessionSummary, header: SessionHeader | null, event: LogEvent): Message | undefined {
  const data = asRecord(event.data)
  const entry = parseTranscriptEntry(event, summary.entryCount)
  if (entry) recordEntry(summary, header, entry)
  switch (event.type) {
    case 'turn/start':
      recordActivity(summary, event.time)
      break
    case 'turn/end':
      summary.hasAmbiguousCalls = undefined
      break
    case 'agent/inbox/spliced':
      recordQueuedPrompt(summary, event)
      break
    case 'session/title':
      summary.title = toSingleLine(asString(data.title) ?? '', MAX_TITLE_LENGTH) || summary.title
      break
    case 'subagent/descriptor':
      summary.label = toSingleLine(asString(data.label) ?? '', MAX_TITLE_LENGTH) || undefined
      break
    case 'schedule/change':
      trackReminder(summary, data)
      break
    case 'assistant/message': {
      const { content, source } = asRecord(data.message)
      const model = asString(asRecord(source).model)
      if (model !== undefined) summary.model = truncateText(model, MAX_NAME_LENGTH)
      summary.hasAmbiguousCalls = hasRepeatedCallId(content) || undefined
    }
  }
  accumulateUsage(summary, event)
  if (endsInheritedEvents(event) || asCount(event.seq) < (header?.seedLength ?? 0)) resetInheritedTotals(summary)
  return entry
}

/** Updates `summary` with one batch of `events`, and returns their transcript entries. */
export function summarizeEvents(summary: SessionSummary, header: SessionHeader | null, events: LogEvent[]): Message[] {
  classifyPrompts(summary, events)
  return events.flatMap((event) => updateSummary(summary, header, event) ?? [])
}
