/** The surface: the messages that the model sees, after replacements. */
import { asRecord, isObject } from '../../model/json.ts'
import { getSeq, isMessageType, type Row } from './rows.ts'

export type SurfaceSpan = [startIndex: number, endIndex: number]

/** The `surfaceOp` of a message that replaces the consecutive messages `seqs`. */
export function createReplaceOp(seqs: number[], format: number) {
  const [start, end] = [seqs[0], seqs.at(-1)]
  return { op: 'replace', ...(format >= 3 ? { startSeq: start, endSeq: end } : { start, end }) }
}

export class Surface {
  readonly rows: Row[] = []
  readonly #seqs: number[] = []

  /** Returns -1 if no current message has `seq`. */
  findIndex(seq: unknown): number {
    return this.#seqs.lastIndexOf(seq as number)
  }

  /** The indexes of the ends of `range`, a `surfaceOp` or a `shadowedRange`. */
  findEnds(range: unknown): SurfaceSpan {
    const { start, end, startSeq = start, endSeq = end } = asRecord(range)
    return [this.findIndex(startSeq), this.findIndex(endSeq)]
  }

  /** A replacement with an invalid range is appended. */
  addMessage(row: Row): void {
    const [startIndex, endIndex] = isObject(row.event.surfaceOp) ? this.findEnds(row.event.surfaceOp) : [-1, -1]
    const isReplacement = startIndex >= 0 && endIndex >= startIndex
    const [index, removedCount] = isReplacement ? [startIndex, endIndex - startIndex + 1] : [this.rows.length, 0]
    this.rows.splice(index, removedCount, row)
    this.#seqs.splice(index, removedCount, getSeq(row))
  }
}

export function findVisibleRows(rows: Row[], format: number): Set<Row> {
  const surface = new Surface()
  for (const row of rows) if (isMessageType(row.event.type, format)) surface.addMessage(row)
  return new Set(surface.rows)
}
