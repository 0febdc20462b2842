/** 0.1.5's migration of formats 0 to 2, which 0.2.0 also runs. It streams, and keeps the result's skeleton. */
import {
  createSessionFormatChain,
  type SessionFormatEvent,
  SessionFormatEventCollector,
  type SessionFormatMigrationContext,
  type SessionFormatMigrationStream,
} from '@deepseek-ai/dsh-session-format'
import {
  releasedV0SessionFormatCodec,
  releasedV1SessionFormatCodec,
  sessionFormatV0ToV1,
} from '@deepseek-ai/dsh-session-format-v0-to-v1'
import { releasedV2SessionFormatCodec, sessionFormatV1ToV2 } from '@deepseek-ai/dsh-session-format-v1-to-v2'
import { restoreReleasedV3Artifact, sessionFormatV2ToV3 } from '@deepseek-ai/dsh-session-format-v2-to-v3'
import { KNOWN_SESSION_EVENT_TYPES } from 'dsh-session-0.1.5'
import { createFinding, FindingError } from '../repair/findings.ts'
import { isAccepted } from '../repair/probes.ts'
import {
  countSeqs,
  endsAttempt,
  getFirstSeq,
  isChunk,
  isInheritanceMarker,
  type JsonObject,
  type RawEvent,
} from '../repair/rows.ts'
import type { LogReader } from './log-readers.ts'
import { restoreSession } from './restore-session.ts'
import { shortenEvent } from './skeleton.ts'
import { isStreamConsistent } from './streams.ts'

const CODECS = [releasedV0SessionFormatCodec, releasedV1SessionFormatCodec, releasedV2SessionFormatCodec] as const
const MIGRATION_CHAIN = createSessionFormatChain({
  currentVersion: 3,
  migrations: [sessionFormatV0ToV1, sessionFormatV1ToV2, sessionFormatV2ToV3],
  restoreCurrentHeader: (header) => header,
})

export class MigrationReader implements LogReader {
  readonly refusesEveryBadRow = false
  isResumable = true
  readonly #decoder
  readonly #createRecoveringDecoder
  readonly #migration: SessionFormatMigrationStream
  readonly #events: SessionFormatEvent[] = []
  /** The seqs of the row being read, and of the first chunk of its attempt. */
  #seqs = { attemptStart: 0, first: 0, last: 0 }
  #isInAttempt = false
  #failure: unknown
  #hasOpenAttempt = false

  constructor(header: JsonObject, format: 0 | 1 | 2) {
    this.#decoder = CODECS[format].createDecoder(header, 'strict')
    this.#createRecoveringDecoder = () => CODECS[format].createDecoder(header, 'recoverable')
    const emitEvent = (event: SessionFormatEvent) => this.#keepEvent(event)
    this.#migration = MIGRATION_CHAIN.createStream(this.#decoder.header, this.#decoder.headerInheritedEventCount, {
      emitEvent,
      emitRun: (run) => Iterator.from(run.expand()).forEach(emitEvent),
    })
  }

  decodeRow(event: RawEvent): void {
    const first = getFirstSeq(event) as number
    const attemptStart = this.#hasOpenAttempt ? this.#seqs.attemptStart : first
    this.#seqs = { attemptStart, first, last: first + countSeqs(event) - 1 }
    this.#isInAttempt = isChunk(event) || event.type.startsWith('assistant/')
    this.#hasOpenAttempt = isChunk(event) || (this.#hasOpenAttempt && !endsAttempt(event))
    const context: SessionFormatMigrationContext = {
      emitEvent: (decoded) => this.#migrate(() => this.#migration.emitEvent(decoded)),
      emitRun: (run) => this.#migrate(() => this.#migration.emitRun(run)),
    }
    this.#decoder.decodeRow(event, context)
  }

  /** The decoder skips a `turn/end` that is malformed itself. This replays it after one bad row. */
  detectsTurnEnd(event: RawEvent): boolean {
    const [decoder, collector] = [this.#createRecoveringDecoder(), new SessionFormatEventCollector()]
    decoder.decodeRow(null, collector)
    return !isAccepted(() => decoder.decodeRow(event, collector))
  }

  validate(_rows: unknown, _requirements: unknown, isGrowing: boolean): void {
    const eventCount = this.#events.length
    this.#decoder.finish(new SessionFormatEventCollector())
    // Finishing would close the attempt that DSH is still streaming.
    if (!isGrowing || !this.#hasOpenAttempt) this.#migrate(() => this.#migration.finish())
    this.isResumable &&= eventCount === this.#events.length
    if (this.#failure) throw this.#failure
    const { header } = this.#migration
    const events = this.#events
    const markerIndex = events.findLastIndex((event) => isInheritanceMarker({ event }))
    // The marker follows the open attempt.
    if (header.isSeeded && markerIndex < 0) return
    const inheritedEventCount = Math.max(markerIndex, 0)
    restoreReleasedV3Artifact({ header, events, inheritedEventCount }, KNOWN_SESSION_EVENT_TYPES)
    restoreSession({ ...header }, events, inheritedEventCount)
  }

  /** A migration's error refuses the whole log, unlike a decoder's. */
  #migrate(step: () => unknown): void {
    try {
      if (!this.#failure) step()
    } catch (error) {
      this.#failure ??= this.#isInAttempt ? this.#createAttemptError() : error
    }
  }

  /** The rules cannot name these causes in a diagnosis, since the skeleton has no chunks. */
  #createAttemptError(): FindingError {
    const { attemptStart, first, last } = this.#seqs
    const seedLength = this.#decoder.headerInheritedEventCount ?? 0
    const isSplit = attemptStart < seedLength && seedLength <= last
    return new FindingError(createFinding(isSplit ? 'seed' : 'stream', undefined, { seq: first }))
  }

  #keepEvent(event: SessionFormatEvent): void {
    const hasStream = event.type === 'assistant/message' || event.type === 'assistant/attempt'
    if (hasStream && !isStreamConsistent(event)) this.#failure ??= this.#createAttemptError()
    this.#events.push(shortenEvent(event))
  }
}
