/** Presents all the stores of one home, and the trash, as one list of locations. */
import { existsSync } from 'node:fs'
import { sep } from 'node:path'
import { type DshConfig, readDshConfig } from '../dsh/config/config.ts'
import type { Home } from '../dsh/home.ts'
import {
  getCachePaths,
  listPerSessionCacheIds,
  type OrphanCacheRecord,
  readJson,
  readPerSessionCacheRecord,
  readSingleFileCacheRecords,
} from '../dsh/metadata/storage-files.ts'
import { JsonlStore } from '../dsh/stores/jsonl-store.ts'
import { findDatabases, parseDatabasePath, type SessionDatabase } from '../dsh/stores/sqlite/index.ts'
import type { SessionStore } from '../dsh/stores/store.ts'
import { memoizeByFileVersion } from '../filesystem/read.ts'
import { describeError } from '../model/error.ts'
import { createMessage } from '../model/messages/message.ts'
import { createNotice, type Notice } from '../model/notice.ts'
import type { CatalogEntry, ScanResult } from './entry.ts'

export const isInTrash = (home: Home, location: string) => location.startsWith(home.trash + sep)

const isShallowEqual = (a: unknown[], b: unknown[]) =>
  a.length === b.length && a.every((item, index) => item === b[index])

export class StoreSet {
  readonly #home: Home
  readonly #liveStore: JsonlStore
  readonly #trashStore: JsonlStore
  readonly #readCacheFile: () => Map<string, OrphanCacheRecord>
  readonly #isCacheUnparseable: () => boolean
  readonly #listCacheDirectoryIds: () => Set<string>
  #databases: SessionDatabase[] = []
  #config: DshConfig = {}
  #failures: Notice[] = []
  #listingCache: { storeListings: (readonly string[])[]; locations: readonly string[] } = {
    storeListings: [],
    locations: [],
  }
  #orphanRecordCache: { inputs: unknown[]; records: ScanResult['orphanCacheRecords'] } = { inputs: [], records: [] }

  constructor(home: Home) {
    this.#home = home
    this.#liveStore = new JsonlStore(home.sessions)
    this.#trashStore = new JsonlStore(home.trash, false)
    this.#readCacheFile = memoizeByFileVersion(getCachePaths(home).file, () => readSingleFileCacheRecords(home))
    const { file } = getCachePaths(home)
    this.#isCacheUnparseable = memoizeByFileVersion(
      file,
      () => !this.#readCacheFile().size && existsSync(file) && !readJson(file),
    )
    this.#listCacheDirectoryIds = memoizeByFileVersion(getCachePaths(home).directory, () =>
      listPerSessionCacheIds(home),
    )
  }

  async readConfig(): Promise<void> {
    this.#config = await readDshConfig(this.#home)
  }

  /** Returns the same array instance until a session is added or removed. */
  listLocations(): readonly string[] {
    this.#databases = findDatabases(this.#home)
    this.#failures = this.#databases.flatMap(({ file, problem }) =>
      problem
        ? createNotice(problem.code, { cause: createMessage('file.fault', { path: file, cause: problem.cause }) })
        : [],
    )
    const stores: SessionStore[] = [
      this.#liveStore,
      this.#trashStore,
      ...this.#databases.flatMap(({ store }) => store ?? []),
    ]
    const storeListings = stores.flatMap((store) => {
      try {
        return [store.listLocations()]
      } catch (error) {
        // The sessions root does not exist until the first session is created.
        const isAbsent = store === this.#liveStore && !existsSync(this.#home.sessions)
        if (!isAbsent) this.#failures.push(createNotice('store-unreadable', { cause: describeError(error) }))
        return []
      }
    })
    for (const cause of this.#liveStore.unreadableProjects.values())
      this.#failures.push(createNotice('store-unreadable', { cause }))
    if (!isShallowEqual(storeListings, this.#listingCache.storeListings))
      this.#listingCache = { storeListings, locations: storeListings.flat() }
    return this.#listingCache.locations
  }

  /** Undefined if `location` is in a database that can no longer be read. */
  findStore(location: string): SessionStore | undefined {
    const file = parseDatabasePath(location)
    if (file) return this.#databases.find((database) => database.file === file)?.store
    return isInTrash(this.#home, location) ? this.#trashStore : this.#liveStore
  }

  hasCacheRecord(id: string): boolean {
    return this.#readCacheFile().has(id) || this.#listCacheDirectoryIds().has(id)
  }

  /** `membershipRevision` must change whenever a session is added or removed, since it invalidates a cache. */
  buildScanResult(entries: Iterable<CatalogEntry>, membershipRevision: number): ScanResult {
    const { compressed, hasExternalLogs, logsMovedTo, logsDisabled, hasExternalRegistry, hasSearchIndex } = this.#config
    const hasStore = this.#databases.length > 0 || (!logsDisabled && existsSync(this.#home.sessions))
    const { parseErrors = [] } = this.#config
    const notices = [...this.#failures, ...parseErrors.map((cause) => createNotice('config-unreadable', { cause }))]
    const databaseMetadata = this.#databases.flatMap(({ store }) => {
      try {
        return store?.getMetadata() ?? []
      } catch (error) {
        notices.push(createNotice('store-unreadable', { cause: describeError(error) }))
        return []
      }
    })
    if (logsMovedTo && !logsDisabled)
      notices.push(
        createNotice('store-unreadable', { cause: createMessage('config.sessions-moved', { path: logsMovedTo }) }),
      )
    const registryLocationError =
      hasExternalRegistry && !databaseMetadata.some(({ ownsArchive }) => ownsArchive)
        ? createMessage('config.registry-moved', { path: this.#home.registry })
        : undefined
    if (registryLocationError) notices.push(createNotice('registry-elsewhere', { cause: registryLocationError }))
    const inputs = [membershipRevision, this.#readCacheFile(), this.#listCacheDirectoryIds()]
    if (!isShallowEqual(inputs, this.#orphanRecordCache.inputs))
      this.#orphanRecordCache = { inputs, records: this.#findOrphanCacheRecords(entries) }
    return {
      notices,
      isComplete: hasStore && !notices.length && !hasExternalLogs,
      unsupportedStoreIds: this.#databases.flatMap(({ store, ownedIds }) => (store ? [] : ownedIds)),
      compressed,
      hasSearchIndex,
      registryLocationError,
      configError: parseErrors[0],
      logsMovedTo: logsDisabled ? undefined : logsMovedTo,
      isStoreEmpty: !this.#databases.length && !this.#liveStore.hasProjects(),
      isCacheUnparseable: this.#isCacheUnparseable(),
      databaseMetadata,
      orphanCacheRecords: this.#orphanRecordCache.records,
    }
  }

  close(): void {
    for (const { store } of this.#databases) store?.close()
  }

  #findOrphanCacheRecords(entries: Iterable<CatalogEntry>): ScanResult['orphanCacheRecords'] {
    const storedIds = new Set([...entries].flatMap(({ id, trashed }) => (trashed ? [] : id)))
    const orphanRecords = new Map([...this.#readCacheFile()].filter(([id]) => !storedIds.has(id)))
    for (const id of this.#listCacheDirectoryIds())
      if (!storedIds.has(id)) orphanRecords.set(id, readPerSessionCacheRecord(this.#home, id))
    return [...orphanRecords]
  }
}
