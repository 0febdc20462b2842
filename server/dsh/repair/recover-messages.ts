/** Puts the messages that a migration dropped back into the newer generation. The rules then convert their shape. */
import { getMessageKey, matchMessageKeys } from '../diagnosis/message-keys.ts'

import { BOUNDARY_TYPES, type ParsedLog, pickKeys, type Row, withData, withEvent } from './rows.ts'

const listKeyedRows = (rows: Row[]) => rows.filter(({ event }) => getMessageKey(event) !== undefined)
const listKeys = (rows: Row[]) => rows.map(({ event }) => getMessageKey(event) ?? '')

/** The older log's seqs mean nothing in the newer one. */
function copyRow(row: Row): Row {
  const { type, time, data } = row.event
  const event = { type, seq: undefined, time, data, ...pickKeys(row.event, ['surfaceOp']) }
  return { ...withEvent(row, event), isInherited: undefined }
}

/** The title and a subagent's descriptor, if `newer` has none. */
function copyMissingMetadata(newer: ParsedLog, older: ParsedLog): Row[] {
  return ['subagent/descriptor', 'session/title'].flatMap((type) => {
    const hasType = ({ event }: Row) => event.type === type
    const row = newer.rows.some(hasType) ? undefined : older.rows.findLast(hasType)
    if (!row) return []
    return type === 'session/title'
      ? withData(copyRow(row), { messageSeqs: [], source: { kind: 'user' } })
      : copyRow(row)
  })
}

/** `older` must be free of repeated rows. */
export function recoverMessages(newer: ParsedLog, older: ParsedLog): ParsedLog {
  const [olderRows, newerRows] = [listKeyedRows(older.rows), listKeyedRows(newer.rows)]
  const matches = matchMessageKeys(listKeys(olderRows), listKeys(newerRows))
  const counterparts = new Map(olderRows.map((row, index) => [row, newerRows[matches[index] ?? -1]]))
  /** The lost rows, by the row of `newer` that they follow. The system prompt stays the first message. */
  const lostRows = new Map<Row | undefined, Row[]>()
  let anchor = newer.rows.find(({ event }) => event.type === 'system/message')
  let boundaries: Row[] = []
  for (const row of older.rows) {
    if (BOUNDARY_TYPES.has(row.event.type)) boundaries.push(row)
    if (!counterparts.has(row)) continue
    const counterpart = counterparts.get(row)
    if (counterpart) anchor = counterpart
    else {
      // The newer log has opened the first turn and step itself.
      const isFirst = row === olderRows[0] && anchor !== undefined
      lostRows.getOrInsert(anchor, []).push(...[...(isFirst ? [] : boundaries), row].map(copyRow))
    }
    boundaries = []
  }
  const rows = [undefined, ...newer.rows].flatMap((row) => [...(row ? [row] : []), ...(lostRows.get(row) ?? [])])
  return { ...newer, rows: [...rows, ...copyMissingMetadata(newer, older)], isResequenced: true }
}
