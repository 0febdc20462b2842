import { type CatalogEntry, isIndexed } from './entry.ts'

/** The entries that need indexing. The order is LIFO, so an appended log does not wait for the initial index. */
export class IndexQueue {
  readonly #findEntry: (key: number) => CatalogEntry | undefined
  readonly #stack: number[] = []
  readonly #pendingKeys = new Set<number>()
  #doneCount = 0

  constructor(findEntry: (key: number) => CatalogEntry | undefined) {
    this.#findEntry = findEntry
  }

  addEntry(entry: CatalogEntry): void {
    if (isIndexed(entry)) return
    if (!this.#pendingKeys.size) this.#doneCount = 0
    this.#stack.push(entry.key)
    this.#pendingKeys.add(entry.key)
  }

  /** Makes `peekEntry` return keys in ascending order, which FTS5 inserts without reordering. */
  sortByKey(): void {
    this.#stack.sort((a, b) => b - a)
  }

  /** Returns the same entry until it is fully indexed. */
  peekEntry(): CatalogEntry | undefined {
    for (let key = this.#stack.at(-1); key !== undefined; key = this.#stack.at(-1)) {
      const entry = this.#findEntry(key)
      if (entry && !isIndexed(entry)) return entry
      this.#stack.pop()
      if (this.#pendingKeys.delete(key)) this.#doneCount++
    }
    return undefined
  }

  get progress() {
    return { done: this.#doneCount, total: this.#doneCount + this.#pendingKeys.size }
  }
}
