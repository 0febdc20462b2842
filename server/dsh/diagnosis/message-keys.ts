/** Matches the messages of two generations of one log. A migration renumbers them, but keeps each type and time. */
import { isAppended, isPlaceholderResult, type RawEvent } from '../repair/rows.ts'

const KEYED_TYPES = new Set(['user/message', 'assistant/message', 'tool/call', 'tool/result'])

/** Undefined unless `event` is part of the conversation. */
export function getMessageKey(event: RawEvent): string | undefined {
  const type = event.type === 'steering/message' ? 'user/message' : event.type
  const isKeyed = KEYED_TYPES.has(type) && isAppended({ event }, event.type) && !isPlaceholderResult({ event })
  return isKeyed ? `${type} ${event.time}` : undefined
}

export const isCallKey = (key: string) => key.startsWith('tool/call')

/** For each of `olderKeys`, the index of its counterpart in `newerKeys`, or -1. Equal keys are matched in order. */
export function matchMessageKeys(olderKeys: string[], newerKeys: string[]): number[] {
  const indexesByKey = Map.groupBy(newerKeys.keys(), (index) => newerKeys[index])
  const iterators = new Map(indexesByKey.entries().map(([key, indexes]) => [key, indexes.values()]))
  return olderKeys.map((key) => iterators.get(key)?.next().value ?? -1)
}
