/** Schedules and runs the policies. A run creates ordinary plans and applies them at once. */

import type { SessionCache } from '../../catalog/session-cache.ts'
import { createError, getErrorMessage } from '../../model/error.ts'
import { type ApplyResult, isPlanConfirmed, type SessionPlan } from '../../model/plan.ts'
import {
  DELETE_GRACE_MS,
  DELETE_POLICY_PHRASES,
  POLICIES,
  type Policy,
  type PolicyCandidate,
  type PolicyRun,
  type Settings,
} from '../../model/policy.ts'
import type { ServerEvent } from '../../model/status.ts'
import { MINUTE_MS } from '../../model/time.ts'
import { findHomeRefusal, type HomeStateReader } from '../../queries/home-state.ts'
import type { Ledger } from '../../state/ledger.ts'
import type { SettingsStore } from '../../state/settings.ts'
import { SESSION_OPERATIONS } from '../registry.ts'
import type { OperationRunner } from '../runner.ts'
import { createResult } from '../transaction/results.ts'
import { findDueFamilies, type PolicyRule } from './find-candidates.ts'

export interface RunOptions {
  /** Started by the timer or by `tidy`, with no user to notice a wrong clock. */
  unattended?: boolean
}

interface DueFamilies {
  /** Those that the run changes. */
  taken: PolicyCandidate[]
  /** How many more are due but over the limit. */
  left: number
  /** Due for deletion, but not yet for `DELETE_GRACE_MS`. */
  announced: PolicyCandidate[]
}

interface Dependencies {
  settingsStore: SettingsStore
  ledger: Ledger
  stateReader: HomeStateReader
  sessionCache: Pick<SessionCache, 'waitUntilIndexed'>
  operationRunner: OperationRunner
  waitForRecovery(): Promise<void>
  emit(event: ServerEvent): void
}

export class PolicyRunner {
  readonly #dependencies: Dependencies
  readonly #stored: SettingsStore['values']
  #activeRun: Promise<PolicyRun> | undefined

  constructor(dependencies: Dependencies) {
    this.#dependencies = dependencies
    this.#stored = dependencies.settingsStore.values
  }

  get state(): { settings: Settings; lastRun: PolicyRun | null; nextRun: number | null } {
    const { settings, changedAt, lastRun } = this.#stored
    const nextRun = Math.min(Date.now(), Math.max(changedAt, lastRun?.time ?? 0)) + settings.intervalMinutes * MINUTE_MS
    return { settings, lastRun, nextRun: POLICIES.some((policy) => settings[policy].enabled) ? nextRun : null }
  }

  async updateSettings(settings: Settings, confirm?: string): Promise<void> {
    const previousRule = this.#stored.settings.delete
    // Lowering `delete.days` makes more sessions due, so it needs confirmation, as enabling the policy does.
    const deletesMore = settings.delete.enabled && (!previousRule.enabled || settings.delete.days < previousRule.days)
    if (deletesMore && !isPlanConfirmed({ phrases: DELETE_POLICY_PHRASES }, confirm)) {
      throw createError('operation.policy-not-confirmed', { phrase: DELETE_POLICY_PHRASES[0] as string })
    }
    await this.#dependencies.settingsStore.save({ settings, changedAt: Date.now() })
    if (!settings.delete.enabled || settings.delete.days > previousRule.days) await this.#recordDueForDeletion([])
    this.#dependencies.emit({ type: 'change' })
  }

  /** Every family that `rules` make due now, oldest first. */
  async previewPolicies(rules: PolicyRule[]): Promise<PolicyCandidate[]> {
    const { sessionCache, stateReader, waitForRecovery } = this.#dependencies
    await waitForRecovery()
    if (!rules.length) return []
    await sessionCache.waitUntilIndexed()
    return findDueFamilies(rules, await stateReader.readStateWithoutScan())
  }

  /** What a run with these options would do now. */
  async findDue({ unattended }: RunOptions = {}): Promise<DueFamilies> {
    const candidates = await this.#previewEnabled(POLICIES)
    const { ledger } = this.#dependencies
    const now = Date.now()
    const isInGracePeriod = (id: string) =>
      now - ledger.resolveFutureTime(ledger.deleteDueAt.get(id) ?? now, now) < DELETE_GRACE_MS
    const { announced = [], ready = [] } = Object.groupBy(candidates, ({ id, policy }) =>
      unattended && policy === 'delete' && isInGracePeriod(id) ? 'announced' : 'ready',
    )
    const { limit } = this.#stored.settings
    return { taken: ready.slice(0, limit), left: Math.max(0, ready.length - limit), announced }
  }

  /** Joins the active run, if there is one. */
  runPolicies(options: RunOptions = {}): Promise<PolicyRun> {
    this.#activeRun ??= this.#executeRun(options).finally(() => {
      this.#activeRun = undefined
    })
    return this.#activeRun
  }

  runIfDue(): void {
    if (this.#activeRun) return
    const { changedAt, lastRun } = this.#stored
    const now = Date.now()
    // A stored time in the future is replaced with `now`, or the interval would never elapse.
    this.#stored.changedAt = Math.min(changedAt, now)
    if (lastRun && lastRun.time > now) this.#stored.lastRun = { ...lastRun, time: now }
    const { nextRun } = this.state
    if (nextRun === null || nextRun > now) return
    this.runPolicies({ unattended: true }).catch((error) => {
      this.#stored.changedAt = Date.now()
      console.error(`The policies could not run: ${getErrorMessage(error)}`)
    })
  }

  #previewEnabled(policies: readonly Policy[]): Promise<PolicyCandidate[]> {
    const { settings } = this.#stored
    const enabled = policies.filter((policy) => settings[policy].enabled)
    return this.previewPolicies(enabled.map((policy) => [policy, settings[policy].days]))
  }

  /** Keeps the time at which each of `candidates` was first found due, and drops the times of all other families. */
  async #recordDueForDeletion(candidates: PolicyCandidate[]): Promise<void> {
    const { ledger } = this.#dependencies
    const { deleteDueAt } = ledger
    const times = candidates.map(({ id }) => [id, deleteDueAt.get(id) ?? Date.now()] as const)
    deleteDueAt.clear()
    for (const [id, time] of times) deleteDueAt.set(id, time)
    // A time that cannot be saved only delays a deletion.
    await ledger.trySave()
  }

  /** An apply skips what changed after its plan, so a family that is due after planning is due when it is applied. */
  async #planDueFamilies(policy: Policy, ids: string[]): Promise<SessionPlan> {
    const { operationRunner } = this.#dependencies
    const request = { ids, fromTrash: true }
    const plan = await operationRunner.createPlan(SESSION_OPERATIONS[policy], request, 'policy')
    const dueIds = new Set((await this.#previewEnabled([policy])).map(({ id }) => id))
    const stillDueIds = ids.filter((id) => dueIds.has(id))
    if (stillDueIds.length === ids.length) return plan
    operationRunner.withdrawPlan(plan.id)
    return this.#planDueFamilies(policy, stillDueIds)
  }

  /** Returns the result of each of `rootIds`. */
  async #applyPolicy(policy: Policy, rootIds: string[]): Promise<ApplyResult[]> {
    const { stateReader, operationRunner } = this.#dependencies
    // No plan is made, since a refusal at every interval while DSH runs would flood the history.
    const refusal = findHomeRefusal(stateReader.getCachedState())
    if (refusal) return rootIds.map((id) => createResult(id, refusal))
    const plan = await this.#planDueFamilies(policy, rootIds)
    const requestedIds = new Set(rootIds)
    return (await operationRunner.applyPlan(plan.id, plan.confirm)).filter(({ id }) => requestedIds.has(id))
  }

  async #executeRun(options: RunOptions): Promise<PolicyRun> {
    const { taken, left, announced } = await this.findDue(options)
    await this.#recordDueForDeletion(await this.#previewEnabled(['delete']))
    const run: PolicyRun = {
      time: Date.now(),
      done: { archive: 0, trash: 0, delete: 0 },
      skipped: 0,
      failed: 0,
      left,
      announced: announced.length,
    }
    for (const policy of POLICIES) {
      const ids = taken.filter((candidate) => candidate.policy === policy).map(({ id }) => id)
      for (const { outcome, code = 'error', reason = '' } of ids.length ? await this.#applyPolicy(policy, ids) : []) {
        if (outcome === 'done') {
          run.done[policy]++
          continue
        }
        run[outcome]++
        run.reason ??= { code, reason }
      }
    }
    // If the disk is full, the run is recorded in memory, or the next tick would start another.
    await this.#dependencies.settingsStore.save({ lastRun: run }).catch(() => {
      this.#stored.lastRun = run
    })
    this.#dependencies.emit({ type: 'change' })
    return run
  }
}
