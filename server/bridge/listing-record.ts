/** Creates the cache record from which DSH lists a session that it has never opened. */
import { BEFORE_FIRST_EVENT } from './cache-reset.ts'
import type { SessionListing } from './protocol.ts'

/** The `stateVersion` of both rows. A DSH with another version ignores the row. */
const ROW_VERSION = 1
/** When DSH converts the single-file cache, it uses each id as a file name, and fails to start if it cannot. */
const FILE_NAME_ID = /^[\w-]{1,200}$/

const isCount = (value: number) => Number.isSafeInteger(value) && value >= 0

/** The version of the per-session cache file for `listing`: the oldest that has every field that its format needs. */
export const getListingVersion = ({ format }: SessionListing) => (format === 0 ? 5 : 7)

/**
 * The identity has the fields of every cache version: each release drops those that it does not know. Returns undefined
 * if `storedRecord` already gives the session a title, or if DSH would reject the new record, which stops some releases
 * from starting.
 */
export function createListingRecord(id: string, listing: SessionListing, storedRecord: unknown): object | undefined {
  const { title, createdAt, cwd, format, isSeeded, lastPromptAt } = listing
  const inheritedEventCount = isSeeded ? (listing.inheritedEventCount ?? 0) : 0
  const { identity, rows } = Object(storedRecord)
  if (identity?.createdAt === createdAt && identity.cwd === cwd && rows?.title?.val) return undefined
  if (!title || !FILE_NAME_ID.test(id) || ![createdAt, format, inheritedEventCount].every(isCount)) return undefined
  const createRow = (val: unknown) => ({ ver: ROW_VERSION, seq: BEFORE_FIRST_EVENT, val })
  return {
    identity: { formatVersion: format, createdAt, ...(cwd !== undefined && { cwd }), isSeeded, inheritedEventCount },
    rows: {
      title: createRow(title),
      ...(Number.isFinite(lastPromptAt) && { sessionListMetadata: createRow({ blank: false, lastPromptAt }) }),
    },
  }
}
