import { Hono } from 'hono'
import { z } from 'zod'
import { ACTIONS } from '../../model/operation-table.ts'
import { idSchema, idsSchema } from '../../operations/id-schemas.ts'
import { SESSION_OPERATIONS } from '../../operations/registry.ts'
import type { OperationRunner } from '../../operations/runner.ts'
import { parseInput, validateJson } from '../input.ts'
import { sendSlowJson } from '../slow-json.ts'

const optionSchema = z.boolean().optional()
/** The page sends these options with any action. The operation's own schema picks the fields that it uses. */
const commonFieldsSchema = z.object({
  action: z.enum(ACTIONS),
  ids: idsSchema,
  subagents: optionSchema,
  fromTrash: optionSchema,
  archiveOpen: optionSchema,
  asItWas: optionSchema,
  progressId: idSchema.optional(),
  by: z.enum(['page', 'agent']).default('page'),
})
/** Keeps the fields that only one operation has. */
const planRequestSchema: typeof commonFieldsSchema = commonFieldsSchema.loose()

const applyRequestSchema = z.object({
  confirm: z.string().nullish(),
  directoryMap: z.record(z.string(), z.string()).optional(),
  update: z.union([z.boolean(), idsSchema]).optional(),
})

export const createPlanRoutes = (operationRunner: OperationRunner) =>
  new Hono()
    .post('/plans', validateJson(planRequestSchema), async (c) => {
      const body = c.req.valid('json')
      const operation = SESSION_OPERATIONS[body.action]
      const request = parseInput(operation.requestSchema, body)
      const options = { progressId: body.progressId, signal: c.req.raw.signal }
      return c.json(await operationRunner.createPlan(operation, request, body.by, options))
    })
    .post('/plans/:id/apply', validateJson(applyRequestSchema), async (c) => {
      const { confirm, ...options } = c.req.valid('json')
      const applied = operationRunner.applyPlan(c.req.param('id'), confirm ?? '', options)
      return sendSlowJson(
        c,
        applied.then((results) => ({ results })),
      )
    })
    .delete('/plans/:id', (c) => {
      operationRunner.withdrawPlan(c.req.param('id'))
      return c.json({})
    })
