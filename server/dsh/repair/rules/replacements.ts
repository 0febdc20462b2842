/** How each message enters the surface, and which events it cites. */

import { isDeepStrictEqual } from 'node:util'
import { asArray, asRecord, isObject } from '../../../model/json.ts'
import type { Report } from '../findings.ts'
import { areEarlierSeqs, expandSeqRanges, hasSeqRanges } from '../references.ts'
import type { Requirements, Rule } from '../requirements.ts'
import {
  createPluginSource,
  createTextBlock,
  getData,
  getMessage,
  getSeq,
  isCount,
  isMessageType,
  isPacked,
  type JsonObject,
  mapRows,
  type Row,
  withData,
  withEnvelope,
} from '../rows.ts'
import { createReplaceOp, Surface } from '../surface.ts'

const isAdded = (row: Row | undefined, type: string) => row?.event.type === type && row.origin === undefined

/** Returns the messages that `range` covers. If an end is gone, the `citedSeqs` that remain say where it was. */
function findShadowedRows(surface: Surface, range: unknown, citedSeqs: unknown, type: string): Row[] {
  const { rows } = surface
  let [startIndex, endIndex] = surface.findEnds(range)
  if (startIndex < 0 || endIndex < startIndex) {
    const cited = new Set(expandSeqRanges(citedSeqs))
    const isCovered = (row: Row, index: number) => cited.has(getSeq(row)) || index === startIndex || index === endIndex
    ;[startIndex, endIndex] = [rows.findIndex(isCovered), rows.findLastIndex(isCovered)]
    if (startIndex < 0) return []
  }
  if (type !== 'tool/result' && type !== 'compaction/prune') {
    // A call or a result that a rule added is replaced together with its counterpart.
    while (isAdded(rows[startIndex - 1], 'assistant/message')) startIndex--
    while (isAdded(rows[endIndex + 1], 'tool/result')) endIndex++
  }
  const coversSystemPrompt = startIndex === 0 && rows[0]?.event.type === 'system/message'
  if (!coversSystemPrompt) return rows.slice(startIndex, endIndex + 1)
  return type === 'system/message' ? rows.slice(0, 1) : rows.slice(1, endIndex + 1)
}

/** A replacement of a result may differ from it only in its content. */
function copyResultData(original: Row, replacement: Row, format: number): JsonObject {
  const getBlock = (row: Row) => asRecord(asArray(getMessage(row).content)[0])
  const content =
    format >= 4 ? getMessage(replacement).content : [{ ...getBlock(original), content: getBlock(replacement).content }]
  return { ...getData(original), message: { ...getMessage(original), content } }
}

/** From format 2 an assistant message cannot cite what it replaces, so the same edit is made by a user message. */
function convertToUserMessage(row: Row, format: number): Row {
  const { id, content } = getMessage(row)
  const textBlocks = asArray(content).filter((block) => asRecord(block).type === 'text')
  const source = createPluginSource('dsh-attic', format)
  const data = { id, role: 'user', content: textBlocks.length ? textBlocks : [createTextBlock('[removed]')], source }
  return withEnvelope(row, { type: 'user/message', data })
}

function repairReplacement(row: Row, surface: Surface, { format, isExact }: Requirements): Row {
  const { type, surfaceOp, sourceEventSeqs } = row.event
  const shadowedRows = findShadowedRows(surface, surfaceOp, sourceEventSeqs, type)
  const [original] = shadowedRows
  if (!original || (type === 'tool/result' && (shadowedRows.length > 1 || original.event.type !== type)))
    return withEnvelope(row, { surfaceOp: 'append', sourceEventSeqs: undefined })
  const seqs = shadowedRows.map(getSeq)
  const citedSeqs = new Set(expandSeqRanges(sourceEventSeqs))
  const uncitedSeqs = seqs.filter((seq) => !citedSeqs.has(seq))
  const citedRow = withEnvelope(row, {
    surfaceOp: createReplaceOp(seqs, format),
    ...(uncitedSeqs.length && { sourceEventSeqs: [...citedSeqs, ...uncitedSeqs] }),
    ...(type === 'tool/result' && { data: copyResultData(original, row, format) }),
  })
  return type === 'assistant/message' && (isExact || format >= 2) ? convertToUserMessage(citedRow, format) : citedRow
}

function repairCitations(row: Row, rowsBySeq: Map<number, Row>, requirements: Requirements, report: Report): Row {
  const { event } = row
  if (event.sourceEventSeqs === undefined) return row
  const { format, isExact, allowsSeqRanges } = requirements
  const isAnswer = event.type === 'assistant/message'
  const seqs = expandSeqRanges(event.sourceEventSeqs)
  // The migration merges chunks into their message, so only that message may cite them.
  const isCitable = (seq: unknown): seq is number =>
    isCount(seq) && seq < getSeq(row) && (isAnswer ? format <= 1 : !isExact || rowsBySeq.has(seq))
  const mayBeEmpty = isAnswer && format <= 1
  const isValid =
    Array.isArray(event.sourceEventSeqs) &&
    areEarlierSeqs(seqs, getSeq(row)) &&
    seqs.every(isCitable) &&
    (seqs.length > 0 || mayBeEmpty) &&
    (!hasSeqRanges(event) ||
      (allowsSeqRanges &&
        isDeepStrictEqual(
          seqs,
          seqs.toSorted((a, b) => a - b),
        )))
  if (isValid) return row
  report('reference', row)
  const validSeqs = [...new Set(seqs.filter(isCitable))]
  return withEnvelope(row, { sourceEventSeqs: validSeqs.length || mayBeEmpty ? validSeqs : undefined })
}

function repairShadowedSpan(row: Row, surface: Surface, report: Report): Row | Row[] {
  const { shadowedRange, shadowedSeqs } = getData(row)
  const seqs = findShadowedRows(surface, shadowedRange, shadowedSeqs, row.event.type).map(getSeq)
  const { start, end } = asRecord(shadowedRange)
  if (seqs.length && isDeepStrictEqual([seqs, seqs[0], seqs.at(-1)], [shadowedSeqs, start, end])) return row
  report(seqs.length ? 'replacement' : 'unpaired-event', row)
  // DSH subtracts `shadowedTokenCount` from its own estimate, and rejects the log if the result is negative.
  const span = { shadowedRange: { start: seqs[0], end: seqs.at(-1) }, shadowedSeqs: seqs, shadowedTokenCount: 0 }
  return seqs.length ? withData(row, span) : []
}

export const repairReplacements: Rule = (log, requirements, report) => {
  const { format, needsLifecycle } = requirements
  const surface = new Surface()
  const rowsBySeq = new Map<number, Row>()
  return mapRows(log, (originalRow) => {
    let row = originalRow
    const { type, surfaceOp } = row.event
    if (type === 'assistant/chunk' || isPacked(row.event)) return row
    rowsBySeq.set(getSeq(row), row)
    if (needsLifecycle && (type === 'compaction/summary' || type === 'compaction/prune'))
      return repairShadowedSpan(row, surface, report)
    if (!isMessageType(type, format)) return row
    const { headerSeq } = getData(row)
    if (type === 'developer/message' && headerSeq !== undefined) {
      if (rowsBySeq.get(headerSeq as number)?.event.type !== 'request/header') {
        report('unpaired-event', row)
        return []
      }
    }
    if (isObject(surfaceOp)) {
      const repairedRow = repairReplacement(row, surface, requirements)
      if (!isDeepStrictEqual(repairedRow.event, row.event)) {
        report('replacement', row)
        row = repairedRow
      }
    } else if (surfaceOp !== 'append') {
      report('message-field', row, { field: 'surfaceOp' })
      row = withEnvelope(row, { surfaceOp: 'append' })
    }
    row = repairCitations(row, rowsBySeq, requirements, report)
    surface.addMessage(row)
    return row
  })
}
