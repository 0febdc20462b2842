import type { CatalogEntry } from '../../catalog/entry.ts'
import type { Home } from '../../dsh/home.ts'
import { createEmptySummary, SUMMARY_EVENT_TYPES, summarizeEvents } from '../../dsh/log/summary.ts'
import { isSessionLocation } from '../../dsh/session-directory.ts'
import type { SessionStore } from '../../dsh/stores/store.ts'
import { createReason, type Reason } from '../../model/reason.ts'

/** Compares `entry` with what `store` holds now. With `mustBeBlank`, it reads the whole log too. */
export async function verifyEntry(
  home: Home,
  store: SessionStore,
  entry: CatalogEntry,
  mustBeBlank: boolean,
): Promise<Reason | undefined> {
  if (entry.store === 'jsonl' && !isSessionLocation(entry.trashed ? home.trash : home.sessions, entry.location))
    return createReason('unsafe-path')
  const stat = store.statSession(entry.location)
  if (stat?.fingerprint !== entry.stat.fingerprint) return createReason('changed')
  if ((await store.readHeader(entry.location, stat)).id !== entry.id) return createReason('unsafe-path')
  if (!mustBeBlank) return undefined
  const summary = createEmptySummary()
  for await (const { events, damage } of store.readEvents(entry.location, stat, { types: SUMMARY_EVENT_TYPES })) {
    summarizeEvents(summary, entry.header, events)
    if (damage || summary.hasActivity) return createReason('changed')
  }
  return undefined
}
