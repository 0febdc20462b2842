/** Tracks each export from its request until its download ends. */
import { setImmediate } from 'node:timers/promises'
import { describeError, serializeFailure } from '../model/error.ts'
import type { ExportOutcome } from '../model/export.ts'
import { MINUTE_MS } from '../model/time.ts'
import type { PreparedExport } from '../operations/transfer/export.ts'
import { TICKET_TTL_MS, TicketStore } from './tickets.ts'

const OUTCOME_TTL_MS = 10 * MINUTE_MS

interface Download {
  name: string
  /** Aborted when the export is cancelled. */
  signal: AbortSignal
  openStream(): AsyncIterable<Buffer>
}

export class DownloadRegistry {
  readonly #tickets = new TicketStore<Download>()
  readonly #outcomes = new Map<string, Promise<ExportOutcome>>()
  /** Only for the downloads that have not ended. */
  readonly #abortControllers = new Map<string, AbortController>()

  /** Returns a single-use ticket for downloading the export. */
  issueTicket({ id, name, openStream, tracker }: PreparedExport): string {
    const { promise, resolve } = Promise.withResolvers<ExportOutcome>()
    const abortController = new AbortController()
    const { signal } = abortController
    signal.addEventListener('abort', () => resolve({ state: 'cancelled' }))
    this.#abortControllers.set(id, abortController)
    this.#trackOutcome(id, promise)
    const expiryTimer = setTimeout(() => abortController.abort(), TICKET_TTL_MS).unref()
    return this.#tickets.issueTicket({
      name,
      signal,
      async *openStream() {
        clearTimeout(expiryTimer)
        let bytes = 0
        try {
          for await (const chunk of openStream()) {
            yield chunk
            bytes += chunk.length
            // A fast client applies no backpressure, so other requests would not run.
            await setImmediate()
            signal.throwIfAborted()
          }
          resolve({ state: 'finished', gaps: tracker.gapCount, bytes, omitted: tracker.listOmissions() })
        } catch (error) {
          resolve({ state: 'failed', ...serializeFailure(describeError(error)) })
          throw error
        } finally {
          // Reached unresolved only if the client closed the connection.
          resolve({ state: 'cancelled' })
        }
      },
    })
  }

  redeemTicket(ticket: string): Download | undefined {
    const download = this.#tickets.redeemTicket(ticket)
    return download?.signal.aborted ? undefined : download
  }

  /** Resolves when the download has ended. Undefined for an unknown `id`. */
  getOutcome(id: string): Promise<ExportOutcome> | undefined {
    return this.#outcomes.get(id)
  }

  /** Does nothing if the download has ended. */
  cancelDownload(id: string): void {
    this.#abortControllers.get(id)?.abort()
  }

  /** A method of its own, so that the timer's closure does not retain the export's snapshot. */
  #trackOutcome(id: string, outcome: Promise<ExportOutcome>): void {
    this.#outcomes.set(id, outcome)
    // `outcome` is never rejected.
    void outcome.then(() => {
      this.#abortControllers.delete(id)
      setTimeout(() => this.#outcomes.delete(id), OUTCOME_TTL_MS).unref()
    })
  }
}
