/** Makes seqs dense after rows were lost, written twice or out of order, or appended by two writers. */
import type { Report } from '../findings.ts'
import { findSequenceBreak, renumberRows } from '../renumber.ts'
import type { Rule } from '../requirements.ts'
import { countSeqs, getFirstSeq, getSeq, getTime, isCount, type Row } from '../rows.ts'

interface Writer {
  rows: Row[]
  nextSeq: number
}

/** Beyond this many, a row that repeats a seq stays with the current writer. */
const MAX_WRITER_COUNT = 64

/** DSH writes one of these first when it loads a session or receives a prompt. */
const isWriterStart = ({ event }: Row) => ['session/end-seed', 'agent/inbox/spliced', 'turn/start'].includes(event.type)

const isAscending = (values: number[]) => values.every((value, index) => value >= (values[index - 1] ?? value))

/** Returns the rows of each writer, in the order of their first rows. */
function groupByWriter(rows: Row[]): Row[][] {
  let writer: Writer = { rows: [], nextSeq: 0 }
  const writers = [writer]
  for (const row of rows) {
    const seq = getFirstSeq(row.event)
    if (isCount(seq) && seq !== writer.nextSeq) {
      const resumedWriter = writers.findLast(({ nextSeq }) => nextSeq === seq)
      if (resumedWriter) writer = resumedWriter
      else if (seq < writer.nextSeq && writers.length < MAX_WRITER_COUNT && isWriterStart(row)) {
        writer = { rows: [], nextSeq: seq }
        writers.push(writer)
      }
    }
    writer.rows.push(row)
    writer.nextSeq = (isCount(seq) ? seq : writer.nextSeq) + countSeqs(row.event)
  }
  return writers.map((each) => each.rows)
}

/** Splits one writer's rows into turns, each with the rows that precede it. A title between turns ends a segment too. */
function splitIntoSegments(rows: Row[]): Row[][] {
  const segments: Row[][] = [[]]
  let isTurnOpen = false
  for (const row of rows) {
    const { type } = row.event
    segments.at(-1)?.push(row)
    if (type === 'turn/start' || type === 'turn/end') isTurnOpen = type === 'turn/start'
    if (!isTurnOpen && (type === 'turn/end' || type === 'session/title')) segments.push([])
  }
  return segments.filter(({ length }) => length)
}

/** Keeps each turn's rows together, and orders the turns of all writers by their start. */
function separateTurns(rows: Row[], format: number, report: Report): Row[] {
  const writerRows = groupByWriter(rows)
  const indexesByRow = new Map(rows.map((row, index) => [row, index]))
  const sortKeys = writerRows.flatMap(splitIntoSegments).flatMap((segment) => {
    const start = segment.find(({ event }) => event.type === 'turn/start') ?? (segment[0] as Row)
    return segment.map(() => indexesByRow.get(start) as number)
  })
  if (isAscending(sortKeys)) return writerRows.flat()
  // A reference is unambiguous only while its writer's rows are consecutive, so the seqs are made unique first.
  return renumberRows(writerRows.flat(), format, report)
    .map((row, index) => ({ row, sortKey: sortKeys[index] as number }))
    .sort((a, b) => a.sortKey - b.sortKey)
    .flatMap(({ row }) => row ?? [])
}

export const repairNumbering: Rule = (log, { format }, report) => {
  if (findSequenceBreak(log.rows) < 0) return log
  // A batch that was written twice repeats whole runs of rows. Two writers can also agree on single rows, such as a
  // `turn/start` in the same millisecond, which the turn rule adds again.
  const rowsBySeq = new Map<unknown, Row[]>()
  const rows = log.rows.filter((row) => {
    const earlierRows = rowsBySeq.getOrInsert(getFirstSeq(row.event), [])
    const isRepeated = earlierRows.some(({ line }) => line && row.line?.equals(line))
    if (isRepeated) report('repeated-event', row)
    else if (earlierRows.length < MAX_WRITER_COUNT) earlierRows.push(row)
    return !isRepeated
  })
  const brokenRow = rows[findSequenceBreak(rows)]
  if (brokenRow) report('sequence', brokenRow)
  // Rows that were only written out of order need no other change.
  const sortedRows = rows.toSorted((a, b) => getSeq(a) - getSeq(b))
  if (findSequenceBreak(sortedRows) < 0 && isAscending(sortedRows.map(getTime))) return { ...log, rows: sortedRows }
  return {
    ...log,
    rows: separateTurns(rows, format, report),
    isResequenced: log.isResequenced || brokenRow !== undefined,
  }
}
