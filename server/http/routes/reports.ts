import { Hono } from 'hono'
import { z } from 'zod'
import type { Application } from '../../app/application.ts'
import { buildHistoryPage } from '../../queries/history-page.ts'
import { buildStorageReport } from '../../queries/storage-report.ts'
import { createPaginationShape, validateQuery } from '../input.ts'

export const createReportRoutes = ({ home, sessionCache }: Pick<Application, 'home' | 'sessionCache'>) =>
  new Hono()
    .get('/storage', async (c) => c.json(await buildStorageReport(home, sessionCache.getSnapshot())))
    .get('/history', validateQuery(z.object(createPaginationShape(50))), (c) =>
      c.json(buildHistoryPage(home, sessionCache.getSnapshot(), c.req.valid('query'))),
    )
