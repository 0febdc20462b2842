import { CodedError } from '../../server/model/error.ts'
import type { ApplyResult, PlanRequest } from '../../server/model/plan.ts'
import { api, readResponse } from '../api/client.ts'

/** A request with at least this many ids opens the plan dialog, which shows its progress. */
export const REVIEW_THRESHOLD = 25

export const createSessionPlan = (json: PlanRequest & { progressId?: string }, signal?: AbortSignal) =>
  readResponse(api.plans.$post({ json }, { init: { signal } }))

export const applyPlan = async (id: string, confirm?: string): Promise<ApplyResult[]> =>
  (await readResponse(api.plans[':id'].apply.$post({ param: { id }, json: { confirm } }))).results

export const collectDoneIds = (results: ApplyResult[]) =>
  new Set(results.flatMap(({ id, outcome }) => (outcome === 'done' ? id : [])))

export function deletePlan(id: string): void {
  // A failure is ignored: the server deletes the plan when its TTL expires.
  api.plans[':id'].$delete({ param: { id } }).catch(() => {})
}

export const isPlanExpired = (error: unknown) => error instanceof CodedError && error.code === 'no-plan'
