/**
 * Pairs each tool call with one result. A provider demands this of the messages that the model still sees, and the
 * migration of all, with a `tool/call` event in between.
 */
import { asArray, asRecord, asString } from '../../../model/json.ts'
import type { Rule } from '../requirements.ts'
import {
  BOUNDARY_TYPES,
  createRow,
  getData,
  getMessage,
  getSeq,
  isAppended,
  isName,
  isPlaceholderResult,
  type JsonObject,
  type Row,
} from '../rows.ts'
import { findVisibleRows } from '../surface.ts'
import { type Call, CallGroup, isCallBlock, listResultCallIds, withResultCallId } from './call-group.ts'

/** Calls that share an id are matched in order. Without a usable id, a row belongs to the first candidate. */
function findCall(candidates: Call[], ids: unknown[]): Call | undefined {
  const matchedCall = candidates.find(({ loggedId }) => ids.includes(loggedId))
  return matchedCall ?? (ids.some(isName) ? candidates.find(({ loggedId }) => !isName(loggedId)) : candidates[0])
}

function createEmptyAnswer(row: Row, format: number): Row {
  const { turn = 1, step = 1 } = getData(row)
  const source = { kind: 'model', provider: 'unknown', model: 'unknown' }
  const message = { id: `repaired-call-${getSeq(row)}`, role: 'assistant', content: [], source }
  const data = { turn, step, message, ...(format >= 2 && { stream: [] }) }
  return createRow(row, 'assistant/message', data, { surfaceOp: 'append' })
}

export const repairToolCalls: Rule = (log, requirements, report) => {
  const { format, needsLifecycle } = requirements
  const visibleRows = findVisibleRows(log.rows, format)
  const replacements = [...visibleRows].filter((row) => !isAppended(row, row.event.type))
  const replacingBlocks = replacements.flatMap((row) => asArray(getMessage(row).content))
  /** The calls that a replacement requests, and those whose result a replacement has shortened. */
  const editedCallIds = new Set(replacingBlocks.filter(isCallBlock).map((block) => asRecord(block).id))
  const prunedCallIds = new Set(replacements.flatMap((row) => listResultCallIds(row, format).filter(isName)))
  const isChecked = (row: Row) => needsLifecycle || visibleRows.has(row)
  /** The `tool/call` events that no checked assistant message requested, by id. */
  const unrequestedStarts = new Map<unknown, JsonObject>()
  const rows: Row[] = []
  let group: CallGroup | undefined
  let isTurnOpen = false
  let isStepEnded = false

  function startGroup(answer?: Row, isInterrupted = false): void {
    for (const row of group?.listRows(isInterrupted) ?? []) rows.push(row)
    group = answer && new CallGroup(answer, requirements, report)
    isStepEnded = false
  }

  function addOtherRow(row: Row, closesGroup = false): void {
    if (group) group.addOtherRow(row, closesGroup)
    else rows.push(row)
  }

  function addUnrequestedCall(row: Row, id: unknown, { name, arguments: json }: JsonObject): Call {
    report('unrequested-call', row)
    if (!group || group.isClosed || isStepEnded) startGroup(createEmptyAnswer(row, format))
    const block = { id, name: isName(name) ? name : 'unknown', arguments: asString(json) ?? '{}' }
    return (group as CallGroup).addCall(block)
  }

  function addStart(row: Row): void {
    const data = getData(row)
    const calls = group?.calls ?? []
    const unstartedCalls = calls.filter(({ start, result }) => !start && (!result || isPlaceholderResult(result)))
    const isSameCall = ({ block }: Call) => block.name === data.name && block.arguments === data.arguments
    const call = findCall(unstartedCalls, [data.callId]) ?? unstartedCalls.find(isSameCall)
    if (!needsLifecycle && (!call || call.result || group?.isClosed)) {
      unrequestedStarts.set(data.callId, data)
      addOtherRow(row)
    } else if (call) group?.addStart(call, row)
    else if (calls.some(({ loggedId }) => loggedId === data.callId)) report('unpaired-event', row)
    else {
      const addedCall = addUnrequestedCall(row, data.callId, data)
      group?.addStart(addedCall, row)
    }
  }

  function addResult(row: Row): void {
    const ids = listResultCallIds(row, format)
    const isPlaceholder = isPlaceholderResult(row)
    const isOpen = ({ result }: Call) => !result || (!isPlaceholder && isPlaceholderResult(result))
    const call = findCall(group?.calls.filter(isOpen) ?? [], ids)
    const id = ids.find(isName)
    if (call) group?.addResult(call, row)
    else if (!(isChecked(row) || prunedCallIds.has(id ?? '')) || (!needsLifecycle && editedCallIds.has(id))) {
      const isValid = ids.every((each) => each === id) && id !== undefined
      if (!isValid) report('call-id', row)
      addOtherRow(isValid ? row : withResultCallId(row, id ?? `call_repaired_${getSeq(row)}`, format))
    } else if (isPlaceholder) report('unpaired-event', row)
    else {
      const addedCall = addUnrequestedCall(row, id, unrequestedStarts.get(id) ?? {})
      group?.addResult(addedCall, row)
    }
  }

  for (const row of log.rows) {
    const { type } = row.event
    if (isAppended(row, 'assistant/message')) {
      startGroup(isChecked(row) ? row : undefined)
      if (!group) rows.push(row)
    } else if (type === 'tool/call') addStart(row)
    else if (isAppended(row, 'tool/result')) addResult(row)
    else {
      const isBoundary = BOUNDARY_TYPES.has(type)
      if (type.startsWith('turn/') && isBoundary) isTurnOpen = type === 'turn/start'
      isStepEnded ||= isBoundary && type !== 'step/start'
      addOtherRow(row, isAppended(row, 'user/message') || (isBoundary && needsLifecycle))
    }
  }
  startGroup(undefined, isTurnOpen && !isStepEnded && !group?.isClosed)
  return { ...log, rows }
}
