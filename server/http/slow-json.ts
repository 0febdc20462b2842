import { ReadableStream as WebStream } from 'node:stream/web'
import type { Context } from 'hono'
import { raceTimeout } from '../filesystem/settle.ts'
import { CodedError, describeError } from '../model/error.ts'
import { MINUTE_MS } from '../model/time.ts'
import { createErrorBody } from './error-body.ts'

/** Node's `fetch` fails after 300 s without a byte, and an import of a large backup can take longer. */
export const KEEP_ALIVE = { intervalMs: 4 * MINUTE_MS }

async function* generateBody(pendingBody: Promise<object>): AsyncGenerator<Buffer> {
  let body: object | undefined
  for (; !body; body = await raceTimeout(pendingBody, KEEP_ALIVE.intervalMs)) yield Buffer.from(' ')
  yield Buffer.from(JSON.stringify(body))
}

const toErrorBody = (error: unknown) => createErrorBody(new CodedError(describeError(error)))

/**
 * Like `c.json(await pendingBody)`. While a slow one is pending, it sends white space, which JSON parsers skip. The
 * status is then 200, also for an error.
 */
export async function sendSlowJson<Body extends object>(c: Context, pendingBody: Promise<Body>) {
  const sendJson = (body: Body) => c.json(body)
  const body = await raceTimeout(pendingBody, KEEP_ALIVE.intervalMs)
  if (body) return sendJson(body)
  const stream = WebStream.from(generateBody(pendingBody.catch(toErrorBody))) as ReadableStream
  return c.body(stream, 200, { 'Content-Type': 'application/json' }) as unknown as ReturnType<typeof sendJson>
}
