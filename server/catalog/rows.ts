/** Builds a `Session` from its catalog entries alone. `buildSnapshot` adds DSH's metadata. */

import { isAbsolute } from 'node:path'
import { isCompressed } from '../dsh/stores/store.ts'
import { createIssue, type Issue } from '../model/issue.ts'
import { asTimestamp } from '../model/json.ts'
import { type Session, type SessionKind, UNREGISTERED_PROJECT_ID, UNTITLED_TITLE } from '../model/session.ts'
import { toSingleLine } from '../model/text.ts'
import { type CatalogEntry, isIndexed } from './entry.ts'

const MAX_PROMPT_TITLE_LENGTH = 80

export const hasWrongEncoding = (entry: CatalogEntry, compressed: boolean | undefined) =>
  entry.store === 'jsonl' &&
  (entry.stat.hasBothEncodings === true || isCompressed(entry.stat) !== (compressed ?? isCompressed(entry.stat)))

function getSessionKind({ header }: CatalogEntry): SessionKind {
  if (header?.origin === 'subagent' || header?.origin === 'side') return header.origin
  return header?.isSeeded || header?.seedLength || header?.parentSession ? 'fork' : 'session'
}

/** A `createdAt` in the future, from a wrong clock, must not override `lastActiveAt`. */
const getLastActivity = (createdAt: number, lastActiveAt: number | undefined) =>
  createdAt > Date.now() ? (lastActiveAt ?? createdAt) : Math.max(createdAt, lastActiveAt ?? 0)

export function createDefaultRow(id: string, title: string | undefined, issues: Issue[]): Session {
  return {
    id,
    title: title || UNTITLED_TITLE,
    untitled: !title,
    firstPrompt: '',
    cwd: null,
    project: UNREGISTERED_PROJECT_ID,
    kind: 'session',
    parentId: null,
    orphan: false,
    subagents: 0,
    createdAt: null,
    lastActivity: null,
    bytes: 0,
    familyBytes: 0,
    archived: false,
    archivedAt: null,
    trashedAt: null,
    deleteAfter: null,
    setAside: false,
    pinned: false,
    scheduled: false,
    running: false,
    open: false,
    blank: false,
    indexed: true,
    store: null,
    issues,
    refusedBy: [],
  }
}

/** The row describes `copies[0]`, except that `bytes` is the sum over all copies. */
export function buildSessionRow(copies: CatalogEntry[]): Session {
  const entry = copies[0] as CatalogEntry
  const { header, indexState } = entry
  const summary = indexState?.summary
  const kind = getSessionKind(entry)
  // Without a header, or in an unknown format, issues in the log's events are not meaningful.
  const isUnparseable = entry.issues.some(({ code }) => code === 'unreadable' || code === 'newer-format')
  const issues = [...entry.issues, ...(indexState && !isUnparseable ? [...indexState.damage, ...indexState.tail] : [])]
  if (copies.length > 1 && !entry.trashed)
    issues.push(createIssue('duplicate', { paths: copies.map(({ location }) => location) }))
  const prompt = summary?.firstOwnPrompt || summary?.firstPrompt || summary?.queuedPrompt || ''
  const title =
    (kind === 'subagent' && summary?.label) || summary?.title || toSingleLine(prompt, MAX_PROMPT_TITLE_LENGTH)
  const session = createDefaultRow(entry.id, title, issues)
  session.firstPrompt = prompt
  session.cwd = header?.cwd ?? null
  if (session.cwd !== null && !isAbsolute(session.cwd)) session.foreignCwd = true
  session.kind = kind
  session.parentId = header?.parentSession ?? null
  session.createdAt = asTimestamp(header?.createdAt) ?? null
  session.lastActivity = header ? getLastActivity(session.createdAt ?? 0, summary?.lastActiveAt) : null
  session.bytes = session.familyBytes = copies.reduce((sum, { stat }) => sum + stat.bytes, 0)
  session.indexed = indexState?.fingerprint !== undefined
  session.blank = isIndexed(entry) && !summary?.hasActivity && !summary?.messageCount && !issues.length
  // From format 4 on, DSH keeps reminders in its schedule file and ignores those in the log.
  session.scheduled = !entry.trashed && Boolean(summary?.reminders?.length) && (header?.version ?? 0) < 4
  session.store = entry.store
  return session
}
