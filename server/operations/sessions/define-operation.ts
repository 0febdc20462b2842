import { z } from 'zod'
import { createError } from '../../model/error.ts'
import type { Action } from '../../model/operation-table.ts'
import { idsSchema } from '../id-schemas.ts'
import type { Operation } from '../operation.ts'
import { applyTargets } from './apply-targets.ts'
import type { SessionOperationDefinition, SessionRequest, TargetDefinition } from './definition.ts'
import { type SessionPlanSummary, summarizeTargets } from './plan-summary.ts'
import { getReadScope, resolveTargets } from './resolve-targets.ts'

export interface SessionOperation<Options = object>
  extends Operation<SessionRequest<Options>, SessionPlanSummary, Action> {
  definition: TargetDefinition<Options>
}

export const createRequestSchema = <Options>({ requestSchema }: TargetDefinition<Options>) =>
  z.object({ ids: idsSchema.transform((ids) => [...new Set(ids)]) }).and(requestSchema)

/** Adds what all session operations share: resolving families, protections, the recheck at apply, and batches. */
export function defineSessionOperation<Options extends object>(
  definition: SessionOperationDefinition<Options>,
): SessionOperation<Options> {
  return {
    definition,
    action: definition.action,
    requestSchema: createRequestSchema(definition),
    async createPlan(request, stateReader, actor) {
      if (actor === 'agent' && definition.confirmation === 'phrase') {
        throw createError('operation.agent-delete')
      }
      const homeState = await stateReader.readState(getReadScope(definition, request))
      const targets = resolveTargets(definition, request, homeState)
      const summary = await summarizeTargets(definition, request, homeState, targets)
      return { summary, execute: (transaction) => applyTargets(definition, request, targets, transaction) }
    },
  }
}
