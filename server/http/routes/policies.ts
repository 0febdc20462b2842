import { Hono } from 'hono'
import { z } from 'zod'
import { POLICIES } from '../../model/policy.ts'
import type { SetupCommands } from '../../model/status.ts'
import type { PolicyRunner } from '../../operations/policies/policy-runner.ts'
import { createRangeSchema, settingsSchema } from '../../state/settings.ts'
import { booleanParamSchema, validateJson, validateQuery } from '../input.ts'

export const createPolicyRoutes = (policyRunner: PolicyRunner, commands: SetupCommands) =>
  new Hono()
    .get('/settings', (c) => c.json({ ...policyRunner.state, commands }))
    .put('/settings', validateJson(settingsSchema.extend({ confirm: z.string().optional() })), async (c) => {
      const { confirm, ...settings } = c.req.valid('json')
      await policyRunner.updateSettings(settings, confirm)
      return c.json({ ...policyRunner.state, commands })
    })
    .get(
      '/policies/preview',
      validateQuery(
        z.object({ policy: z.enum(POLICIES), days: z.string().transform(Number).pipe(createRangeSchema('days')) }),
      ),
      async (c) => {
        const { policy, days } = c.req.valid('query')
        return c.json({ items: await policyRunner.previewPolicies([[policy, days]]) })
      },
    )
    .get('/policies/due', validateQuery(z.object({ unattended: booleanParamSchema })), async (c) =>
      c.json(await policyRunner.findDue(c.req.valid('query'))),
    )
    .post('/policies/run', validateQuery(z.object({ unattended: booleanParamSchema })), async (c) =>
      c.json(await policyRunner.runPolicies(c.req.valid('query'))),
    )
