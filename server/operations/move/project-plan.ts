/** What the plans of a relink and of an undo share. */
import type { ProjectMovePlan } from '../../model/move.ts'
import type { HomeState } from '../../queries/home-state.ts'
import { sumSessionBytes } from '../../queries/session-queries.ts'
import { toPlanItem } from '../sessions/plan-summary.ts'
import { findPlanRefusal, type PlannedMove } from './apply-moves.ts'

export function summarizeProjectMove(
  plan: PlannedMove,
  trashedCount: number,
  homeState: HomeState,
): Omit<ProjectMovePlan, 'id' | 'action'> {
  const { families, doneIds, skipped } = plan.targets
  const { live, trash } = homeState.snapshot
  const members = families.flatMap((family) => family.members)
  const movingIds = members.map(({ id }) => id)
  const projectIds = plan.projectId ? [plan.projectId] : []
  const refusal = findPlanRefusal(plan, homeState)
  return {
    included: [...movingIds, ...doneIds, ...(refusal ? [] : projectIds)],
    skipped: [...skipped, ...(refusal ? projectIds.map((id) => ({ id, ...refusal })) : [])],
    bytes: sumSessionBytes(members),
    sessions: [...movingIds, ...skipped.map(({ id }) => id)]
      .flatMap((id) => live.get(id) ?? trash.get(id) ?? [])
      .map(toPlanItem),
    trashed: trashedCount,
  }
}
