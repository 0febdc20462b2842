import { setImmediate } from 'node:timers/promises'
import { mergeBatchesAtTurnStart } from '../dsh/log/prompts.ts'
import { canResumeTranscript, createEmptySummary, SUMMARY_EVENT_TYPES, summarizeEvents } from '../dsh/log/summary.ts'
import type { EventBatch, LogCursor, SessionStore } from '../dsh/stores/store.ts'
import { describeError } from '../model/error.ts'
import { createIssue, type Issue } from '../model/issue.ts'
import { toSingleLine } from '../model/text.ts'
import { getSearchableText } from '../model/tokenizer.ts'
import type { CatalogDatabase } from './database.ts'
import { type CatalogEntry, type IndexState, shiftCursor } from './entry.ts'
import { writePassages } from './passages.ts'

const MAX_OUTLINE_ITEM_LENGTH = 100
/** Maximum time for which indexing blocks searches and checkpoint lookups. */
const YIELD_INTERVAL_MS = 8

const mergeIssuesByCode = (existingIssues: Issue[], newIssues: Issue[]) =>
  [...existingIssues, ...newIssues].filter(
    (candidate, index, issues) => issues.findIndex(({ code }) => code === candidate.code) === index,
  )

async function* readBatches(
  store: SessionStore,
  entry: CatalogEntry,
  startCursor: LogCursor | null,
): AsyncGenerator<EventBatch> {
  try {
    yield* store.readEvents(entry.location, entry.stat, { from: startCursor ?? undefined, types: SUMMARY_EVENT_TYPES })
  } catch (error) {
    // A database may be temporarily locked. An empty fingerprint matches nothing, so a later scan reads the log again.
    entry.stat = { ...entry.stat, fingerprint: '' }
    yield { events: [], next: null, damage: createIssue('corrupt', { cause: describeError(error) }) }
  }
}

/**
 * Indexes the log of `entry` from its cursor until the end or `deadline`. Each batch becomes one passage and one
 * checkpoint, so showing a search hit or a page requires reading only one batch.
 */
export async function indexSlice(
  db: CatalogDatabase,
  store: SessionStore,
  entry: CatalogEntry,
  deadline: number,
): Promise<void> {
  const { key, location, stat, header } = entry
  const resumedState =
    entry.indexState?.cursor && store.canResume(location, stat, entry.indexState.cursor) ? entry.indexState : undefined
  if (entry.indexState && !resumedState) db.clearSessionIndex(key)
  const indexState: IndexState = { summary: createEmptySummary(), cursor: null, damage: [], ...resumedState, tail: [] }
  const { summary, checkpointShift = 0 } = indexState
  entry.indexState = indexState

  let batchCursor = indexState.cursor
  let hasEventsPastCursor = false
  let nextYieldTime = performance.now() + YIELD_INTERVAL_MS
  for await (const batch of mergeBatchesAtTurnStart(readBatches(store, entry, batchCursor))) {
    const firstIndex = summary.entryCount
    const checkpoint = canResumeTranscript(summary) ? batchCursor : null
    const messages = summarizeEvents(summary, header, batch.events)
    for (const { role, index, text } of messages)
      if (role === 'user') db.addPrompt(key, index, toSingleLine(text, MAX_OUTLINE_ITEM_LENGTH))
    if (checkpoint && messages.length) db.addCheckpoint(key, firstIndex, shiftCursor(checkpoint, -checkpointShift))
    await writePassages(db, key, firstIndex, messages.map(getSearchableText))

    if (batch.damage) indexState.tail = mergeIssuesByCode(indexState.tail, [batch.damage])
    hasEventsPastCursor = !batch.next && (hasEventsPastCursor || batch.events.length > 0)
    const hasAdvanced = batch.next?.position !== batchCursor?.position
    batchCursor = batch.next
    const now = performance.now()
    if (batch.next) {
      Object.assign(indexState, {
        cursor: batch.next,
        damage: mergeIssuesByCode(indexState.damage, indexState.tail),
        tail: [],
      })
      if (now > deadline && hasAdvanced) return
    }
    if (now > nextYieldTime) {
      await setImmediate()
      nextYieldTime = performance.now() + YIELD_INTERVAL_MS
    }
  }
  if (hasEventsPastCursor) indexState.cursor = null
  indexState.fingerprint = entry.stat.fingerprint
}
