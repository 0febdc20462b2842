import { QueryClient } from '@tanstack/solid-query'
import { hc } from 'hono/client'
import type { Api } from '../../server/http/app.ts'
import { CodedError, readResponseBody as parseResponseBody } from '../../server/model/error.ts'
import { rethrowRequestFailure } from './request-failure.ts'
import { acceptToken, rejectToken, token } from './token.ts'

/** Returns the JSON body of an API response. A network error while reading it is recorded as a request failure. */
export const readResponse: typeof parseResponseBody = (request) =>
  parseResponseBody(
    request.then((response) => ({
      ok: response.ok,
      status: response.status,
      json: () => response.json().catch(rethrowRequestFailure),
    })),
  )

export async function fetchWithToken(input: RequestInfo | URL, init: RequestInit = {}): Promise<Response> {
  const sentToken = token()
  const headers = new Headers(init.headers)
  headers.set('authorization', `Bearer ${sentToken}`)
  const response = await fetch(input, { ...init, headers }).catch(rethrowRequestFailure)
  if (response.ok) acceptToken(sentToken)
  if (response.status !== 401) return response
  rejectToken(sentToken)
  return token() && token() !== sentToken ? fetchWithToken(input, init) : response
}

export const api = hc<Api>('/api', { fetch: fetchWithToken })

/** Omits unset values, so that equivalent queries serialize to the same string. */
export function toQueryParams(values: object): Record<string, string | string[]> {
  const definedEntries = Object.entries(values).filter(
    ([, value]) => value !== undefined && value !== false && value !== '' && value !== null,
  )
  return Object.fromEntries(definedEntries.map(([name, value]) => [name, Array.isArray(value) ? value : String(value)]))
}

/** Queries never expire: the server's event stream invalidates them. */
export const queryClient = new QueryClient({
  defaultOptions: {
    queries: {
      staleTime: Number.POSITIVE_INFINITY,
      gcTime: 30_000,
      // The server is on localhost, so it is reachable even when the browser reports being offline.
      networkMode: 'always',
      retry: (failureCount, error) => !(error instanceof CodedError) && failureCount < 1,
    },
  },
})

/**
 * Refetches every query. Invalidation does not restart a query's initial fetch, whose response may predate the change,
 * so such a query is invalidated again once that fetch settles.
 */
export async function refetchAll(): Promise<void> {
  const initialFetches = queryClient
    .getQueryCache()
    .findAll({ fetchStatus: 'fetching', predicate: ({ state }) => !state.data })
  // Rejections are ignored here: each query exposes its own `error`.
  await Promise.allSettled([queryClient.invalidateQueries(), ...initialFetches.map(({ promise }) => promise)])
  await queryClient.invalidateQueries({ predicate: (query) => initialFetches.includes(query) })
}
