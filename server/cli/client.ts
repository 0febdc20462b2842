/** An API client for commands. It calls the running server, or an in-process application if there is none. */
import { hc } from 'hono/client'
import type { Home } from '../dsh/home.ts'
import type { Api } from '../http/app.ts'
import { readResponseBody } from '../model/error.ts'
import { acquireHome, openHome } from './open-home.ts'

export type ApiClient = ReturnType<typeof hc<Api>>

const LOOPBACK_BINDINGS = { incoming: { socket: { remoteAddress: '127.0.0.1' } } }

/** Holds the home lock only while `callback` runs, so that a server can start at any other time. */
export async function withApiClient<T>(home: Home, callback: (api: ApiClient) => Promise<T>): Promise<T> {
  const ownership = await acquireHome(home)
  if ('origin' in ownership) {
    const api = hc<Api>(`${ownership.origin}/api`, { headers: { authorization: `Bearer ${ownership.token}` } })
    await readResponseBody(api.ready.$get())
    return callback(api)
  }
  const { app, token, close } = await openHome(home, ownership, { resident: false })
  try {
    const fetch = async (input: RequestInfo | URL, init?: RequestInit) => app.request(input, init, LOOPBACK_BINDINGS)
    const api = hc<Api>('http://127.0.0.1/api', {
      fetch,
      headers: { host: '127.0.0.1', authorization: `Bearer ${token}` },
    })
    await readResponseBody(api.ready.$get())
    return await callback(api)
  } finally {
    await close()
  }
}
