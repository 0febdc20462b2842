import { readFile } from 'node:fs/promises'
import { Hono } from 'hono'
import { z } from 'zod'
import { getAttachmentPath, IMAGE_EXTENSIONS, parseAttachmentDigest } from '../../dsh/attachments.ts'
import type { Home } from '../../dsh/home.ts'
import { logUnlessAbsent } from '../../filesystem/read.ts'
import { createError } from '../../model/error.ts'
import { idSchema } from '../../operations/id-schemas.ts'
import type { OperationRunner } from '../../operations/runner.ts'
import { importOperation } from '../../operations/transfer/import.operation.ts'
import { validateQuery } from '../input.ts'
import { sendSlowJson } from '../slow-json.ts'

export const createTransferRoutes = (operationRunner: OperationRunner, home: Home) =>
  new Hono()
    .post('/imports', validateQuery(z.object({ progressId: idSchema.optional() })), async (c) => {
      const { promise: uploadEnded, resolve: endUpload } = Promise.withResolvers<void>()
      async function* readBody() {
        yield* (c.req.raw.body ?? []) as AsyncIterable<Uint8Array>
        endUpload()
      }
      const upload = { body: readBody(), size: Number(c.req.header('content-length')) || 0 }
      const options = { ...c.req.valid('query'), signal: c.req.raw.signal }
      const plan = operationRunner.createPlan(importOperation, upload, 'page', options)
      // A client may stop uploading once the response begins.
      await Promise.race([uploadEnded, plan])
      return sendSlowJson(c, plan)
    })
    .get('/image', validateQuery(z.object({ id: idSchema, type: z.enum([...IMAGE_EXTENSIONS.keys()]) })), async (c) => {
      const { id, type } = c.req.valid('query')
      const digest = parseAttachmentDigest(id)
      const image = digest && (await readFile(getAttachmentPath(home, 'image', digest)).catch(logUnlessAbsent))
      if (!image) throw createError('operation.image-not-found')
      return c.body(new Uint8Array(image), 200, { 'Content-Type': type })
    })
