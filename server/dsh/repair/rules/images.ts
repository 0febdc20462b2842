/**
 * DSH reads every image that the model still sees for each request, and fails if one is missing, altered, or not of
 * the type and size that its reference states.
 */
import { asArray, asRecord, asString } from '../../../model/json.ts'
import { parseAttachmentDigest } from '../../attachments.ts'
import type { Rule } from '../requirements.ts'
import { createTextBlock, getMessage, hasFields, mapRows, withMessage } from '../rows.ts'
import { findVisibleRows } from '../surface.ts'

export const repairImages: Rule = (log, { format, findImage }, report) => {
  const visibleRows = findVisibleRows(log.rows, format)
  return mapRows(log, (row) => {
    let isChanged = false
    function repairBlock(value: unknown): unknown {
      const block = asRecord(value)
      if (block.type === 'tool-result' && Array.isArray(block.content))
        return { ...block, content: block.content.map(repairBlock) }
      if (block.type !== 'image') return value
      const attachment = asRecord(block.attachment)
      const id = asString(attachment.attachmentId) ?? ''
      const digest = parseAttachmentDigest(id)
      const properties = digest ? findImage(digest) : undefined
      if (properties && hasFields(attachment, properties)) return value
      const name = asString(attachment.name) || id
      report(properties ? 'image-properties' : 'image', row, { name })
      isChanged = true
      if (properties) return { ...block, attachment: { ...attachment, ...properties } }
      return createTextBlock(`[The image ${name} is no longer available.]`)
    }
    if (!visibleRows.has(row)) return row
    const content = asArray(getMessage(row).content).map(repairBlock)
    return isChanged ? withMessage(row, { ...getMessage(row), content }) : row
  })
}
