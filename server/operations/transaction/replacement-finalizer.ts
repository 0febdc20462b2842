/** The steps after the renames of a log replacement. They are idempotent, so crash recovery runs them too. */
import { rm } from 'node:fs/promises'
import { dirname } from 'node:path'
import type { CacheReset } from '../../bridge/protocol.ts'
import type { DshMonitor } from '../../catalog/dsh-monitor.ts'
import type { SessionCache } from '../../catalog/session-cache.ts'
import type { DshAdapter } from '../../dsh/adapters/adapter.ts'
import type { Home } from '../../dsh/home.ts'
import { syncDirectory } from '../../filesystem/durable-write.ts'
import { compareWithDigest } from '../../filesystem/file-digest.ts'
import { isPathWithin } from '../../filesystem/paths.ts'
import { readDirectory } from '../../filesystem/read.ts'
import { getErrorMessage } from '../../model/error.ts'
import { appendHistory } from '../../state/history.ts'
import type { OriginalStore } from '../../state/originals.ts'
import type { JournalledReplacement, ReplacementEntry, ReplacementJournal } from '../../state/replacement-journal.ts'
import { createResult } from './results.ts'

interface Dependencies {
  home: Home
  journal: ReplacementJournal
  originals: OriginalStore
  sessionCache: Pick<SessionCache, 'indexer' | 'getSnapshot'>
  dshMonitor: Pick<DshMonitor, 'refreshState'>
}

/** Which of its two versions the log begins with. Undefined if it has been rewritten or moved since. */
async function identifyLog(replacement: JournalledReplacement): Promise<'previous' | 'next' | undefined> {
  const versions = ['previous', 'next'] as const
  // The longer one first, because the shorter one may be a prefix of it.
  for (const version of versions.toSorted((a, b) => replacement[b].bytes - replacement[a].bytes))
    if ((await compareWithDigest(replacement.path, replacement[version])) !== 'different') return version
  return undefined
}

export class ReplacementFinalizer {
  readonly #dependencies: Dependencies

  constructor(dependencies: Dependencies) {
    this.#dependencies = dependencies
  }

  /**
   * Returns the sessions whose log was replaced. Never rejects: after a failure it returns none, and `entry` stays in
   * the journal for the next start.
   */
  async finalizeEntry(entry: ReplacementEntry, adapter: DshAdapter | undefined): Promise<string[]> {
    const { planId, replacements } = entry.intent
    try {
      // Before any write, for which it may free space on a full disk.
      const replacedIds = await this.#reconcileOriginals(entry)
      await this.#dependencies.sessionCache.indexer.indexLocations(replacements.map(({ path }) => dirname(path)))
      // Without an adapter the records stay as they were reset before the renames, which is valid for the new logs.
      await adapter?.resetCacheRecords(replacedIds.map((id) => this.#createCacheReset(id)))
      await rm(entry.path, { force: true })
      return replacedIds
    } catch (error) {
      console.error(`The cleanup of plan ${planId} is left to the next start: ${getErrorMessage(error)}`)
      return []
    }
  }

  /** Needs the write mutex. A log that was not renamed before the crash stays as it is. */
  async resumeInterrupted(): Promise<void> {
    const { home, journal, dshMonitor } = this.#dependencies
    for (const entry of journal.readEntries()) {
      const { planId, action, by, replacements } = entry.intent
      // Deferred until a start with the sessions root that it refers to. An unmounted mount point is an empty directory.
      if (!replacements.every(({ path }) => isPathWithin(home.sessions, path)) || !readDirectory(home.sessions).length)
        continue
      const { access } = await dshMonitor.refreshState()
      const replacedIds = await this.finalizeEntry(entry, 'adapter' in access ? access.adapter : undefined)
      const results = replacedIds.map((id) => createResult(id))
      if (results.length) appendHistory(home, { planId, time: Date.now(), action, target: 'log', by, results })
    }
  }

  /** Removes an original only if it is incomplete, or the log itself has its bytes. Returns the replaced sessions. */
  async #reconcileOriginals({ intent }: ReplacementEntry): Promise<string[]> {
    const { originals } = this.#dependencies
    const { planId, restoresPlanId } = intent
    const replacedIds: string[] = []
    for (const replacement of intent.replacements) {
      const { id, path } = replacement
      const version = await identifyLog(replacement)
      if (version) await syncDirectory(dirname(path))
      if (version === 'next') replacedIds.push(id)
      const key = { planId: restoresPlanId ?? planId, id }
      const isObsolete = restoresPlanId ? version === 'next' : version === 'previous' || !originals.isComplete(key)
      if (isObsolete) await originals.removeOriginal(key)
    }
    return replacedIds
  }

  #createCacheReset(id: string): CacheReset {
    const { live, getEntries } = this.#dependencies.sessionCache.getSnapshot()
    const [{ header, issues = [], indexState } = {}] = getEntries(live.get(id))
    const title = indexState?.summary.title
    // DSH does not start with a record whose identity is invalid, as that of a damaged header may be.
    if (!header || !title || issues.some(({ code }) => code !== 'misplaced')) return { id }
    const { createdAt, cwd, isSeeded, seedLength } = header
    return { id, log: { title, createdAt, cwd, isSeeded: isSeeded ?? seedLength !== undefined } }
  }
}
