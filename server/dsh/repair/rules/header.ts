/** The header's fields, and its account of what the session inherited. */
import { asString, asTimestamp } from '../../../model/json.ts'
import { countInheritedSeqs } from '../renumber.ts'
import type { Rule } from '../requirements.ts'
import {
  getTime,
  isCount,
  isInheritanceMarker,
  type JsonObject,
  listOtherKeys,
  mergeFields,
  omitKeys,
} from '../rows.ts'

const RETIRED_KEYS = ['sandboxMode', 'approvalPolicy']
const isTimestamp = (value: unknown) => isCount(value) && asTimestamp(value) !== undefined

export const repairHeader: Rule = (log, { format, isExact }, report) => {
  const { header, rows } = log
  const { createdAt, origin, delegationDepth, seedLength, isSeeded } = header
  const isValidOrigin = origin === 'subagent' || (origin === 'side' && format >= 4)
  const validFields: JsonObject = {
    version: format,
    createdAt: [createdAt, ...rows.slice(0, 1).map(getTime), 0].find(isTimestamp),
    parentSession: asString(header.parentSession),
    origin: isValidOrigin ? origin : undefined,
    delegationDepth: isCount(delegationDepth) ? delegationDepth : Number(origin === 'subagent'),
    agentPreset: asString(header.agentPreset),
    ...(format >= 2 ? { isSeeded: isSeeded === true } : { seedLength: isCount(seedLength) ? seedLength : undefined }),
  }
  const otherKeys = listOtherKeys(header, ['type', 'id', 'cwd', ...Object.keys(validFields)])
  const rejectedKeys = otherKeys.filter((key) => isExact || format > 0 || RETIRED_KEYS.includes(key))
  const invalidKeys = [
    ...Object.keys(validFields).filter((key) => !Object.is(validFields[key], header[key])),
    ...rejectedKeys,
  ]
  for (const field of invalidKeys) report('header-field', undefined, { field })
  return invalidKeys.length ? { ...log, header: mergeFields(omitKeys(header, rejectedKeys), validFields) } : log
}

export const repairSeed: Rule = (log, { format, isExact }, report) => {
  const { header, rows } = log
  if (format <= 1 && (!isExact || header.seedLength === undefined)) return log
  const [key, value] =
    format <= 1 ? ['seedLength', countInheritedSeqs(log)] : ['isSeeded', rows.some(isInheritanceMarker)]
  if (header[key] === value) return log
  report('seed')
  return { ...log, header: { ...header, [key]: value } }
}
