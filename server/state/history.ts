/** `history.jsonl`: the results of every apply. Each batch appends one line, so a crash loses no earlier batch. */

import { appendFileSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { z } from 'zod'
import type { Home } from '../dsh/home.ts'
import { NEWLINE } from '../dsh/log/lines.ts'
import { ignoreNotFound } from '../filesystem/read.ts'
import { getErrorMessage } from '../model/error.ts'
import { asRecord, parseJsonObject } from '../model/json.ts'
import type { HistoryEntry } from '../model/plan.ts'
import { type FileFormat, getCurrentVersion, parseVersioned } from './versioned-file.ts'

const CURRENT_FILE = 'history.jsonl'
/** Oldest first. dsh-attic 0.1.0 rotated the history into `history.1.jsonl`. */
const FILES = ['history.1.jsonl', CURRENT_FILE]
const LINE_START = '{"version":'
const PLAN_ID_KEY = ',"planId":"'
/** `planId` is within the first `HEAD_BYTES` of a line. */
const PLAN_ID = /"planId":"([^"]+)"/
const HEAD_BYTES = 256

/** Each line has its own version. Lines are never rewritten, so a newer one is shown as far as it matches. */
const LINE_FORMAT: FileFormat<HistoryEntry> = {
  migrations: [],
  schema: z.custom<HistoryEntry>((line) => Array.isArray(asRecord(line).results)),
}

export function appendHistory(home: Home, entry: HistoryEntry): void {
  const line = `${JSON.stringify({ version: getCurrentVersion(LINE_FORMAT), ...entry })}\n`
  try {
    appendFileSync(join(home.attic, CURRENT_FILE), line, { mode: 0o600 })
  } catch (error) {
    // The change has been made, so a full disk must not turn its result into a failure.
    console.error(`Plan ${entry.planId} could not be recorded in the history: ${getErrorMessage(error)}`)
  }
}

/** A line that a crash truncated has the next one directly behind it. `params` can contain `LINE_START` too. */
function dropTruncatedPrefix(line: Buffer): Buffer {
  return line.subarray(Math.max(0, line.lastIndexOf(LINE_START, line.lastIndexOf(PLAN_ID_KEY))))
}

/** The unparsed lines of each apply, oldest apply first. The history is never pruned, so only a page is parsed. */
function readLinesByApply(home: Home): Map<string, Buffer[]> {
  const linesByPlanId = new Map<string, Buffer[]>()
  for (const bytes of FILES.flatMap((name) => ignoreNotFound(() => readFileSync(join(home.attic, name))) ?? [])) {
    for (let start = 0, end = bytes.indexOf(NEWLINE); end >= 0; start = end + 1, end = bytes.indexOf(NEWLINE, start)) {
      const line = dropTruncatedPrefix(bytes.subarray(start, end))
      const planId = PLAN_ID.exec(line.toString('utf8', 0, HEAD_BYTES))?.[1]
      if (planId) linesByPlanId.getOrInsert(planId, []).push(line)
    }
  }
  return linesByPlanId
}

/** Empty if every one of `lines` is damaged. */
function parseApply(lines: Buffer[]): HistoryEntry[] {
  const batches = lines.flatMap((line) => parseVersioned(LINE_FORMAT, parseJsonObject(line.toString())) ?? [])
  const results = batches.flatMap((batch) => batch.results)
  return batches.slice(0, 1).map(({ planId, time, action, target, directory, previousDirectory, by }) => {
    return { planId, time, action, target, directory, previousDirectory, by, results }
  })
}

/** Oldest first. */
export const readAllHistory = (home: Home) => readLinesByApply(home).values().flatMap(parseApply)

export const findHistoryEntry = (home: Home, planId: string): HistoryEntry | undefined =>
  parseApply(readLinesByApply(home).get(planId) ?? [])[0]

/** Newest first. */
export function readHistoryPage(home: Home, offset: number, limit: number): { total: number; items: HistoryEntry[] } {
  const applies = [...readLinesByApply(home).values()].reverse()
  return { total: applies.length, items: applies.slice(offset, offset + limit).flatMap(parseApply) }
}
