/** Keeps the indexer and the readers away from session directories while they move. */
import type { CatalogEntry } from './entry.ts'
import type { IndexerHandle } from './indexer-thread.ts'
import type { Relocation } from './relocation.ts'

export class RelocationTracker {
  readonly #indexer: Pick<IndexerHandle, 'suspendLocations' | 'relocateEntries'>
  readonly #findEntry: (key: number) => CatalogEntry | undefined
  /** By the location that a session is leaving. Each resolves once the catalog is up to date. */
  readonly #completions = new Map<string, Promise<void>>()

  constructor(indexer: IndexerHandle, findEntry: (key: number) => CatalogEntry | undefined) {
    this.#indexer = indexer
    this.#findEntry = findEntry
  }

  /**
   * Runs `task`, which carries out any subset of `moves` and changes only the headers of their logs. Until it settles,
   * the snapshot shows those sessions as they were. `task` must not wait for their messages or their diagnosis.
   */
  async runRelocation<T>(moves: Relocation[], task: () => Promise<T>): Promise<T> {
    const { promise, resolve } = Promise.withResolvers<void>()
    for (const { from } of moves) this.#completions.set(from, promise)
    try {
      await this.#indexer.suspendLocations(moves.flatMap(({ from, to }) => [from, to]))
      return await task()
    } finally {
      await Promise.resolve(this.#indexer.relocateEntries(moves)).finally(() => {
        for (const { from } of moves) this.#completions.delete(from)
        resolve()
      })
    }
  }

  /** Waits until the session of `entry` is not moving. Returns its latest entry, or `entry` if it has none. */
  async waitForEntry(entry: CatalogEntry): Promise<CatalogEntry> {
    await this.#completions.get(entry.location)
    return this.#findEntry(entry.key) ?? entry
  }

  isMoving(location: string): boolean {
    return this.#completions.has(location)
  }
}
