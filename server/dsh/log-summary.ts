/** Summarizes a log that the catalog has not indexed. */
import { dirname } from 'node:path'
import type { Issue } from '../model/issue.ts'
import type { SessionRecords } from './adapters/adapter.ts'
import { MAX_TRANSFER_LINE_BYTES } from './log/lines.ts'
import { mergeBatchesAtTurnStart } from './log/prompts.ts'
import {
  createEmptySummary,
  endsInheritedEvents,
  type SessionSummary,
  SUMMARY_EVENT_TYPES,
  summarizeEvents,
} from './log/summary.ts'
import { JsonlStore } from './stores/jsonl-store.ts'
import type { SessionHeader, SessionStat } from './stores/store.ts'

export interface LogSummary {
  header: SessionHeader
  stat: SessionStat
  summary: SessionSummary
  /** The first issue in its events. */
  damage: Issue | undefined
  /** The number of events that a seeded session has from its source. */
  inheritedEventCount: number | undefined
}

/** Reads the newest log in the session directory `directory`. Undefined if there is none with a header. */
export async function readLogSummary(directory: string): Promise<LogSummary | undefined> {
  const store = new JsonlStore(dirname(directory), false)
  const stat = store.statSession(directory)
  const header = stat && (await store.readHeader(directory, stat)).header
  if (!header) return undefined
  const log: LogSummary = {
    header,
    stat,
    summary: createEmptySummary(),
    damage: undefined,
    inheritedEventCount: header.seedLength,
  }
  const options = { types: SUMMARY_EVENT_TYPES, maxLineBytes: MAX_TRANSFER_LINE_BYTES }
  for await (const { events, damage } of mergeBatchesAtTurnStart(store.readEvents(directory, stat, options))) {
    summarizeEvents(log.summary, header, events)
    log.damage ??= damage
    log.inheritedEventCount = events.findLast(endsInheritedEvents)?.seq ?? log.inheritedEventCount
  }
  return log
}

/** What DSH's list shows of the session before it is opened. Undefined if its log has no title. */
export function createListing({ header, summary, inheritedEventCount }: LogSummary): SessionRecords['listing'] {
  const { createdAt, cwd, version: format, seedLength } = header
  if (!summary.title) return undefined
  const isSeeded = header.isSeeded ?? seedLength !== undefined
  const { title, lastActiveAt: lastPromptAt } = summary
  return { title, createdAt, cwd, format, isSeeded, inheritedEventCount, lastPromptAt }
}
