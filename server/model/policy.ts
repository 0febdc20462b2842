/** Retention policies: their settings, and the selection of the sessions that each applies to. */

import { hasStorageIssue } from './issue.ts'
import type { Action } from './operation-table.ts'
import type { PlanItem } from './plan.ts'
import type { Session } from './session.ts'
import type { SessionTree } from './session-tree.ts'
import { DAY_MS } from './time.ts'

export const POLICIES = ['archive', 'trash', 'delete'] as const satisfies Action[]
export type Policy = (typeof POLICIES)[number]

export const SETTING_RANGES = { days: [1, 3650], intervalMinutes: [15, 1440], limit: [1, 10_000] } as const
/** The user must type one of these to enable the delete policy. */
export const DELETE_POLICY_PHRASES = ['delete automatically', '自动删除']

/**
 * An unattended run deletes a session only if a run at least this long before found it due, in case of a wrong clock.
 */
export const DELETE_GRACE_MS = DAY_MS

export type Settings = Record<Policy, { enabled: boolean; days: number }> & {
  intervalMinutes: number
  /** Maximum number of families per run. */
  limit: number
}

export const DEFAULT_SETTINGS: Settings = {
  archive: { enabled: false, days: 30 },
  trash: { enabled: false, days: 30 },
  delete: { enabled: false, days: 30 },
  intervalMinutes: 60,
  limit: 50,
}

export interface PolicyCandidate extends PlanItem {
  policy: Policy
  subagents: number
  /** The start of its retention period. */
  since: number
}

export interface PolicyRun {
  time: number
  /** The number of families processed, by policy. */
  done: Record<Policy, number>
  skipped: number
  failed: number
  /** The number of families that are due but exceed `Settings.limit`. */
  left: number
  /** The number of families that are due for deletion but still within `DELETE_GRACE_MS`. */
  announced: number
  /** The reason of the first skipped or failed result. */
  reason?: { code: string; reason: string }
}

export interface PolicyContext {
  live: SessionTree
  trash: SessionTree
  restoredAt: ReadonlyMap<string, number>
  needsMigration: ReadonlySet<string>
  /** Whether the user or the trash policy, and not a Health fix, is known to have trashed every copy of `session`. */
  isDiscarded(session: Session): boolean
  /** Returns `time`, or for a future `time`, when it was first observed. */
  resolveTime(time: number): number
  now: number
}

/** Returns the start of the retention period of `family`, or null if `policy` does not apply to it. */
function getRetentionStart(policy: Policy, root: Session, family: Session[], context: PolicyContext): number | null {
  // Each time is resolved first, since a future timestamp would otherwise mask every later event.
  const findLatestTime = (times: (number | null | undefined)[]) =>
    times.reduce<number>((latestTime, time) => Math.max(latestTime, context.resolveTime(time ?? 0)), 0)
  if (policy === 'delete') return findLatestTime(family.map(({ trashedAt }) => trashedAt))
  // A restore restarts the retention period. Otherwise the next run would undo the restore.
  const lastActiveAt = findLatestTime(
    family.flatMap(({ id, lastActivity }) => [lastActivity, context.restoredAt.get(id)]),
  )
  if (policy === 'archive') return root.archived ? null : lastActiveAt
  const supportsTrash = family.every(({ store }) => store === 'jsonl')
  return root.archivedAt !== null && supportsTrash ? findLatestTime([root.archivedAt, lastActiveAt]) : null
}

/** Returns the families whose retention period of `days` has elapsed, oldest first. */
export function listPolicyCandidates(policy: Policy, days: number, context: PolicyContext): PolicyCandidate[] {
  const tree = policy === 'delete' ? context.trash : context.live
  const isExempt = (session: Session) =>
    session.open ||
    session.pinned ||
    session.scheduled ||
    !session.indexed ||
    // Not the diagnosis: `tidy` does not run it, and must select the same sessions as the server.
    hasStorageIssue(session) ||
    context.needsMigration.has(session.id) ||
    (policy === 'delete' && !context.isDiscarded(session))
  // The delete policy also covers blank sessions and orphan subagents, since they are already in the trash.
  const isRoot = (session: Session) =>
    policy === 'delete' ? !tree.getParent(session) : session.kind !== 'subagent' && !session.blank
  const candidates = tree.sessions.flatMap((root) => {
    const family = isRoot(root) ? tree.getFamily(root) : []
    const since = family.length && !family.some(isExempt) ? getRetentionStart(policy, root, family, context) : null
    if (since === null || context.now - since < days * DAY_MS) return []
    const { id, title, untitled, kind, familyBytes, subagents } = root
    return { id, title, untitled, kind, bytes: familyBytes, policy, subagents, since }
  })
  return candidates.sort((a, b) => a.since - b.since)
}
