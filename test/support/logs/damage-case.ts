/** The type of a damage case, the helpers that cases edit a log with, and the function that writes one. */
import { createHash } from 'node:crypto'
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { writeScreenshot } from '../../../server/demo/screenshot.ts'
import type { Home } from '../../../server/dsh/home.ts'
import type { DshRelease, FaultKind } from '../../../server/model/diagnosis.ts'
import { generateLog, type LogContext, type LogPlan } from './log-generator.ts'
import { encodeRawLog, listMessageLabels, type RawLog, type Row, renumberRows, writeLogBytes } from './raw-log.ts'

/** The releases in the oracle's reach that refuse the damaged log, for each format that the case is written in. */
export type Refusals = Record<number, DshRelease[]>

export const EVERY_RELEASE: Refusals = { 0: ['0.1.0', '0.1.5'], 3: ['0.1.5'], 4: ['0.2.0'] }
export const EVERY_STORE: Refusals = { 0: ['0.1.0', '0.1.5'], 3: ['0.1.5'] }
export const FORMAT_0: Refusals = { 0: ['0.1.0', '0.1.5'] }
export const ONLY_0_1_0: Refusals = { 0: ['0.1.0'] }
export const MIGRATION: Refusals = { 0: ['0.1.5'], 2: ['0.1.5'] }
export const FORMAT_0_MIGRATION: Refusals = { 0: ['0.1.5'] }

export interface DamageContext extends LogContext {
  /** Generates the undamaged log again, with `overrides` applied to its plan. */
  generate: (overrides: Partial<LogPlan>) => RawLog
  home: Home
}

export interface DamageCase {
  name: string
  /** The kind of fault that the diagnosis must report. */
  kind: FaultKind
  refusals: Refusals
  /** The damage makes DSH's listing of all sessions throw. */
  preventsStart?: true
  plan?: Partial<LogPlan>
  /** Edits `log` in place. */
  damage?: (log: RawLog, context: DamageContext) => unknown
  /** Replaces the default framing. It removes from `log.rows` whatever it makes unreadable. */
  encode?: (log: RawLog) => Buffer
}

/** Its title is `Title 2`. */
export const BASE_TURNS: LogPlan['turns'] = [
  { toolCount: 1, hasRetry: true, followedBy: 'command' },
  { toolCount: 2, followedBy: 'rename' },
  {},
]

export const findRow = ({ rows }: RawLog, type: string, occurrence = 0): Row =>
  rows.filter((row) => row.type === type).at(occurrence)

export const findLastPrompt = (log: RawLog): Row => findRow(log, 'user/message', -1)

/** Inserts an event after `anchor`, and keeps the numbering valid. */
export function insertEvent(log: RawLog, anchor: Row, event: object): void {
  log.rows.splice(log.rows.indexOf(anchor) + 1, 0, { seq: -1, time: anchor.time, ...event })
  renumberRows(log)
}

/** Removes `removedRows`, and keeps the numbering valid. */
export function removeRows(log: RawLog, ...removedRows: Row[]): void {
  log.rows = log.rows.filter((row) => !removedRows.includes(row))
  renumberRows(log)
}

/** Appends a plugin's note that replaces the message `row` in the model's context. */
export function replaceMessage(log: RawLog, { seq }: Row): void {
  const range = log.header.version >= 3 ? { startSeq: seq, endSeq: seq } : { start: seq, end: seq }
  const source = log.header.version >= 4 ? { kind: 'plugin:acme' } : { kind: 'plugin', plugin: 'acme' }
  const data = { id: `note-${seq}`, role: 'user', content: [{ type: 'text', text: 'Removed' }], source }
  const envelope = { surfaceOp: { op: 'replace', ...range }, sourceEventSeqs: [seq] }
  insertEvent(log, log.rows.at(-1), { type: 'user/message', data, ...envelope })
}

/** Replaces each match of `pattern` in the serialized rows. */
export function replaceText(log: RawLog, pattern: string | RegExp, replacement: string): void {
  log.rows = JSON.parse(JSON.stringify(log.rows).replaceAll(pattern, replacement))
}

/** Adds an image to the last prompt. The store gets `storedBytes` under the image's digest, or nothing. */
export function attachImage(log: RawLog, { home, id, imageBlock }: Row, storedBytes?: string): void {
  const digest = createHash('sha256').update(id).digest('hex')
  const attachment = { ...imageBlock.attachment, attachmentId: `sha256:${digest}` }
  findLastPrompt(log).data.content.push({ type: 'image', attachment })
  if (!storedBytes) return
  mkdirSync(join(home.attachments, 'objects', digest.slice(0, 2)), { recursive: true })
  writeFileSync(join(home.attachments, 'objects', digest.slice(0, 2), digest), storedBytes)
}

/** Returns the session directory, and the labels of the messages that a repair must keep. */
export async function writeDamagedSession(
  home: Home,
  { id, cwd, version }: { id: string; cwd: string; version: number },
  { plan, damage, encode = encodeRawLog }: Pick<DamageCase, 'plan' | 'damage' | 'encode'>,
) {
  const context = { id, cwd, home, imageBlock: await writeScreenshot(home) }
  const generate = (overrides: Partial<LogPlan>) =>
    generateLog({ version, turns: BASE_TURNS, ...plan, ...overrides }, context)
  const log = generate({})
  damage?.(log, { ...context, generate })
  const directory = writeLogBytes(home.sessions, { id, cwd, version }, encode(log))
  return { directory, expectedLabels: [...new Set(listMessageLabels(log.rows))] }
}
