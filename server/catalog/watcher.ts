/** Detects which locations need a rescan, from filesystem events and by polling in case events are lost. */
import { realpathSync } from 'node:fs'
import { join, relative, sep } from 'node:path'
import type { AsyncSubscription } from '@parcel/watcher'
import { MINUTE_MS } from '../model/time.ts'
import type { CatalogEntry } from './entry.ts'

const DEBOUNCE_MS = 60
const POLL_INTERVAL_MS = 1000
/** Time budget per poll: 0.1% of a core with file events, and 0.4% without them. */
const POLL_BUDGET_MS = { watching: 1, polling: 4 }
const RECENT_LIMITS = { maxAgeMs: 30 * MINUTE_MS, maxCount: 20 }
/** An explicit backend stops `@parcel/watcher` from spawning a shell to probe for Watchman. */
const BACKENDS = { linux: 'inotify', darwin: 'fs-events', win32: 'windows' } as const

export interface WatchTarget {
  listLocations(): readonly string[]
  isCurrent(location: string): boolean
  rescanLocations(locations: string[]): void
}

export class SessionWatcher {
  readonly #target: WatchTarget
  readonly #timer: NodeJS.Timeout
  readonly #subscription: Promise<AsyncSubscription | undefined>
  readonly #recentLocations = new Set<string>()
  #changedLocations = new Set<string>()
  #isWatching = false
  #pollIndex = 0

  constructor(root: string, target: WatchTarget) {
    this.#target = target
    this.#timer = setInterval(() => this.#pollLocations(), POLL_INTERVAL_MS)
    // If subscribing fails, as for a `root` that does not exist yet, `#pollLocations` still detects every change.
    this.#subscription = this.#subscribeToEvents(root).catch(() => undefined)
  }

  /** A recently modified session is likely to change again, so every poll checks it. */
  trackRecentEntry({ location, stat }: CatalogEntry): void {
    if (Date.now() - stat.modifiedAt > RECENT_LIMITS.maxAgeMs) return
    this.#recentLocations.delete(location)
    this.#recentLocations.add(location)
    const [oldest] = this.#recentLocations
    if (this.#recentLocations.size > RECENT_LIMITS.maxCount) this.#recentLocations.delete(oldest as string)
  }

  async close(): Promise<void> {
    clearInterval(this.#timer)
    // A subscription that cannot be removed ends with the thread.
    await (await this.#subscription)?.unsubscribe().catch(() => {})
  }

  async #subscribeToEvents(root: string): Promise<AsyncSubscription> {
    const { subscribe } = await import('@parcel/watcher')
    const realRoot = realpathSync(root)
    const backend = BACKENDS[process.platform as keyof typeof BACKENDS]
    const subscription = await subscribe(
      realRoot,
      (error, events) => {
        if (error) this.#isWatching = false
        if (!this.#changedLocations.size) setTimeout(() => this.#flushChanges(), DEBOUNCE_MS).unref()
        for (const { path } of events ?? [])
          this.#changedLocations.add(join(root, ...relative(realRoot, path).split(sep, 2)))
      },
      { backend },
    )
    this.#isWatching = true
    return subscription
  }

  #flushChanges(): void {
    this.#target.rescanLocations([...this.#changedLocations])
    this.#changedLocations = new Set()
  }

  #pollLocations(): void {
    const locations = this.#target.listLocations()
    const staleLocations = [...this.#recentLocations].filter((location) => !this.#target.isCurrent(location))
    const deadline = performance.now() + POLL_BUDGET_MS[this.#isWatching ? 'watching' : 'polling']
    for (let checkedCount = 0; checkedCount < locations.length && performance.now() < deadline; checkedCount++) {
      const location = locations[this.#pollIndex++ % locations.length] as string
      if (!this.#target.isCurrent(location)) staleLocations.push(location)
    }
    this.#target.rescanLocations(staleLocations)
  }
}
