/** The events that only keep DSH's books: titles, retries, commands, dispatches and delivery markers. */
import type { SessionFormatArtifact } from '@deepseek-ai/dsh-session-format'
import { assertReleasedArtifactRelationships } from '@deepseek-ai/dsh-session-format-v0-to-v1'
import { asArray, asRecord } from '../../../model/json.ts'
import { isAccepted } from '../probes.ts'
import { countInheritedSeqs } from '../renumber.ts'
import type { Rule } from '../requirements.ts'
import { BOUNDARY_TYPES, getData, getSeq, isChunk, mapRows, type RawEvent, type Row, withData } from '../rows.ts'

const REMOVABLE_TYPES = new Set([
  'llm/retry',
  'llm/retry-started',
  'command/run',
  'command/done',
  'request/context',
  'tool/code-dispatch',
  'tool/code-dispatch-start',
  'session/title-llm-request',
  'session-log-deepseek/delivery-accepted',
])
/** The validator needs these to judge the others. */
const CONTEXT_TYPES = new Set([...BOUNDARY_TYPES, 'request/header'])

/** A title cites the human prompts that it came from, and none exactly if the user wrote it. */
export const repairTitles: Rule = (log, { needsLifecycle }, report) => {
  if (!needsLifecycle) return log
  const promptSeqs = new Set<unknown>()
  return mapRows(log, (row) => {
    const { messageSeqs, source } = getData(row)
    const isByUser = asRecord(source).kind === 'user'
    if (row.event.type === 'user/message' && isByUser) promptSeqs.add(getSeq(row))
    if (row.event.type !== 'session/title') return row
    const validSeqs = isByUser ? [] : [...new Set(asArray(messageSeqs))].filter((seq) => promptSeqs.has(seq))
    const isValid = Array.isArray(messageSeqs) && validSeqs.length === messageSeqs.length
    if (isValid && isByUser === !validSeqs.length) return row
    report('title', row)
    return withData(row, { messageSeqs: validSeqs, ...(!validSeqs.length && { source: { kind: 'user' } }) })
  })
}

/** Returns the type under which the validator, which is that of formats 0 to 2, knows `row`. */
function getValidatedType({ event: { type } }: Row, format: number): string {
  if (format >= 3 && type.includes('-dispatch')) return type.includes('/ptc-') ? type.replace('/ptc-', '/code-') : ''
  return format >= 4 && type === 'session/title-llm-request' ? '' : type
}

export const removeUnpairedEvents: Rule = (log, { needsLifecycle, format, isExact }, report) => {
  if (!needsLifecycle) return log
  const eventsBySeq: RawEvent[] = []
  const checkedRows = new Map<Row, RawEvent>()
  for (const row of log.rows) {
    if (isChunk(row.event)) continue
    const type = getValidatedType(row, format)
    eventsBySeq[getSeq(row)] = row.event
    if (REMOVABLE_TYPES.has(type) || CONTEXT_TYPES.has(type)) checkedRows.set(row, { ...row.event, type })
  }
  // The validator names no event in a structured way, so the iterator records the one at which it throws.
  let currentRow: Row | undefined
  function* iterateEvents() {
    for (const [row, event] of checkedRows) {
      currentRow = row
      yield event
    }
  }
  const artifact = {
    header: log.header,
    inheritedEventCount: countInheritedSeqs(log),
    events: Object.assign(eventsBySeq, { [Symbol.iterator]: iterateEvents }),
  } as unknown as SessionFormatArtifact
  const removedRows = new Set<Row>()
  while (!isAccepted(() => assertReleasedArtifactRelationships(artifact, { preservedSourceTitleRequestText: true }))) {
    if (!currentRow || CONTEXT_TYPES.has(currentRow.event.type)) break
    removedRows.add(currentRow)
    checkedRows.delete(currentRow)
  }
  return mapRows(log, (row) => {
    const { sourceEventSeq } = getData(row)
    const citesChunk = isExact && row.event.type === 'command/done' && sourceEventSeq !== undefined
    if (!removedRows.has(row) && !(citesChunk && !eventsBySeq[sourceEventSeq as number])) return row
    report('unpaired-event', row)
    return []
  })
}
