import { Hono } from 'hono'
import { z } from 'zod'
import type { Application } from '../../app/application.ts'
import { idSchema } from '../../operations/id-schemas.ts'
import { truncateMessage } from '../../queries/transcript-reader.ts'
import {
  booleanParamSchema,
  createPaginationShape,
  filterShape,
  listQuerySchema,
  nonNegativeIntSchema,
  validateQuery,
} from '../input.ts'

const PREVIEW_TEXT_LENGTH = 2000
const messagePageShape = {
  ...createPaginationShape(100),
  trash: booleanParamSchema,
  clip: nonNegativeIntSchema.min(1).optional(),
}

/** The page passes `id` as a query parameter, because a browser cannot send an id such as `..` in a path. */
const sessionQueryShape = { id: idSchema, trash: booleanParamSchema }

export function createSessionRoutes({
  sessionQueries,
  transcriptReader,
  sessionCache,
  dshMonitor,
  diagnosisService,
}: Pick<Application, 'sessionQueries' | 'transcriptReader' | 'sessionCache' | 'dshMonitor' | 'diagnosisService'>) {
  /** Rescans if `requestedId` is unknown, since the watcher may not have detected a new session yet. */
  async function resolveSession(requestedId: string, trash?: boolean) {
    const { live, trash: trashTree } = sessionCache.getSnapshot()
    if (!live.get(requestedId) && !trashTree.get(requestedId)) await sessionCache.indexer.scanLocations([])
    return sessionQueries.getSession(requestedId, trash)
  }

  async function readMessagePage(
    requestedId: string,
    { offset, limit, trash, clip }: z.output<z.ZodObject<typeof messagePageShape>>,
  ) {
    const { entry } = await resolveSession(requestedId, trash)
    const { total, items } = entry ? await transcriptReader.readPage(entry, offset, limit) : { total: 0, items: [] }
    return { total, items: clip ? items.map((message) => truncateMessage(message, clip)) : items }
  }

  return new Hono()
    .on('GET', ['/sessions', '/session'], async (_, next) => {
      await dshMonitor.refreshIfStale()
      // Not awaited: a verdict that it invalidates is replaced in the background.
      void diagnosisService.refreshIfStale()
      await next()
    })
    .get('/sessions', validateQuery(listQuerySchema.extend(createPaginationShape(100))), async (c) =>
      c.json(await sessionQueries.listSessions(c.req.valid('query'), c.req.valid('query'))),
    )
    .get('/matches', validateQuery(listQuerySchema), async (c) =>
      c.json(await sessionQueries.listMatches(c.req.valid('query'))),
    )
    .get('/overview', validateQuery(z.object({ state: filterShape.state, project: filterShape.project })), async (c) =>
      c.json(await sessionQueries.getOverview(c.req.valid('query'))),
    )
    .get(
      '/search',
      validateQuery(z.object({ ...filterShape, problems: booleanParamSchema, ...createPaginationShape(50) })),
      async (c) => c.json(await sessionQueries.searchSessions(c.req.valid('query'), c.req.valid('query'))),
    )
    .get('/sessions/:id/messages', validateQuery(z.object(messagePageShape)), async (c) =>
      c.json(await readMessagePage(c.req.param('id'), c.req.valid('query'))),
    )
    .get('/session/messages', validateQuery(z.object({ id: idSchema, ...messagePageShape })), async (c) =>
      c.json(await readMessagePage(c.req.valid('query').id, c.req.valid('query'))),
    )
    .get('/session', validateQuery(z.object(sessionQueryShape)), async (c) => {
      const { id, trash } = c.req.valid('query')
      const { entry } = await resolveSession(id, trash)
      if (entry) diagnosisService.prioritizeEntry(entry)
      return c.json(await sessionQueries.getSessionDetail(id, trash))
    })
    .get('/session/preview', validateQuery(z.object(sessionQueryShape)), async (c) => {
      const { entry } = await resolveSession(c.req.valid('query').id, c.req.valid('query').trash)
      return c.json({
        items: (entry ? await transcriptReader.readPreview(entry) : []).map((message) =>
          truncateMessage(message, PREVIEW_TEXT_LENGTH),
        ),
      })
    })
    .get('/session/outline', validateQuery(z.object(sessionQueryShape)), async (c) => {
      const { entry } = await resolveSession(c.req.valid('query').id, c.req.valid('query').trash)
      return c.json({ items: entry ? await transcriptReader.readOutline(entry) : [] })
    })
}
