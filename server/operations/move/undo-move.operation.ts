/** Reverses a move, a relink or an undo of either. What DSH has appended since stays in the logs. */
import { z } from 'zod'
import { createError } from '../../model/error.ts'
import type { UndoMovePlan } from '../../model/move.ts'
import { createReason, type Reason } from '../../model/reason.ts'
import type { Session } from '../../model/session.ts'
import type { HomeState } from '../../queries/home-state.ts'
import { findHistoryEntry } from '../../state/history.ts'
import type { MoveIntent, SessionMove } from '../../state/moves.ts'
import { idSchema, idsSchema } from '../id-schemas.ts'
import { defineOperation } from '../operation.ts'
import { getReadScope, resolveTargets } from '../sessions/resolve-targets.ts'
import { findWorkspace } from '../transaction/placement.ts'
import { applyMoves, hasProjectChanges, type PlannedMove } from './apply-moves.ts'
import { assignSlots, describeDestination } from './move-intent.ts'
import { createMoveRules, type MoveTarget, rebaseCwd } from './move-rules.ts'
import { summarizeProjectMove } from './project-plan.ts'
import { getTrashedPlacement } from './trashed-sessions.ts'

/** The moves of `intent` that were not skipped, by session id. */
function listAppliedMoves(intent: MoveIntent, { home }: HomeState): Map<string, SessionMove> {
  const results = findHistoryEntry(home, intent.planId)?.results ?? []
  const unmovedIds = new Set(results.flatMap(({ id, outcome }) => (outcome === 'done' ? [] : id)))
  const moves = [...intent.families.flat().filter(({ id }) => !unmovedIds.has(id)), ...intent.trashed]
  return new Map(moves.map((move) => [move.id, move]))
}

function createUndoTarget(moves: Map<string, SessionMove>): MoveTarget {
  const getMove = ({ id }: Session) => moves.get(id) as SessionMove
  return {
    findCwd(member, root) {
      if (moves.has(member.id)) return getMove(member).from.cwd
      // A subagent that was started after the move.
      const { cwd } = getMove(root).from
      return cwd === undefined ? undefined : rebaseCwd(member, root, cwd)
    },
    findProjectPath: (root) => getMove(root).from.slot?.path ?? null,
    checkRoot(root) {
      const { from, to } = getMove(root)
      return root.cwd === to.cwd || root.cwd === from.cwd ? undefined : createReason('moved-since')
    },
  }
}

/** The reverse of each of `moves` whose session is now in the trash, and has not been moved again. */
function listTrashedMoves(moves: Map<string, SessionMove>, homeState: HomeState): SessionMove[] {
  const { live, trash } = homeState.snapshot
  return [...moves.values()].flatMap(({ id, from, to }) => {
    const session = live.get(id)?.store ? undefined : trash.get(id)
    const placement = session && getTrashedPlacement(session, homeState)
    return placement && placement.cwd === to.cwd ? { id, from: placement, to: from } : []
  })
}

/** Refuses a project that has neither the path that `intent` gave it nor its previous one. */
function checkProject(
  { destination, directory, previousDirectory }: MoveIntent,
  { snapshot }: HomeState,
): Reason | undefined {
  const path = destination?.isNew ? snapshot.projects.get(destination.id)?.path : undefined
  return path && path !== directory && path !== previousDirectory ? createReason('moved-since') : undefined
}

export const undoMoveOperation = defineOperation({
  action: 'undo-move',
  /** `planId` is that of the move. Without `ids`, all of its sessions return. */
  requestSchema: z.object({ planId: idSchema, ids: idsSchema.optional() }),
  async createPlan({ planId, ids }, stateReader) {
    const listedState = await stateReader.readState()
    const intent = listedState.moves.findIntent(planId)
    if (!intent) throw createError('move.nothing-to-undo')
    const moves = listAppliedMoves(intent, listedState)
    const isRelink = intent.previousDirectory !== undefined
    const { live } = listedState.snapshot
    // After a relink, a session in the trash follows its project, and a deleted one is of no concern.
    const requestedIds = new Set(ids ?? moves.keys().filter((id) => !isRelink || live.get(id)?.store))
    const request = { ids: [...moves.keys()].filter((id) => requestedIds.has(id)) }
    const target = createUndoTarget(moves)
    const rules = createMoveRules(target)
    const homeState = await stateReader.readState(getReadScope(rules, request))
    const targets = resolveTargets(rules, request, homeState)
    for (const id of requestedIds.difference(moves)) targets.skipped.push({ id, ...createReason('not-found') })
    const followsTrash = isRelink && !ids
    const directories = isRelink ? { directory: intent.previousDirectory, previousDirectory: intent.directory } : {}
    const projectId = followsTrash && !request.ids.length ? (intent.source ?? intent.destination)?.id : undefined
    const plan = {
      action: 'undo-move',
      ...directories,
      target,
      targets,
      projectId,
      checkProject: (currentState) => checkProject(intent, currentState),
      completeIntent(families, currentState) {
        const { snapshot } = currentState
        const { registry } = snapshot
        const trashed = followsTrash ? listTrashedMoves(moves, currentState) : []
        // If nothing returns, the projects are the result of an earlier undo or of later changes.
        if (!families.length && !trashed.length && !projectId) return { trashed }
        const destination = intent.source && describeDestination(registry, intent.source.path, intent.source)
        for (const move of families.flat()) move.to = { ...(moves.get(move.id)?.from ?? move.to) }
        // A project that returns as a whole keeps the order that it has now.
        const listedMoves = families.flat().filter(({ to }) => to.slot?.path === destination?.path)
        if (isRelink && destination?.isNew) assignSlots(listedMoves, destination, null, snapshot)
        return {
          trashed,
          destination,
          source: intent.destination?.isNew ? findWorkspace(registry, intent.destination.path) : undefined,
        }
      },
    } satisfies PlannedMove
    const projectChanges = plan.completeIntent([], homeState)
    const projectMove = summarizeProjectMove(plan, projectChanges.trashed.length, homeState)
    const summary: Omit<UndoMovePlan, 'id' | 'action'> = {
      ...projectMove,
      isUndone: !targets.families.length && !projectMove.skipped.length && !hasProjectChanges(projectChanges),
    }
    return { summary, historyFields: directories, execute: (transaction) => applyMoves(plan, transaction) }
  },
})
