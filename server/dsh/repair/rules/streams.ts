/** The migration demands that an assistant message has either all chunks of its attempt, which add up to it, or none. */
import { isDeepStrictEqual } from 'node:util'
import { AssistantStreamAccumulator } from 'dsh-llm-0.1.5'
import { asArray, asRecord } from '../../../model/json.ts'
import { isStreamConsistent } from '../../diagnosis/streams.ts'
import type { Report } from '../findings.ts'
import { isAccepted, isMigratable } from '../probes.ts'
import { expandSeqRanges } from '../references.ts'
import type { Rule } from '../requirements.ts'
import {
  countSeqs,
  endsAttempt,
  getData,
  getMessage,
  getSeq,
  isChunk,
  isPacked,
  mapRows,
  omitKeys,
  type ParsedLog,
  type Row,
  withEnvelope,
  withMessage,
} from '../rows.ts'

const listSeqs = (rows: Row[]) =>
  rows.flatMap((row) => Array.from({ length: countSeqs(row.event) }, (_, index) => getSeq(row) + index))

/** Throws if the migration rejects the chunk. */
function embedChunk(row: Row): unknown {
  const { type, time, time0 } = row.event
  if (isPacked(row.event)) return { type, time0, ...omitKeys(getData(row), ['turn', 'step']) }
  const accumulator = new AssistantStreamAccumulator()
  accumulator.push({ time, chunk: getData(row).chunk } as never)
  return accumulator.snapshot()[0]
}

/** Returns the chunks as format 2 embeds them, or undefined if the migration rejects one. */
function embedChunks(rows: Row[]): unknown[] | undefined {
  const stream: unknown[] = []
  const attempt = { type: 'assistant/attempt', data: { turn: 1, step: 1, stream } }
  const isEmbedded = rows.every((row) => isAccepted(() => stream.push(embedChunk(row))))
  return isEmbedded && isMigratable(attempt, 2) && isStreamConsistent(attempt) ? stream : undefined
}

function repairCitedChunks(message: Row, chunkRows: Row[], stream: unknown[] | undefined, report: Report): Row {
  const { sourceEventSeqs } = message.event
  const citedSeqs = expandSeqRanges(sourceEventSeqs)
  if (!citedSeqs.length && (Array.isArray(sourceEventSeqs) || !stream)) return message
  const isConsistent = stream && isStreamConsistent({ ...message.event, data: { ...getData(message), stream } })
  const seqs = isConsistent ? listSeqs(chunkRows) : []
  if (seqs.length && isDeepStrictEqual(seqs, citedSeqs)) return message
  report('stream', message)
  return withEnvelope(message, { sourceEventSeqs: seqs })
}

function repairAttempts(log: ParsedLog, report: Report): ParsedLog {
  const replacedRows = new Map<Row, Row | Row[]>()
  let chunkRows: Row[] = []
  let isFinished = false

  function endAttempt(message?: Row): void {
    const [firstRow] = chunkRows
    const stream = firstRow && embedChunks(chunkRows)
    if (firstRow && !stream) report('stream', firstRow)
    // The inherited part may not end inside an attempt, so it grows to the attempt's end.
    const inherit = (row: Row) => (firstRow?.isInherited && stream ? { ...row, isInherited: true } : row)
    for (const row of chunkRows) replacedRows.set(row, stream ? inherit(row) : [])
    if (message) replacedRows.set(message, inherit(repairCitedChunks(message, chunkRows, stream, report)))
    ;[chunkRows, isFinished] = [[], false]
  }

  for (const row of log.rows) {
    if (isChunk(row.event)) {
      if (isFinished) endAttempt()
      chunkRows.push(row)
      isFinished = asRecord(getData(row).chunk).type === 'finish'
    } else if (endsAttempt(row.event)) endAttempt(row.event.type === 'assistant/message' ? row : undefined)
  }
  endAttempt()
  return mapRows(log, (row) => replacedRows.get(row) ?? row)
}

export const repairStreams: Rule = (log, { format, isExact }, report) => {
  if (!isExact) return log
  if (format <= 1) return repairAttempts(log, report)
  return mapRows(log, (row) => {
    if (!asArray(getData(row).stream).length || isStreamConsistent(row.event)) return row
    report('stream', row)
    return row.event.type === 'assistant/attempt' ? [] : withMessage(row, getMessage(row))
  })
}
