/** The fields in which an event refers to earlier events by seq. */

import { isDeepStrictEqual } from 'node:util'
import { asArray, asRecord, isObject } from '../../model/json.ts'
import { hasFields, isCount, type JsonObject, mergeFields, type RawEvent } from './rows.ts'

/** Replaces the end of a range whose event is gone. */
const MISSING_SEQ = -1
/** A damaged range could otherwise expand without bound. */
const MAX_RANGE_LENGTH = 2 ** 22
const RANGE_KEYS = ['start', 'end', 'startSeq', 'endSeq']

type MapSeq = (seq: number) => number | undefined

export const hasSeqRanges = ({ sourceEventSeqs }: RawEvent) => asArray(sourceEventSeqs).some(Array.isArray)

/** Expands the `[first, last]` ranges in `list`. Anything else stays as it is. */
export function expandSeqRanges(list: unknown): unknown[] {
  if (!asArray(list).some(Array.isArray)) return asArray(list)
  return asArray(list).flatMap((member) => {
    const [first, last] = asArray(member)
    if (!isCount(first) || !isCount(last) || last < first || last - first > MAX_RANGE_LENGTH) return [member]
    return Array.from({ length: last - first + 1 }, (_, index) => first + index)
  })
}

/** Whether `seqs` are distinct, and each is before `ownSeq`. */
export function areEarlierSeqs(seqs: unknown[], ownSeq: number): seqs is number[] {
  if (!seqs.every((seq): seq is number => isCount(seq) && seq < ownSeq)) return false
  return seqs.every((seq, index) => !index || seq > (seqs[index - 1] as number)) || new Set(seqs).size === seqs.length
}

function mapList(list: unknown, mapSeq: MapSeq): unknown {
  if (!Array.isArray(list)) return list
  const seqs = expandSeqRanges(list)
  const mappedSeqs = new Set<number | undefined>()
  for (const seq of seqs) mappedSeqs.add(isCount(seq) ? mapSeq(seq) : undefined)
  mappedSeqs.delete(undefined)
  return isDeepStrictEqual([...mappedSeqs], seqs) ? list : [...mappedSeqs]
}

function mapRange(range: unknown, mapSeq: MapSeq): unknown {
  if (!isObject(range)) return range
  const ends = RANGE_KEYS.flatMap((key) => (isCount(range[key]) ? [[key, mapSeq(range[key]) ?? MISSING_SEQ]] : []))
  return { ...range, ...Object.fromEntries(ends) }
}

function mapPayloadReferences({ type, data: payload }: RawEvent, format: number, mapSeq: MapSeq): JsonObject {
  const data = asRecord(payload)
  const mapField = (key: string, fallback?: number) =>
    isCount(data[key]) ? { [key]: mapSeq(data[key]) ?? fallback } : {}
  switch (type) {
    case 'session/title':
    case 'session/title-llm-request':
      return { messageSeqs: mapList(data.messageSeqs, mapSeq) }
    case 'compaction/summary':
    case 'compaction/prune':
      return { shadowedRange: mapRange(data.shadowedRange, mapSeq), shadowedSeqs: mapList(data.shadowedSeqs, mapSeq) }
    case 'command/done':
      return mapField('sourceEventSeq')
    case 'developer/message':
      return mapField('headerSeq', MISSING_SEQ)
    case 'session-log-deepseek/delivery-accepted':
      // It counts in the format that it names. From 0, DSH delivers the log again.
      return (data.sessionFormatVersion ?? 0) === format ? mapField('throughSeq', 0) : {}
    default:
      return {}
  }
}

/** Returns `event` itself if no reference changes. A list loses the seqs for which `mapSeq` returns undefined. */
export function mapReferences(event: RawEvent, format: number, mapSeq: MapSeq): RawEvent {
  const payloadFields = mapPayloadReferences(event, format, mapSeq)
  const data = asRecord(event.data)
  const fields = {
    data: hasFields(data, payloadFields) ? event.data : mergeFields(data, payloadFields),
    sourceEventSeqs: mapList(event.sourceEventSeqs, mapSeq),
    surfaceOp: mapRange(event.surfaceOp, mapSeq),
  }
  return hasFields(event, fields) ? event : (mergeFields(event, fields) as RawEvent)
}
