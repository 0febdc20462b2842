/** Diagnoses one log at a time, and saves the results to the catalog in batches. */
import { randomUUID } from 'node:crypto'
import pLimit from 'p-limit'
import type { LogEnvironment } from '../../dsh/diagnosis/environment.ts'
import type { SessionDiagnosis } from '../../dsh/diagnosis/session-diagnoser.ts'
import { describeError, isSystemMessage } from '../../model/error.ts'
import { MINUTE_MS } from '../../model/time.ts'
import type { CatalogEntry } from '../entry.ts'
import type { SessionCache } from '../session-cache.ts'
import type { Diagnoser } from './diagnoser-thread.ts'
import type { EnvironmentTracker } from './environment-tracker.ts'
import type { DiagnosisResult } from './record.ts'
import { createUncheckedDiagnosis, findUncheckedCause } from './verdict.ts'

/** After a log is diagnosed again, its next append waits for `factor` times the duration, within these bounds. */
const BACKOFF = { factor: 10, minMs: 1000, maxMs: MINUTE_MS }

export class DiagnosisQueue {
  readonly #sessionCache: Pick<SessionCache, 'findEntry' | 'indexer' | 'relocations'>
  readonly #diagnoser: Diagnoser
  readonly #environmentTracker: EnvironmentTracker
  readonly #mutex = pLimit(1)
  readonly #processId = randomUUID()
  /** By entry key. */
  readonly #unsavedResults = new Map<number, DiagnosisResult>()
  /** By entry key. */
  readonly #backoffEndTimes = new Map<number, number>()

  constructor(
    sessionCache: Pick<SessionCache, 'findEntry' | 'indexer' | 'relocations'>,
    diagnoser: Diagnoser,
    environmentTracker: EnvironmentTracker,
  ) {
    this.#sessionCache = sessionCache
    this.#diagnoser = diagnoser
    this.#environmentTracker = environmentTracker
  }

  /** Whether `entry` can be diagnosed, and has no verdict for its current revision and environment. */
  isPending(entry: CatalogEntry): boolean {
    const record = entry.diagnosis
    const isCurrent =
      record?.fingerprint === entry.stat.fingerprint &&
      (record.processId ?? this.#processId) === this.#processId &&
      this.#environmentTracker.isCurrent(record)
    return !isCurrent && !findUncheckedCause(entry)
  }

  /** How long `entry` should wait. Only a log that was appended to waits, and it shows its previous verdict. */
  getDelayMs({ key, diagnosis, stat }: CatalogEntry): number {
    if (!diagnosis || diagnosis.fingerprint === stat.fingerprint) return 0
    return Math.max(0, (this.#backoffEndTimes.get(key) ?? 0) - performance.now())
  }

  /** Does nothing unless the entry with `key` is pending. The result is visible after `saveResults`. */
  diagnoseEntry(key: number): Promise<void> {
    return this.#mutex(async () => {
      const entry = this.#sessionCache.findEntry(key)
      const { environment } = this.#environmentTracker
      if (!entry || !environment) return
      if (!this.isPending({ ...entry, diagnosis: this.#unsavedResults.get(key)?.record ?? entry.diagnosis })) return
      const startTime = performance.now()
      await this.#runDiagnosis(entry, environment)
      // The first diagnosis reads the whole log, so its duration says nothing about the cost of an append.
      if (!entry.diagnosis) return
      const endTime = performance.now()
      const { factor, minMs, maxMs } = BACKOFF
      this.#backoffEndTimes.set(key, endTime + Math.min(maxMs, Math.max(minMs, (endTime - startTime) * factor)))
    })
  }

  async saveResults(): Promise<void> {
    const results = [...this.#unsavedResults.values()]
    if (!results.length) return
    try {
      await this.#sessionCache.indexer.saveDiagnoses(results)
    } finally {
      for (const result of results)
        if (this.#unsavedResults.get(result.key) === result) this.#unsavedResults.delete(result.key)
    }
  }

  async #runDiagnosis(entry: CatalogEntry, environment: LogEnvironment): Promise<void> {
    const { relocations } = this.#sessionCache
    const { key, location, stat } = entry
    // The entry stays pending, and the next batch has its new location.
    if (relocations.isMoving(location)) return void (await relocations.waitForEntry(entry))
    let hasFailed = false
    const { imageDigests, ...diagnosis } = await this.#diagnoser
      .diagnoseSession(location, environment)
      .catch((error): SessionDiagnosis => {
        hasFailed = true
        return { ...createUncheckedDiagnosis(describeError(error)), imageDigests: [] }
      })
    const { unchecked } = diagnosis
    if (unchecked?.code === 'diagnosis.stopped' || relocations.isMoving(location)) return
    if (unchecked) {
      // The session may have been moved, as to the trash, while it was read.
      await this.#sessionCache.indexer.scanLocations([location])
      if (this.#sessionCache.findEntry(key)?.location !== location) return
    }
    const isTransient = hasFailed
      ? unchecked?.code !== 'diagnosis.out-of-memory'
      : isSystemMessage(unchecked) || isSystemMessage(unchecked?.params?.cause)
    const record = {
      ...diagnosis,
      fingerprint: stat.fingerprint,
      environmentKey: this.#environmentTracker.computeKey({ preset: diagnosis.preset, imageDigests }, environment),
      ...(imageDigests.length > 0 && { imageDigests }),
      ...(isTransient && { processId: this.#processId }),
    }
    this.#unsavedResults.set(key, { key, stat, record })
  }
}
