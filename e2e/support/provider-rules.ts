/** The checks on a conversation for which DeepSeek's chat completions API answers 400. */

export interface WireMessage {
  role: string
  tool_calls?: { id: string }[]
  tool_call_id?: string
}

const hasLoneSurrogate = (value: unknown): boolean =>
  typeof value === 'string' ? !value.isWellFormed() : Object.values(value ?? {}).some(hasLoneSurrogate)

/** Returns why the provider rejects a request with `messages`, or undefined if it accepts it. */
export function findRequestError(messages: WireMessage[]): string | undefined {
  if (hasLoneSurrogate(messages)) return 'messages contain a lone surrogate'
  let pendingIds = new Set<string>()
  // The final entry makes the loop check the calls of the last message too.
  for (const { role, tool_calls: calls = [], tool_call_id: callId } of [...messages, { role: 'user' }]) {
    if (role === 'tool') {
      if (!pendingIds.delete(callId)) return `tool message ${JSON.stringify(callId)} answers no pending tool call`
      continue
    }
    if (pendingIds.size) return `tool call ${JSON.stringify([...pendingIds][0])} has no tool message`
    if (calls.some(({ id }) => typeof id !== 'string' || !id)) return 'a tool call has an empty id'
    pendingIds = new Set(calls.map(({ id }) => id))
    if (pendingIds.size < calls.length) return 'two tool calls of one message have the same id'
  }
  return undefined
}
