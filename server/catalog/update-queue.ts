/** Batches the indexer's changes into updates for the main thread. An update with no changes is not sent. */
import type { IndexerUpdate } from './entry.ts'

const FLUSH_INTERVAL_MS = 200

export class UpdateQueue {
  readonly #onUpdate: (update: IndexerUpdate) => void
  #entries = new Map<number, string>()
  #removedKeys: number[] = []
  #lastFlush: { time: number; scanFingerprint?: string; indexing?: boolean } = { time: 0 }

  constructor(onUpdate: (update: IndexerUpdate) => void) {
    this.#onUpdate = onUpdate
  }

  get isEmpty(): boolean {
    return !this.#entries.size && !this.#removedKeys.length
  }

  get isDue(): boolean {
    return performance.now() - this.#lastFlush.time > FLUSH_INTERVAL_MS
  }

  putEntry(key: number, json: string): void {
    this.#entries.set(key, json)
  }

  removeEntry(key: number): void {
    this.#entries.delete(key)
    this.#removedKeys.push(key)
  }

  flushUpdate({ scanResult, indexing, progress }: Omit<IndexerUpdate, 'entries' | 'removed'>): void {
    const scanFingerprint = scanResult ? JSON.stringify(scanResult) : this.#lastFlush.scanFingerprint
    const hasScanChanged = scanFingerprint !== this.#lastFlush.scanFingerprint
    if (this.isEmpty && !hasScanChanged && indexing === this.#lastFlush.indexing) return
    const [entries, removed] = [[...this.#entries.values()], this.#removedKeys]
    this.#entries = new Map()
    this.#removedKeys = []
    this.#lastFlush = { time: performance.now(), scanFingerprint, indexing }
    this.#onUpdate({ entries, removed, scanResult: hasScanChanged ? scanResult : undefined, indexing, progress })
  }
}
