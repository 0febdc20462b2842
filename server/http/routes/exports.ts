import { ReadableStream as WebStream } from 'node:stream/web'
import type { HttpBindings } from '@hono/node-server'
import { Hono } from 'hono'
import { z } from 'zod'
import { createError } from '../../model/error.ts'
import { EXPORT_FORMATS } from '../../model/export.ts'
import { idSchema, idsSchema } from '../../operations/id-schemas.ts'
import type { ExportDependencies } from '../../operations/transfer/export.ts'
import type { DownloadRegistry } from '../downloads.ts'
import { validateJson } from '../input.ts'

/** `name` has no quote or backslash. A name that is not ASCII also takes the form of RFC 8187. */
function formatContentDisposition(name: string): string {
  const asciiName = name.replace(/[^ -~]/gu, '_')
  return `attachment; filename="${asciiName}"${asciiName === name ? '' : `; filename*=UTF-8''${encodeURIComponent(name)}`}`
}

/** A browser streams a download to disk only from a plain link. */
export const createDownloadRoutes = (downloads: DownloadRegistry) =>
  new Hono<{ Bindings: Partial<HttpBindings> }>().get('/:ticket', (c) => {
    const download = downloads.redeemTicket(c.req.param('ticket'))
    if (!download) throw createError('export.download-expired')
    // A paused client reads nothing, so the stream alone would not notice.
    download.signal.addEventListener('abort', () => c.env.outgoing?.destroy())
    c.header('Content-Type', download.name.endsWith('.zip') ? 'application/zip' : 'text/markdown; charset=utf-8')
    c.header('Content-Disposition', formatContentDisposition(download.name))
    // `Readable.toWeb` would buffer thousands of chunks for a slow client.
    return c.body(WebStream.from(download.openStream()) as ReadableStream)
  })

const exportRequestSchema = z.object({
  ids: idsSchema.min(1).optional(),
  project: idSchema.optional(),
  all: z.literal(true).optional(),
  format: z.enum(EXPORT_FORMATS).default('zip'),
  fromTrash: z.boolean().optional(),
})

export function createExportRoutes(exportDependencies: ExportDependencies, downloads: DownloadRegistry) {
  async function waitForOutcome(id: string) {
    const outcome = await downloads.getOutcome(id)
    if (!outcome) throw createError('export.download-expired')
    return outcome
  }
  return new Hono()
    .post('/exports', validateJson(exportRequestSchema), async (c) => {
      const request = c.req.valid('json')
      if ([request.ids, request.project, request.all].filter(Boolean).length !== 1)
        throw createError('export.ambiguous-scope')
      // The Markdown library is imported lazily, to keep startup fast.
      const { prepareExport } = await import('../../operations/transfer/export.ts')
      const preparedExport = await prepareExport(exportDependencies, request)
      const { id, name, projectCount, missing, tracker } = preparedExport
      return c.json({
        id,
        name,
        total: tracker.sessionCount,
        projects: projectCount,
        bytes: tracker.totalBytes,
        missing,
        omitted: tracker.listOmissions(),
        url: `/download/${downloads.issueTicket(preparedExport)}`,
      })
    })
    .get('/exports/:id', async (c) => c.json(await waitForOutcome(c.req.param('id'))))
    .delete('/exports/:id', async (c) => {
      downloads.cancelDownload(c.req.param('id'))
      return c.json(await waitForOutcome(c.req.param('id')))
    })
}
