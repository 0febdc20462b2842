import { once } from 'node:events'
import { mkdtempSync, rmSync } from 'node:fs'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { getRequestListener } from '@hono/node-server'
import type { Home } from '../dsh/home.ts'
import { createError } from '../model/error.ts'
import { acquireHome, type OwnerAddress, openHome } from './open-home.ts'

export interface ServeOptions {
  port: number
  open: boolean
}

async function createSampleHome(): Promise<Home> {
  const { writeSampleHome } = await import('../demo/sample-home.ts')
  const directory = mkdtempSync(join(tmpdir(), 'dsh-attic-sample-'))
  process.on('exit', () => rmSync(directory, { recursive: true, force: true }))
  return writeSampleHome(directory)
}

async function openBrowser({ origin, token }: OwnerAddress): Promise<void> {
  const response = await fetch(`${origin}/api/entrance`, {
    method: 'POST',
    headers: { authorization: `Bearer ${token}` },
  })
  const { url } = (await response.json()) as { url: string }
  const { default: open } = await import('open')
  // If the browser cannot be launched, the link has been printed already.
  ;(await open(origin + url)).on('error', () => {})
}

async function announceUrl(message: string, owner: OwnerAddress, open: boolean): Promise<void> {
  console.log(`${message} ${owner.origin}/#token=${owner.token}`)
  // If no browser opens, the user can follow the printed link.
  if (open) await openBrowser(owner).catch(() => {})
}

async function startHttpServer(port: number) {
  // An import of a large archive is one long request.
  const server = createServer({ requestTimeout: 0 })
  await once(server.listen(port, '127.0.0.1'), 'listening').catch(({ code }: NodeJS.ErrnoException) => {
    if (code === 'EADDRINUSE') throw createError('startup.port-in-use', { port })
    throw createError('startup.port-unavailable', { port, errorCode: String(code) })
  })
  return server
}

/** A running apply finishes before exit. A second signal exits immediately, and the journal makes that recoverable. */
function installSignalHandlers() {
  const shutdownHooks: (() => Promise<void>)[] = []
  const onSignal = async () => {
    try {
      await shutdownHooks.pop()?.()
    } finally {
      process.exit()
    }
  }
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, onSignal)
  return (hook: () => Promise<void>) => shutdownHooks.push(hook)
}

/** Serves a sample home if `requestedHome` is undefined. */
export async function serveHome(requestedHome: Home | undefined, options: ServeOptions): Promise<void> {
  const addShutdownHook = installSignalHandlers()
  const home = requestedHome ?? (await createSampleHome())
  const ownership = await acquireHome(home)
  if ('origin' in ownership) return announceUrl(`dsh-attic is already serving ${home.root} at`, ownership, options.open)

  const server = await startHttpServer(options.port)
  const openPromise = openHome(home, ownership, { resident: true, demo: !requestedHome })
  server.on(
    'request',
    getRequestListener(async (request, env) => (await openPromise).app.fetch(request, env)),
  )
  const { token, close } = await openPromise
  const { port } = server.address() as AddressInfo
  ownership.publishPort(port)
  addShutdownHook(() => {
    server.close()
    ownership.unpublishPort()
    return close()
  })
  await announceUrl(
    `dsh-attic is serving ${requestedHome ? home.root : 'a sample home'} at`,
    { origin: `http://127.0.0.1:${port}`, token },
    options.open,
  )
}
