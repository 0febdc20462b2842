/** Builds the status of a home, and emits it to clients when it changes. */

import type { EventEmitter } from 'node:events'
import { homedir } from 'node:os'
import type { DiagnosisService } from '../catalog/diagnosis/diagnosis-service.ts'
import type { DshMonitor } from '../catalog/dsh-monitor.ts'
import type { SessionCache } from '../catalog/session-cache.ts'
import type { Home } from '../dsh/home.ts'
import type { Notice } from '../model/notice.ts'
import type { ServerEvent, Status } from '../model/status.ts'
import type { Ledger } from '../state/ledger.ts'

interface Dependencies {
  home: Home
  demo: boolean
  events: EventEmitter<{ event: [ServerEvent] }>
  ledger: Pick<Ledger, 'pendingRemovals'>
  sessionCache: Pick<SessionCache, 'indexing' | 'progress' | 'getSnapshot'>
  dshMonitor: Pick<DshMonitor, 'refreshState' | 'latestState'>
  diagnosisService: Pick<DiagnosisService, 'diagnosing' | 'progress' | 'release' | 'refreshIfStale'>
  listNotices(): Notice[]
}

export class StatusPublisher {
  readonly #dependencies: Dependencies
  #publishedJson = ''
  #isRecovered = false

  constructor(dependencies: Dependencies) {
    this.#dependencies = dependencies
  }

  async getStatus(): Promise<Status> {
    await this.#dependencies.dshMonitor.refreshState()
    await this.#dependencies.diagnosisService.refreshIfStale()
    return this.#buildStatus()
  }

  /** Until this is called, the status says `indexing`. */
  markRecovered(): void {
    this.#isRecovered = true
    this.publishIfChanged()
  }

  publishIfChanged(): void {
    const { events } = this.#dependencies
    if (!events.listenerCount('event')) return
    const status = this.#buildStatus()
    const json = JSON.stringify(status)
    if (json === this.#publishedJson) return
    this.#publishedJson = json
    events.emit('event', { type: 'status', status })
  }

  #buildStatus(): Status {
    const { home, demo, ledger, sessionCache, dshMonitor, diagnosisService, listNotices } = this.#dependencies
    const { status, bridge, access } = dshMonitor.latestState
    const indexing = sessionCache.indexing || !this.#isRecovered
    return {
      dsh: status,
      indexing,
      progress: sessionCache.progress,
      diagnosing: !this.#isRecovered || diagnosisService.diagnosing,
      diagnosisProgress: diagnosisService.progress,
      release: diagnosisService.release,
      bridge,
      refusal: 'refusal' in access ? access.refusal : null,
      // A snapshot for each step of a first scan would slow it down.
      pendingCleanup: indexing ? ledger.pendingRemovals.size : sessionCache.getSnapshot().pendingCleanupIds.length,
      home: home.root,
      userHome: homedir(),
      demo,
      notices: listNotices(),
    }
  }
}
