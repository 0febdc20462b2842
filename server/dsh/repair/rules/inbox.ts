/** DSH replays the edits to its queue of prompts when it continues a session. Each must fit the queue as it was. */
import { asArray, asRecord } from '../../../model/json.ts'
import type { Rule } from '../requirements.ts'
import { createRow, findFirstOwnRow, getData, isCount, mapRows, type Row, withData } from '../rows.ts'

export const repairInbox: Rule = (log, _requirements, report) => {
  const pendingIds = new Map<unknown, unknown[]>([
    ['next-turn', []],
    ['next-step', []],
  ])
  const firstOwnIndex = findFirstOwnRow(log)
  const deliveredIds = new Set<unknown>()
  let isDamaged = log.isResequenced

  function repairSplice(row: Row): Row | Row[] {
    const { target, start, removedCount = 0, inserted } = getData(row)
    const ids = pendingIds.get(target)
    const validStart = Math.min(isCount(start) ? start : 0, ids?.length ?? 0)
    const removedIds = ids?.splice(validStart, isCount(removedCount) ? removedCount : 0) ?? []
    const otherIds = new Set([...pendingIds.values()].flat())
    const messages = asArray(inserted).filter((message) => {
      const { id } = asRecord(message)
      return message !== null && !otherIds.has(id) && otherIds.add(id)
    })
    ids?.splice(validStart, 0, ...messages.map((message) => asRecord(message).id))
    const isComplete = Array.isArray(inserted) && messages.length === inserted.length
    if (ids && isComplete && validStart === start && removedIds.length === (removedCount ?? 0)) return row
    report('inbox', row)
    isDamaged = true
    if (!ids) return []
    return withData(row, { start: validStart, removedCount: removedIds.length || undefined, inserted: messages })
  }

  const repairedLog = mapRows(log, (row, index) => {
    if (row.event.type === 'user/message') deliveredIds.add(getData(row).id)
    return row.event.type === 'agent/inbox/spliced' && index >= firstOwnIndex ? repairSplice(row) : row
  })
  // If the edit that took a prompt from the queue is lost, DSH would send that prompt again.
  const lastRow = log.rows.at(-1) as Row
  for (const [target, ids] of isDamaged ? pendingIds : []) {
    for (const [start, id] of [...ids.entries()].reverse()) {
      if (!deliveredIds.has(id)) continue
      const removal = createRow(lastRow, 'agent/inbox/spliced', { target, start, removedCount: 1, inserted: [] })
      report('inbox', { ...removal, origin: lastRow.origin })
      repairedLog.rows.push(removal)
    }
  }
  return repairedLog
}
