/** Upgrades the shapes of pre-release builds as DSH does on reading. They are no damage, so nothing is reported. */
import { type SessionFormatEvent, SessionFormatEventCollector } from '@deepseek-ai/dsh-session-format'
import { sessionFormatV0ToV1 } from '@deepseek-ai/dsh-session-format-v0-to-v1'
import { asRecord } from '../../../model/json.ts'
import { isAccepted } from '../probes.ts'
import type { Rule } from '../requirements.ts'
import { CONVERSATION_TYPES, getData, getMessage, isChunk, mapRows, type Row, withEvent } from '../rows.ts'

function mayBeLegacy(row: Row): boolean {
  const { type } = row.event
  const data = getData(row)
  if (CONVERSATION_TYPES.has(type)) return getMessage(row).id === undefined
  if (type === 'turn/end') return ['aborted', 'disposed', 'error'].includes(asRecord(data.reason).kind as string)
  if (type === 'llm/retry') return data.retryId === undefined
  if (type.startsWith('compact')) return data.compactionId === undefined
  return type === 'steering/message' || 'trigger' in data || 'messagePrefix' in asRecord(data.header)
}

export const upgradeLegacyShapes: Rule = (log, { format }) => {
  if (format !== 0 || !log.rows.some(mayBeLegacy)) return log
  const header = { id: String(log.header.id), createdAt: 0, isSeeded: false, delegationDepth: 0 }
  const stage = sessionFormatV0ToV1.createStage({
    sourceHeader: { ...header, version: 0 },
    targetHeader: { ...header, version: 1 },
    sourceInheritedEventCount: 0,
    sourceKind: 'decoded',
  })
  return mapRows(log, (row) => {
    if (isChunk(row.event)) return row
    const collector = new SessionFormatEventCollector()
    isAccepted(() => stage.transformEvent(row.event as SessionFormatEvent, collector))
    const [event = row.event] = collector.values
    return event === row.event ? row : withEvent(row, event)
  })
}
