/** The one path of every change: an operation creates a plan, and its apply runs in a transaction. */

import { randomUUID } from 'node:crypto'
import type { LimitFunction } from 'p-limit'
import type { Home } from '../dsh/home.ts'
import { createError, getErrorMessage } from '../model/error.ts'
import type { ImportOptions } from '../model/import-plan.ts'
import {
  type Actor,
  type ApplyResult,
  type DetailedApplyResult,
  isPlanConfirmed,
  type PlanAction,
} from '../model/plan.ts'
import { createErrorReason } from '../model/reason.ts'
import type { ServerEvent } from '../model/status.ts'
import type { HomeStateReader } from '../queries/home-state.ts'
import { appendHistory } from '../state/history.ts'
import type { Operation, PlanExecution, PlanningObserver, PlanSummary } from './operation.ts'
import { type PendingPlan, PendingPlans } from './pending-plans.ts'
import { createResult, createSkippedResult } from './transaction/results.ts'
import type { ApplyContext, Transaction } from './transaction/transaction.ts'

interface Dependencies {
  home: Home
  stateReader: HomeStateReader
  runExclusive: LimitFunction
  createTransaction(context: ApplyContext): Transaction
  emit(event: ServerEvent): void
}

export class OperationRunner {
  readonly #dependencies: Dependencies
  readonly #pendingPlans = new PendingPlans()
  readonly #closeController = new AbortController()

  constructor(dependencies: Dependencies) {
    this.#dependencies = dependencies
  }

  async createPlan<Request, Summary extends PlanSummary, Name extends PlanAction>(
    operation: Operation<Request, Summary, Name>,
    request: NoInfer<Request>,
    actor: Actor = 'page',
    { progressId, signal }: { progressId?: string; signal?: AbortSignal } = {},
  ) {
    const observer = this.#createObserver(progressId, signal)
    const prepared = await operation.createPlan(request, this.#dependencies.stateReader, actor, observer)
    const { summary } = prepared
    const plan = { id: randomUUID() as string, action: operation.action, ...summary, confirm: summary.phrases?.[0] }
    this.#pendingPlans.add({ plan, actor, prepared, abortController: new AbortController() })
    return plan
  }

  /** Also cancels the plan's apply, if its operation supports that. */
  withdrawPlan(id: string): void {
    this.#pendingPlans.get(id)?.abortController.abort()
    this.#pendingPlans.withdraw(id)
  }

  /** Applying a plan again returns the results of the first apply. */
  applyPlan(id: string, confirm?: string, options: ImportOptions = {}): Promise<ApplyResult[]> {
    const pending = this.#pendingPlans.get(id)
    if (!pending) throw createError('operation.plan-not-found')
    if (!isPlanConfirmed(pending.plan, confirm)) {
      throw createError('operation.plan-not-confirmed')
    }
    if (this.#closeController.signal.aborted) throw createError('operation.stopping')
    if (pending.results) return pending.results
    const { plan, prepared } = pending
    const execution: PlanExecution =
      'execute' in prepared
        ? { included: plan.included, skipped: plan.skipped, execute: prepared.execute }
        : prepared.resolveOptions(options)
    const observer = this.#createObserver(
      id,
      AbortSignal.any([pending.abortController.signal, this.#closeController.signal]),
    )
    pending.results = this.#dependencies
      .runExclusive(() => this.#executePlan(pending, execution))
      .then((results) => execution.completeResults?.(results, observer) ?? results)
    return pending.results
  }

  /** Resolves once the applies that were accepted have finished. */
  async close(): Promise<void> {
    this.#closeController.abort()
    await this.#dependencies.runExclusive(() => {})
    await this.#pendingPlans.withdrawAll()
  }

  /** Without a `planId`, no progress is reported. */
  #createObserver(planId: string | undefined, signal: AbortSignal | undefined): PlanningObserver {
    const reportProgress: PlanningObserver['reportProgress'] = (done, total, phase) =>
      planId && this.#dependencies.emit({ type: 'progress', planId, done, total, results: [], ...(phase && { phase }) })
    return { signal, reportProgress }
  }

  async #executePlan(
    { plan, actor, prepared, abortController: { signal } }: PendingPlan,
    { included, skipped, execute }: PlanExecution,
  ): Promise<ApplyResult[]> {
    const { home, createTransaction, emit } = this.#dependencies
    const { id: planId, action } = plan
    const time = Date.now()
    const total = included.length + skipped.length
    const resultsById = new Map<string, ApplyResult>()
    const reportResults = (recordedResults: DetailedApplyResult[]) => {
      if (!recordedResults.length) return
      appendHistory(home, { planId, time, action, ...prepared.historyFields, by: actor, results: recordedResults })
      const results = recordedResults.map(({ path: _path, bytes: _bytes, ...result }) => result)
      for (const result of results) resultsById.set(result.id, result)
      emit({ type: 'progress', planId, done: resultsById.size, total, results })
    }
    const { reportProgress } = this.#createObserver(planId, signal)
    const withdrawStagedPlans = (ids: string[]) => this.#pendingPlans.withdrawStaged(ids)

    reportResults(skipped.map(createSkippedResult))
    try {
      if (included.length) {
        const transaction = createTransaction({
          planId,
          actor,
          signal,
          reportResults,
          reportProgress,
          withdrawStagedPlans,
        })
        await transaction.resumeUnfinishedMoves()
        await execute(transaction)
      }
    } catch (error) {
      const unreportedIds = included.filter((id) => !resultsById.has(id))
      reportResults(unreportedIds.map((id) => createResult(id, createErrorReason(error))))
      if (!unreportedIds.length)
        console.error(`Plan ${planId} was applied, but its cleanup failed: ${getErrorMessage(error)}`)
    }
    // The next start removes the staged files that cannot be removed now.
    await prepared.discard?.().catch(() => {})
    emit({ type: 'change' })
    return [...included, ...skipped.map(({ id }) => id)].flatMap((id) => resultsById.get(id) ?? [])
  }
}
