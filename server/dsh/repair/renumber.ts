/** Gives rows dense seqs after a rule has added, removed or moved some, and updates every reference. */
import { asRecord } from '../../model/json.ts'
import type { Report } from './findings.ts'
import { mapReferences } from './references.ts'
import { FORMAT_TYPES } from './requirements.ts'
import {
  countSeqs,
  findFirstOwnRow,
  getFirstSeq,
  isCount,
  isPacked,
  type ParsedLog,
  type RawEvent,
  type Row,
  withEvent,
} from './rows.ts'

const sumSeqs = (rows: Row[]) => rows.reduce((sum, { event }) => sum + countSeqs(event), 0)

/** Returns -1 if the seqs are dense from 0. */
export function findSequenceBreak(rows: Row[]): number {
  let nextSeq = 0
  return rows.findIndex(({ event }) => {
    const isBreak = getFirstSeq(event) !== nextSeq
    nextSeq += countSeqs(event)
    return isBreak
  })
}

const hasUnknownShape = (event: RawEvent, format: number) =>
  event.type === 'image/offload' || !(isPacked(event) || FORMAT_TYPES[format]?.has(event.type))

const hasNumber = (value: unknown, matches: (member: number) => boolean): boolean =>
  isCount(value) ? matches(value) : Object.values(asRecord(value)).some((member) => hasNumber(member, matches))

/**
 * Where a seq occurs twice, a reference means the latest occurrence before it. An event of unknown shape is removed
 * if it holds a number that may be the seq of a row that moved: the result is undefined at its index.
 */
export function renumberRows(rows: Row[], format: number, report: Report): (Row | undefined)[] {
  const newSeqs: number[] = []
  let nextSeq = 0
  return rows.map((row) => {
    const { event } = row
    const oldSeq = getFirstSeq(event)
    const hasMoved = (seq: number) => seq < Number(oldSeq) && newSeqs[seq] !== seq
    if (hasUnknownShape(event, format) && hasNumber(event.data, hasMoved)) {
      report('stale-reference', row)
      return undefined
    }
    const mappedEvent = mapReferences(event, format, (seq) => newSeqs[seq])
    const [seq, seqCount] = [nextSeq, countSeqs(event)]
    nextSeq += seqCount
    if (isCount(oldSeq)) for (let index = 0; index < seqCount; index++) newSeqs[oldSeq + index] = seq + index
    if (mappedEvent === event && oldSeq === seq) return row
    return withEvent(row, { ...mappedEvent, [isPacked(event) ? 'seq0' : 'seq']: seq })
  })
}

export function renumberLog(log: ParsedLog, format: number, report: Report): ParsedLog {
  if (findSequenceBreak(log.rows) < 0) return log
  const numberedLog = { ...log, rows: renumberRows(log.rows, format, report).filter((row) => row !== undefined) }
  if (!isCount(log.header.seedLength)) return numberedLog
  return { ...numberedLog, header: { ...log.header, seedLength: countInheritedSeqs(numberedLog) } }
}

export const countInheritedSeqs = (log: ParsedLog) => sumSeqs(log.rows.slice(0, findFirstOwnRow(log)))
