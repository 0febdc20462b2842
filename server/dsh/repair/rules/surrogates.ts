/** Text that was cut inside an emoji ends in half a surrogate pair, and providers reject a request that holds one. */
import { asRecord, isObject } from '../../../model/json.ts'
import type { Rule } from '../requirements.ts'
import { getData, getMessage, isMessageType, mapRows, withData, withMessage } from '../rows.ts'
import { findVisibleRows } from '../surface.ts'

const isWellFormed = (value: unknown): boolean =>
  typeof value === 'string' ? value.isWellFormed() : Object.values(asRecord(value)).every(isWellFormed)

function toWellFormed(value: unknown): unknown {
  if (typeof value === 'string') return value.toWellFormed()
  if (Array.isArray(value)) return value.map(toWellFormed)
  if (!isObject(value)) return value
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, toWellFormed(member)]))
}

export const replaceLoneSurrogates: Rule = (log, { format }, report) => {
  if (
    findVisibleRows(log.rows, format)
      .values()
      .every((row) => isWellFormed(getMessage(row).content))
  )
    return log
  // Replaced messages change too, so that every `tool/call` still equals the call in its assistant message.
  return mapRows(log, (row) => {
    const json = getData(row).arguments
    if (row.event.type === 'tool/call' && !isWellFormed(json)) return withData(row, { arguments: toWellFormed(json) })
    const message = getMessage(row)
    if (!isMessageType(row.event.type, format) || isWellFormed(message.content)) return row
    report('surrogate', row)
    return withMessage(row, { ...message, content: toWellFormed(message.content) })
  })
}
