/** Runs diagnoses and repairs in worker threads, which exist only while there is work and have a heap limit. */
import { totalmem } from 'node:os'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { Worker } from 'node:worker_threads'
import pLimit from 'p-limit'
import type { LogEnvironment } from '../../dsh/diagnosis/environment.ts'
import type { SessionDiagnosis } from '../../dsh/diagnosis/session-diagnoser.ts'
import type { SessionRepair } from '../../dsh/repair/repair-session.ts'
import type { RepairTarget } from '../../model/diagnosis.ts'
import { CodedError, createError, describeError, getErrorCode, hasMessageCode } from '../../model/error.ts'
import type { CodedMessage } from '../../model/messages/message.ts'
import { MINUTE_MS } from '../../model/time.ts'

export interface Diagnoser {
  diagnoseSession(directory: string, environment: LogEnvironment): Promise<SessionDiagnosis>
  repairSession(
    directory: string,
    target: RepairTarget,
    environment: LogEnvironment,
    options: { includeContent: boolean },
  ): Promise<SessionRepair>
  /** Rejects the calls in progress. */
  close(): Promise<unknown>
}

export interface WorkerRequest {
  method: 'diagnoseSession' | 'repairSession'
  args: unknown[]
}
export type WorkerReply = { value: unknown } | { failure: CodedMessage }

export interface ThreadLimits {
  heapMb: number
  /** For one call. */
  timeoutMs: number
  /** The thread ends after this long without a call. */
  idleMs: number
}

const THREAD_LIMITS: Record<WorkerRequest['method'], ThreadLimits> = {
  // The thread holds the state of recent logs, so it outlasts the pause between two turns.
  diagnoseSession: { heapMb: 1024, timeoutMs: 2 * MINUTE_MS, idleMs: 3 * MINUTE_MS },
  repairSession: {
    heapMb: Math.round(Math.min(8192, Math.max(2048, totalmem() / 2 ** 21))),
    timeoutMs: 10 * MINUTE_MS,
    idleMs: 15_000,
  },
}

/** Runs one call at a time, so that a crash is attributable to one log. */
class OnDemandThread {
  readonly #script: string
  readonly #limits: ThreadLimits
  readonly #mutex = pLimit(1)
  #worker: Worker | undefined
  #activeCall: PromiseWithResolvers<WorkerReply> | undefined
  #idleTimer: NodeJS.Timeout | undefined
  #isClosed = false

  constructor(script: string, limits: ThreadLimits) {
    this.#script = script
    this.#limits = limits
  }

  callMethod<Value>(request: WorkerRequest): Promise<Value> {
    return this.#mutex(async () => {
      const isReused = this.#worker !== undefined
      const reply = await this.#sendRequest(request).catch((error) => {
        // The state of earlier logs may have filled the heap.
        if (isReused && hasMessageCode(error, 'diagnosis.out-of-memory')) return this.#sendRequest(request)
        throw error
      })
      if ('failure' in reply) throw new CodedError(reply.failure)
      return reply.value as Value
    })
  }

  close(): Promise<unknown> {
    this.#isClosed = true
    return this.#stopWorker(createError('diagnosis.stopped'))
  }

  async #sendRequest(request: WorkerRequest): Promise<WorkerReply> {
    if (this.#isClosed) throw createError('diagnosis.stopped')
    const { timeoutMs, idleMs } = this.#limits
    clearTimeout(this.#idleTimer)
    this.#worker ??= this.#spawnWorker()
    this.#activeCall = Promise.withResolvers()
    const stopOnTimeout = () => this.#stopWorker(createError('diagnosis.timeout', { limit: timeoutMs / 1000 }))
    // This timer also keeps the process alive during the call.
    const timer = setTimeout(stopOnTimeout, timeoutMs)
    try {
      this.#worker.postMessage(request)
      return await this.#activeCall.promise
    } finally {
      clearTimeout(timer)
      this.#activeCall = undefined
      this.#idleTimer = setTimeout(() => this.#stopWorker(), idleMs).unref()
    }
  }

  #spawnWorker(): Worker {
    const { heapMb } = this.#limits
    const worker = new Worker(this.#script, {
      resourceLimits: { maxOldGenerationSizeMb: heapMb, maxYoungGenerationSizeMb: 16 },
    })
    const handleFailure = (error: unknown) => {
      if (worker !== this.#worker) return
      void this.#stopWorker(
        getErrorCode(error) === 'ERR_WORKER_OUT_OF_MEMORY'
          ? createError('diagnosis.out-of-memory', { limit: heapMb })
          : createError('diagnosis.crashed', { cause: describeError(error) }),
      )
    }
    worker
      .on('message', (reply: WorkerReply) => worker === this.#worker && this.#activeCall?.resolve(reply))
      .on('error', handleFailure)
      .on('exit', (exitCode) => handleFailure(createError('diagnosis.exited', { errorCode: String(exitCode) })))
      .unref()
    return worker
  }

  /** The active call, if any, rejects with `error`. */
  async #stopWorker(error?: CodedError): Promise<unknown> {
    const worker = this.#worker
    this.#worker = undefined
    this.#activeCall?.reject(error)
    return worker?.terminate()
  }
}

/** A repair has its own thread, so it waits for no diagnosis. `script` defaults to the built worker. */
export function createThreadedDiagnoser(
  script = join(dirname(fileURLToPath(import.meta.url)), 'diagnosis-worker.js'),
  limitOverrides: Partial<ThreadLimits> = {},
): Diagnoser {
  const diagnosisThread = new OnDemandThread(script, { ...THREAD_LIMITS.diagnoseSession, ...limitOverrides })
  const repairThread = new OnDemandThread(script, { ...THREAD_LIMITS.repairSession, ...limitOverrides })
  return {
    diagnoseSession: (...args) => diagnosisThread.callMethod({ method: 'diagnoseSession', args }),
    repairSession: (...args) => repairThread.callMethod({ method: 'repairSession', args }),
    close: () => Promise.all([diagnosisThread.close(), repairThread.close()]),
  }
}
