import { Hono } from 'hono'
import { z } from 'zod'
import type { Application } from '../../app/application.ts'
import { isMoveAction } from '../../model/move.ts'
import { idsSchema } from '../../operations/id-schemas.ts'
import { undoMoveOperation } from '../../operations/move/undo-move.operation.ts'
import { restoreLogOperation } from '../../operations/sessions/restore-log.operation.ts'
import { findHistoryEntry } from '../../state/history.ts'
import { validateJson } from '../input.ts'

export const createUndoRoutes = ({
  stateReader,
  operationRunner,
}: Pick<Application, 'stateReader' | 'operationRunner'>) =>
  new Hono().post('/history/:planId/undo', validateJson(z.object({ ids: idsSchema.optional() })), async (c) => {
    const request = { ...c.req.valid('json'), planId: c.req.param('planId') }
    const { home, moves } = await stateReader.readStateWithoutScan()
    const apply = moves.findIntent(request.planId) ?? findHistoryEntry(home, request.planId)
    return c.json(
      apply && isMoveAction(apply.action)
        ? await operationRunner.createPlan(undoMoveOperation, request)
        : await operationRunner.createPlan(restoreLogOperation, request),
    )
  })
