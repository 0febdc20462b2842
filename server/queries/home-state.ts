/** The state of a home at one moment. Plans and reports are computed from it. */

import type { DiagnosisService } from '../catalog/diagnosis/diagnosis-service.ts'
import type { DshMonitor } from '../catalog/dsh-monitor.ts'
import type { SessionCache } from '../catalog/session-cache.ts'
import type { Snapshot } from '../catalog/snapshot.ts'
import type { DshRuntimeState } from '../dsh/adapters/adapter.ts'
import type { Home } from '../dsh/home.ts'
import { getSchedulePath } from '../dsh/metadata/storage-files.ts'
import type { HomeRelease } from '../model/diagnosis-report.ts'
import type { Notice } from '../model/notice.ts'
import { createReason, type Reason } from '../model/reason.ts'
import type { Ledger } from '../state/ledger.ts'
import type { MoveStore } from '../state/moves.ts'
import type { OriginalStore } from '../state/originals.ts'
import type { RepairStore } from '../state/repairs.ts'
import type { TrashManifests } from '../state/trash-manifests.ts'
import type { DirectoryStates } from './directory-report.ts'

/** The durable state that plans read and transactions write. */
export interface DurableStores {
  ledger: Ledger
  trashManifests: TrashManifests
  repairs: RepairStore
  originals: OriginalStore
  moves: Pick<MoveStore, 'findIntent'>
}

export interface HomeState extends DurableStores {
  home: Home
  snapshot: Snapshot
  dshState: DshRuntimeState
  release: HomeRelease
  diagnosisService: Pick<
    DiagnosisService,
    'prepareRepair' | 'waitUntilDiagnosed' | 'isAwaitingVerdict' | 'isReleaseFromImports'
  >
  directoryMonitor: DirectoryStates
  /** The notices about the stores and the registry. */
  notices: Notice[]
  /** Archived ids from the last valid registry and the ledger, regardless of the registry file's current content. */
  getKnownArchivedIds(): string[]
}

/** What must be up to date in the catalog, besides the list of sessions. */
export interface ReadScope {
  /** These logs are indexed to their ends. */
  logs?: 'all' | ((snapshot: Snapshot) => string[])
  /** For these logs, the file status and the header suffice. */
  headers?: (snapshot: Snapshot) => string[]
}

interface Dependencies {
  home: Home
  stores: DurableStores
  sessionCache: Pick<SessionCache, 'indexer' | 'getSnapshot' | 'notices' | 'getKnownArchivedIds'>
  dshMonitor: Pick<DshMonitor, 'refreshState' | 'latestState'>
  diagnosisService: DiagnosisService
  directoryMonitor: DirectoryStates
  waitForRecovery(): Promise<void>
}

export class HomeStateReader {
  readonly #dependencies: Dependencies

  constructor(dependencies: Dependencies) {
    this.#dependencies = dependencies
  }

  /** Waits for crash recovery, rescans the stores, and detects DSH again. */
  async readState({ logs, headers }: ReadScope = {}): Promise<HomeState> {
    const { sessionCache, waitForRecovery } = this.#dependencies
    const { indexer } = sessionCache
    await waitForRecovery()
    await (logs === 'all' ? indexer.indexLocations('all') : indexer.scanLocations([]))
    if (typeof logs === 'function') await indexer.indexLocations(logs(sessionCache.getSnapshot()))
    if (headers) await indexer.scanLocations(headers(sessionCache.getSnapshot()))
    return this.readStateWithoutScan()
  }

  /** Waits for crash recovery, and detects DSH again. */
  async readStateWithoutScan(): Promise<HomeState> {
    const { dshMonitor, waitForRecovery } = this.#dependencies
    await waitForRecovery()
    return this.getCachedState(await dshMonitor.refreshState())
  }

  getCachedState(dshState = this.#dependencies.dshMonitor.latestState): HomeState {
    const { home, stores, sessionCache, diagnosisService, directoryMonitor } = this.#dependencies
    return {
      ...stores,
      home,
      dshState,
      snapshot: sessionCache.getSnapshot(),
      release: diagnosisService.release,
      diagnosisService,
      directoryMonitor,
      notices: sessionCache.notices,
      getKnownArchivedIds: () => sessionCache.getKnownArchivedIds(),
    }
  }
}

export const checkSchedulesKnown = ({ home, snapshot }: HomeState): Reason | undefined =>
  snapshot.areSchedulesKnown ? undefined : createReason('schedules-unreadable', { path: getSchedulePath(home) })

/** Returns the reason that currently blocks every session and project change, if any. */
export function findHomeRefusal(homeState: HomeState): Reason | undefined {
  const { snapshot, dshState } = homeState
  if ('refusal' in dshState.access) return createReason(dshState.access.refusal)
  if (snapshot.configError) return createReason('config-unreadable', { cause: snapshot.configError })
  if (snapshot.registryLocationError)
    return createReason('store-unavailable', { cause: snapshot.registryLocationError })
  const [problem] = snapshot.registry.problems
  return problem === undefined
    ? checkSchedulesKnown(homeState)
    : createReason('registry-unreadable', { cause: problem })
}
