/**
 * Distinguishes prompts from injected context. A chat integration, webhook or schedule can send a prompt with an
 * arbitrary source kind, so such a message counts as a prompt if it starts a turn that has no human prompt.
 */
import { asRecord, asString } from '../../model/json.ts'
import { type EventBatch, getGaps, type LogEvent } from '../stores/store.ts'

export const TURN_EVENT_TYPES = ['turn/start', 'turn/end']

/** Messages from these sources are prompts at any position in a turn. */
const PROMPT_SOURCES = new Set(['user', 'user-question-reply', 'webhook', 'schedule'])
/** Sources of DSH's own messages, which can accompany a prompt or resume a turn. */
const INTERNAL_SOURCES = new Set([
  'runtime-context',
  '@deepseek-ai/dsh-system-prompt',
  'compact-checkpoint',
  'cordis-host-runner',
  'goal',
  'plan-mode',
  'subagent-report',
  'subagent-settled',
  'tool-goal',
  'tool-jobs',
  'user-approval',
])
const CONTEXT_FORMS = new Set<unknown>(['instructions', 'catalog', 'snapshot', 'recall'])
/** The maximum number of messages buffered while searching for a turn's prompt. */
const MAX_LOOKAHEAD_MESSAGES = 16

export interface TurnState {
  /** The current turn has no assistant message and no prompt from `PROMPT_SOURCES` yet. */
  isAwaitingPrompt?: true
}

export function getSourceName(source: unknown): string | undefined {
  const { kind, plugin } = asRecord(source)
  return asString(plugin) ?? asString(kind)
}

const getSource = (event: LogEvent) => asRecord(asRecord(event.data).source)
const hasPromptSource = (event: LogEvent) =>
  getSource(event).kind === 'user' || PROMPT_SOURCES.has(getSourceName(getSource(event)) ?? '')

/** Whether `event`, a `user/message` from outside `PROMPT_SOURCES`, counts as the prompt if its turn has no other. */
function isPromptCandidate(event: LogEvent): boolean {
  const source = getSource(event)
  return !CONTEXT_FORMS.has(source.form) && !INTERNAL_SOURCES.has(getSourceName(source) ?? '')
}

function endsWithPromptCandidate({ events }: EventBatch): boolean {
  const lastClassifiedIndex = events.findLastIndex((event) => event.type !== 'user/message' || hasPromptSource(event))
  return (
    events.length - lastClassifiedIndex <= MAX_LOOKAHEAD_MESSAGES &&
    events.slice(lastClassifiedIndex + 1).some(isPromptCandidate)
  )
}

function mergeBatches(first: EventBatch, second: EventBatch): EventBatch {
  const listGaps = (batch: EventBatch, offset: number) =>
    [...getGaps(batch)].map(([index, gap]) => [offset + index, gap] as const)
  return {
    events: [...first.events, ...second.events],
    next: second.next,
    damage: first.damage ?? second.damage,
    gaps: new Map([...listGaps(first, 0), ...listGaps(second, first.events.length)]),
  }
}

/** Merges a batch with the next one while its trailing messages may be context for a prompt in the next batch. */
export async function* mergeBatchesAtTurnStart(batches: AsyncIterable<EventBatch>): AsyncGenerator<EventBatch> {
  let pendingBatch: EventBatch | undefined
  for await (const batch of batches) {
    pendingBatch = pendingBatch ? mergeBatches(pendingBatch, batch) : batch
    if (endsWithPromptCandidate(pendingBatch)) continue
    yield pendingBatch
    pendingBatch = undefined
  }
  if (pendingBatch) yield pendingBatch
}

/** Sets `isPrompt` on the prompts in a batch from `mergeBatchesAtTurnStart`. `state` carries over to the next batch. */
export function classifyPrompts(state: TurnState, events: LogEvent[]): void {
  let candidates: LogEvent[] = []
  for (const event of events) {
    if (event.type === 'turn/start' || event.type === 'turn/end' || event.type === 'assistant/message') {
      state.isAwaitingPrompt = event.type === 'turn/start' || undefined
      candidates = []
    }
    if (event.type !== 'user/message') continue
    if (hasPromptSource(event)) {
      event.isPrompt = true
      state.isAwaitingPrompt = undefined
      for (const candidate of candidates.splice(0)) candidate.isPrompt = false
    } else if (state.isAwaitingPrompt) {
      event.isPrompt = isPromptCandidate(event)
      candidates.push(event)
    } else event.isPrompt = false
  }
}
