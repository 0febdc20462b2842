/** Runs the indexer in a worker thread, and restarts it after a crash. */
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { Worker } from 'node:worker_threads'
import { wrap } from 'comlink'
import nodeEndpoint from 'comlink/dist/umd/node-adapter.js'
import type { Home } from '../dsh/home.ts'
import { type CodedError, createError, describeError } from '../model/error.ts'
import type { CodedMessage } from '../model/messages/message.ts'
import { renderMessage } from '../model/messages/render.ts'
import type { IndexerUpdate } from './entry.ts'
import type { Indexer } from './indexer.ts'

/** The methods of an `Indexer` that runs in this thread or in a worker. */
export type IndexerHandle = {
  [Name in keyof Indexer]: (
    ...args: Parameters<Indexer[Name]>
  ) => ReturnType<Indexer[Name]> | Promise<Awaited<ReturnType<Indexer[Name]>>>
}

export interface IndexerListener {
  onUpdate(update: IndexerUpdate): void
  /** Invalidates every earlier update. If `failure` is set, the indexer is not restarted. */
  onCrash(failure?: CodedMessage): void
}

export type StartIndexer = (home: Home, listener: IndexerListener) => { indexer: IndexerHandle; stop(): unknown }

export interface WorkerData {
  home: Home
  /** The error of each earlier crash, by the location that the worker was reading. */
  crashCauses: Map<string, CodedMessage>
  /** The location being read, NUL-terminated. Posting a message per log would slow the first index of a large home. */
  locationBuffer: SharedArrayBuffer
}

const LOCATION_BUFFER_BYTES = 32 * 1024
/** The indexer is not restarted after this many crashes that cannot be attributed to a new log. */
const MAX_CRASH_COUNT = 3
const CRASHED = Symbol('crashed')

type RemoteMethods = Record<string, (...args: unknown[]) => Promise<unknown>>

class IndexerThread {
  readonly #script: string
  readonly #listener: IndexerListener
  readonly #workerData: WorkerData
  /** The `resolve` function of each call that is waiting for the current worker. */
  readonly #pendingCalls = new Set<(result: typeof CRASHED) => void>()
  #worker!: Worker
  #remote!: RemoteMethods
  #startArgs: unknown[] = []
  #crashCount = 0
  #failure: CodedError | undefined

  constructor(script: string, home: Home, listener: IndexerListener) {
    this.#script = script
    this.#listener = listener
    this.#workerData = { home, crashCauses: new Map(), locationBuffer: new SharedArrayBuffer(LOCATION_BUFFER_BYTES) }
    this.#spawnWorker()
  }

  /** A call that a crash interrupts is retried on the next worker. Every `Indexer` method is safe to retry. */
  async callMethod(name: string, args: unknown[]): Promise<unknown> {
    if (name === 'start') this.#startArgs = args
    while (!this.#failure) {
      const { promise, resolve, reject } = Promise.withResolvers()
      this.#pendingCalls.add(resolve)
      this.#remote[name]?.(...args).then(resolve, reject)
      const result = await promise.finally(() => this.#pendingCalls.delete(resolve))
      if (result !== CRASHED) return result
    }
    if (name !== 'close') throw this.#failure
    return undefined
  }

  stop(): Promise<number> {
    return this.#worker.terminate()
  }

  #spawnWorker(): void {
    // Indexing allocates only short-lived objects, and a small young generation limits memory use.
    const resourceLimits = { maxYoungGenerationSizeMb: 16 }
    const worker = new Worker(this.#script, { workerData: this.#workerData, resourceLimits })
    worker.on('message', ({ update }: { update?: IndexerUpdate }) => update && this.#listener.onUpdate(update))
    // By `exit`, the last messages have arrived and the catalog's file is closed.
    worker.once('error', (error) => worker.once('exit', () => this.#handleCrash(describeError(error))))
    this.#worker = worker
    this.#remote = wrap(nodeEndpoint(worker)) as unknown as RemoteMethods
  }

  #handleCrash(cause: CodedMessage): void {
    const sharedBytes = Buffer.from(this.#workerData.locationBuffer)
    const location = sharedBytes.toString('utf8', 0, sharedBytes.indexOf(0))
    sharedBytes.fill(0)
    console.error(`The indexer crashed${location ? ` while reading ${location}` : ''}: ${renderMessage(cause)}`)
    const { crashCauses } = this.#workerData
    if (location && !crashCauses.has(location)) crashCauses.set(location, cause)
    else if (++this.#crashCount === MAX_CRASH_COUNT) this.#failure = createError('catalog.indexer-failed', { cause })
    this.#listener.onCrash(this.#failure && cause)
    for (const resolveCall of this.#pendingCalls) resolveCall(CRASHED)
    if (this.#failure) return
    this.#spawnWorker()
    // `start` must be the new worker's first call. If it fails, the calls queued after it report the error.
    this.#remote.start?.(...this.#startArgs).catch(() => {})
  }
}

/** `script` defaults to the built `worker.js`, which is in the same directory as every other built file. */
export const createIndexerStarter =
  (script = join(dirname(fileURLToPath(import.meta.url)), 'worker.js')): StartIndexer =>
  (home, listener) => {
    const thread = new IndexerThread(script, home, listener)
    const getMethod =
      (_: unknown, name: string) =>
      (...args: unknown[]) =>
        thread.callMethod(name, args)
    return { indexer: new Proxy({}, { get: getMethod }) as IndexerHandle, stop: () => thread.stop() }
  }

export const startIndexerThread = createIndexerStarter()
