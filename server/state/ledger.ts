/** `ledger.json`: facts about sessions that DSH does not record. Only `pendingRestores` holds conversation text. */
import { join } from 'node:path'
import { z } from 'zod'
import type { SessionRecords } from '../dsh/adapters/adapter.ts'
import type { Home } from '../dsh/home.ts'
import { DAY_MS } from '../model/time.ts'
import { sessionRecordsSchema } from './session-records.ts'
import { type DamagedFileListener, type FileFormat, readVersionedFile, writeVersionedFile } from './versioned-file.ts'

/** For this long, a removed session that is recreated is flagged `reappeared`. */
const REMOVAL_RETENTION_MS = 90 * DAY_MS

const createMapSchema = <Value extends z.ZodType>(value: Value) => z.array(z.tuple([z.string(), value]))
const timesSchema = createMapSchema(z.number())
const pendingRemovalSchema = z.looseObject({
  /** The session was deleted permanently, so its feedback and its leftover cache copies are removed too. */
  erase: z.boolean(),
  /** The epoch of the last attempt. Null if there has been none. */
  epoch: z.string().nullable(),
})
const ledgerSchema = z.looseObject({
  archivedAt: timesSchema,
  restoredAt: timesSchema,
  removedAt: timesSchema,
  deleteDueAt: timesSchema,
  futureSeenAt: z.array(z.tuple([z.number(), z.number()])),
  emptiedAt: timesSchema,
  unverifiedAt: timesSchema,
  relinkedTo: createMapSchema(z.string()),
  toForget: createMapSchema(pendingRemovalSchema),
  toRemember: createMapSchema(sessionRecordsSchema),
  toCompact: createMapSchema(z.array(z.string())),
})
type StoredLedger = z.infer<typeof ledgerSchema>

const LEDGER_FORMAT: FileFormat<StoredLedger> = {
  migrations: [
    (version1) => ({ deleteDueAt: [], futureSeenAt: [], emptiedAt: [], unverifiedAt: [], ...version1 }),
    (version2) => ({ relinkedTo: [], ...version2 }),
  ],
  schema: ledgerSchema,
}

export class Ledger {
  readonly archivedAt: Map<string, number>
  /** When the user last restored or put back each session. Policies count their days from it. */
  readonly restoredAt: Map<string, number>
  readonly removedAt: Map<string, number>
  /** When a run of the delete policy first found each trashed family due, by the id of its root. */
  readonly deleteDueAt: Map<string, number>
  /** For each stored time in the future, when it was first seen. */
  readonly futureSeenAt: Map<number, number>
  /** When we removed the last log of a sessions root, by that root's path relative to the home. */
  readonly emptiedAt: Map<string, number>
  /** When each record was found with an empty sessions root. Its log may be on an unmounted volume. */
  readonly unverifiedAt: Map<string, number>
  /** For sessions in the trash whose project was relinked: the `cwd` that each gets when it is put back. */
  readonly relinkedCwds: Map<string, string>
  /** Removed sessions whose records DSH still has. */
  readonly pendingRemovals: Map<string, z.infer<typeof pendingRemovalSchema>>
  /** Sessions that were restored to the home, with the records that DSH still lacks. */
  readonly pendingRestores: Map<string, SessionRecords>
  /** Databases, relative to the home, whose free pages may still hold the text of these deleted sessions. */
  readonly pendingCompactions: Map<string, string[]>
  /** Incremented by each `save`. */
  revision = 0
  readonly #path: string
  readonly #unknownFields: object

  constructor(home: Home, onDamaged: DamagedFileListener) {
    this.#path = join(home.attic, 'ledger.json')
    const stored = readVersionedFile(this.#path, LEDGER_FORMAT, onDamaged)
    const now = Date.now()
    this.archivedAt = new Map(stored?.archivedAt)
    this.restoredAt = new Map(stored?.restoredAt)
    this.removedAt = new Map(stored?.removedAt.filter(([, time]) => now - time < REMOVAL_RETENTION_MS))
    this.deleteDueAt = new Map(stored?.deleteDueAt)
    this.futureSeenAt = new Map(stored?.futureSeenAt.filter(([time]) => time > now))
    this.emptiedAt = new Map(stored?.emptiedAt)
    this.unverifiedAt = new Map(stored?.unverifiedAt)
    this.relinkedCwds = new Map(stored?.relinkedTo)
    this.pendingRemovals = new Map(stored?.toForget)
    this.pendingRestores = new Map(stored?.toRemember)
    this.pendingCompactions = new Map(stored?.toCompact)
    this.#unknownFields = Object.fromEntries(
      Object.entries(stored ?? {}).filter(([key]) => !Object.hasOwn(ledgerSchema.shape, key)),
    )
  }

  recordArchived(id: string, archived: boolean): void {
    if (archived) {
      this.archivedAt.getOrInsert(id, Date.now())
      return
    }
    this.archivedAt.delete(id)
    this.restoredAt.set(id, Date.now())
  }

  recordRemoval(id: string, isPermanent: boolean): void {
    this.pendingRemovals.set(id, { erase: isPermanent || this.pendingRemovals.get(id)?.erase === true, epoch: null })
    this.removedAt.set(id, Date.now())
    for (const map of [
      this.pendingRestores,
      this.archivedAt,
      this.restoredAt,
      this.deleteDueAt,
      this.unverifiedAt,
      this.relinkedCwds,
    ])
      map.delete(id)
  }

  recordRestore(records: SessionRecords, archivedAt: number | null): void {
    const { id } = records
    this.pendingRestores.set(id, records)
    this.restoredAt.set(id, Date.now())
    for (const map of [this.pendingRemovals, this.removedAt, this.deleteDueAt, this.unverifiedAt, this.relinkedCwds])
      map.delete(id)
    if (records.archived && archivedAt !== null) this.archivedAt.set(id, archivedAt)
  }

  /**
   * A `time` after `now` counts from when it was first seen to be in the future. It is not overwritten, because
   * `now` may be the one that is wrong.
   */
  resolveFutureTime(time: number, now: number): number {
    if (time <= now) return time
    const seenAt = this.futureSeenAt.get(time)
    if (seenAt !== undefined && seenAt <= now) return seenAt
    this.futureSeenAt.set(time, now)
    return now
  }

  /**
   * Returns false if the write failed. For a change that has been made already, which a full disk must not turn into
   * a failure. The values stay in memory, and the next `save` writes them.
   */
  trySave(): Promise<boolean> {
    return this.save().then(
      () => true,
      () => false,
    )
  }

  save(): Promise<void> {
    this.revision++
    return writeVersionedFile(this.#path, LEDGER_FORMAT, {
      archivedAt: [...this.archivedAt],
      restoredAt: [...this.restoredAt],
      removedAt: [...this.removedAt],
      deleteDueAt: [...this.deleteDueAt],
      futureSeenAt: [...this.futureSeenAt],
      emptiedAt: [...this.emptiedAt],
      unverifiedAt: [...this.unverifiedAt],
      relinkedTo: [...this.relinkedCwds],
      toForget: [...this.pendingRemovals],
      toRemember: [...this.pendingRestores],
      toCompact: [...this.pendingCompactions],
      ...this.#unknownFields,
    })
  }
}
