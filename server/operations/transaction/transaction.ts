/** One apply, under the write mutex. An operation changes DSH's records, directories and logs only through this. */
import type { DshMonitor } from '../../catalog/dsh-monitor.ts'
import type { CatalogEntry } from '../../catalog/entry.ts'
import type { SessionCache } from '../../catalog/session-cache.ts'
import type { DshAdapter, HoldTarget, Refusals, SessionRecords } from '../../dsh/adapters/adapter.ts'
import type { Actor, DetailedApplyResult } from '../../model/plan.ts'
import type { Reason } from '../../model/reason.ts'
import type { HomeState, HomeStateReader, ReadScope } from '../../queries/home-state.ts'
import type { TranscriptReader } from '../../queries/transcript-reader.ts'
import type { Intent, Move } from '../../state/journal.ts'
import type { MoveIntent } from '../../state/moves.ts'
import type { DirectoryMover } from './directory-mover.ts'
import type { EventRewriter, LogRewrite, RewritePurpose } from './event-rewriter.ts'
import { runWithHold } from './hold.ts'
import type { DshAccess, LogReplacement } from './log-replacer.ts'
import type { RecordCleanup } from './record-cleanup.ts'
import type { Recovery } from './recovery.ts'
import type { MoveObserver, SessionMover } from './session-mover.ts'
import { verifyEntry } from './verify-entry.ts'

export interface ApplyContext {
  planId: string
  actor: Actor
  /** Aborted when the client withdraws the plan. An operation may then report the rest as `cancelled`. */
  signal: AbortSignal
  /** Records `results` in the history and sends them to clients. Report each id once, as soon as it is known. */
  reportResults(results: DetailedApplyResult[]): void
  /** For work whose results come only at its end. */
  reportProgress(done: number, total: number): void
  /** Withdraws the plans that keep a copy of one of `ids`, and removes those copies. */
  withdrawStagedPlans(ids: string[]): Promise<void>
}

interface Dependencies {
  stateReader: HomeStateReader
  sessionCache: Pick<SessionCache, 'indexer' | 'recordOwnRemoval'>
  dshMonitor: Pick<DshMonitor, 'expectArchiveState' | 'clearExpectations'>
  transcriptReader: Pick<TranscriptReader, 'getStore'>
  directoryMover: DirectoryMover
  eventRewriter: EventRewriter
  sessionMover: SessionMover
  recordCleanup: RecordCleanup
  recovery: Recovery
}

export class Transaction implements ApplyContext {
  readonly planId: string
  readonly actor: Actor
  readonly signal: AbortSignal
  readonly reportResults: ApplyContext['reportResults']
  readonly reportProgress: ApplyContext['reportProgress']
  readonly withdrawStagedPlans: ApplyContext['withdrawStagedPlans']
  readonly stateReader: HomeStateReader
  readonly sessionCache: Dependencies['sessionCache']
  readonly dshMonitor: Dependencies['dshMonitor']
  readonly #dependencies: Dependencies
  #homeState: HomeState | undefined

  constructor(context: ApplyContext, dependencies: Dependencies) {
    this.planId = context.planId
    this.actor = context.actor
    this.signal = context.signal
    this.reportResults = context.reportResults
    this.reportProgress = context.reportProgress
    this.withdrawStagedPlans = context.withdrawStagedPlans
    this.stateReader = dependencies.stateReader
    this.sessionCache = dependencies.sessionCache
    this.dshMonitor = dependencies.dshMonitor
    this.#dependencies = dependencies
  }

  /** The state against which the targets were last checked. */
  get homeState(): HomeState {
    if (!this.#homeState) throw new Error('Transaction.homeState was read before refreshState()')
    return this.#homeState
  }

  /** Valid for the DSH processes of `homeState`. It refuses every call once one of them has started or ended. */
  get adapter(): DshAdapter {
    const { access } = this.homeState.dshState
    if ('refusal' in access) throw new Error(`Transaction.adapter was read despite the refusal "${access.refusal}"`)
    return access.adapter
  }

  get #access(): DshAccess {
    return { adapter: this.adapter, epoch: this.homeState.dshState.epoch }
  }

  async refreshState(scope?: ReadScope): Promise<HomeState> {
    this.#homeState = await this.stateReader.readState(scope)
    return this.#homeState
  }

  /** Keeps DSH from loading `families` while `action` runs. `action` receives the sessions that DSH refused to unload. */
  runWithHold<Value>(families: HoldTarget[][], action: (refusals: Refusals) => Value | Promise<Value>): Promise<Value> {
    return runWithHold(this.adapter, families, action)
  }

  /** Why the stored session no longer matches `entry`, or is unsafe to move. Reads the disk, not the catalog. */
  verifyEntry(entry: CatalogEntry, { mustBeBlank = false } = {}): Promise<Reason | undefined> {
    return verifyEntry(this.homeState.home, this.#dependencies.transcriptReader.getStore(entry), entry, mustBeBlank)
  }

  /**
   * Journals and moves each of `families` atomically, and updates DSH's records. `records` are those that DSH has, or
   * is to have. Returns the sessions for which it failed.
   */
  moveDirectories(action: Intent['action'], families: Move[][], records: SessionRecords[] = []): Promise<Refusals> {
    const intent = { planId: this.planId, by: this.actor, action, families }
    return this.#dependencies.directoryMover.executeIntent(intent, records, this.homeState.dshState)
  }

  /** Holds the sessions, and replaces one log of each. Returns the sessions for which it did not. */
  replaceLogs(purpose: Omit<RewritePurpose, 'planId' | 'by'>, rewrites: LogRewrite[]): Promise<Refusals> {
    const { planId, actor: by } = this
    return rewrites.length
      ? this.#dependencies.eventRewriter.rewriteLogs({ ...purpose, planId, by }, rewrites, this.#access)
      : Promise.resolve(new Map())
  }

  /** Journals `intent`, gives its sessions their new `cwd`, and updates DSH's records. */
  moveSessions(
    intent: Omit<MoveIntent, 'planId' | 'by' | 'time'>,
    reportOutcome: MoveObserver['reportOutcome'],
  ): Promise<void> {
    const fullIntent = { ...intent, planId: this.planId, by: this.actor, time: Date.now() }
    return this.#dependencies.sessionMover.executeIntent(fullIntent, this.#access, {
      reportProgress: this.reportProgress,
      reportOutcome,
    })
  }

  /** Changes only the headers of `families`, and none of DSH's records. Returns the sessions for which it failed. */
  relocateLogs(families: LogReplacement[][]): Promise<Refusals> {
    return this.#dependencies.sessionMover.relocateLogs(families, this.#access)
  }

  /** Carries out the ledger's pending removals and restores. `moveDirectories` does so itself. */
  async cleanUpRecords(): Promise<void> {
    await this.homeState.ledger.trySave()
    await this.sessionCache.indexer.scanLocations([])
    await this.#dependencies.recordCleanup.runCleanup(this.homeState.dshState)
  }

  /** A move that finished after a later change would overwrite it, and that change would read outdated records. */
  async resumeUnfinishedMoves(): Promise<void> {
    const { sessionMover, recordCleanup } = this.#dependencies
    if (!sessionMover.hasUnfinishedMoves) return
    await recordCleanup.runCleanup((await this.refreshState()).dshState)
  }

  /** Completes what earlier transactions left unfinished. Returns the deleted sessions whose data still remains. */
  resumeInterrupted(): Promise<Refusals> {
    return this.#dependencies.recovery.resumeInterrupted()
  }
}
