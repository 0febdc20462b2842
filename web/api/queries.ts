/** Queries shared by several screens. */
import { keepPreviousData, useQuery } from '@tanstack/solid-query'
import type { SessionFilters } from '../../server/model/query.ts'
import { api, readResponse, toQueryParams } from './client.ts'

/** Identifies a session. The same `id` can exist both in the home and in the trash. */
export interface SessionRef {
  id: string
  trash?: boolean
}

export const useOverview = (filters: () => Pick<SessionFilters, 'state' | 'project'>) =>
  useQuery(() => {
    const query = toQueryParams({ state: filters().state, project: filters().project })
    return {
      queryKey: ['overview', query],
      queryFn: () => readResponse(api.overview.$get({ query })),
      placeholderData: keepPreviousData,
    }
  })

export const useSettings = () =>
  useQuery(() => ({ queryKey: ['settings'], queryFn: () => readResponse(api.settings.$get()) }))

export function createSessionQuery(session: SessionRef) {
  const query = toQueryParams(session)
  return { queryKey: ['session', query], queryFn: () => readResponse(api.session.$get({ query })) }
}

export const useSession = (session: () => SessionRef) =>
  useQuery(() => ({ ...createSessionQuery(session()), placeholderData: keepPreviousData }))

export const fetchMessages = (session: SessionRef, page: { offset: number; limit: number; clip?: number }) =>
  readResponse(api.session.messages.$get({ query: toQueryParams({ ...session, ...page }) }))
