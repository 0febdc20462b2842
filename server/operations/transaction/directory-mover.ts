/** Moves families of session directories into or out of the home, under the write-ahead journal. */

import { rm } from 'node:fs/promises'
import { basename, dirname, relative } from 'node:path'
import type { DshMonitor } from '../../catalog/dsh-monitor.ts'
import type { SessionCache } from '../../catalog/session-cache.ts'
import type { DshRuntimeState, Refusals, SessionRecords } from '../../dsh/adapters/adapter.ts'
import type { Home } from '../../dsh/home.ts'
import {
  isAbsentOrLockOnly,
  moveSessionDirectory,
  removeIfEmpty,
  removeStagingFiles,
} from '../../dsh/session-directory.ts'
import { isPathWithin } from '../../filesystem/paths.ts'
import { createMessage } from '../../model/messages/message.ts'
import { createErrorReason, createReason, type Reason } from '../../model/reason.ts'
import type { Intent, Journal, JournalEntry, Move } from '../../state/journal.ts'
import type { Ledger } from '../../state/ledger.ts'
import type { TrashManifests } from '../../state/trash-manifests.ts'
import { isRemoval, type RecordsLookup, reconcileMoves } from './reconcile-moves.ts'
import type { RecordCleanup } from './record-cleanup.ts'

/** Moves between volumes can take long enough for DSH to start meanwhile. */
const DSH_CHECK_INTERVAL_MS = 500

interface Dependencies {
  home: Home
  journal: Journal
  ledger: Ledger
  trashManifests: TrashManifests
  sessionCache: Pick<SessionCache, 'indexer' | 'recordOwnRemoval'>
  dshMonitor: Pick<DshMonitor, 'refreshState'>
  recordCleanup: RecordCleanup
}

interface Finalization {
  movedIds: Set<string>
  /** The deleted sessions of which some data remains. */
  deleteFailures: Refusals
  /** The entry was removed from the journal. */
  isComplete: boolean
}

export class DirectoryMover {
  readonly #dependencies: Dependencies

  constructor(dependencies: Dependencies) {
    this.#dependencies = dependencies
  }

  /** Returns the sessions for which it failed. */
  async executeIntent(intent: Intent, records: SessionRecords[], dshState: DshRuntimeState): Promise<Refusals> {
    const moves = intent.families.flat()
    if (!moves.length) return new Map()
    const recordsById = new Map(records.map((each) => [each.id, each]))
    const entry = await this.#dependencies.journal.createEntry(intent)
    let moveFailures: Refusals
    try {
      if (intent.action === 'trash') await this.#writeTrashManifest(moves, recordsById)
      moveFailures = await this.#moveFamilies(intent.families, dshState.epoch)
    } catch (error) {
      moveFailures = new Map(moves.map(({ id }) => [id, createErrorReason(error)]))
    }
    const { movedIds, deleteFailures } = await this.finalizeEntry(entry, ({ id }) => recordsById.get(id), dshState)
    const unmoved = moves.filter(({ id }) => !movedIds.has(id))
    return new Map([
      ...unmoved.map(({ id }) => [id, moveFailures.get(id) ?? createReason('changed')] as const),
      ...deleteFailures,
    ])
  }

  /**
   * The steps after the moves. They read the outcome from the disk and are idempotent, so crash recovery runs them
   * too. `entry` stays in the journal until the ledger is saved and nothing is left to delete.
   */
  async finalizeEntry(
    entry: JournalEntry,
    findRecords: RecordsLookup,
    dshState?: DshRuntimeState,
  ): Promise<Finalization> {
    const { home, ledger, sessionCache, recordCleanup } = this.#dependencies
    const { intent } = entry
    const completedMoves = await reconcileMoves(home, ledger, entry, findRecords)
    const deletions = intent.action === 'delete' ? completedMoves : []
    const deleteFailures: Refusals = new Map()
    /** After a failure the entry stays in the journal, so the next start repeats `step`. */
    const tryStep = (step: Promise<unknown>, affectedMoves: Move[]) =>
      step.then(
        () => true,
        (error) => {
          for (const { id } of affectedMoves) deleteFailures.set(id, createErrorReason(error))
          return false
        },
      )

    // Deletion precedes every other write, for which it frees space on a full disk.
    if (await tryStep(entry.commit(), deletions))
      await Promise.all(deletions.map((each) => tryStep(rm(each.to, { recursive: true, force: true }), [each])))
    await sessionCache.indexer.scanLocations(intent.families.flat().flatMap(({ from, to }) => [from, to]))
    if (isRemoval(intent) && completedMoves.some(({ from }) => !isPathWithin(home.attic, from)))
      await sessionCache.recordOwnRemoval()
    await recordCleanup.runCleanup(dshState)
    const isLedgerSaved = await ledger.trySave()
    // Until the ledger is saved, the trash manifests hold the only copy of the records of restored sessions.
    const isPruned = (isLedgerSaved || isRemoval(intent)) && (await tryStep(this.#pruneParents(intent), deletions))
    const isComplete = isLedgerSaved && isPruned && !deleteFailures.size && (await tryStep(entry.remove(), []))
    for (const { id, from } of deletions)
      if (!isAbsentOrLockOnly(from))
        deleteFailures.set(id, createReason('error', { cause: createMessage('operation.session-recreated') }))
    return { movedIds: new Set(completedMoves.map(({ id }) => id)), deleteFailures, isComplete }
  }

  #writeTrashManifest(moves: Move[], recordsById: Map<string, SessionRecords>): Promise<void> {
    const { home, trashManifests } = this.#dependencies
    const items = moves.map(({ id, from, to, archivedAt }) => ({
      folder: basename(to),
      from: relative(home.sessions, from),
      archivedAt,
      records: recordsById.get(id) as SessionRecords,
    }))
    return trashManifests.createManifest(dirname((moves[0] as Move).to), items, false)
  }

  /** Stops a family at its first failure, and every family once DSH's epoch is no longer `epoch`. */
  async #moveFamilies(families: Move[][], epoch: string): Promise<Refusals> {
    const failures: Refusals = new Map()
    let checkedAt = performance.now()
    let abortReason: Reason | undefined
    const moveFamily = async (family: Move[]) => {
      if (performance.now() - checkedAt > DSH_CHECK_INTERVAL_MS) {
        if ((await this.#dependencies.dshMonitor.refreshState()).epoch !== epoch)
          abortReason = createReason('dsh-changed')
        checkedAt = performance.now()
      }
      if (!abortReason) for (const { from, to } of family) await moveSessionDirectory(from, to)
      return abortReason
    }
    for (const family of families) {
      const reason = abortReason ?? (await moveFamily(family).catch(createErrorReason))
      if (reason) for (const { id } of family) failures.set(id, reason)
    }
    return failures
  }

  /** Removes staging files, emptied directories, and the manifest items of sessions that have left the trash. */
  async #pruneParents({ action, families }: Intent): Promise<void> {
    const { home, trashManifests } = this.#dependencies
    const paths = families.flat().flatMap(({ from, to }) => (action === 'delete' ? [from] : [from, to]))
    for (const parent of new Set(paths.map(dirname))) {
      await removeStagingFiles(parent)
      if (isPathWithin(home.trash, parent)) await trashManifests.pruneBatch(parent)
      else await removeIfEmpty(parent)
    }
  }
}
