/** The safety check of a repair, independent of its rules: no text of a prompt, an answer or a result may be lost. */
import { asRecord } from '../../model/json.ts'
import { CONVERSATION_TYPES, getData, isAppended, isPlaceholderResult, type Row } from './rows.ts'

function listTexts(content: unknown): string[] {
  if (typeof content === 'string') return [content]
  if (Array.isArray(content)) return content.flatMap(listTexts)
  const { type, text, content: innerContent } = asRecord(content)
  if (type === 'tool-result') return listTexts(innerContent)
  return (type === 'text' || type === 'reasoning') && typeof text === 'string' ? [text] : []
}

function listConversationTexts(rows: Row[]): string[] {
  const isMessage = (row: Row) => CONVERSATION_TYPES.has(row.event.type) && isAppended(row, row.event.type)
  return rows
    .filter((row) => isMessage(row) && !isPlaceholderResult(row))
    .flatMap((row) => listTexts(getData(row).content ?? asRecord(getData(row).message).content))
    .map((text) => text.toWellFormed())
}

export const keepsEveryText = (originalRows: Row[], repairedRows: Row[]) =>
  new Set(listConversationTexts(originalRows)).isSubsetOf(new Set(listConversationTexts(repairedRows)))
