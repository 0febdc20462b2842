import { Hono } from 'hono'
import { z } from 'zod'
import type { Application } from '../../app/application.ts'
import { DSH_RELEASES } from '../../model/diagnosis.ts'
import { validateJson } from '../input.ts'

const releaseOverrideSchema = z.object({ dshVersion: z.enum(DSH_RELEASES).nullable() })

export const createReleaseRoutes = ({ diagnosisService }: Pick<Application, 'diagnosisService'>) =>
  new Hono().put('/settings/release', validateJson(releaseOverrideSchema), async (c) =>
    c.json(await diagnosisService.setReleaseOverride(c.req.valid('json').dshVersion)),
  )
