/** The apply that a move, a relink and their undo share. */
import pLimit from 'p-limit'
import type { CatalogEntry } from '../../catalog/entry.ts'
import { MAX_CONCURRENT_FLUSHES } from '../../filesystem/durable-write.ts'
import type { MoveAction } from '../../model/move.ts'
import type { DetailedApplyResult } from '../../model/plan.ts'
import { createReason, type Reason } from '../../model/reason.ts'
import { findHomeRefusal, type HomeState } from '../../queries/home-state.ts'
import type { MoveIntent, SessionMove } from '../../state/moves.ts'
import { recheckFamilies } from '../sessions/apply-targets.ts'
import { getReadScope, resolveTargets, type Targets } from '../sessions/resolve-targets.ts'
import { readStoredHeaders } from '../transaction/relocated-logs.ts'
import { createResult } from '../transaction/results.ts'
import type { Transaction } from '../transaction/transaction.ts'
import { listSessionMoves } from './move-intent.ts'
import { checkMovesSupported, createMoveRules, type MoveTarget } from './move-rules.ts'

type ProjectChanges = Pick<MoveIntent, 'trashed' | 'destination' | 'source'>

export interface PlannedMove extends Pick<MoveIntent, 'directory' | 'previousDirectory'> {
  action: MoveAction
  target: MoveTarget
  targets: Targets
  /** Stands for the change of a project that has no session to move. */
  projectId?: string
  /** Why that project must stay as it is. */
  checkProject?(homeState: HomeState): Reason | undefined
  /** Sets `to.slot` in `families`, and returns the rest of the intent. Undefined if the project has changed. */
  completeIntent(families: SessionMove[][], homeState: HomeState): ProjectChanges | undefined
}

export const hasProjectChanges = ({ trashed, destination, source }: ProjectChanges) =>
  Boolean(trashed.length || destination?.isNew || source)

export const findPlanRefusal = ({ projectId, checkProject }: PlannedMove, homeState: HomeState) =>
  findHomeRefusal(homeState) ?? checkMovesSupported(homeState) ?? (projectId ? checkProject?.(homeState) : undefined)

export async function applyMoves(plan: PlannedMove, transaction: Transaction): Promise<void> {
  const { action, directory, previousDirectory, target, targets, projectId } = plan
  const rules = createMoveRules(target)
  const request = { ids: [...targets.families.map(({ root }) => root.id), ...targets.doneIds] }
  const homeState = await transaction.refreshState(getReadScope(rules, request))
  const { snapshot } = homeState
  const getEntry = (id: string) => snapshot.getEntries(snapshot.live.get(id))[0] as CatalogEntry
  const current = resolveTargets(rules, request, homeState)
  const { families: unchangedFamilies, results } = recheckFamilies(targets.families, current)
  const doneIds = new Set(current.doneIds)
  for (const id of targets.doneIds)
    results.push(createResult(id, doneIds.has(id) ? undefined : createReason('changed')))
  transaction.reportResults(results)

  const families = listSessionMoves(unchangedFamilies, target, snapshot)
  const ids = [...families.flat().map(({ id }) => id), ...(projectId ? [projectId] : [])]
  // An apply that has no `done` result offers no undo, so it must change nothing.
  if (!ids.length && !results.some(({ outcome }) => outcome === 'done')) return
  const projectChanges = plan.completeIntent(families, homeState)
  const refusal = findPlanRefusal(plan, homeState)
  if (refusal || !projectChanges)
    return transaction.reportResults(ids.map((id) => createResult(id, refusal ?? createReason('changed'))))
  if (!families.length && !hasProjectChanges(projectChanges))
    return transaction.reportResults(ids.map((id) => createResult(id)))

  await pLimit(MAX_CONCURRENT_FLUSHES).map(families.flat(), async ({ id, from, to }) => {
    // The replacement reads them again, and reports the error.
    if (from.cwd !== to.cwd) from.headers = await readStoredHeaders(getEntry(id).location).catch(() => undefined)
  })
  const intent = { action, directory, previousDirectory, families, ...projectChanges }
  await transaction.moveSessions(intent, (refusals, isPending) => {
    const { live, getEntries } = transaction.stateReader.getCachedState().snapshot
    const describeResult = (id: string): DetailedApplyResult => {
      const session = live.get(id)
      const pending = (isPending && !refusals.has(id)) || undefined
      const path = getEntries(session)[0]?.location ?? directory
      return { ...createResult(id, refusals.get(id)), pending, path, bytes: session?.bytes }
    }
    transaction.reportResults(ids.map(describeResult))
  })
}
