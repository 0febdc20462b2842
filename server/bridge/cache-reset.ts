/**
 * Resets a record of DSH's projection cache for a log that is replaced. DSH matches a record by the log's header, and
 * resumes each row from its `seq`, so a record would outlive the events that it was computed from.
 */
import type { CacheReset } from './protocol.ts'

/** DSH lists a row with this `seq`, and applies every event of the log to it when it opens the session. */
export const BEFORE_FIRST_EVENT = -1

/** A seeded session keeps its count of inherited events. If that has changed, DSH discards the record. */
const updateIdentity = (
  identity: { isSeeded?: boolean },
  { createdAt, cwd, isSeeded }: NonNullable<CacheReset['log']>,
) => ({
  ...identity,
  createdAt,
  cwd,
  ...(identity.isSeeded && !isSeeded && { isSeeded, inheritedEventCount: 0 }),
})

/**
 * Keeps only the rows that DSH's list needs: the title, and the time of the last prompt. For both, the last event
 * wins, so the result is valid for the old log and for the new one. Returns undefined if `record` needs no change.
 */
export function resetCacheRecord(record: unknown, { log }: CacheReset): object | undefined {
  const { identity, rows } = Object(record)
  if (!identity || !rows) return undefined
  const { title, sessionListMetadata } = rows
  const resetRecord = {
    ...Object(record),
    identity: log ? updateIdentity(identity, log) : identity,
    rows: {
      ...(title && { title: { ...title, seq: BEFORE_FIRST_EVENT, val: log?.title ?? title.val } }),
      // A session that was blank may have had its turns recovered.
      ...(sessionListMetadata?.val?.blank === false && {
        sessionListMetadata: { ...sessionListMetadata, seq: BEFORE_FIRST_EVENT },
      }),
    },
  }
  const json = JSON.stringify(resetRecord)
  return json === JSON.stringify(record) ? undefined : JSON.parse(json)
}
