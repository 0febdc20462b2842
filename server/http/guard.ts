/** Access control: loopback, same-origin and token checks, and security headers. Forwarding headers are never read. */
import { createHash, timingSafeEqual } from 'node:crypto'
import type { MiddlewareHandler } from 'hono'
import { createError } from '../model/error.ts'

/** The connection details that the Node adapter passes with each request. */
export interface HttpEnv {
  Bindings: { incoming: { socket: { remoteAddress?: string } } }
}

const LOOPBACK_ADDRESS_PATTERN = /^(::1|(::ffff:)?127(\.\d{1,3}){3})$/
const LOOPBACK_HOST_PATTERN = /^(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?$/i

/** The page's origin for the port in `host`. Browser storage is per origin, so a single origin always has the token. */
export const getCanonicalOrigin = (host = '') =>
  `http://127.0.0.1${LOOPBACK_HOST_PATTERN.exec(host)?.[2]?.replace(/^:80$/, '') ?? ''}`

export const requireLoopback = (): MiddlewareHandler<HttpEnv> => (c, next) => {
  if (!LOOPBACK_ADDRESS_PATTERN.test(c.env.incoming.socket.remoteAddress ?? ''))
    throw createError('request.remote-address')
  // Any other `Host` indicates DNS rebinding.
  if (!LOOPBACK_HOST_PATTERN.test(c.req.header('host') ?? '')) throw createError('request.foreign-host')
  return next()
}

export const requireSameOrigin = (): MiddlewareHandler<HttpEnv> => (c, next) => {
  const { origin = getCanonicalOrigin(c.req.header('host')), 'sec-fetch-site': site = 'none' } = c.req.header()
  const isSameOrigin =
    origin === getCanonicalOrigin(c.req.header('host')) && (site === 'same-origin' || site === 'none')
  if (!isSameOrigin) throw createError('request.foreign-origin')
  return next()
}

export function requireToken(token: string): MiddlewareHandler<HttpEnv> {
  const hashToken = (text: string) => createHash('sha256').update(text).digest()
  const expectedHash = hashToken(token)
  return (c, next) => {
    const providedToken = /^bearer +(\S+)$/i.exec(c.req.header('authorization') ?? '')?.[1] ?? ''
    if (timingSafeEqual(hashToken(providedToken), expectedHash)) return next()
    c.header('WWW-Authenticate', 'Bearer')
    throw createError('request.invalid-token')
  }
}

const CONTENT_SECURITY_POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self' blob:",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join('; ')

export const setSecurityHeaders = (): MiddlewareHandler<HttpEnv> => (c, next) => {
  c.header('Content-Security-Policy', CONTENT_SECURITY_POLICY)
  c.header('X-Content-Type-Options', 'nosniff')
  c.header('Referrer-Policy', 'no-referrer')
  c.header('Cross-Origin-Resource-Policy', 'same-origin')
  // `no-store` keeps deleted conversations out of the browser's cache.
  c.header('Cache-Control', c.req.path.startsWith('/assets/') ? 'max-age=31536000, immutable' : 'no-store')
  return next()
}
