/** Converts a session's rows to the uncompressed JSONL log that DSH would have written. */

import { createError } from '../../../model/error.ts'
import { asArray, asRecord, parseJsonObject } from '../../../model/json.ts'
import { readBatches } from './batches.ts'
import type { StoredEvent } from './dialect.ts'
import type { DatabaseReader } from './reader.ts'

/** Omits null fields, and the seed field of the other formats: `seedLength` before format 2, `isSeeded` since. */
function normalizeHeaderLine(storedLine: string | undefined): string {
  const header = parseJsonObject(storedLine ?? '')
  if (!header) throw createError('database.missing-session')
  const excludedKey = Number(header.version) >= 2 ? 'seedLength' : 'isSeeded'
  const keptEntries = Object.entries(header).filter(([key, value]) => value !== null && key !== excludedKey)
  return JSON.stringify({ type: 'session', ...Object.fromEntries(keptEntries) })
}

/** Creates a function that remaps an event's references to the log's seqs, as the store's plugin does on load. */
function createReferenceRemapper(): (event: StoredEvent) => object {
  const seqByOriginalSeq = new Map<unknown, number | undefined>()
  /** The seqs of the messages in the model's context. */
  let surfaceSeqs: unknown[] = []
  return ({ originalSeq, ...event }) => {
    let operation = asRecord(event.surfaceOp)
    if (originalSeq !== undefined) {
      if (!seqByOriginalSeq.has(originalSeq)) seqByOriginalSeq.set(originalSeq, event.seq)
      const sources = asArray(event.sourceEventSeqs).flatMap((sourceSeq) => seqByOriginalSeq.get(sourceSeq) ?? [])
      event.sourceEventSeqs = sources.length ? sources : undefined
      operation = Object.fromEntries(
        Object.entries(operation).map(([key, value]) => [key, seqByOriginalSeq.get(value) ?? value]),
      )
    }
    if (event.surfaceOp === 'append') surfaceSeqs.push(event.seq)
    if (operation.op !== 'replace') return event

    const { start = operation.startSeq, end = operation.endSeq } = operation
    const [firstIndex, lastIndex] = [surfaceSeqs.indexOf(start), surfaceSeqs.indexOf(end)]
    const replacedSeqs = firstIndex < 0 ? [] : surfaceSeqs.slice(firstIndex, lastIndex + 1)
    if (replacedSeqs.length) surfaceSeqs = surfaceSeqs.toSpliced(firstIndex, replacedSeqs.length, event.seq)
    // DSH rejects a replacement unless `sourceEventSeqs` lists every replaced event. Some schemas do not store it.
    return { ...event, sourceEventSeqs: event.sourceEventSeqs ?? replacedSeqs, surfaceOp: operation }
  }
}

export async function* readPlainLog(reader: DatabaseReader, id: string, onDamage: () => void): AsyncGenerator<Buffer> {
  yield Buffer.from(
    `${normalizeHeaderLine(reader.runReadTransaction((db, dialect) => dialect.getHeaderLine(db, id)))}\n`,
  )
  const remapReferences = createReferenceRemapper()
  // A rewind during the read ends the batches with damage, so two histories are never joined into one log.
  for await (const { events, damage } of readBatches(reader, id, {})) {
    if (damage) onDamage()
    yield Buffer.from(events.map((event) => `${JSON.stringify(remapReferences(event))}\n`).join(''))
  }
}
