/** Serves dsh-attic's port to DSH's page. DSH's routes are unauthenticated, so the response contains nothing else. */
import { once } from 'node:events'
import { readFile } from 'node:fs/promises'
import { connect } from 'node:net'

export const name = 'dsh-attic-plugin'

/** `owner.json` remains after a crash, so this checks that `pid` is alive and that `port` accepts connections. */
async function findServerPort(ctx) {
  const { pid, port } = JSON.parse(await readFile(ctx.get('dshHomePath')('attic', 'owner.json'), 'utf8'))
  if (!Number.isInteger(port)) return null
  process.kill(pid, 0)
  const socket = connect(port, '127.0.0.1')
  await once(socket, 'connect').finally(() => socket.destroy())
  return port
}

export function apply(ctx) {
  const handlePortRequest = async (_request, response) => {
    // A missing file, a dead pid and a refused connection all mean that dsh-attic is not running.
    const port = await findServerPort(ctx).catch(() => null)
    response.writeHead(200, { 'content-type': 'application/json', 'cache-control': 'no-store' })
    response.end(JSON.stringify({ port }))
  }
  // A top-level `inject` would prevent a profile without a web server from starting.
  ctx.inject(['webServer'], (webContext) => {
    webContext.effect(() =>
      webContext.webServer.register({ kind: 'exact', path: '/dsh-attic/port', handler: handlePortRequest }),
    )
  })
}
