/** Tracks whether DSH is running, and detects a DSH that the process list misses by the writes that it reverts. */

import { EventEmitter } from 'node:events'
import { setTimeout } from 'node:timers/promises'
import type { DshRuntimeState } from '../dsh/adapters/adapter.ts'
import type { Home } from '../dsh/home.ts'
import type { Registry } from '../dsh/metadata/registry.ts'
import { DshDetector } from '../dsh/runtime/detector.ts'
import { createNotice, type Notice } from '../model/notice.ts'
import type { SessionCache } from './session-cache.ts'

/** Refuses every change until the first detection. */
const INITIAL_STATE: DshRuntimeState = {
  status: 'running',
  bridge: 'absent',
  activity: new Map(),
  needsMigration: new Set(),
  removesWorktrees: false,
  epoch: '',
  access: { refusal: 'dsh-running' },
}
const MAX_IDS_IN_NOTICE = 5
/** An open page refreshes the state more often than this. */
const MAX_STATE_AGE_MS = 1500
/** Maximum time that `refreshIfStale` waits for a busy DSH. */
const REFRESH_TIMEOUT_MS = 200

type MonitoredCache = Pick<SessionCache, 'pollInputs' | 'setActivity'>

/** Emits `state` after each detection. */
export class DshMonitor extends EventEmitter<{ state: [DshRuntimeState] }> {
  latestState = INITIAL_STATE
  readonly #detector: DshDetector
  readonly #sessionCache: MonitoredCache
  /** The archive state that we wrote directly to the registry file, by session id. */
  readonly #expectedArchiveStates = new Map<string, boolean>()
  readonly #revertedIds = new Set<string>()
  #verifiedRegistry: Registry | undefined
  #refreshedAt = Number.NEGATIVE_INFINITY

  constructor(home: Home, sessionCache: MonitoredCache) {
    super()
    this.#detector = new DshDetector(home)
    this.#sessionCache = sessionCache
  }

  get notices(): Notice[] {
    const ids = [...this.#revertedIds].slice(0, MAX_IDS_IN_NOTICE)
    return ids.length ? [createNotice('overwritten', { ids })] : []
  }

  /** Whether the registry has changed since it was last compared with `#expectedArchiveStates`. */
  get hasUnverifiedWrites(): boolean {
    return this.#expectedArchiveStates.size > 0 && this.#sessionCache.pollInputs().registry !== this.#verifiedRegistry
  }

  /** Keeps `running` and `open` in the rows current for a client that polls while no page is open. */
  async refreshIfStale(): Promise<void> {
    if (performance.now() - this.#refreshedAt < MAX_STATE_AGE_MS) return
    await Promise.race([this.refreshState(), setTimeout(REFRESH_TIMEOUT_MS, undefined, { ref: false })])
  }

  async refreshState(): Promise<DshRuntimeState> {
    this.#refreshedAt = performance.now()
    const dshState = await this.#detector.detectState()
    this.latestState = dshState
    this.#sessionCache.setActivity(dshState.activity)
    this.emit('state', dshState)
    // While a DSH is detected, the user may have made the change in it.
    if (dshState.status !== 'stopped') this.clearExpectations()
    const { registry } = this.#sessionCache.pollInputs()
    this.#verifiedRegistry = registry
    for (const [id, archived] of registry.problems.length ? [] : this.#expectedArchiveStates) {
      if (registry.archived.has(id) === archived) continue
      this.#expectedArchiveStates.delete(id)
      this.#revertedIds.add(id)
    }
    return dshState
  }

  /** Call before replacing the registry, so that the differences are not attributed to an undetected DSH. */
  clearExpectations(): void {
    this.#expectedArchiveStates.clear()
  }

  /** Call without `archived` before changing the records of `ids`, and with it once the change is written. */
  expectArchiveState(ids: string[], archived?: boolean): void {
    for (const id of ids) {
      this.#revertedIds.delete(id)
      if (archived !== undefined && this.latestState.status === 'stopped') this.#expectedArchiveStates.set(id, archived)
      else this.#expectedArchiveStates.delete(id)
    }
  }
}
