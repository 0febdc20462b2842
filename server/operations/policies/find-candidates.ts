import { listPolicyCandidates, type Policy, type PolicyCandidate } from '../../model/policy.ts'
import type { Session } from '../../model/session.ts'
import { findDamagedCopies, isRepairBackup } from '../../queries/damaged-copies.ts'
import type { HomeState } from '../../queries/home-state.ts'

export type PolicyRule = [policy: Policy, days: number]

/** Every family that `rules` make due in `homeState`, oldest first. */
export function findDueFamilies(rules: PolicyRule[], homeState: HomeState): PolicyCandidate[] {
  const { snapshot, dshState, ledger, trashManifests } = homeState
  const { live, trash, storeOwnsArchive, getEntries } = snapshot
  const deletable = rules.some(([policy]) => policy === 'delete') ? trash.sessions : []
  // Deleting a session that one of these mentions would also delete that backup of a Health fix.
  const damagedBackups = deletable.length ? findDamagedCopies(homeState, deletable).filter(isRepairBackup) : []
  const isDiscarded = (session: Session) =>
    !damagedBackups.some(({ mentionedIds }) => mentionedIds.has(session.id)) &&
    getEntries(session).every(({ location }) => trashManifests.lookUp(location).setAside === false)
  const now = Date.now()
  const resolveTime = (time: number) => ledger.resolveFutureTime(time, now)
  const { needsMigration } = dshState
  const inputs = { live, trash, needsMigration, isDiscarded, resolveTime, restoredAt: ledger.restoredAt, now }
  return rules
    .filter(([policy]) => policy !== 'archive' || !storeOwnsArchive)
    .flatMap(([policy, days]) => listPolicyCandidates(policy, days, inputs))
    .sort((a, b) => a.since - b.since)
}
