/** Crash recovery: completion or rollback of each interrupted journal entry. Needs the write mutex. */
import { join } from 'node:path'
import type { DshMonitor } from '../../catalog/dsh-monitor.ts'
import type { SessionCache } from '../../catalog/session-cache.ts'
import type { Refusals } from '../../dsh/adapters/adapter.ts'
import type { Home } from '../../dsh/home.ts'
import { ReplacementDirectory } from '../../dsh/replacement-directory.ts'
import { hasStagingDirectory, removeIfEmpty, removeStagingFiles } from '../../dsh/session-directory.ts'
import { isPathWithin, pathExists } from '../../filesystem/paths.ts'
import { readDirectory } from '../../filesystem/read.ts'
import { settleAll } from '../../filesystem/settle.ts'
import { appendHistory } from '../../state/history.ts'
import type { Journal, JournalEntry, Move } from '../../state/journal.ts'
import type { Ledger } from '../../state/ledger.ts'
import type { TrashManifests } from '../../state/trash-manifests.ts'
import { compactDatabases } from './database-rows.ts'
import type { DirectoryMover } from './directory-mover.ts'
import { createResult } from './results.ts'

interface Dependencies {
  home: Home
  journal: Journal
  ledger: Ledger
  trashManifests: TrashManifests
  sessionCache: Pick<SessionCache, 'indexer'>
  dshMonitor: Pick<DshMonitor, 'refreshState'>
  directoryMover: DirectoryMover
}

const listSubdirectories = (directory: string) =>
  readDirectory(directory).flatMap((entry) => (entry.isDirectory() ? join(directory, entry.name) : []))

/** The directories that hold session directories. */
const listParents = ({ sessions, trash }: Home) => [sessions, trash].flatMap(listSubdirectories)

/** An entry is deferred until a start with the sessions root that it refers to, and until that root is mounted. */
function mustDefer({ sessions, attic }: Home, { intent, isCommitted }: JournalEntry): boolean {
  const moves = intent.families.flat()
  const isManaged = (path: string) => isPathWithin(sessions, path) || isPathWithin(attic, path)
  if (!moves.every(({ from, to }) => isManaged(from) && isManaged(to))) return true
  // An unmounted mount point is an empty directory.
  return (
    !isCommitted &&
    moves.some(({ from, to }) => !pathExists(from) && !pathExists(to)) &&
    !readDirectory(sessions).length
  )
}

export class Recovery {
  readonly #dependencies: Dependencies

  constructor(dependencies: Dependencies) {
    this.#dependencies = dependencies
  }

  /** Restores the sessions that a log replacement had taken out of DSH's scan. */
  async restoreHiddenSessions(): Promise<void> {
    const { home, sessionCache } = this.#dependencies
    const workDirectories = listParents(home).flatMap(ReplacementDirectory.listIn)
    if (!workDirectories.length) return
    await settleAll(workDirectories.map((each) => each.remove())).finally(() => sessionCache.indexer.scanLocations([]))
  }

  /** Returns the deleted sessions of which some data still remains. */
  async resumeInterrupted(): Promise<Refusals> {
    const { home, journal, ledger, trashManifests, dshMonitor, directoryMover } = this.#dependencies
    const failures: Refusals = ledger.pendingCompactions.size
      ? await compactDatabases(home, ledger, (await dshMonitor.refreshState()).status)
      : new Map()
    for (const entry of journal.readEntries()) {
      if (mustDefer(home, entry)) continue
      const { planId, action, by } = entry.intent
      const findRecords = ({ from }: Move) =>
        action === 'untrash' ? trashManifests.lookUp(from).item?.records : undefined
      const { movedIds, deleteFailures, isComplete } = await directoryMover.finalizeEntry(entry, findRecords)
      for (const [id, reason] of deleteFailures) failures.set(id, reason)
      const results = [...movedIds].map((id) => createResult(id))
      if (isComplete && results.length) appendHistory(home, { planId, time: Date.now(), action, by, results })
    }
    return failures
  }

  /**
   * Removes the staging files and manifest items that no journal entry refers to, as when one was damaged. Each is a
   * redundant copy, or belongs to a confirmed delete.
   */
  async removeOrphanedFiles(): Promise<void> {
    const { home, journal, trashManifests } = this.#dependencies
    if (journal.readEntries().length) return
    for (const parent of listParents(home).filter(hasStagingDirectory)) {
      await removeStagingFiles(parent, true)
      await removeIfEmpty(parent)
    }
    for (const { name } of readDirectory(home.trash)) {
      if (name.endsWith('.json')) await trashManifests.pruneBatch(join(home.trash, name.slice(0, -'.json'.length)))
    }
  }
}
