/** The originals that repairs keep: listing them and discarding them. */
import { Hono } from 'hono'
import { z } from 'zod'
import type { Application } from '../../app/application.ts'
import { createError } from '../../model/error.ts'
import { idSchema } from '../../operations/id-schemas.ts'
import { listKeptOriginals } from '../../queries/kept-originals.ts'
import { validateQuery } from '../input.ts'

type Dependencies = Pick<Application, 'stateReader' | 'runExclusive' | 'recovered' | 'emit'>

export const createOriginalRoutes = (application: Dependencies) => {
  const { stateReader, runExclusive, emit } = application
  return new Hono()
    .get('/originals', async (c) => {
      await application.recovered
      return c.json({ items: listKeptOriginals(stateReader.getCachedState()) })
    })
    .delete('/originals/:planId', validateQuery(z.object({ id: idSchema.optional() })), async (c) => {
      const { id } = c.req.valid('query')
      await runExclusive(async () => {
        const { originals } = stateReader.getCachedState()
        const keys = originals
          .listKeys()
          .filter((key) => key.planId === c.req.param('planId') && key.id === (id ?? key.id))
        if (!keys.length) throw createError('replacement.no-originals')
        for (const key of keys) await originals.removeOriginal(key)
      })
      emit({ type: 'change' })
      return c.json({})
    })
}
