/**
 * Serves the page with hot reload, and proxies its API requests to the built server.
 * Arguments go to that server. Without `--home`, it serves the sample home.
 */
import { spawn } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { existsSync } from 'node:fs'
import type { IncomingMessage } from 'node:http'
import { dirname, join } from 'node:path'
import { createInterface } from 'node:readline'
import { createServer, type Plugin, type ProxyOptions } from 'vite'

const ROOT = dirname(import.meta.dirname)
/** On Vite's default port, other projects' pages would share the origin and could read the token in `localStorage`. */
const PAGE_PORT = 3181

/** Starts the built server with `args`, and ties its lifetime to this process. Resolves once it prints its link. */
async function startApiServer(args: string[]): Promise<{ origin: string; token: string }> {
  const homeArgs = args.some((arg) => /^--home(=|$)/.test(arg)) ? [] : ['--demo']
  const mainPath = join(ROOT, 'dist/server/main.js')
  const child = spawn(process.execPath, [mainPath, '--no-open', '--port', '0', ...homeArgs, ...args], {
    // The directory that `npm run` was called in, which a relative `--home` refers to.
    cwd: process.env.INIT_CWD,
    stdio: ['ignore', 'pipe', 'inherit'],
    // In its own process group it receives one signal per Ctrl-C. A second would interrupt a running apply.
    detached: process.platform !== 'win32',
  })
  const stopChild = () => child.killed || child.kill()
  process.on('exit', stopChild)
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => stopChild() || process.exit())
  // If another server owns the home, the child prints that server's link and exits with 0.
  child.on('exit', (exitCode) => (child.killed || exitCode !== 0) && process.exit(exitCode ?? 1))

  for await (const line of createInterface(child.stdout)) {
    const [, description, origin, token] = /^(.*) at (http:\S+)\/#token=(\S+)$/.exec(line) ?? []
    console.log(description ?? line)
    if (origin && token) return { origin, token }
  }
  // The child has printed its help or an error. Its `exit` listener sets the exit status.
  return new Promise(() => child.on('close', () => process.exit()))
}

function isSameOriginRequest({ headers, socket }: IncomingMessage): boolean {
  const expectedHost = `127.0.0.1:${socket.localPort}`
  const { host, origin = `http://${expectedHost}`, 'sec-fetch-site': site = 'none' } = headers
  return host === expectedHost && origin === `http://${expectedHost}` && (site === 'same-origin' || site === 'none')
}

/** Runs before Vite's own middleware, so that other origins reach neither the proxy nor the sources. */
const sameOriginGuard: Plugin = {
  name: 'same-origin-guard',
  configureServer({ middlewares }) {
    middlewares.use((request, response, next) => {
      if (isSameOriginRequest(request)) return next()
      response.writeHead(403, { 'Content-Type': 'text/plain' }).end('Open the link that `npm run dev` printed.')
    })
  },
}

/** Returns the content security policy of the server at `origin`, extended by what Vite's client needs. */
async function createContentSecurityPolicy(origin: string, styleNonce: string): Promise<string> {
  const policy = (await fetch(origin, { method: 'HEAD' })).headers.get('Content-Security-Policy')
  if (!policy) throw new Error(`${origin} sent no Content-Security-Policy header.`)
  return `${policy.replace('style-src', `style-src 'nonce-${styleNonce}'`)}; worker-src blob:`
}

const { origin, token } = await startApiServer(process.argv.slice(2))
const cspNonce = randomUUID()
// The proxy adds no token and keeps `Host` and `Origin`, so the server's guard checks the browser's own request.
const proxyOptions: ProxyOptions = {
  target: origin,
  changeOrigin: false,
  // The modules in `web/api/` have URLs under `/api/` too.
  bypass: ({ url = '' }) => (existsSync(join(ROOT, 'web', new URL(url, origin).pathname)) ? url : undefined),
}
const pageServer = await createServer({
  configFile: join(ROOT, 'vite.config.ts'),
  plugins: [sameOriginGuard],
  html: { cspNonce },
  server: {
    host: '127.0.0.1',
    port: PAGE_PORT,
    cors: false,
    headers: { 'Content-Security-Policy': await createContentSecurityPolicy(origin, cspNonce) },
    // By default the whole checkout is served, and a home inside it would expose its token.
    fs: { allow: ['web', 'server/model', 'node_modules'].map((directory) => join(ROOT, directory)) },
    proxy: { '/api/': proxyOptions, '/download/': proxyOptions },
  },
})
await pageServer.listen()
console.log(`The page reloads on edits at ${pageServer.resolvedUrls?.local[0]}#token=${token}`)
