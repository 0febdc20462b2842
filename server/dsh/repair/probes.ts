/** Asks DSH's own validators about one event, and searches for the keys that make them reject it. */

import { Session as Format0Session } from '@deepseek-ai/dsh-session'
import { type SessionFormatEvent, SessionFormatEventCollector } from '@deepseek-ai/dsh-session-format'
import { assertReleasedEventPayload } from '@deepseek-ai/dsh-session-format-v0-to-v1'
import { assertV3RowAdmission, sessionFormatV2ToV3 } from '@deepseek-ai/dsh-session-format-v2-to-v3'
import { asRecord, isObject } from '../../model/json.ts'
import { restoreSession } from '../diagnosis/restore-session.ts'
import { mapReferences } from './references.ts'
import { CONVERSATION_TYPES, type JsonObject, mergeFields, omitKeys, type RawEvent } from './rows.ts'

const PROBE_HEADER = { id: 'probe', createdAt: 0, isSeeded: false, delegationDepth: 0 }
const PROBE_STEP = { turn: 1, step: 1 }
/** The search neither removes these nor looks inside: they hold conversation, or JSON of any shape. */
const PROTECTED_KEYS = ['content', 'text', 'arguments', 'parameters', 'meta', 'replayState', 'stream']
const MAX_KEY_PATH_COUNT = 40
const COMMON_BLOCK_TYPES = new Set<unknown>([undefined, 'text', 'reasoning', 'tool-call', 'tool-result'])
const COMMON_SOURCE_KINDS = new Set<unknown>([undefined, 'user', 'model', 'tool', 'plugin'])

/** Whether `assert` returns. DSH's validators report every rejection by throwing. */
export function isAccepted(assert: () => unknown): boolean {
  try {
    assert()
    return true
  } catch {
    return false
  }
}

/** The second stage of the migration is slow to set up, and adds only the closed sets of block and source kinds. */
function hasOnlyCommonKinds(value: unknown): boolean {
  if (Array.isArray(value)) return value.every(hasOnlyCommonKinds)
  const { type, source, content, message, messages, inserted, summary, rawOutput } = asRecord(value)
  return (
    COMMON_BLOCK_TYPES.has(type) &&
    COMMON_SOURCE_KINDS.has(asRecord(source).kind) &&
    [content, message, messages, inserted, summary, rawOutput].every((member) => !member || hasOnlyCommonKinds(member))
  )
}

function assertMigratable(event: RawEvent, format: number): void {
  // The event follows one `step/start`, which stands for every event that it refers to.
  const { type, data } = mapReferences(event, format, () => 0)
  const probe = { type, seq: 1, time: 0, data } as SessionFormatEvent
  if (format <= 1) assertReleasedEventPayload(probe, format as 0 | 1)
  if (format <= 1 && hasOnlyCommonKinds(data)) return
  const isMessage = CONVERSATION_TYPES.has(type)
  const fields = {
    ...(format <= 1 && type === 'assistant/message' && { stream: [] }),
    ...(type === 'session/end-seed' && asRecord(data).inherited === true && { inherited: undefined }),
  }
  const stage = sessionFormatV2ToV3.createStage({
    sourceHeader: { ...PROBE_HEADER, version: 2 },
    targetHeader: { ...PROBE_HEADER, version: 3 },
    sourceInheritedEventCount: 0,
    sourceKind: 'decoded',
  })
  const events = [
    { type: 'step/start', seq: 0, time: 0, data: PROBE_STEP },
    { ...probe, data: mergeFields(asRecord(data), fields), ...(isMessage && { surfaceOp: 'append' }) },
  ]
  for (const each of events) stage.transformEvent(each as SessionFormatEvent, new SessionFormatEventCollector())
}

/** Whether the migration accepts the payload of `event`, which is of `format` 2 or older. */
export const isMigratable = (event: RawEvent, format: number) => isAccepted(() => assertMigratable(event, format))

/** Whether the migration accepts a message of `role` with `fields`. */
export function isMigratableMessage(role: 'user' | 'assistant', fields: JsonObject, format: number): boolean {
  const message = { id: 'probe', role, content: [], source: { kind: 'user' }, ...fields }
  const data = role === 'user' ? message : { ...PROBE_STEP, message, ...(format === 2 && { stream: [] }) }
  return isMigratable({ type: `${role}/message`, data }, format)
}

/** Whether the release that writes `format` opens a log of only `event`. */
export function isOpenable({ type, data }: RawEvent, format: number): boolean {
  const event = { type, seq: 0, time: 0, data, ...(type === 'system/message' && { surfaceOp: 'append' }) }
  const header = { ...PROBE_HEADER, version: format }
  return isAccepted(() => {
    if (format === 0) return Format0Session.fromRestore(header.id as never, [event as never], header as never)
    if (format === 3) assertV3RowAdmission(event)
    return restoreSession(header, [event], 0)
  })
}

/** A path names a key in every member of the arrays along it. */
function listKeyPaths(value: unknown): string[][] {
  if (Array.isArray(value)) return [...new Map(value.flatMap(listKeyPaths).map((path) => [path.join(), path])).values()]
  const entries = Object.entries(omitKeys(asRecord(value), PROTECTED_KEYS))
  return entries.flatMap(([key, member]) => [[key], ...listKeyPaths(member).map((path) => [key, ...path])])
}

function removeKeyPath(value: unknown, path: string[]): unknown {
  if (Array.isArray(value)) return value.map((member) => removeKeyPath(member, path))
  const [key = '', ...innerPath] = path
  if (!isObject(value) || !Object.hasOwn(value, key)) return value
  return innerPath.length ? { ...value, [key]: removeKeyPath(value[key], innerPath) } : omitKeys(value, [key])
}

/**
 * Finds one key, or else two, without which `accepts` is true of `value`. It prefers the most deeply nested, and
 * tries a source's `form` last, since that tells context from a prompt.
 */
export function removeRejectedKeys(value: JsonObject, accepts: (candidate: JsonObject) => boolean) {
  const getRank = (path: string[]) => (path.at(-1) === 'form' ? 0 : path.length)
  const paths = listKeyPaths(value)
    .sort((a, b) => getRank(a) - getRank(b))
    .slice(0, MAX_KEY_PATH_COUNT)
    .reverse()
  const pairs = paths.flatMap((path, index) => paths.slice(0, index).map((other) => [other, path]))
  for (const removedPaths of [...paths.map((path) => [path]), ...pairs]) {
    const candidate = removedPaths.reduce(removeKeyPath, value) as JsonObject
    if (accepts(candidate)) return { value: candidate, fields: removedPaths.map((path) => path.join('.')) }
  }
  return undefined
}
