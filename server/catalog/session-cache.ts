/** The main thread's in-memory copy of the catalog, which the indexer keeps up to date. Lists are served from it. */
import { EventEmitter } from 'node:events'
import { relative } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { isDeepStrictEqual } from 'node:util'
import type { Home } from '../dsh/home.ts'
import {
  getOtherPluginPaths,
  readOtherPluginArchiveTimes,
  readOtherPluginPendingIds,
} from '../dsh/metadata/other-plugins.ts'
import { type Registry, readRegistry } from '../dsh/metadata/registry.ts'
import { getSchedulePath, readScheduledSessionIds } from '../dsh/metadata/storage-files.ts'
import { memoizeByFileVersion } from '../filesystem/read.ts'
import type { CodedMessage } from '../model/messages/message.ts'
import { createNotice, type Notice } from '../model/notice.ts'
import type { SessionActivity } from '../model/session.ts'
import type { Ledger } from '../state/ledger.ts'
import type { TrashManifests } from '../state/trash-manifests.ts'
import type { VerdictContext } from './diagnosis/verdict.ts'
import type { CatalogEntry, IndexerUpdate, ScanResult } from './entry.ts'
import type { IndexerHandle, StartIndexer } from './indexer-thread.ts'
import { RelocationTracker } from './relocation-tracker.ts'
import { buildSnapshot, type Snapshot } from './snapshot.ts'

/** With an empty catalog, how long `ready` waits for the first scan before lists return partial results. */
const FIRST_ROWS_TIMEOUT_MS = 400

interface SessionCacheOptions {
  ledger: Ledger
  trashManifests: TrashManifests
  startIndexer: StartIndexer
  /** Whether the indexer watches the home for changes. */
  watch: boolean
}

/** `entries` is emitted when the entries have changed, before the snapshot is invalidated. */
export class SessionCache extends EventEmitter<{ change: []; entries: []; progress: [] }> {
  readonly ledger: Ledger
  readonly trashManifests: TrashManifests
  readonly indexer: IndexerHandle
  readonly relocations: RelocationTracker
  /** Resolves once cached entries have loaded, the first scan has finished, or `FIRST_ROWS_TIMEOUT_MS` has elapsed. */
  readonly ready: Promise<unknown>
  /** Resolves once the first scan has read every header. */
  readonly scanned: Promise<void>
  indexing = true
  progress = { done: 0, total: 0 }
  readonly #entries = new Map<number, CatalogEntry>()
  /** The sessions root, relative to the home. */
  readonly #sessionsKey: string
  readonly #sessionsRoot: string
  readonly #schedulePath: string
  readonly #stopIndexer: () => unknown
  readonly #fileReaders
  #scanResult: ScanResult | undefined
  #activity = new Map<string, SessionActivity>()
  #verdictContext: VerdictContext = { release: '0.2.0', dshVerdicts: new Map() }
  #entryList: CatalogEntry[] | undefined
  #registry: Registry | undefined
  #indexerFailure: CodedMessage | undefined
  #updateCount = 0
  #snapshotCache: { inputs: unknown[]; snapshot?: Snapshot } = { inputs: [] }

  constructor(home: Home, { ledger, trashManifests, startIndexer, watch }: SessionCacheOptions) {
    super()
    this.#sessionsRoot = home.sessions
    this.#sessionsKey = relative(home.root, home.sessions)
    this.#schedulePath = getSchedulePath(home)
    this.ledger = ledger
    this.trashManifests = trashManifests
    this.#fileReaders = {
      registry: memoizeByFileVersion(home.registry, () => readRegistry(home)),
      scheduled: memoizeByFileVersion(this.#schedulePath, () => readScheduledSessionIds(home)),
      getPluginArchiveTime: memoizeByFileVersion(getOtherPluginPaths(home).ledger, () =>
        readOtherPluginArchiveTimes(home),
      ),
      pluginPendingIds: memoizeByFileVersion(getOtherPluginPaths(home).pending, () => readOtherPluginPendingIds(home)),
    }
    const firstUpdate = new Promise((resolve) => this.once('progress', () => resolve(this.#entries.size)))
    const { indexer, stop } = startIndexer(home, {
      onUpdate: (update) => this.#applyUpdate(update),
      onCrash: (failure) => this.#handleIndexerCrash(failure),
    })
    this.indexer = indexer
    this.relocations = new RelocationTracker(indexer, (key) => this.findEntry(key))
    this.#stopIndexer = stop
    this.scanned = Promise.resolve(indexer.start(watch))
    this.ready = Promise.race([
      this.scanned,
      firstUpdate.then((rowCount) => rowCount || setTimeout(FIRST_ROWS_TIMEOUT_MS, 0, { ref: false })),
    ])
    // Each request that awaits it reports the error.
    this.ready.catch(() => {})
  }

  /** Whether every header has been read since the indexer last started. */
  get hasScanned(): boolean {
    return this.#scanResult !== undefined
  }

  get notices(): Notice[] {
    const [registryProblem] = this.#fileReaders.registry().problems
    // `#hasLiveEntries` is checked first, to avoid building a snapshot for a home that has logs.
    const mayBeUnmounted = !this.#hasLiveEntries() && this.getSnapshot().unverifiedIds.length > 0
    const ownNotices = [
      registryProblem && createNotice('registry-unreadable', { cause: registryProblem }),
      mayBeUnmounted && createNotice('store-unmounted', { path: this.#sessionsRoot }),
      !this.#readScheduledIds() && createNotice('schedules-unreadable', { path: this.#schedulePath }),
      this.#indexerFailure && createNotice('indexer-failed', { cause: this.#indexerFailure }),
    ].flatMap((notice) => notice || [])
    return [...ownNotices, ...(this.#scanResult?.notices ?? [])]
  }

  /** Archived ids from the last valid registry and the ledger, regardless of the registry file's current content. */
  getKnownArchivedIds(): string[] {
    return [...new Set([...(this.#registry?.archived ?? []), ...this.ledger.archivedAt.keys()])]
  }

  /** Call after moving logs out of the home, so that a sessions root that we emptied is not reported as unmounted. */
  async recordOwnRemoval(): Promise<void> {
    if (this.#hasLiveEntries()) return
    this.ledger.emptiedAt.set(this.#sessionsKey, Date.now())
    await this.ledger.trySave()
  }

  setActivity(activity: Map<string, SessionActivity>): void {
    if (!isDeepStrictEqual(activity, this.#activity)) {
      // Without file events, an activity change is the first indication that an old session is being written again.
      const changedEntries = [...this.#entries.values()].filter(({ id }) => activity.get(id) !== this.#activity.get(id))
      this.#activity = activity
      // Only an early refresh: the watcher repeats the scan, and logs its error.
      Promise.resolve(this.indexer.scanLocations(changedEntries.map(({ location }) => location))).catch(() => {})
    }
    this.pollInputs()
  }

  setVerdictContext(context: VerdictContext): void {
    const { release, dshVerdicts } = this.#verdictContext
    if (context.release === release && context.dshVerdicts === dshVerdicts) return
    this.#verdictContext = context
    this.pollInputs()
  }

  /** Emits `change` and invalidates the snapshot if any of its inputs has changed. It costs a few `stat` calls. */
  pollInputs() {
    const { registry, getPluginArchiveTime, pluginPendingIds } = this.#fileReaders
    const files = {
      registry: registry(),
      scheduled: this.#readScheduledIds(),
      getPluginArchiveTime: getPluginArchiveTime(),
      pluginPendingIds: pluginPendingIds(),
    }
    if (files.registry !== this.#registry && !files.registry.problems.length) this.#recordArchiveChanges(files.registry)
    this.trashManifests.retryFailedReads()
    const inputs = [
      ...Object.values(files),
      this.#updateCount,
      this.ledger.revision,
      this.trashManifests.revision,
      this.#activity,
      this.#verdictContext,
    ]
    if (inputs.some((input, index) => input !== this.#snapshotCache.inputs[index])) {
      this.#snapshotCache = { inputs }
      this.emit('change')
    }
    return files
  }

  getSnapshot(): Snapshot {
    const snapshotInputs = {
      ...this.pollInputs(),
      ledger: this.ledger,
      trashManifests: this.trashManifests,
      scanResult: this.#scanResult,
      activity: this.#activity,
      verdictContext: this.#verdictContext,
      emptiedAt: this.ledger.emptiedAt.get(this.#sessionsKey),
    }
    if (!this.#snapshotCache.snapshot) {
      this.#snapshotCache.snapshot = buildSnapshot({ ...snapshotInputs, entries: this.listEntries() })
      this.#recordUnverifiedIds(this.#snapshotCache.snapshot)
    }
    return this.#snapshotCache.snapshot
  }

  /** Resolves once every session has been scanned and indexed. */
  async waitUntilIndexed(): Promise<void> {
    await this.indexer.scanLocations([])
    if (this.indexing) await this.indexer.indexLocations('all')
  }

  /** Returns the same array until an entry changes. */
  listEntries(): CatalogEntry[] {
    this.#entryList ??= [...this.#entries.values()]
    return this.#entryList
  }

  findEntry(key: number): CatalogEntry | undefined {
    return this.#entries.get(key)
  }

  async close(): Promise<void> {
    await this.indexer.close()
    await this.#stopIndexer()
  }

  /**
   * The ids stay unverified until one of their logs reappears, even if DSH or an import writes to the empty mount
   * point.
   */
  #recordUnverifiedIds({ unverifiedIds, live }: Snapshot): void {
    const { unverifiedAt } = this.ledger
    const newIds = unverifiedIds.filter((id) => !unverifiedAt.has(id))
    const isMounted = this.#scanResult !== undefined && unverifiedAt.keys().some((id) => live.get(id)?.store)
    if (isMounted) unverifiedAt.clear()
    for (const id of newIds) unverifiedAt.set(id, Date.now())
    // If the save fails, the ids stay in memory and the next save writes them.
    if (isMounted || newIds.length) void this.ledger.trySave()
  }

  #readScheduledIds(): Set<string> | undefined {
    try {
      return this.#fileReaders.scheduled()
    } catch {
      // It is reported as `schedules-unreadable`. A failed read is not memoized, so each poll retries.
      return undefined
    }
  }

  #hasLiveEntries(): boolean {
    return this.#entries.values().some(({ trashed }) => !trashed)
  }

  /**
   * The next worker reports every entry again. Until it sends a `scanResult`, no record is reported as `data-missing`.
   */
  #handleIndexerCrash(failure: CodedMessage | undefined): void {
    this.#indexerFailure = failure
    this.#scanResult = undefined
    const removed = failure ? [] : [...this.#entries.keys()]
    this.#updateCount++
    this.#applyUpdate({ entries: [], removed, indexing: !failure, progress: this.progress })
  }

  #applyUpdate({ entries, removed, scanResult, indexing, progress }: IndexerUpdate): void {
    for (const key of removed) this.#entries.delete(key)
    for (const json of entries) {
      const entry = JSON.parse(json) as CatalogEntry
      this.#entries.set(entry.key, entry)
    }
    if (entries.length || removed.length) this.#entryList = undefined
    if (entries.length || removed.length || scanResult) this.#updateCount++
    this.#scanResult = scanResult ?? this.#scanResult
    // Only after a scan, since the catalog may still list the logs that we removed.
    if (this.#scanResult && this.ledger.emptiedAt.has(this.#sessionsKey) && this.#hasLiveEntries()) {
      this.ledger.emptiedAt.delete(this.#sessionsKey)
      // If the save fails, the next start finds the live entries and deletes the key again.
      void this.ledger.trySave()
    }
    Object.assign(this, { indexing, progress })
    if (entries.length || removed.length) this.emit('entries')
    this.pollInputs()
    this.emit('progress')
  }

  /** DSH stores no archive time, so the ledger records when the registry change was observed. */
  #recordArchiveChanges(registry: Registry): void {
    const previousIds = this.#registry?.archived
    this.#registry = registry
    const { archivedAt, pendingRemovals, pendingRestores } = this.ledger
    // We change the archive flag ourselves during a removal or restore, so that change is not an archive time.
    const filterExternalChanges = (ids: Iterable<string>) =>
      [...new Set(ids)].filter((id) => !pendingRemovals.has(id) && !pendingRestores.has(id))
    const archivedIds = previousIds
      ? filterExternalChanges(registry.archived).filter((id) => !previousIds.has(id) && !archivedAt.has(id))
      : []
    const restoredIds = filterExternalChanges([...(previousIds ?? []), ...archivedAt.keys()]).filter(
      (id) => !registry.archived.has(id),
    )
    for (const id of archivedIds) this.ledger.recordArchived(id, true)
    for (const id of restoredIds) this.ledger.recordArchived(id, false)
    // If the save fails, the only effect is an unknown archive time after the next start.
    if (archivedIds.length || restoredIds.length) this.ledger.save().catch(() => {})
  }
}
