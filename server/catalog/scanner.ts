/** Synchronizes the catalog entries with the sessions in the stores. It reads only file status and headers. */
import { setImmediate } from 'node:timers/promises'
import pLimit from 'p-limit'
import type { Home } from '../dsh/home.ts'
import { parseDatabasePath } from '../dsh/stores/sqlite/index.ts'
import type { HeaderResult, SessionStat, SessionStore } from '../dsh/stores/store.ts'
import { isSystemMessage } from '../model/error.ts'
import { isSameOrAppended } from './diagnosis/record.ts'
import type { CatalogEntry } from './entry.ts'
import { carryEntryState, type Relocation } from './relocation.ts'
import { isInTrash, type StoreSet } from './store-set.ts'

/** Maximum number of headers read concurrently. */
const HEADER_BATCH_SIZE = 64

/**
 * A system error, such as ENOENT for a log that was moved during the read, may be transient, so the log is read again.
 */
const hasSystemError = ({ issues, indexState }: CatalogEntry) =>
  [...issues, ...(indexState?.tail ?? [])].some(({ params }) => isSystemMessage(params?.cause))

export interface ScanListener {
  onChange(entry: CatalogEntry): void
  onRemove(entry: CatalogEntry): void
}

export class Scanner {
  readonly entries = new Map<string, CatalogEntry>()
  /** Incremented whenever a session is added, removed or moved. */
  membershipRevision = 0
  /** Scans neither add, change nor remove the entries at these locations. */
  readonly suspendedLocations = new Set<string>()
  readonly #home: Home
  readonly #stores: StoreSet
  readonly #listener: ScanListener
  #lastListing: readonly string[] | undefined
  #listedLocations = new Set<string>()
  readonly #loglessDirectories = new Set<string>()
  /** Locations whose status or header could not be read. The next scan retries them. */
  readonly #retryLocations = new Set<string>()
  #lastKey = 0

  constructor(home: Home, stores: StoreSet, cachedEntries: CatalogEntry[], listener: ScanListener) {
    this.#home = home
    this.#stores = stores
    this.#listener = listener
    for (const entry of cachedEntries) {
      this.entries.set(entry.location, entry)
      this.#lastKey = Math.max(this.#lastKey, entry.key)
    }
  }

  /** Whether every listed location has been read. */
  get isComplete(): boolean {
    return !this.#retryLocations.size
  }

  isCurrent(location: string): boolean {
    return this.#statLocation(location)?.fingerprint === this.entries.get(location)?.stat.fingerprint
  }

  /** Detects added and removed sessions, and rechecks `locations`. `isFullScan` also rechecks logless directories. */
  async scanLocations(locations: readonly string[] | 'all', isFullScan: boolean): Promise<void> {
    const listing = this.#stores.listLocations()
    const candidates = new Set(locations === 'all' ? listing : locations)
    const missingEntries: CatalogEntry[] = []
    if (listing !== this.#lastListing) {
      const previousLocations = this.#listedLocations
      this.#lastListing = listing
      this.#listedLocations = new Set(listing)
      // A database emits no file events, but returns a new listing when it has changed.
      for (const location of listing)
        if (!previousLocations.has(location) || parseDatabasePath(location)) candidates.add(location)
      for (const entry of this.entries.values())
        if (!this.#listedLocations.has(entry.location) && !this.suspendedLocations.has(entry.location))
          missingEntries.push(entry)
      for (const location of this.#loglessDirectories)
        if (!this.#listedLocations.has(location)) this.#loglessDirectories.delete(location)
    }
    if (isFullScan) for (const location of this.#loglessDirectories) candidates.add(location)
    for (const location of this.#retryLocations) candidates.add(location)
    this.#retryLocations.clear()

    const moveCandidates = new Map(missingEntries.map((entry) => [entry.stat.fingerprint + entry.id, entry]))
    const queue = [...candidates].filter(
      (location) => this.#listedLocations.has(location) && !this.suspendedLocations.has(location),
    )
    for (let offset = 0; offset < queue.length; offset += HEADER_BATCH_SIZE) {
      await Promise.all(
        queue.slice(offset, offset + HEADER_BATCH_SIZE).map((location) => this.#scanLocation(location, moveCandidates)),
      )
      await setImmediate()
    }
    for (const entry of missingEntries) if (this.entries.get(entry.location) === entry) this.#removeEntry(entry)
  }

  /** Ends the suspension of `moves`, and updates each entry for the location that its directory now has. */
  async relocateEntries(moves: Relocation[]): Promise<void> {
    for (const location of moves.flatMap(({ from, to }) => [from, to])) this.suspendedLocations.delete(location)
    // Makes the next scan look for the removals that were ignored.
    this.#lastListing = undefined
    const listedLocations = new Set(this.#stores.listLocations())
    await pLimit(HEADER_BATCH_SIZE).map(moves, ({ from, to }) =>
      this.#relocateEntry(from, listedLocations.has(from) ? from : to),
    )
  }

  /** Leaves anything but a readable log of the same session to the next scan. */
  async #relocateEntry(from: string, to: string): Promise<void> {
    const [previousEntry, store, stat] = [this.entries.get(from), this.#stores.findStore(to), this.#statLocation(to)]
    if (!previousEntry || store?.kind !== 'jsonl' || !stat || stat.fingerprint === previousEntry.stat.fingerprint)
      return
    const headerResult = await store.readHeader(to, stat)
    const isOccupied = to !== from && this.entries.has(to)
    if (isOccupied || headerResult.header?.id !== previousEntry.id || hasSystemError(previousEntry)) return
    const entry = this.#createEntry(previousEntry.key, to, store, stat, headerResult)
    this.membershipRevision++
    this.entries.delete(from)
    this.#saveEntry({ ...entry, ...carryEntryState(previousEntry, entry, store) })
  }

  #createEntry(
    key: number,
    location: string,
    store: SessionStore,
    stat: SessionStat,
    headerResult: HeaderResult,
  ): CatalogEntry {
    return { key, location, store: store.kind, trashed: isInTrash(this.#home, location), ...headerResult, stat }
  }

  #saveEntry(entry: CatalogEntry): void {
    this.entries.set(entry.location, entry)
    this.#listener.onChange(entry)
  }

  #statLocation(location: string): SessionStat | undefined {
    try {
      return this.#stores.findStore(location)?.statSession(location)
    } catch {
      // The store failed after it was listed.
      this.#retryLocations.add(location)
      return this.entries.get(location)?.stat
    }
  }

  #removeEntry(entry: CatalogEntry): void {
    this.membershipRevision++
    this.entries.delete(entry.location)
    this.#listener.onRemove(entry)
  }

  async #scanLocation(location: string, moveCandidates: Map<string, CatalogEntry>): Promise<void> {
    const store = this.#stores.findStore(location)
    const stat = this.#statLocation(location)
    const existingEntry = this.entries.get(location)
    if (!store || !stat) {
      this.#loglessDirectories.add(location)
      if (existingEntry) this.#removeEntry(existingEntry)
      return
    }
    this.#loglessDirectories.delete(location)
    if (existingEntry?.stat.fingerprint === stat.fingerprint && !hasSystemError(existingEntry)) return

    // A database may be temporarily locked.
    const headerResult = await store.readHeader(location, stat).catch(() => void this.#retryLocations.add(location))
    if (!headerResult) return
    // A session that moved to or from the trash keeps its key and `indexState`.
    const previousEntry = existingEntry ?? moveCandidates.get(stat.fingerprint + headerResult.id)
    if (previousEntry && !existingEntry) {
      moveCandidates.delete(stat.fingerprint + headerResult.id)
      this.entries.delete(previousEntry.location)
    }
    if (existingEntry?.id !== headerResult.id) this.membershipRevision++
    const isAppended =
      existingEntry?.stat.logIdentity === stat.logIdentity &&
      existingEntry.id === headerResult.id &&
      stat.bytes > existingEntry.stat.bytes
    if (existingEntry?.indexState && !isAppended) existingEntry.indexState.cursor = null
    if (previousEntry?.indexState && hasSystemError(previousEntry)) previousEntry.indexState.fingerprint = 'failed'

    this.#saveEntry({
      ...this.#createEntry(previousEntry?.key ?? ++this.#lastKey, location, store, stat, headerResult),
      indexState: previousEntry?.indexState,
      diagnosis: previousEntry && isSameOrAppended(previousEntry.stat, stat) ? previousEntry.diagnosis : undefined,
    })
  }
}
