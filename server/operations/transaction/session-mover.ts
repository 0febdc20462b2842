/** Carries out a `MoveIntent`: first the logs, in batches, and then DSH's records. After a crash it does the same again. */
import type { CatalogEntry } from '../../catalog/entry.ts'
import type { SessionCache } from '../../catalog/session-cache.ts'
import type { Refusals } from '../../dsh/adapters/adapter.ts'
import type { Home } from '../../dsh/home.ts'
import { isSessionLocation } from '../../dsh/session-directory.ts'
import { MAX_CONCURRENT_FLUSHES } from '../../filesystem/durable-write.ts'
import { createError } from '../../model/error.ts'
import { createErrorReason, createReason } from '../../model/reason.ts'
import { appendHistory, findHistoryEntry } from '../../state/history.ts'
import type { Ledger } from '../../state/ledger.ts'
import type { MoveIntent, MoveStore, SessionMove, UnfinishedMove } from '../../state/moves.ts'
import { splitIntoBatches } from '../split-batches.ts'
import type { DshAccess, LogReplacement, LogReplacer, ReplacementOptions } from './log-replacer.ts'
import { hasMoved, updateMovedRecords } from './move-records.ts'
import { findSessionDestination } from './placement.ts'
import { prepareRelocatedLogs } from './relocated-logs.ts'
import { createResult } from './results.ts'

/** The logs of a batch are on the disk twice, and DSH cannot open its sessions, until it ends. */
const BATCH_LIMITS = { maxCount: 1000, maxBytes: 256 * 1024 * 1024 }

interface Dependencies {
  home: Home
  moves: MoveStore
  ledger: Ledger
  sessionCache: Pick<SessionCache, 'relocations' | 'getSnapshot' | 'pollInputs'>
  logReplacer: LogReplacer
}

export interface MoveObserver {
  reportProgress(doneCount: number, totalCount: number): void
  /** `refusals` has the sessions that did not move. With `isPending`, DSH's records have yet to follow. */
  reportOutcome(refusals: Refusals, isPending: boolean): void
}

export class SessionMover {
  readonly #dependencies: Dependencies

  constructor(dependencies: Dependencies) {
    this.#dependencies = dependencies
  }

  get hasUnfinishedMoves(): boolean {
    return this.#dependencies.moves.unfinished.size > 0
  }

  async executeIntent(intent: MoveIntent, access: DshAccess, observer: MoveObserver): Promise<void> {
    const { moves } = this.#dependencies
    await moves.createMove(intent)
    const { refusals, cleanup } = await this.#moveLogs(intent.families, access, observer.reportProgress)
    // After an error, `RecordCleanup` retries it and shows the cause.
    const hasEffect = await this.#updateRecords(intent, access).catch(() => undefined)
    await cleanup
    // Until its results are in the history, the move must stay in the journal.
    observer.reportOutcome(refusals, hasEffect === undefined)
    if (hasEffect !== undefined) await moves.closeMove(intent.planId, hasEffect)
  }

  /** Needs the write mutex and a current catalog. */
  async resumeUnfinished(access: DshAccess): Promise<void> {
    const { moves, sessionCache } = this.#dependencies
    for (const move of [...moves.unfinished.values()]) {
      const { live, isComplete } = sessionCache.getSnapshot()
      if (!isComplete && !move.intent.families.flat().some(({ id }) => live.get(id)?.store))
        throw createError('move.store-unavailable')
      if (move.isInterrupted) await this.#resumeLogs(move, access)
      await moves.closeMove(move.intent.planId, await this.#updateRecords(move.intent, access))
    }
  }

  /** Holds the sessions, replaces their logs, and keeps their catalog entries. */
  relocateLogs(
    families: LogReplacement[][],
    access: DshAccess,
    onCleanup?: ReplacementOptions['onCleanup'],
  ): Promise<Refusals> {
    const { logReplacer, sessionCache } = this.#dependencies
    return logReplacer.replaceLogs(families, access, {
      concurrency: MAX_CONCURRENT_FLUSHES,
      onCleanup,
      wrapSwap: (staged, _refusals, swapLogs) =>
        sessionCache.relocations.runRelocation(
          staged.map(({ directory, destination = directory }) => ({ from: directory, to: destination })),
          swapLogs,
        ),
    })
  }

  #createReplacement({ id, from, to }: SessionMove, entry: CatalogEntry | undefined): LogReplacement[] {
    if (!entry) return []
    const { home } = this.#dependencies
    const directory = entry.location
    const destination = findSessionDestination(home, entry, to.cwd)
    const prepareLogs = async () => {
      if (entry.header?.cwd !== from.cwd) return createReason('changed')
      const isSafe = [directory, destination].every((path) => isSessionLocation(home.sessions, path))
      return isSafe ? prepareRelocatedLogs(id, directory, to) : createReason('unsafe-path')
    }
    return [{ id, directory, destination, prepareLogs }]
  }

  /** The `cleanup` of the last batch is still running. */
  async #moveLogs(families: SessionMove[][], access: DshAccess, onProgress?: MoveObserver['reportProgress']) {
    const { sessionCache } = this.#dependencies
    const snapshot = sessionCache.getSnapshot()
    const getEntry = (id: string) => snapshot.getEntries(snapshot.live.get(id))[0]
    const replacementFamilies = families
      .map((family) =>
        family.flatMap((move) => (hasMoved(move, snapshot) ? [] : this.#createReplacement(move, getEntry(move.id)))),
      )
      .filter((family) => family.length)
    const sumBytes = (family: LogReplacement[]) =>
      family.reduce((sum, { id }) => sum + (getEntry(id)?.stat.bytes ?? 0), 0)
    const failures: Refusals = new Map()
    let doneCount = 0
    let cleanup: Promise<void> | undefined
    const deferCleanup = (batchCleanup: Promise<void>) => {
      cleanup = batchCleanup
    }
    for (const batch of splitIntoBatches(replacementFamilies, sumBytes, BATCH_LIMITS)) {
      const replacements = batch.flat()
      await cleanup
      const refusals = await this.relocateLogs(batch, access, deferCleanup).catch(
        (error) => new Map(replacements.map(({ id }) => [id, createErrorReason(error)])),
      )
      for (const [id, reason] of refusals) failures.set(id, reason)
      doneCount += replacements.length
      onProgress?.(doneCount, replacementFamilies.flat().length)
    }
    const currentSnapshot = sessionCache.getSnapshot()
    const unmoved = families.flat().filter((move) => !hasMoved(move, currentSnapshot))
    return { refusals: new Map(unmoved.map(({ id }) => [id, failures.get(id) ?? createReason('changed')])), cleanup }
  }

  /** Returns false if `intent` has changed nothing. */
  async #updateRecords(intent: MoveIntent, { adapter }: DshAccess): Promise<boolean> {
    const { home, ledger, sessionCache } = this.#dependencies
    const hasEffect = await updateMovedRecords(intent, home, sessionCache.getSnapshot(), adapter)
    if (hasEffect && intent.trashed.length) {
      for (const { id, to } of intent.trashed) if (to.cwd !== undefined) ledger.relinkedCwds.set(id, to.cwd)
      await ledger.save()
    }
    sessionCache.pollInputs()
    return hasEffect
  }

  /** Moves the families that have no result in the history, and records theirs. */
  async #resumeLogs(move: UnfinishedMove, access: DshAccess): Promise<void> {
    const { home } = this.#dependencies
    const { planId, time, action, directory, previousDirectory, by, families } = move.intent
    const recordedIds = new Set(findHistoryEntry(home, planId)?.results.map(({ id }) => id))
    const unreportedFamilies = families.filter((family) => !family.some(({ id }) => recordedIds.has(id)))
    const { refusals, cleanup } = await this.#moveLogs(unreportedFamilies, access)
    await cleanup
    const results = unreportedFamilies.flat().map(({ id }) => createResult(id, refusals.get(id)))
    if (results.length) appendHistory(home, { planId, time, action, directory, previousDirectory, by, results })
    move.isInterrupted = false
  }
}
