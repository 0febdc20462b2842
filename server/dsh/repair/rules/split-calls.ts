/**
 * A replacement can hide a tool call and not its result, or the reverse. The log is valid, but a provider rejects what
 * the model sees. The half that is still visible is replaced by its content, with an event at the end of the log.
 */
import { asArray, asRecord, isObject } from '../../../model/json.ts'
import type { Rule } from '../requirements.ts'
import { createPluginSource, createRow, createTextBlock, getMessage, getSeq, type Row } from '../rows.ts'
import { createReplaceOp, findVisibleRows } from '../surface.ts'
import { getResultBody, isCallBlock, listResultCallIds } from './call-group.ts'

type Span = [Row, ...Row[]]

const isReplacement = ({ event }: Row) => isObject(event.surfaceOp)

/** Each span is a result without a call, or an answer with an unanswered call and the results that it has. */
function findUnpairedSpans(visibleRows: Row[], format: number): Span[] {
  const spans: Span[] = []
  let group: { span: Span; pendingIds: Set<unknown> } | undefined
  for (const row of visibleRows) {
    const { type } = row.event
    if (type === 'tool/result' && group?.pendingIds.delete(listResultCallIds(row, format)[0])) {
      group.span.push(row)
      continue
    }
    if (group?.pendingIds.size) spans.push(group.span)
    if (type === 'tool/result') spans.push([row])
    const calls = type === 'assistant/message' ? asArray(getMessage(row).content).filter(isCallBlock) : []
    group = { span: [row], pendingIds: new Set(calls.map((call) => asRecord(call).id)) }
  }
  // DSH adds the results of an interrupted last step itself.
  return group?.pendingIds.size && isReplacement(group.span[0]) ? [...spans, group.span] : spans
}

function createReplacement(span: Span, lastRow: Row, format: number): Row {
  const blocks = span
    .flatMap((row) =>
      asArray((row.event.type === 'tool/result' ? getResultBody(row, format) : getMessage(row)).content),
    )
    .filter((block) => ['text', 'image'].includes(asRecord(block).type as string))
  const seqs = span.map(getSeq)
  const message = {
    id: `repaired-replacement-${getSeq(lastRow)}-${seqs[0]}`,
    role: 'user',
    content: [createTextBlock('[The remainder of a tool call that was partly removed from the context.]'), ...blocks],
    source: createPluginSource('dsh-attic', format),
  }
  return createRow(lastRow, 'user/message', message, {
    surfaceOp: createReplaceOp(seqs, format),
    sourceEventSeqs: seqs,
  })
}

export const repairSplitCalls: Rule = (log, { format }, report) => {
  if (!log.rows.some(isReplacement)) return log
  const spans = findUnpairedSpans([...findVisibleRows(log.rows, format)], format)
  for (const [firstRow] of spans) report('split-call', firstRow)
  const lastRow = log.rows.at(-1) as Row
  return { ...log, rows: [...log.rows, ...spans.map((span) => createReplacement(span, lastRow, format))] }
}
