import { useQuery } from '@tanstack/solid-query'
import { api, readResponse } from '../../api/client.ts'
import { summarizeHealth } from './health-summary.ts'

async function fetchHealth() {
  const report = await readResponse(api.health.$get())
  const health = { ...report, ...summarizeHealth(report) }
  // Returning a function stops the query's store from wrapping thousands of sessions in proxies.
  return () => health
}

export type Health = ReturnType<Awaited<ReturnType<typeof fetchHealth>>>

export function useHealth(): { readonly data: Health | undefined; readonly error: unknown } {
  const query = useQuery(() => ({ queryKey: ['health'], queryFn: fetchHealth }))
  return {
    get data() {
      return query.data?.()
    },
    get error() {
      return query.error
    },
  }
}
