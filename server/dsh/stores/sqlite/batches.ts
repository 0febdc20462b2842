/** Reads a session's rows in batches. Each batch is fetched in its own transaction and decoded outside it. */
import { setImmediate } from 'node:timers/promises'
import { describeError } from '../../../model/error.ts'
import { createIssue, getIssueCause, type Issue } from '../../../model/issue.ts'
import { createMessage } from '../../../model/messages/message.ts'
import type { EventBatch, LogCursor, ReadOptions } from '../store.ts'
import type { SqliteConnection } from './connection.ts'
import type { Dialect, EventTypeFilter, StoredRow } from './dialect.ts'
import type { DatabaseReader } from './reader.ts'

const BATCH_BYTES = 64 * 1024
/** Added to each row's payload size, so that a batch of empty rows is also bounded. */
const ROW_OVERHEAD_BYTES = 64

export const isCursorValid = (
  db: SqliteConnection,
  dialect: Dialect,
  id: string,
  { position, prefixFingerprint }: LogCursor,
) => position === 0 || dialect.getPrefixFingerprint(db, id, position) === prefixFingerprint

/** Returns undefined if the rows before the cursor `from` have changed since they were read. */
function fetchRows(reader: DatabaseReader, id: string, from: LogCursor, types: EventTypeFilter) {
  return reader.runReadTransaction((db, dialect) => {
    if (!isCursorValid(db, dialect, id, from)) return undefined
    const rows: StoredRow[] = []
    let bytes = 0
    for (const row of dialect.iterateRows(db, id, from.position, types)) {
      rows.push(row)
      bytes += row.bytes + ROW_OVERHEAD_BYTES
      if (bytes >= BATCH_BYTES) break
    }
    const lastRow = rows.at(-1)
    const next = lastRow && {
      position: lastRow.end,
      seq: getNextSeq(lastRow),
      prefixFingerprint: dialect.getPrefixFingerprint(db, id, lastRow.end),
    }
    return { rows, next }
  })
}

const getNextSeq = (row: StoredRow) => (row.packed ? undefined : row.end)

export async function* readBatches(
  reader: DatabaseReader,
  id: string,
  options: Partial<ReadOptions>,
): AsyncGenerator<EventBatch> {
  const { types } = options
  const classifyDamage = (seq: number, damage: Issue) =>
    reader.runReadTransaction((db, dialect) => dialect.isTornTail?.(db, id, seq))
      ? createIssue('torn', { cause: getIssueCause(damage) })
      : damage

  for (let from: LogCursor = options.from?.position ? options.from : { position: 0, seq: 0 }; ;) {
    const fetched = fetchRows(reader, id, from, types)
    if (!fetched)
      yield { events: [], next: null, damage: createIssue('sequence', { cause: createMessage('database.rewound') }) }
    if (!fetched?.next) return

    const { rows, next } = fetched
    const batch: EventBatch = { events: [], next }
    const decoded = await Promise.allSettled(rows.map((row) => row.decodeEvents?.()))
    let expectedSeq = from.seq
    for (const [index, row] of rows.entries()) {
      if (row.seq !== (expectedSeq ?? row.seq))
        batch.damage ??= classifyDamage(
          row.seq,
          createIssue('sequence', { cause: createMessage('log.at-event', { seq: row.seq }) }),
        )
      expectedSeq = getNextSeq(row)
      const outcome = decoded[index]
      // A `SyntaxError` message quotes session text, which must not appear in an issue.
      if (outcome?.status === 'rejected') {
        const cause =
          outcome.reason instanceof SyntaxError ? createMessage('database.invalid-json') : describeError(outcome.reason)
        batch.damage ??= classifyDamage(
          row.seq,
          createIssue('corrupt', { cause: createMessage('log.invalid-event', { seq: row.seq, cause }) }),
        )
      } else for (const event of outcome?.value ?? []) if (!types || types.has(event.type)) batch.events.push(event)
    }
    yield batch
    from = next
    // Yields to the event loop, because uncompressed rows are read without asynchronous I/O.
    await setImmediate()
  }
}
