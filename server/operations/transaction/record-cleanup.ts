/**
 * Removes and restores DSH's records of moved sessions. What cannot be done now stays pending in the ledger, or as an
 * unfinished move.
 */

import type { DshMonitor } from '../../catalog/dsh-monitor.ts'
import type { SessionCache } from '../../catalog/session-cache.ts'
import type { DshAdapter, DshRuntimeState } from '../../dsh/adapters/adapter.ts'
import type { Home } from '../../dsh/home.ts'
import { filterRecordedIds } from '../../dsh/metadata/session-records.ts'
import { describeError } from '../../model/error.ts'
import type { CodedMessage } from '../../model/messages/message.ts'
import { createNotice, type Notice } from '../../model/notice.ts'
import { MINUTE_MS } from '../../model/time.ts'
import type { Ledger } from '../../state/ledger.ts'
import type { SessionMover } from './session-mover.ts'

/** The delay doubles with each consecutive failure. */
const RETRY_DELAY_MS = { initial: 2000, max: 5 * MINUTE_MS }

interface Dependencies {
  home: Home
  ledger: Ledger
  sessionCache: Pick<SessionCache, 'indexer' | 'getSnapshot' | 'pollInputs'>
  dshMonitor: Pick<DshMonitor, 'refreshState' | 'expectArchiveState'>
  sessionMover: Pick<SessionMover, 'hasUnfinishedMoves' | 'resumeUnfinished'>
}

export class RecordCleanup {
  /** Undefined if the last attempt succeeded. */
  lastFailure: { cause: CodedMessage; epoch: string; delayMs: number; failedAt: number } | undefined
  readonly #dependencies: Dependencies

  constructor(dependencies: Dependencies) {
    this.#dependencies = dependencies
  }

  get notices(): Notice[] {
    return this.lastFailure ? [createNotice('cleanup-failed', { cause: this.lastFailure.cause })] : []
  }

  get hasPendingRecords(): boolean {
    const { pendingRemovals, pendingRestores } = this.#dependencies.ledger
    return pendingRemovals.size > 0 || pendingRestores.size > 0 || this.#dependencies.sessionMover.hasUnfinishedMoves
  }

  isDue({ access, epoch }: DshRuntimeState): boolean {
    const { lastFailure } = this
    const { pendingRemovals, pendingRestores } = this.#dependencies.ledger
    const isDelayed = lastFailure?.epoch === epoch && performance.now() - lastFailure.failedAt < lastFailure.delayMs
    if (isDelayed || 'refusal' in access) return false
    return (
      lastFailure !== undefined ||
      pendingRestores.size > 0 ||
      this.#dependencies.sessionMover.hasUnfinishedMoves ||
      pendingRemovals.values().some((removal) => removal.epoch !== epoch)
    )
  }

  /** Needs the write mutex and a current catalog. `holdingState` is the one whose adapter holds the sessions, if any. */
  async runCleanup(holdingState?: DshRuntimeState): Promise<void> {
    if (!this.hasPendingRecords) {
      this.lastFailure = undefined
      return
    }
    const { ledger, sessionCache, dshMonitor } = this.#dependencies
    const { pendingRemovals, pendingRestores } = ledger
    const dshState = await dshMonitor.refreshState()
    const { access, epoch } = dshState.epoch === holdingState?.epoch ? holdingState : dshState
    if ('refusal' in access) return
    const { live, isComplete } = sessionCache.getSnapshot()
    const isStored = (id: string) => Boolean(live.get(id)?.store)

    for (const id of pendingRemovals.keys()) if (isStored(id)) pendingRemovals.delete(id)
    // While a store cannot be read, it may hold a session that has come back.
    const canRetry = (attemptEpoch: string) => isComplete && (attemptEpoch !== epoch || dshState.status === 'stopped')
    const dueIds = [...pendingRemovals].flatMap(([id, removal]) =>
      removal.epoch === null || canRetry(removal.epoch) ? id : [],
    )
    dshMonitor.expectArchiveState([...dueIds, ...pendingRestores.keys()])
    const errors = await this.#removeRecords(access.adapter, epoch, dueIds)
    for (const removal of pendingRemovals.values()) removal.epoch = epoch

    for (const id of pendingRestores.keys()) if (isComplete && !isStored(id)) pendingRestores.delete(id)
    const restores = [...pendingRestores.values()].filter(({ id }) => isStored(id))
    try {
      const refusals = restores.length ? await access.adapter.restoreRecords(restores) : undefined
      // While the restores are still pending, so that their archive flags are not recorded as a new archiving.
      sessionCache.pollInputs()
      // Any other refusal is final, as for a project whose directory is missing. The session is then unregistered.
      for (const { id } of restores) if (refusals?.get(id)?.code !== 'dsh-changed') pendingRestores.delete(id)
    } catch (error) {
      errors.push(error)
    }
    await this.#dependencies.sessionMover
      .resumeUnfinished({ adapter: access.adapter, epoch })
      .catch((error) => errors.push(error))
    this.#recordErrors(epoch, errors)
    // The catalog lists cache records too, and must not show the removed ones as `data-missing`.
    await sessionCache.indexer.scanLocations([])
    await ledger.trySave()
  }

  /** Returns the errors of the calls that failed. */
  async #removeRecords(adapter: DshAdapter, epoch: string, ids: string[]): Promise<unknown[]> {
    const { home, ledger } = this.#dependencies
    const errors: unknown[] = []
    for (const erase of [false, true]) {
      const dueIds = ids.filter((id) => ledger.pendingRemovals.get(id)?.erase === erase)
      if (!dueIds.length) continue
      const remainingIds = await adapter
        .removeRecords(dueIds, { permanent: erase })
        .then((deferredIds) => new Set([...deferredIds, ...filterRecordedIds(home, dueIds, erase)]))
        .catch((error) => {
          errors.push(error)
          return new Set(dueIds)
        })
      for (const id of dueIds) {
        if (remainingIds.has(id)) ledger.pendingRemovals.set(id, { erase, epoch })
        else ledger.pendingRemovals.delete(id)
      }
    }
    return errors
  }

  #recordErrors(epoch: string, errors: unknown[]): void {
    const { initial, max } = RETRY_DELAY_MS
    const delayMs = this.lastFailure ? Math.min(2 * this.lastFailure.delayMs, max) : initial
    this.lastFailure = errors.length
      ? { cause: describeError(errors[0]), epoch, delayMs, failedAt: performance.now() }
      : undefined
  }
}
