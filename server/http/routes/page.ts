import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { Hono } from 'hono'
import { getMimeType } from 'hono/utils/mime'
import { logUnlessAbsent } from '../../filesystem/read.ts'
import { getCanonicalOrigin } from '../guard.ts'

/** Serves the built page. It contains no user data, so it requires no token. */
export function createPageRoutes(directory: string) {
  return new Hono()
    .get('/assets/:name{[\\w-]+\\.\\w+}', async (c) => {
      const content = await readFile(join(directory, 'assets', c.req.param('name'))).catch(logUnlessAbsent)
      return content
        ? c.body(new Uint8Array(content), 200, { 'Content-Type': getMimeType(c.req.path) ?? '' })
        : c.notFound()
    })
    .get('/:screen{[a-z]*}?', async (c) => {
      const origin = getCanonicalOrigin(c.req.header('host'))
      const { pathname, search } = new URL(c.req.url)
      if (!c.req.header('host')?.startsWith('127.')) return c.redirect(origin + pathname + search)
      return c.html(await readFile(join(directory, 'index.html'), 'utf8'))
    })
}
