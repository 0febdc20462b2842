/** Moves sessions to the project of a directory, which it creates if need be. A session that is there is only listed. */
import { z } from 'zod'
import { resolveDirectoryInput } from '../../filesystem/directory-input.ts'
import { isAccessibleDirectory } from '../../filesystem/paths.ts'
import type { MovePlan } from '../../model/move.ts'
import { createRequestSchema, type SessionOperation } from '../sessions/define-operation.ts'
import type { TargetDefinition } from '../sessions/definition.ts'
import { summarizeTargets } from '../sessions/plan-summary.ts'
import { getReadScope, resolveTargets } from '../sessions/resolve-targets.ts'
import { applyMoves, type PlannedMove } from './apply-moves.ts'
import { assignSlots, describeDestination, summarizeDestination } from './move-intent.ts'
import { createDirectoryTarget, createMoveRules } from './move-rules.ts'

const createDefinition = (directory: string): TargetDefinition<{ directory: string }> => ({
  action: 'move',
  requestSchema: z.object({ directory: z.string() }),
  confirmation: 'none',
  ...createMoveRules(createDirectoryTarget(directory)),
})

/** The rules of an actual plan have its directory. */
const declaration = createDefinition('')

export const moveOperation: SessionOperation<{ directory: string }> = {
  definition: declaration,
  action: 'move',
  requestSchema: createRequestSchema(declaration),
  async createPlan(request, stateReader) {
    const directory = resolveDirectoryInput(request.directory, stateReader.getCachedState().home)
    const definition = createDefinition(directory)
    const homeState = await stateReader.readState(getReadScope(definition, request))
    const targets = resolveTargets(definition, request, homeState)
    const summary: Omit<MovePlan, 'id' | 'action'> = {
      ...(await summarizeTargets(definition, request, homeState, targets)),
      ...summarizeDestination(homeState.snapshot, directory),
    }
    const plan: PlannedMove = {
      action: 'move',
      directory,
      target: createDirectoryTarget(directory),
      targets,
      completeIntent(families, { snapshot }) {
        if (!isAccessibleDirectory(directory)) return undefined
        const destination = describeDestination(snapshot.registry, directory)
        const movingIds = new Set(families.flat().map(({ id }) => id))
        const listedIds = snapshot.registry.workspaces.get(destination.id)?.sessionIds
        assignSlots(families.flat(), destination, listedIds?.find((id) => !movingIds.has(id)) ?? null, snapshot)
        return { trashed: [], destination }
      },
    }
    return { summary, historyFields: { directory }, execute: (transaction) => applyMoves(plan, transaction) }
  },
}
