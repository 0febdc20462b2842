/** Accumulates the token usage of a log, counting each model call once. */

import { asArray, asCount, asRecord } from '../../model/json.ts'
import type { TokenUsage } from '../../model/session.ts'
import type { LogEvent } from '../stores/store.ts'
import { isReplacement } from './transcript.ts'

/**
 * Needed in addition to `assistant/message` and `compaction/summary`: a failed call records its usage only in a chunk
 * or an attempt.
 */
export const USAGE_EVENT_TYPES = ['assistant/chunk', 'assistant/attempt', 'llm/retry', 'compaction/start']
const TOKEN_KEYS = ['input', 'output', 'cacheRead', 'cacheWrite'] as const

export interface UsageState {
  tokens: TokenUsage
  /** Formats 0 and 1: the last usage chunk counted. The call's final message repeats the same usage. */
  lastSample?: { step: string; tokens: TokenUsage }
}

export function parseUsage(usage?: unknown): TokenUsage {
  const { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens } = asRecord(usage)
  return {
    input: asCount(inputTokens),
    output: asCount(outputTokens),
    cacheRead: asCount(cacheReadTokens),
    cacheWrite: asCount(cacheWriteTokens),
  }
}

function addTokens({ tokens }: UsageState, added: TokenUsage, replaced?: TokenUsage): void {
  for (const key of TOKEN_KEYS) tokens[key] += added[key] - (replaced?.[key] ?? 0)
}

const getStepKey = ({ turn, step }: Record<string, unknown>) => `${asCount(turn)}:${asCount(step)}`

/** Returns the usage already counted for the model call that `data` belongs to. */
const findSample = ({ lastSample }: UsageState, data: Record<string, unknown>) =>
  lastSample?.step === getStepKey(data) ? lastSample.tokens : undefined

export function accumulateUsage(state: UsageState, event: LogEvent): void {
  const data = asRecord(event.data)
  switch (event.type) {
    case 'assistant/chunk': {
      const { type, usage } = asRecord(data.chunk)
      if (type !== 'usage') break
      const tokens = parseUsage(usage)
      addTokens(state, tokens, findSample(state, data))
      state.lastSample = { step: getStepKey(data), tokens }
      break
    }
    case 'assistant/message':
      if (data.usage && !isReplacement(event)) addTokens(state, parseUsage(data.usage), findSample(state, data))
      state.lastSample = undefined
      break
    // After either event, the same step makes a new model call.
    case 'llm/retry':
    case 'compaction/start':
      state.lastSample = undefined
      break
    case 'assistant/attempt': {
      const chunks = asArray(data.stream).map((record) => asRecord(asRecord(record).chunk))
      addTokens(state, parseUsage(chunks.findLast(({ type }) => type === 'usage')?.usage))
      break
    }
    case 'compaction/summary':
      addTokens(state, parseUsage(data.usage))
  }
}
