/** Makes each compaction one `start`, at most one `summary` with its checkpoint, and one `end`, within one turn. */
import { asRecord, isObject } from '../../../model/json.ts'
import type { Rule } from '../requirements.ts'
import {
  createRow,
  getData,
  getMessage,
  getSeq,
  hasFields,
  isName,
  type JsonObject,
  mergeFields,
  type Row,
  withData,
} from '../rows.ts'

const INCOMPLETE_ERROR = 'The compaction was interrupted.'

export const repairCompactions: Rule = (log, { needsLifecycle }, report) => {
  if (!needsLifecycle) return log
  const rows: Row[] = []
  let turn: unknown = null
  /** `isAbandoned`: the session was loaded again before it ended, which DSH accepts. */
  let open: { identity: JsonObject; hasSummary: boolean; isAbandoned?: boolean } | undefined

  function addRow(row: Row, fields: JsonObject): void {
    const isCorrect = hasFields(getData(row), fields)
    if (!isCorrect) report('compaction', row)
    rows.push(isCorrect ? row : withData(row, fields))
  }

  function closeCompaction(row: Row): void {
    if (!open) return
    report('compaction', row)
    const data = mergeFields(open.identity, { turn, error: open.hasSummary ? undefined : INCOMPLETE_ERROR })
    rows.push(createRow(row, 'compaction/end', data))
    open = undefined
  }

  function openCompaction(row: Row): JsonObject {
    closeCompaction(row)
    const { compactionId, sourceCommandId } = getData(row)
    const identity = { compactionId: isName(compactionId) ? compactionId : `repaired-${getSeq(row)}`, sourceCommandId }
    open = { identity, hasSummary: false }
    return identity
  }

  const endsCompaction = ({ event: { type } }: Row) =>
    ['compaction/start', 'compaction/summary', 'compaction/end', 'session/end-seed'].includes(type)

  for (const [index, row] of log.rows.entries()) {
    const { type, surfaceOp } = row.event
    const source = asRecord(getMessage(row).source)
    if (type === 'compaction/start') addRow(row, { ...openCompaction(row), turn })
    else if (type === 'compaction/summary') {
      if (!open || open.hasSummary) {
        report('compaction', row)
        const identity = openCompaction(row)
        rows.push(createRow(row, 'compaction/start', mergeFields(identity, { turn })))
      }
      addRow(row, open?.identity ?? {})
      if (open) open.hasSummary = true
    } else if (type === 'compaction/end') {
      const error = open?.hasSummary ? {} : { error: getData(row).error ?? INCOMPLETE_ERROR }
      if (open) addRow(row, { ...open.identity, turn, ...error })
      else report('unpaired-event', row)
      open = undefined
    } else if (type === 'user/message' && isObject(surfaceOp) && source.plugin === 'compact') {
      const isCorrect = open && hasFields(source, open.identity)
      const correctSource = open ? mergeFields(source, open.identity) : { kind: 'plugin', plugin: 'compact-checkpoint' }
      addRow(row, isCorrect ? {} : { source: correctSource })
    } else {
      if (type === 'session/end-seed') open = undefined
      if (type === 'turn/start' || type === 'turn/end') {
        if (open) open.isAbandoned ??= log.rows.slice(index).find(endsCompaction)?.event.type === 'session/end-seed'
        if (!open?.isAbandoned) closeCompaction(row)
        turn = type === 'turn/start' ? getData(row).turn : null
      }
      rows.push(row)
    }
  }
  return { ...log, rows }
}
