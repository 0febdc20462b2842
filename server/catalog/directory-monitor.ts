/** Tracks whether project directories exist, without blocking on a file system that does not respond. */
import { realpath, stat } from 'node:fs/promises'
import { dirname, isAbsolute } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import pLimit from 'p-limit'
import { isPathWithin } from '../filesystem/paths.ts'
import { isAbsentError } from '../filesystem/read.ts'
import { raceTimeout } from '../filesystem/settle.ts'

export type DirectoryState = { status: 'present'; realPath: string } | { status: 'missing' | 'unchecked' }

const MISSING: DirectoryState = { status: 'missing' }
const UNCHECKED: DirectoryState = { status: 'unchecked' }
/** After this time a check counts as stalled. */
const CHECK_TIMEOUT_MS = 1000
/** A stalled check cannot be cancelled, and occupies one of the 4 threads that all asynchronous file calls share. */
const MAX_STALLED_COUNT = 2

async function readDirectoryState(path: string): Promise<DirectoryState> {
  if (!isAbsolute(path) || path.includes('\0')) return MISSING
  try {
    const realPath = await realpath(path)
    return (await stat(realPath)).isDirectory() ? { status: 'present', realPath } : MISSING
  } catch (error) {
    return isAbsentError(error) ? MISSING : UNCHECKED
  }
}

export class DirectoryMonitor {
  readonly #onChange: () => void
  readonly #readState: typeof readDirectoryState
  readonly #mutex = pLimit(1)
  readonly #states = new Map<string, DirectoryState>()
  readonly #queuedChecks = new Map<string, Promise<void>>()
  readonly #stalledPaths = new Set<string>()
  /** Paths that `getState` has reported as unchecked only because they had no state yet. */
  readonly #requestedPaths = new Set<string>()
  #hasChanges = false

  /** `onChange` is called when a result of `getState` is outdated. */
  constructor(onChange: () => void, readState = readDirectoryState) {
    this.#onChange = onChange
    this.#readState = readState
  }

  /** Returns the result of the latest check of `path`. */
  getState(path: string): DirectoryState {
    const state = this.#states.get(path)
    if (!state) this.#requestedPaths.add(path)
    return state ?? UNCHECKED
  }

  /** Whether a check of `path` has finished or timed out. */
  hasState(path: string): boolean {
    return this.#states.has(path)
  }

  /** Checks `paths` again. Resolves within `timeoutMs`, and reports later results through `onChange`. */
  async refreshStates(paths: Iterable<string>, timeoutMs = CHECK_TIMEOUT_MS): Promise<void> {
    const checks = Promise.all([...paths].map((path) => this.#queueCheck(path))).then(() => this.#publishChanges())
    await raceTimeout(checks, timeoutMs)
  }

  #queueCheck(path: string): Promise<void> {
    return this.#queuedChecks.getOrInsertComputed(path, () =>
      this.#mutex(() => {
        this.#queuedChecks.delete(path)
        return this.#checkDirectory(path)
      }),
    )
  }

  async #checkDirectory(path: string): Promise<void> {
    // The siblings of a stalled path are probably on the same mount.
    const mayStall = this.#stalledPaths.values().some((stalledPath) => isPathWithin(dirname(stalledPath), path))
    if (mayStall || this.#stalledPaths.size >= MAX_STALLED_COUNT) return this.#setState(path, UNCHECKED)
    const check = this.#readState(path)
    const state = await raceTimeout(check, CHECK_TIMEOUT_MS)
    this.#setState(path, state ?? UNCHECKED)
    if (state) return
    this.#stalledPaths.add(path)
    void check.then((lateState) => {
      this.#stalledPaths.delete(path)
      this.#setState(path, lateState)
      this.#publishChanges()
    })
  }

  #setState(path: string, state: DirectoryState): void {
    const reportedState = this.#requestedPaths.delete(path) ? UNCHECKED : this.#states.get(path)
    if (reportedState && !isDeepStrictEqual(reportedState, state)) this.#hasChanges = true
    this.#states.set(path, state)
  }

  #publishChanges(): void {
    if (!this.#hasChanges) return
    this.#hasChanges = false
    this.#onChange()
  }
}
