import { Hono } from 'hono'
import { z } from 'zod'
import type { Application } from '../../app/application.ts'
import { idSchema } from '../../operations/id-schemas.ts'
import { relinkOperation } from '../../operations/move/relink.operation.ts'
import { getProjectPath, revealDirectory } from '../../operations/projects/project-directory.ts'
import { removeProjectOperation } from '../../operations/projects/remove-project.operation.ts'
import { validateJson } from '../input.ts'

export const createProjectRoutes = ({
  sessionCache,
  operationRunner,
}: Pick<Application, 'sessionCache' | 'operationRunner'>) =>
  new Hono()
    .post('/projects/reveal', validateJson(z.object({ id: idSchema })), async (c) => {
      await revealDirectory(getProjectPath(sessionCache.getSnapshot(), c.req.valid('json').id))
      return c.json({})
    })
    .post('/projects/relink', validateJson(relinkOperation.requestSchema), async (c) =>
      c.json(await operationRunner.createPlan(relinkOperation, c.req.valid('json'))),
    )
    .post('/projects/plans', validateJson(removeProjectOperation.requestSchema), async (c) =>
      c.json(await operationRunner.createPlan(removeProjectOperation, c.req.valid('json'))),
    )
