/** The plans that can still be applied, bounded by age, count and size. */
import type { Actor, ApplyResult, Plan } from '../model/plan.ts'
import { MINUTE_MS } from '../model/time.ts'
import type { PreparedPlan } from './operation.ts'

const PLAN_TTL_MS = 60 * MINUTE_MS
const MAX_PLAN_COUNT = 200
/** The total length of the plans as JSON. */
const MAX_TOTAL_LENGTH = 16 * 1024 * 1024
/** A plan with staged files can take minutes to make again, so its size alone must not let the next plan evict it. */
const MAX_STAGED_PLAN_LENGTH = MAX_TOTAL_LENGTH / 4

export interface PendingPlan {
  plan: Plan
  actor: Actor
  prepared: PreparedPlan
  abortController: AbortController
  /** Set by the first apply. */
  results?: Promise<ApplyResult[]>
}

export class PendingPlans {
  readonly #plans = new Map<string, PendingPlan & { expiryTimer: NodeJS.Timeout; jsonLength: number }>()

  get(id: string): PendingPlan | undefined {
    return this.#plans.get(id)
  }

  /** Evicts the oldest plans that exceed the limits, but never `pending`. */
  add(pending: PendingPlan): void {
    const { plan, prepared } = pending
    const maxLength = prepared.stagedIds?.length ? MAX_STAGED_PLAN_LENGTH : Number.POSITIVE_INFINITY
    const expiryTimer = setTimeout(() => this.withdraw(plan.id), PLAN_TTL_MS).unref()
    this.#plans.set(plan.id, { ...pending, expiryTimer, jsonLength: Math.min(JSON.stringify(plan).length, maxLength) })
    let totalLength = this.#plans.values().reduce((sum, { jsonLength }) => sum + jsonLength, 0)
    for (const [id, { jsonLength }] of this.#plans) {
      if (id === plan.id || (this.#plans.size <= MAX_PLAN_COUNT && totalLength <= MAX_TOTAL_LENGTH)) break
      totalLength -= jsonLength
      this.withdraw(id)
    }
  }

  /** Never rejects: the next start removes the staged files that cannot be removed now. */
  withdraw(id: string): Promise<void> {
    return this.#removePlan(id).catch(() => {})
  }

  async withdrawAll(): Promise<void> {
    await Promise.all([...this.#plans.keys()].map((id) => this.withdraw(id)))
  }

  /** Withdraws each plan that has staged one of `sessionIds`. Rejects if a staged copy cannot be removed. */
  async withdrawStaged(sessionIds: string[]): Promise<void> {
    const ids = new Set(sessionIds)
    for (const [planId, { prepared, results }] of this.#plans) {
      if (!results && prepared.stagedIds?.some((id) => ids.has(id))) await this.#removePlan(planId)
    }
  }

  async #removePlan(id: string): Promise<void> {
    const pending = this.#plans.get(id)
    this.#plans.delete(id)
    clearTimeout(pending?.expiryTimer)
    if (!pending?.results) await pending?.prepared.discard?.()
  }
}
