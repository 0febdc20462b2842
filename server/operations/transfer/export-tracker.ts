/** Collects the progress and the omissions of one download. */
import { createError } from '../../model/error.ts'
import type { Omission, OmissionKind } from '../../model/export.ts'
import type { ExportScope, StoredSession } from './export-scope.ts'

const PROGRESS_INTERVAL_MS = 100

const getLogBytes = ({ copies: [{ stat }] }: StoredSession) => stat.bytes - stat.supersededBytes

export class ExportTracker {
  readonly sessionCount: number
  /** The stored size of the logs. */
  readonly totalBytes: number
  /** The number of unreadable parts omitted from the output so far. */
  gapCount = 0
  readonly #scope: ExportScope
  readonly #onProgress: (done: number, total: number) => void
  readonly #idsByOmission = new Map<OmissionKind, Set<string>>()
  #doneCount = 0
  #doneBytes = 0
  #reportedAt = 0

  /** `onProgress` gets bytes for a backup, and a number of sessions otherwise. */
  constructor(scope: ExportScope, onProgress: (done: number, total: number) => void) {
    const sessions = scope.families.flat()
    this.sessionCount = sessions.length
    this.totalBytes = sessions.reduce((sum, stored) => sum + getLogBytes(stored), 0)
    this.#scope = scope
    this.#onProgress = onProgress
  }

  /** `position` is an offset in the stored log of `stored`, which may have grown. */
  recordPosition(stored: StoredSession, position: number): void {
    if (this.#scope.kind === 'sessions' || performance.now() - this.#reportedAt < PROGRESS_INTERVAL_MS) return
    this.#reportedAt = performance.now()
    this.#onProgress(this.#doneBytes + Math.min(position, getLogBytes(stored)), this.totalBytes)
  }

  recordSessionEnd(stored: StoredSession): void {
    this.#doneCount++
    if (this.#scope.kind === 'sessions') this.#onProgress(this.#doneCount, this.sessionCount)
    else if (this.#doneCount === this.sessionCount) this.#onProgress(this.totalBytes, this.totalBytes)
    else this.recordPosition(stored, Number.POSITIVE_INFINITY)
    this.#doneBytes += getLogBytes(stored)
  }

  recordGap(kind: OmissionKind, id: string): void {
    this.gapCount++
    this.#idsByOmission.getOrInsertComputed(kind, () => new Set()).add(id)
  }

  /** A backup continues without the session. An export of chosen sessions fails. */
  recordRemoval(id: string): void {
    if (this.#scope.kind === 'sessions') throw createError('export.session-removed', { id })
    this.recordGap('removed', id)
  }

  listOmissions(): Omission[] {
    const found = [...this.#idsByOmission].map(([kind, ids]) => ({ kind, count: ids.size, ids: [...ids] }))
    return [...this.#scope.omitted, ...found]
  }
}
