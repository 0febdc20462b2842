/** Keeps the verdict on each log current, and tracks the release that the verdicts are shown for. */
import { EventEmitter } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { isDeepStrictEqual } from 'node:util'
import type { LogEnvironment } from '../../dsh/diagnosis/environment.ts'
import type { Home } from '../../dsh/home.ts'
import type { SessionRepair } from '../../dsh/repair/repair-session.ts'
import type { DshRelease, RepairTarget } from '../../model/diagnosis.ts'
import type { HomeRelease } from '../../model/diagnosis-report.ts'
import { getErrorMessage } from '../../model/error.ts'
import type { Status } from '../../model/status.ts'
import type { SettingsStore } from '../../state/settings.ts'
import type { DshMonitor } from '../dsh-monitor.ts'
import type { CatalogEntry } from '../entry.ts'
import type { SessionCache } from '../session-cache.ts'
import type { Snapshot } from '../snapshot.ts'
import type { Diagnoser } from './diagnoser-thread.ts'
import { DiagnosisQueue } from './diagnosis-queue.ts'
import { DshVerifier } from './dsh-verifier.ts'
import { EnvironmentTracker } from './environment-tracker.ts'
import { ReleaseTracker } from './release-tracker.ts'
import { findUncheckedCause } from './verdict.ts'

/** Results are saved, and so reach the rows, once per batch. Each save rebuilds the snapshot, at a cost per entry. */
const BATCH_DURATION = { minMs: 1000, msPerEntry: 0.5 }
const MAX_VERIFICATION_PAUSE_MS = 1000
const ENVIRONMENT_MAX_AGE_MS = 2000
/** A result is discarded if its log was replaced meanwhile. `waitUntilDiagnosed` then tries again. */
const MAX_PASS_COUNT = 3

interface Dependencies {
  home: Home
  sessionCache: SessionCache
  dshMonitor: Pick<DshMonitor, 'on' | 'latestState'>
  settingsStore: SettingsStore
  diagnoser: Diagnoser
}

const getActivityTime = ({ indexState, stat }: CatalogEntry) => indexState?.summary.lastActiveAt ?? stat.modifiedAt
const listWorkingDirectories = ({ projects, live }: Snapshot) =>
  [...new Set([...projects.values().map(({ path }) => path), ...live.sessions.map(({ cwd }) => cwd)])].filter(
    (directory) => directory !== null,
  )
const logFailure = (error: unknown) => console.error(`The diagnosis failed: ${getErrorMessage(error)}`)

/** Emits `change` when `diagnosing` or `release` may have changed without a change to the catalog. */
export class DiagnosisService extends EventEmitter<{ change: [] }> {
  readonly #dependencies: Dependencies
  readonly #environmentTracker: EnvironmentTracker
  readonly #releaseTracker: ReleaseTracker
  readonly #verifier = new DshVerifier()
  readonly #queue: DiagnosisQueue
  #release: HomeRelease | undefined
  #viewedKey: number | undefined
  #environmentReadAt = Number.NEGATIVE_INFINITY
  #backgroundRun: Promise<void> | undefined
  #wakeTimer: NodeJS.Timeout | undefined
  #isStarted = false

  constructor(dependencies: Dependencies) {
    super()
    const { home, sessionCache, dshMonitor, settingsStore, diagnoser } = dependencies
    this.#dependencies = dependencies
    this.#environmentTracker = new EnvironmentTracker(home)
    this.#releaseTracker = new ReleaseTracker(home, settingsStore, sessionCache.ledger)
    this.#queue = new DiagnosisQueue(sessionCache, diagnoser, this.#environmentTracker)
    sessionCache.on('entries', () => this.#updateContext()).on('progress', () => this.#scheduleRun())
    dshMonitor.on('state', ({ connectedDsh }) => {
      this.#releaseTracker.setConnectedDsh(connectedDsh)
      if (this.#verifier.setConnection(connectedDsh)) this.#environmentReadAt = Number.NEGATIVE_INFINITY
      this.#updateContext()
    })
  }

  get release(): HomeRelease {
    return this.#release ?? this.#updateContext()
  }

  /** `release` is only what imported logs suggest, so it says nothing about the DSH that will use the home. */
  get isReleaseFromImports(): boolean {
    const entries = this.#dependencies.sessionCache.listEntries()
    return this.release.source === 'files' && this.#releaseTracker.hasOnlyImportedEvidence(entries)
  }

  /** A running session is appended to continually, so its previous verdict counts. */
  get diagnosing(): boolean {
    const { sessionCache } = this.#dependencies
    if (!sessionCache.hasScanned) return true
    const isOutstanding = (entry: CatalogEntry) =>
      this.#queue.isPending(entry) ? !entry.diagnosis || !this.#isRunning(entry) : this.#needsVerification(entry)
    return sessionCache.listEntries().some(isOutstanding)
  }

  get progress(): Status['diagnosisProgress'] {
    const entries = this.#dependencies.sessionCache.listEntries()
    return { done: entries.filter((entry) => !this.isAwaitingVerdict(entry)).length, total: entries.length }
  }

  /** Whether `entry` is pending for another reason than an append, which would make a busy session flicker. */
  isAwaitingVerdict(entry: CatalogEntry): boolean {
    const isAppended = entry.diagnosis !== undefined && entry.diagnosis.fingerprint !== entry.stat.fingerprint
    return !isAppended && this.#queue.isPending(entry)
  }

  /** Without this call, logs are diagnosed only by `waitUntilDiagnosed`. */
  startBackgroundDiagnosis(): void {
    this.#isStarted = true
    this.#scheduleRun()
  }

  /** Null returns to automatic detection. */
  async setReleaseOverride(release: DshRelease | null): Promise<HomeRelease> {
    await this.#releaseTracker.saveOverride(release)
    return this.#updateContext()
  }

  /** Detects a change to the presets or the images, which no watcher covers. */
  async refreshIfStale(): Promise<void> {
    const isFresh = performance.now() - this.#environmentReadAt < ENVIRONMENT_MAX_AGE_MS
    if (isFresh || !this.#canRun()) return
    await this.#refreshEnvironment().catch(logFailure)
  }

  /** The session that the user is looking at is diagnosed first, and a connected DSH is asked about it. */
  prioritizeEntry({ key }: CatalogEntry): void {
    this.#viewedKey = key
    this.#scheduleRun()
  }

  /** Computes the repair of `entry` in a worker, and writes nothing. Throws a `CodedError` if it cannot be repaired. */
  async prepareRepair(
    entry: CatalogEntry,
    target: RepairTarget,
    options: { includeContent: boolean },
  ): Promise<SessionRepair> {
    const { sessionCache, diagnoser } = this.#dependencies
    const environment = await this.#refreshEnvironment()
    const workingDirectories = entry.header ? [] : listWorkingDirectories(sessionCache.getSnapshot())
    return diagnoser.repairSession(entry.location, target, { ...environment, workingDirectories }, options)
  }

  /** Resolves once the current revision of each of `entries`, or of every log, has a verdict. It skips the queue. */
  async waitUntilDiagnosed(entries?: CatalogEntry[]): Promise<void> {
    const { sessionCache } = this.#dependencies
    if (!entries) await sessionCache.waitUntilIndexed()
    await this.#refreshEnvironment()
    const listCurrent = () =>
      entries?.flatMap(({ key }) => sessionCache.findEntry(key) ?? []) ?? sessionCache.listEntries()
    for (let passCount = 0; passCount < MAX_PASS_COUNT; passCount++) {
      for (const entry of listCurrent()) if (this.#queue.isPending(entry)) await this.#queue.diagnoseEntry(entry.key)
      await this.#queue.saveResults()
      if (listCurrent().every((entry) => entry.diagnosis || findUncheckedCause(entry))) break
    }
    for (const entry of listCurrent()) if (this.#needsVerification(entry)) await this.#verifier.verifyEntry(entry)
    this.#updateContext()
    this.emit('change')
  }

  async close(): Promise<void> {
    this.#isStarted = false
    clearTimeout(this.#wakeTimer)
    await this.#dependencies.diagnoser.close()
    await this.#backgroundRun
  }

  #isRunning({ id, trashed }: CatalogEntry): boolean {
    return !trashed && this.#dependencies.dshMonitor.latestState.activity.get(id) === 'running'
  }

  #needsVerification(entry: CatalogEntry): boolean {
    if (!this.#verifier.canAsk(entry) || this.#isRunning(entry)) return false
    // A session that DSH has loaded has opened.
    const isViewed = entry.key === this.#viewedKey && !this.#dependencies.dshMonitor.latestState.activity.has(entry.id)
    return isViewed || this.#verifier.isDisputable(entry)
  }

  /** Passes the release and DSH's verdicts to the rows. */
  #updateContext(): HomeRelease {
    const { sessionCache } = this.#dependencies
    const release = this.#releaseTracker.resolveRelease(sessionCache.listEntries())
    const hasChanged = !isDeepStrictEqual(release, this.#release)
    this.#release = release
    this.#verifier.pruneVerdicts((key) => sessionCache.findEntry(key))
    sessionCache.setVerdictContext({ release: release.value, dshVerdicts: this.#verifier.verdicts })
    if (hasChanged) this.emit('change')
    return release
  }

  async #refreshEnvironment(): Promise<LogEnvironment> {
    const tracker = this.#environmentTracker
    const { revision } = tracker
    this.#environmentReadAt = performance.now()
    const connectedPresets = await this.#verifier.listPresets()
    const environment = tracker.refreshEnvironment(connectedPresets, this.#releaseTracker.isLateFormat0)
    if (tracker.revision !== revision) this.emit('change')
    this.#scheduleRun()
    return environment
  }

  /** Indexing comes first: the next `progress` event calls this again. */
  #scheduleRun(): void {
    if (!this.#canRun() || this.#backgroundRun) return
    clearTimeout(this.#wakeTimer)
    this.#backgroundRun = Promise.resolve()
      .then(() => this.#runBatch())
      // The indexer has failed, or the home cannot be read. The next change to either starts another run.
      .catch((error) => void logFailure(error))
      .then((delayMs) => {
        this.#backgroundRun = undefined
        if (delayMs !== undefined) this.#wakeTimer = setTimeout(() => this.#scheduleRun(), delayMs).unref()
      })
  }

  #canRun(): boolean {
    const { hasScanned, indexing } = this.#dependencies.sessionCache
    return this.#isStarted && hasScanned && !indexing
  }

  /** The entries that have work outstanding, the most urgent first. */
  #listOutstanding(): CatalogEntry[] {
    const getRank = ({ key, trashed }: CatalogEntry) => (key === this.#viewedKey ? 0 : trashed ? 2 : 1)
    return this.#dependencies.sessionCache
      .listEntries()
      .filter((entry) => this.#queue.isPending(entry) || this.#needsVerification(entry))
      .sort((a, b) => getRank(a) - getRank(b) || getActivityTime(b) - getActivityTime(a))
  }

  /** Returns a predicate for the end of the batch. It ends early if there may be more urgent work. */
  #startBatch(): () => boolean {
    const { sessionCache } = this.#dependencies
    const [startTime, entries, viewedKey] = [performance.now(), sessionCache.listEntries(), this.#viewedKey]
    const { minMs, msPerEntry } = BATCH_DURATION
    const viewedEntry = viewedKey === undefined ? undefined : sessionCache.findEntry(viewedKey)
    const isUserWaiting = viewedEntry !== undefined && this.isAwaitingVerdict(viewedEntry)
    return () => {
      const isUrgent = isUserWaiting || this.#viewedKey !== viewedKey || sessionCache.listEntries() !== entries
      return performance.now() - startTime > Math.max(minMs, isUrgent ? 0 : entries.length * msPerEntry)
    }
  }

  /** Returns the delay until the next batch, or undefined if no work remains. */
  async #runBatch(): Promise<number | undefined> {
    await this.refreshIfStale()
    if (!this.#environmentTracker.environment) return undefined
    const isBatchOver = this.#startBatch()
    const dueEntries = this.#listOutstanding().filter((entry) => !this.#queue.getDelayMs(entry))
    for (const entry of dueEntries) {
      if (!this.#canRun() || isBatchOver()) break
      if (this.#queue.isPending(entry)) await this.#queue.diagnoseEntry(entry.key)
      else {
        const startTime = performance.now()
        await this.#verifier.verifyEntry(entry)
        // DSH gets at least half of its time for its own work.
        await sleep(Math.min(MAX_VERIFICATION_PAUSE_MS, performance.now() - startTime))
      }
    }
    await this.#queue.saveResults()
    if (dueEntries.length) {
      this.#updateContext()
      this.emit('change')
    }
    const delays = this.#listOutstanding().map((entry) => this.#queue.getDelayMs(entry))
    return delays.length ? delays.reduce((a, b) => Math.min(a, b)) : undefined
  }
}
