/** The composition root of one open home: it creates the services, and starts and stops them. */
import { EventEmitter } from 'node:events'
import pLimit from 'p-limit'
import type { Diagnoser } from '../catalog/diagnosis/diagnoser-thread.ts'
import { DiagnosisService } from '../catalog/diagnosis/diagnosis-service.ts'
import { DirectoryMonitor } from '../catalog/directory-monitor.ts'
import { DshMonitor } from '../catalog/dsh-monitor.ts'
import type { StartIndexer } from '../catalog/indexer-thread.ts'
import { SessionCache } from '../catalog/session-cache.ts'
import { listConfigFaults } from '../dsh/config/config-faults.ts'
import type { Home } from '../dsh/home.ts'
import type { ServerEvent } from '../model/status.ts'
import { PolicyRunner } from '../operations/policies/policy-runner.ts'
import { OperationRunner } from '../operations/runner.ts'
import { DirectoryMover } from '../operations/transaction/directory-mover.ts'
import { EventRewriter } from '../operations/transaction/event-rewriter.ts'
import { LogReplacer } from '../operations/transaction/log-replacer.ts'
import { RecordCleanup } from '../operations/transaction/record-cleanup.ts'
import { Recovery } from '../operations/transaction/recovery.ts'
import { ReplacementFinalizer } from '../operations/transaction/replacement-finalizer.ts'
import { SessionMover } from '../operations/transaction/session-mover.ts'
import { Transaction } from '../operations/transaction/transaction.ts'
import { listReportedPaths } from '../queries/directory-report.ts'
import { HomeStateReader } from '../queries/home-state.ts'
import { SessionQueries } from '../queries/session-queries.ts'
import { TranscriptReader } from '../queries/transcript-reader.ts'
import { allocateReserve } from '../state/disk-reserve.ts'
import { openDurableState } from '../state/durable-state.ts'
import type { RepairStore } from '../state/repairs.ts'
import { waitForPendingWrites } from '../state/versioned-file.ts'
import { runStartupTasks } from './startup-tasks.ts'
import { StatusPublisher } from './status-publisher.ts'

const TICK_INTERVAL_MS = 1000

export interface ApplicationOptions {
  startIndexer: StartIndexer
  diagnoser: Diagnoser
  /** Watches the home and runs the policies on their schedule, as the server does. */
  resident: boolean
  /** Diagnoses every log after indexing, and not only on request. Defaults to `resident`. */
  diagnoseInBackground?: boolean
  demo?: boolean
}

export class Application {
  readonly events = new EventEmitter<{ event: [ServerEvent] }>().setMaxListeners(0)
  /** The mutex for every write to DSH's files. */
  readonly runExclusive = pLimit(1)
  readonly directoryMonitor = new DirectoryMonitor(() => this.emit({ type: 'change' }))
  readonly home: Home
  readonly repairs: RepairStore
  readonly sessionCache: SessionCache
  readonly dshMonitor: DshMonitor
  readonly diagnosisService: DiagnosisService
  readonly transcriptReader: TranscriptReader
  readonly sessionQueries: SessionQueries
  readonly stateReader: HomeStateReader
  readonly recordCleanup: RecordCleanup
  readonly operationRunner: OperationRunner
  readonly policyRunner: PolicyRunner
  readonly statusPublisher: StatusPublisher
  /** Every header has been read, and the startup tasks have run. */
  readonly recovered: Promise<void>
  readonly #timer: NodeJS.Timeout | undefined
  #activeTick: Promise<void> | undefined
  #configFaults: unknown[] | undefined

  constructor(home: Home, options: ApplicationOptions) {
    const { startIndexer, diagnoser, resident, diagnoseInBackground = resident, demo = false } = options
    // Before the catalog, which would take the last space of a nearly full disk.
    allocateReserve(home)
    const { events, runExclusive, emit } = this
    const waitForRecovery = () => this.recovered
    const durableState = openDurableState(home)
    const { journal, replacementJournal, ledger, trashManifests, repairs, originals, moves } = durableState
    const { settingsStore, damagedFileNotices, staleTemporaryFiles } = durableState

    const sessionCache = new SessionCache(home, { ledger, trashManifests, startIndexer, watch: resident })
    const dshMonitor = new DshMonitor(home, sessionCache)
    const diagnosisService = new DiagnosisService({ home, sessionCache, dshMonitor, settingsStore, diagnoser })
    const transcriptReader = new TranscriptReader(home, sessionCache)
    const stores = { ledger, trashManifests, repairs, originals, moves }
    const stateReader = new HomeStateReader({
      home,
      stores,
      sessionCache,
      dshMonitor,
      diagnosisService,
      directoryMonitor: this.directoryMonitor,
      waitForRecovery,
    })

    const logReplacer = new LogReplacer(dshMonitor)
    const sessionMover = new SessionMover({ home, moves, ledger, sessionCache, logReplacer })
    const recordCleanup = new RecordCleanup({ home, ledger, sessionCache, dshMonitor, sessionMover })
    const directoryMover = new DirectoryMover({
      home,
      journal,
      ledger,
      trashManifests,
      sessionCache,
      dshMonitor,
      recordCleanup,
    })
    const recovery = new Recovery({ home, journal, ledger, trashManifests, sessionCache, dshMonitor, directoryMover })
    const replacementDependencies = { home, journal: replacementJournal, originals, sessionCache, dshMonitor }
    const replacementFinalizer = new ReplacementFinalizer(replacementDependencies)
    const transactionDependencies = {
      stateReader,
      sessionCache,
      dshMonitor,
      transcriptReader,
      directoryMover,
      eventRewriter: new EventRewriter({ ...replacementDependencies, finalizer: replacementFinalizer, logReplacer }),
      sessionMover,
      recordCleanup,
      recovery,
    }
    const operationRunner = new OperationRunner({
      home,
      stateReader,
      runExclusive,
      emit,
      createTransaction: (context) => new Transaction(context, transactionDependencies),
    })

    this.home = home
    this.repairs = repairs
    this.sessionCache = sessionCache
    this.dshMonitor = dshMonitor
    this.diagnosisService = diagnosisService
    this.transcriptReader = transcriptReader
    this.sessionQueries = new SessionQueries(sessionCache, transcriptReader, this.directoryMonitor)
    this.stateReader = stateReader
    this.recordCleanup = recordCleanup
    this.operationRunner = operationRunner
    this.policyRunner = new PolicyRunner({
      settingsStore,
      ledger,
      stateReader,
      sessionCache,
      operationRunner,
      waitForRecovery,
      emit,
    })
    this.statusPublisher = new StatusPublisher({
      home,
      demo,
      events,
      ledger,
      sessionCache,
      dshMonitor,
      diagnosisService,
      listNotices: () => [
        ...sessionCache.notices,
        ...recordCleanup.notices,
        ...damagedFileNotices,
        ...dshMonitor.notices,
      ],
    })

    sessionCache
      .on('change', () => emit({ type: 'change' }))
      .on('progress', () => this.statusPublisher.publishIfChanged())
    diagnosisService.on('change', () => this.statusPublisher.publishIfChanged())
    this.recovered = runExclusive(async () => {
      await sessionCache.scanned
      await runStartupTasks({ home, staleTemporaryFiles, stateReader, recovery, replacementFinalizer, recordCleanup })
      this.statusPublisher.markRecovered()
      if (diagnoseInBackground) diagnosisService.startBackgroundDiagnosis()
    })
    // Each request that awaits `recovered` reports its error.
    this.recovered.catch(() => {})
    if (resident) this.#timer = setInterval(() => this.#onTimer(), TICK_INTERVAL_MS)
  }

  readonly emit = (event: ServerEvent): void => void this.events.emit('event', event)

  async close(): Promise<void> {
    clearInterval(this.#timer)
    await Promise.all([this.#activeTick, this.operationRunner.close()])
    await this.diagnosisService.close()
    await waitForPendingWrites()
    this.transcriptReader.close()
    await this.sessionCache.close()
  }

  /** DSH's configuration files are no input of the snapshot, but Health's findings depend on them. */
  #publishConfigChanges(): void {
    const faults = listConfigFaults(this.home, this.diagnosisService.release)
    const previousFaults = this.#configFaults
    this.#configFaults = faults
    if (faults !== previousFaults && (previousFaults || faults.length)) this.emit({ type: 'change' })
  }

  #onTimer(): void {
    this.#activeTick ??= this.#runTick()
      .catch((error) => console.error(error))
      .finally(() => {
        this.#activeTick = undefined
      })
    this.policyRunner.runIfDue()
  }

  /** Listing processes costs too much for an idle server, so DSH is detected only while something depends on it. */
  async #runTick(): Promise<void> {
    const { dshMonitor, recordCleanup, runExclusive } = this
    this.sessionCache.pollInputs()
    if (this.events.listenerCount('event')) {
      this.#publishConfigChanges()
      void this.directoryMonitor.refreshStates(listReportedPaths(this.sessionCache.getSnapshot()))
    }
    if (this.events.listenerCount('event') || recordCleanup.hasPendingRecords || dshMonitor.hasUnverifiedWrites) {
      const dshState = await dshMonitor.refreshState()
      await this.diagnosisService.refreshIfStale()
      if (recordCleanup.isDue(dshState) && !runExclusive.activeCount)
        await runExclusive(() => recordCleanup.runCleanup())
    }
    this.statusPublisher.publishIfChanged()
  }
}
