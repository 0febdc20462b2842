/** Maintains the catalog off the main thread: scans the stores, indexes changed logs, and reports each change. */
import { setImmediate } from 'node:timers/promises'
import pLimit from 'p-limit'
import type { Home } from '../dsh/home.ts'
import { createEmptySummary } from '../dsh/log/summary.ts'
import type { SessionStore } from '../dsh/stores/store.ts'
import { createError, describeError, getErrorMessage } from '../model/error.ts'
import { createIssue } from '../model/issue.ts'
import type { CodedMessage } from '../model/messages/message.ts'
import type { SearchTerm } from '../model/tokenizer.ts'
import { CatalogDatabase, isCatalogError, type OpenMode } from './database.ts'
import { type DiagnosisResult, isSameOrAppended } from './diagnosis/record.ts'
import { type CatalogEntry, type IndexerUpdate, type ScanResult, shiftCursor } from './entry.ts'
import { IndexQueue } from './index-queue.ts'
import { indexSlice } from './index-slice.ts'
import { rankSessions } from './rank.ts'
import type { Relocation } from './relocation.ts'
import { Scanner } from './scanner.ts'
import { StoreSet } from './store-set.ts'
import { UpdateQueue } from './update-queue.ts'
import { SessionWatcher } from './watcher.ts'

/** Maximum time for which indexing holds the mutex, and so delays a scan. */
const SLICE_MS = 120
const COMMIT_INTERVAL_MS = 1500
/** The `OpenMode` to use after each successive catalog error. */
const RECOVERY_MODES: OpenMode[] = ['fresh', 'fresh', 'memory', 'memory']

const logCatalogError = (error: unknown) => console.error(`The catalog could not be updated: ${getErrorMessage(error)}`)

/** Lets the owner of the indexer's thread attribute a crash to one log, which the next indexer then does not read. */
export interface CrashGuard {
  /** The error of each crash, by the location that was being read. */
  crashCauses: ReadonlyMap<string, CodedMessage>
  onReading(location: string | null): void
}

export class Indexer {
  readonly #home: Home
  readonly #updateQueue: UpdateQueue
  readonly #crashGuard: CrashGuard | undefined
  /** Serializes scans and indexing slices, so that neither observes the other's partial state. */
  readonly #mutex = pLimit(1)
  readonly #entriesByKey = new Map<number, CatalogEntry>()
  readonly #indexQueue = this.#createIndexQueue()
  readonly #recoveryModes = [...RECOVERY_MODES]
  #stores!: StoreSet
  #db!: CatalogDatabase
  #scanner!: Scanner
  #watcher: SessionWatcher | undefined
  #startPromise: Promise<void> | undefined
  #committedAt = 0
  readonly #state = { hasScanned: false, isRebuilding: false, isDrainingQueue: false, isClosed: false }

  constructor(home: Home, onUpdate: (update: IndexerUpdate) => void, crashGuard?: CrashGuard) {
    this.#home = home
    this.#crashGuard = crashGuard
    this.#updateQueue = new UpdateQueue(onUpdate)
  }

  /** Reports the cached entries, then resolves once every header on disk has been scanned. */
  start(watch: boolean): Promise<void> {
    this.#startPromise ??= this.#runExclusive(() => this.#openCatalog('keep')).then(() =>
      watch ? this.#startWatching() : undefined,
    )
    return this.#startPromise
  }

  /** Detects added and removed sessions, and changes to `locations`. */
  scanLocations(locations: string[] | 'all'): Promise<void> {
    return this.#runExclusive(() => this.#runScan(locations, true))
  }

  /** Calls `scanLocations`, and then indexes the logs at `locations` to their ends. */
  async indexLocations(locations: string[] | 'all'): Promise<void> {
    const remainingRecoveryCount = this.#recoveryModes.length
    await this.scanLocations(locations)
    const requestedQueue = this.#createIndexQueue()
    const { entries } = this.#scanner
    for (const entry of locations === 'all'
      ? entries.values()
      : locations.flatMap((location) => entries.get(location) ?? []))
      requestedQueue.addEntry(entry)
    requestedQueue.sortByKey()
    await this.#drainQueue(requestedQueue)
    // A rebuild during this call has discarded what was indexed.
    if (remainingRecoveryCount !== this.#recoveryModes.length) return this.indexLocations(locations)
    this.#sendUpdate()
  }

  /** Scans `locations`, and then neither scans nor indexes them until `relocateEntries` names them. */
  suspendLocations(locations: string[]): Promise<void> {
    return this.#runExclusive(async () => {
      await this.#runScan(locations, false)
      for (const location of locations) this.#scanner.suspendedLocations.add(location)
    })
  }

  /** Call after any subset of `moves`, in which only headers changed. It decodes no log. */
  relocateEntries(moves: Relocation[]): Promise<void> {
    return this.#runExclusive(async () => {
      await this.#scanner.relocateEntries(moves)
      // The queue dropped the entries that it found suspended.
      for (const entry of moves.flatMap(({ from }) => this.#scanner.entries.get(from) ?? []))
        this.#indexQueue.addEntry(entry)
      await this.#runScan(
        moves.flatMap(({ from, to }) => [from, to]),
        false,
      )
    })
  }

  /** Ignores the result for a log that has since been replaced or removed. Sends one update for all the others. */
  saveDiagnoses(results: DiagnosisResult[]): Promise<void> {
    return this.#runExclusive(async () => {
      for (const { key, stat, record } of results) {
        const entry = this.#entriesByKey.get(key)
        if (!entry || !isSameOrAppended(stat, entry.stat)) continue
        entry.diagnosis = record
        this.#writeEntry(entry)
      }
      this.#db.commit()
      this.#sendUpdate()
    })
  }

  purgeDeletedRows(): Promise<void> {
    return this.#runExclusive(async () => this.#db.purgeDeletedRows())
  }

  rankSessions(terms: SearchTerm[]) {
    const getEntryCount = (key: number) => this.#entriesByKey.get(key)?.indexState?.summary.entryCount ?? 0
    return this.#runQuery(() => rankSessions(this.#db, terms, getEntryCount, this.#entriesByKey.size))
  }

  findCheckpoints(positions: [key: number, index: number][]) {
    const findCheckpoint = ([key, index]: [number, number]) => {
      const { cursor, ...checkpoint } = this.#db.findCheckpoint(key, index)
      const shift = this.#entriesByKey.get(key)?.indexState?.checkpointShift
      return { ...checkpoint, cursor: cursor && shiftCursor(cursor, shift) }
    }
    return this.#runQuery(() => positions.map(findCheckpoint))
  }

  getOutline(key: number) {
    return this.#runQuery(() => this.#db.getOutline(key))
  }

  async hasCacheRecord(id: string): Promise<boolean> {
    if (!this.#stores) await this.#startPromise
    return this.#stores.hasCacheRecord(id)
  }

  async close(): Promise<void> {
    await this.#mutex(() => {
      this.#state.isClosed = true
      this.#db.close()
    })
    await this.#watcher?.close()
    this.#stores.close()
  }

  #startWatching(): void {
    if (this.#state.isClosed) return
    this.#watcher = new SessionWatcher(this.#home.sessions, {
      listLocations: () => this.#stores.listLocations(),
      isCurrent: (location) => this.#scanner.isCurrent(location),
      rescanLocations: (locations) =>
        void this.#runExclusive(() => this.#runScan(locations, false)).catch(logCatalogError),
    })
    for (const entry of this.#entriesByKey.values()) this.#watcher.trackRecentEntry(entry)
  }

  #createIndexQueue(): IndexQueue {
    return new IndexQueue((key) => {
      const entry = this.#entriesByKey.get(key)
      return entry && this.#scanner?.suspendedLocations.has(entry.location) ? undefined : entry
    })
  }

  /** Runs `task` under the mutex. A catalog error triggers a rebuild, whose full scan replaces a retry of `task`. */
  #runExclusive(task: () => Promise<void>): Promise<void> {
    return this.#mutex(async () => {
      for (let runAttempt = task; !this.#state.isClosed;) {
        try {
          return await runAttempt()
        } catch (error) {
          const openMode = isCatalogError(error) && this.#recoveryModes.shift()
          if (!openMode) throw error
          runAttempt = () => this.#openCatalog(openMode)
        }
      }
    })
  }

  async #runQuery<T>(query: () => T): Promise<T> {
    try {
      return query()
    } catch {
      // `#runExclusive` gets the same error, and either rebuilds the catalog or rethrows.
      await this.#runExclusive(async () => void query())
      await this.indexLocations('all')
      return query()
    }
  }

  async #openCatalog(openMode: OpenMode): Promise<void> {
    this.#stores?.close()
    this.#db?.close()
    this.#stores = new StoreSet(this.#home)
    this.#db = new CatalogDatabase(this.#home, openMode)
    const storedJsonByKey = this.#db.readEntries()
    // A rebuild replaces the old entries in one update, so that no session temporarily appears as `data-missing`.
    this.#state.isRebuilding = this.#entriesByKey.size > 0 || this.#state.isRebuilding
    this.#state.hasScanned = false
    for (const key of this.#entriesByKey.keys()) this.#updateQueue.removeEntry(key)
    for (const [key, json] of storedJsonByKey) this.#updateQueue.putEntry(key, json)
    // Sent before parsing, so that both threads parse the entries in parallel.
    this.#sendUpdate()
    const cachedEntries = [...storedJsonByKey.values()].map((json) => JSON.parse(json) as CatalogEntry)
    this.#entriesByKey.clear()
    for (const entry of cachedEntries) this.#trackEntry(entry)
    this.#scanner = new Scanner(this.#home, this.#stores, cachedEntries, {
      onChange: (entry) => {
        this.#trackEntry(entry)
        this.#watcher?.trackRecentEntry(entry)
        this.#saveEntry(entry)
      },
      onRemove: ({ key }) => {
        this.#entriesByKey.delete(key)
        this.#updateQueue.removeEntry(key)
        this.#db.removeEntry(key)
      },
    })
    await this.#runScan('all', true)
  }

  #trackEntry(entry: CatalogEntry): void {
    this.#entriesByKey.set(entry.key, entry)
    this.#indexQueue.addEntry(entry)
  }

  #writeEntry(entry: CatalogEntry): void {
    const json = JSON.stringify(entry)
    this.#db.saveEntry(entry.key, json)
    this.#updateQueue.putEntry(entry.key, json)
  }

  #saveEntry(entry: CatalogEntry): void {
    this.#writeEntry(entry)
    if (this.#updateQueue.isDue) this.#sendUpdate()
  }

  async #runScan(locations: string[] | 'all', isFullScan: boolean): Promise<void> {
    if (isFullScan) await this.#stores.readConfig()
    await this.#scanner.scanLocations(locations, isFullScan)
    if (!this.#state.hasScanned) this.#indexQueue.sortByKey()
    const hasChanges = !this.#state.hasScanned || !this.#updateQueue.isEmpty
    Object.assign(this.#state, { hasScanned: true, isRebuilding: false })
    const scanResult = this.#stores.buildScanResult(this.#entriesByKey.values(), this.#scanner.membershipRevision)
    this.#sendUpdate({ ...scanResult, isComplete: scanResult.isComplete && this.#scanner.isComplete })
    if (hasChanges || this.#indexQueue.peekEntry()) void this.#indexPendingEntries().catch(logCatalogError)
  }

  #sendUpdate(scanResult?: ScanResult): void {
    const indexing = !this.#state.hasScanned || this.#indexQueue.peekEntry() !== undefined
    if (!this.#state.isRebuilding)
      this.#updateQueue.flushUpdate({ scanResult, indexing, progress: this.#indexQueue.progress })
  }

  /** Records `error` as a `corrupt` issue on `entry`, so that one bad log does not stop indexing. */
  #markCorrupt(entry: CatalogEntry, error: unknown): void {
    if (isCatalogError(error)) throw error
    const tail = [createIssue('corrupt', { cause: describeError(error) })]
    entry.indexState = {
      summary: createEmptySummary(),
      damage: [],
      ...entry.indexState,
      cursor: null,
      tail,
      fingerprint: entry.stat.fingerprint,
    }
  }

  async #indexEntry(store: SessionStore, entry: CatalogEntry, deadline: number): Promise<void> {
    const crashCause = this.#crashGuard?.crashCauses.get(entry.location)
    if (crashCause) return this.#markCorrupt(entry, createError('catalog.indexer-crashed', { cause: crashCause }))
    this.#crashGuard?.onReading(entry.location)
    await indexSlice(this.#db, store, entry, deadline).catch((error) => this.#markCorrupt(entry, error))
  }

  async #drainQueue(queue: IndexQueue): Promise<void> {
    while (!this.#state.isClosed && queue.peekEntry()) {
      await this.#runExclusive(async () => {
        const deadline = performance.now() + SLICE_MS
        while (performance.now() < deadline) {
          const entry = queue.peekEntry()
          if (!entry) break
          const store = this.#stores.findStore(entry.location)
          if (!store) return this.#runScan([entry.location], true)
          await this.#indexEntry(store, entry, deadline)
          this.#saveEntry(entry)
        }
        this.#crashGuard?.onReading(null)
        if (performance.now() - this.#committedAt < COMMIT_INTERVAL_MS) return
        this.#db.commit()
        this.#committedAt = performance.now()
      })
      await setImmediate()
    }
  }

  async #indexPendingEntries(): Promise<void> {
    if (this.#state.isDrainingQueue) return
    this.#state.isDrainingQueue = true
    try {
      while (!this.#state.isClosed && this.#indexQueue.peekEntry()) await this.#drainQueue(this.#indexQueue)
    } finally {
      this.#state.isDrainingQueue = false
    }
    await this.#runExclusive(async () => {
      this.#db.commit()
      this.#sendUpdate()
      this.#db.purgeDeletedRows()
    })
  }
}
