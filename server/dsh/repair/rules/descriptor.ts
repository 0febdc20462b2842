/** A subagent's descriptor. 0.1.0 calls the subagent corrupt unless it has version 2, and the migration needs 3. */

import { isDeepStrictEqual } from 'node:util'
import { asArray, asRecord, asString, isObject } from '../../../model/json.ts'
import type { Rule } from '../requirements.ts'
import {
  createRow,
  findFirstOwnRow,
  getData,
  type JsonObject,
  mapRows,
  mergeFields,
  type Row,
  withEnvelope,
} from '../rows.ts'

const isDescriptor = ({ event }: Row) => event.type === 'subagent/descriptor'

function toVersion2(data: JsonObject): JsonObject {
  const label = asString(data.label)
  const base = { version: 2, mode: 'one-shot', provider: asString(data.provider) ?? 'spawn' }
  if (data.mode !== 'continuable') return mergeFields(base, { label })
  const listNames = (key: string) => {
    const names = asRecord(data.toolFilter)[key]
    return names === undefined ? undefined : asArray(names).filter((name) => typeof name === 'string')
  }
  const toolFilter = mergeFields({}, { allow: listNames('allow'), deny: listNames('deny') })
  return mergeFields(base, {
    mode: data.mode,
    label: label ?? '',
    agentProvider: asString(data.agentProvider),
    agentModel: asString(data.agentModel),
    persona: asString(data.persona),
    toolFilter: isObject(data.toolFilter) && Object.keys(toolFilter).length ? toolFilter : undefined,
  })
}

export const repairDescriptor: Rule = (log, { descriptorVersion, isExact }, report) => {
  const firstOwnIndex = findFirstOwnRow(log)
  const lastRow = log.rows.at(-1)
  const isLost = log.isResequenced && log.header.origin === 'subagent' && !log.rows.some(isDescriptor)
  if (isLost && lastRow && descriptorVersion) {
    report('descriptor', undefined, { expectedVersion: descriptorVersion })
    const descriptor = createRow(lastRow, 'subagent/descriptor', { ...toVersion2({}), version: descriptorVersion })
    return { ...log, rows: [...log.rows, descriptor] }
  }
  return mapRows(log, (row, index) => {
    if (!isDescriptor(row) || !descriptorVersion) return row
    const data = getData(row)
    const isReadAsVersion2 = descriptorVersion === 2 && log.header.origin === 'subagent' && index >= firstOwnIndex
    const validData = isReadAsVersion2 ? toVersion2(data) : isExact ? { ...data, version: 3 } : data
    if (isDeepStrictEqual(validData, data)) return row
    report('descriptor', row, { expectedVersion: validData.version as number })
    return withEnvelope(row, { data: validData })
  })
}
