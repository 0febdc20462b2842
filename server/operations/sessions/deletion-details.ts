/** Finds what still holds the text of sessions after they are deleted, for the plan of a delete. */
import { relative } from 'node:path'
import type { Snapshot } from '../../catalog/snapshot.ts'
import { findFilesMentioning } from '../../dsh/metadata/id-search.ts'
import { hasSpillFiles } from '../../dsh/residual-files.ts'
import { LARGE_DELETE_THRESHOLDS, type PlanNote } from '../../model/plan.ts'
import type { Session } from '../../model/session.ts'
import { findDamagedCopies, isRemovedByDelete, isRepairBackup } from '../../queries/damaged-copies.ts'
import type { HomeState } from '../../queries/home-state.ts'
import { sumSessionBytes } from '../../queries/session-queries.ts'
import type { PlanDetails } from './definition.ts'
import { listWorktreeNotes, toPlanItem } from './plan-summary.ts'

/**
 * The remaining sessions that began as a direct or indirect copy of one of `members`. A later DSH names no source in
 * a fork's header, so a copy is also recognized by the text and time of its first prompt.
 */
function findForks({ live, trash, getEntries }: Snapshot, members: Session[]): Session[] {
  const getSummary = (session: Session) => getEntries(session)[0]?.indexState?.summary
  const getPromptKey = (session: Session) => `${getSummary(session)?.firstPromptAt} ${getSummary(session)?.firstPrompt}`
  const memberIds = new Set(members.map(({ id }) => id))
  const membersByPrompt = Map.groupBy(members, getPromptKey)
  return [...live.sessions, ...trash.sessions].filter((session) => {
    if (memberIds.has(session.id)) return false
    if (session.kind === 'fork' && memberIds.has(session.parentId ?? '')) return true
    const { inheritedCount, firstPromptAt } = getSummary(session) ?? {}
    const sources = inheritedCount && firstPromptAt ? membersByPrompt.get(getPromptKey(session)) : undefined
    return sources?.some(({ createdAt }) => (createdAt ?? 0) <= (session.createdAt ?? 0))
  })
}

export async function describeDeletion(members: Session[], homeState: HomeState): Promise<PlanDetails> {
  const { home, snapshot, dshState } = homeState
  const ids = members.map(({ id }) => id)
  const damagedCopies = findDamagedCopies(homeState, members)
  const remainingCopies = damagedCopies.filter((copy) => !isRemovedByDelete(copy))
  const conditions: Record<Exclude<PlanNote, 'worktree'>, boolean> = {
    'attachments-kept': members.some((member) => snapshot.getEntries(member)[0]?.indexState?.summary.hasAttachments),
    'spill-kept': hasSpillFiles(ids),
    'search-index-kept': members.length > 0 && snapshot.hasSearchIndex === true,
    'trash-copy-kept': members.some(({ id, trashedAt }) => trashedAt === null && snapshot.trash.get(id)),
    'no-trash': members.some(({ store }) => store && store !== 'jsonl'),
    'damaged-copy-removed': damagedCopies.filter(isRepairBackup).some(isRemovedByDelete),
  }
  const notes = Object.entries(conditions).flatMap(([note, applies]) => (applies ? (note as PlanNote) : []))
  return {
    forks: findForks(snapshot, members).map(toPlanItem),
    notes: [...notes, ...listWorktreeNotes(members, dshState)],
    mentionedIn: [
      ...remainingCopies.map(({ path }) => relative(home.root, path)),
      ...(await findFilesMentioning(home, ids)),
    ],
    large:
      members.length >= LARGE_DELETE_THRESHOLDS.sessions || sumSessionBytes(members) >= LARGE_DELETE_THRESHOLDS.bytes,
  }
}
