/** Diagnoses sessions, and keeps the state of the most recent logs so that an append costs only its own bytes. */
import { createError, describeError } from '../../model/error.ts'
import { LATEST_FORMAT_VERSION } from '../stores/store.ts'
import { type CheckedLog, diagnoseLogs, type SessionDiagnosis } from './diagnose.ts'
import type { LogEnvironment } from './environment.ts'
import { type Generation, listGenerations } from './generations.ts'
import { checkLogFile, type LogFileCheck } from './log-file-check.ts'

export type { SessionDiagnosis }

/** A session's own logs stay even if they exceed these limits. */
const RETAINED_LIMITS = { eventCount: 30_000, logCount: 32 }

/** Throws if the newest log cannot be checked. An older one that cannot is left out. */
export async function checkGenerations(
  generations: Generation[],
  checkGeneration: (generation: Generation) => Promise<Omit<CheckedLog, 'version'>> = checkLogFile,
): Promise<CheckedLog[]> {
  const [newest, ...olderGenerations] = generations
  if (!newest) throw createError('issue.data-missing')
  if (newest.version > LATEST_FORMAT_VERSION) throw createError('fault.newer-format', { version: newest.version })
  const logs = [{ ...(await checkGeneration(newest)), version: newest.version }]
  for (const generation of olderGenerations) {
    const [result] = await Promise.allSettled([checkGeneration(generation)])
    if (result.status === 'fulfilled') logs.push({ ...result.value, version: generation.version })
  }
  return logs
}

export class SessionDiagnoser {
  /** By path, the least recently used first. */
  readonly #retainedChecks = new Map<string, LogFileCheck>()

  /** Never rejects: a log that cannot be read is `unchecked`. Calls for one directory must not overlap. */
  async diagnoseSession(directory: string, environment: LogEnvironment): Promise<SessionDiagnosis> {
    try {
      const generations = listGenerations(directory)
      this.#evictChecks(generations)
      return await diagnoseLogs(await checkGenerations(generations, (each) => this.#checkGeneration(each)), environment)
    } catch (error) {
      return { refusedBy: [], faults: [], imageDigests: [], unchecked: describeError(error) }
    }
  }

  async #checkGeneration(generation: Generation): Promise<LogFileCheck> {
    const previous = this.#retainedChecks.get(generation.path)
    // A check that throws has consumed part of the new bytes.
    this.#retainedChecks.delete(generation.path)
    const current = await checkLogFile(generation, previous)
    this.#retainedChecks.set(generation.path, current)
    return current
  }

  /** Keeps the logs that are growing before any other. */
  #evictChecks(keptGenerations: Generation[]): void {
    const candidates = [...this.#retainedChecks]
      .filter(([path]) => !keptGenerations.some((generation) => generation.path === path))
      .reverse()
      .sort(([, a], [, b]) => Number(b.isGrowing) - Number(a.isGrowing))
    let eventCount = 0
    for (const [index, [path, { check }]] of candidates.entries()) {
      eventCount += check.skeleton.rows.length
      if (eventCount > RETAINED_LIMITS.eventCount || index >= RETAINED_LIMITS.logCount)
        this.#retainedChecks.delete(path)
    }
  }
}
