import { Hono } from 'hono'
import type { Application } from '../../app/application.ts'
import { applyFixOperation } from '../../operations/health/apply-fix.operation.ts'
import { undoFixOperation } from '../../operations/health/undo-fix.operation.ts'
import { buildHealthReport } from '../../queries/health-report.ts'
import { validateJson } from '../input.ts'

type Dependencies = Pick<
  Application,
  'stateReader' | 'diagnosisService' | 'operationRunner' | 'repairs' | 'runExclusive'
>

export const createHealthRoutes = ({
  stateReader,
  diagnosisService,
  operationRunner,
  repairs,
  runExclusive,
}: Dependencies) =>
  new Hono()
    .use('/health', (_, next) => diagnosisService.refreshIfStale().then(next))
    // `stateReader` waits for the first scan, before which a damaged home would have no findings.
    .get('/health', async (c) => c.json(await buildHealthReport(await stateReader.readStateWithoutScan())))
    .post('/health/plans', validateJson(applyFixOperation.requestSchema), async (c) =>
      c.json(await operationRunner.createPlan(applyFixOperation, c.req.valid('json'))),
    )
    .post('/repairs/:id/undo', async (c) => c.json(await operationRunner.createPlan(undoFixOperation, c.req.param())))
    // A log that the fix set aside stays in the trash.
    .delete('/repairs/:id', async (c) => {
      await runExclusive(() => repairs.removeRepair(repairs.getUndoableRecord(c.req.param('id')).id))
      return c.json({})
    })
