/** One assistant message with its tool calls and their results, which must follow it with no prompt in between. */
import { asArray, asRecord, asString } from '../../../model/json.ts'
import type { Report } from '../findings.ts'
import type { Requirements } from '../requirements.ts'
import {
  createRow,
  createTextBlock,
  getData,
  getMessage,
  getSeq,
  isName,
  isPlaceholderResult,
  type JsonObject,
  PLACEHOLDER_ID_PREFIX,
  pickKeys,
  type Row,
  withData,
  withMessage,
} from '../rows.ts'

const UNKNOWN_OUTCOME_TEXT =
  'The result of this tool call was not recorded, so its outcome is unknown. Check its effects before you repeat it.'
/** The migration accepts a result for a call that never started only in DSH's own words. */
const NOT_STARTED_CONTENT = JSON.stringify([
  createTextBlock(
    'The tool call was interrupted before the Harness recorded it as started. Retry it if it is still needed.',
  ),
])

export interface Call {
  /** The id that the log gives it, which may be empty or repeated. */
  loggedId: unknown
  block: JsonObject & { id: string }
  start?: Row
  result?: Row
}

export const isCallBlock = (block: unknown) => asRecord(block).type === 'tool-call'

export const getResultBody = (row: Row, format: number) =>
  format >= 4 ? getMessage(row) : asRecord(asArray(getMessage(row).content)[0])

/** The two fields that name a result's call. */
export const listResultCallIds = (row: Row, format: number) => [
  asRecord(getMessage(row).source).callId,
  getResultBody(row, format).toolCallId,
]

export function withResultCallId(row: Row, id: string, format: number): Row {
  const message = getMessage(row)
  const body = format >= 4 ? { toolCallId: id } : { content: [{ ...getResultBody(row, format), toolCallId: id }] }
  return withMessage(row, { ...message, ...body, source: { ...asRecord(message.source), callId: id } })
}

function isNotStartedResult(row: Row, id: string, format: number): boolean {
  const { name, code } = asRecord(getData(row).error)
  return (
    name === 'ToolNotStartedError' &&
    code === 'TOOL_NOT_STARTED' &&
    row.event.sourceEventSeqs === undefined &&
    hasPlaceholderId(row, id) &&
    JSON.stringify(getResultBody(row, format).content) === NOT_STARTED_CONTENT
  )
}

function hasPlaceholderId(row: Row, callId: string): boolean {
  const [id, prefix] = [String(getMessage(row).id), `${PLACEHOLDER_ID_PREFIX}${callId}-`]
  return id.startsWith(prefix) && /^(0|[1-9]\d{0,14})$/.test(id.slice(prefix.length))
}

export class CallGroup {
  readonly calls: Call[] = []
  readonly #requirements: Requirements
  readonly #report: Report
  #answer: Row
  #innerRows: Row[] = []
  /** The rows from the first one that may not precede a result. */
  readonly #outerRows: Row[] = []
  /** The index after the last call or result in `#innerRows`. */
  #endIndex = 0

  constructor(answer: Row, requirements: Requirements, report: Report) {
    this.#answer = answer
    this.#requirements = requirements
    this.#report = report
    const blocks = asArray(getMessage(answer).content)
    const content = blocks.map((block) => (isCallBlock(block) ? this.#registerCall(asRecord(block)).block : block))
    if (content.some((block, index) => block !== blocks[index])) this.#setContent(content)
  }

  get isClosed(): boolean {
    return this.#outerRows.length > 0
  }

  /** Adds a call that the log ran or answered, but that the assistant message lacks. */
  addCall(block: JsonObject): Call {
    const call = this.#registerCall({ type: 'tool-call', ...block })
    this.#setContent([...asArray(getMessage(this.#answer).content), call.block])
    return call
  }

  addOtherRow(row: Row, closesGroup: boolean): void {
    ;(closesGroup || this.isClosed ? this.#outerRows : this.#innerRows).push(row)
  }

  addStart(call: Call, originalRow: Row): void {
    const { id: callId, name, arguments: json } = call.block
    const data = getData(originalRow)
    const mismatches = this.#requirements.needsLifecycle && (data.name !== name || data.arguments !== json)
    if (mismatches || (data.callId !== callId && call.loggedId === callId)) this.#report('call-record', originalRow)
    const fields = mismatches ? { callId, name, arguments: json } : data.callId !== callId && { callId }
    call.start = fields ? withData(originalRow, fields) : originalRow
    this.#removePlaceholder(call)
    this.#addInnerRow(call.start)
  }

  addResult(call: Call, originalRow: Row): void {
    const { format, needsLifecycle, isExact } = this.#requirements
    const { id } = call.block
    let row = originalRow
    if (listResultCallIds(row, format).some((callId) => callId !== id)) {
      if (call.loggedId === id) this.#report('call-id', row)
      row = withResultCallId(row, id, format)
    }
    this.#removePlaceholder(call)
    if (needsLifecycle && !call.start && !isNotStartedResult(row, id, format)) {
      this.#report('call-record', row)
      this.#addMissingStart(call)
    }
    if (isExact && asRecord(getData(row).error).code === 'TOOL_NOT_STARTED' && !hasPlaceholderId(row, id)) {
      this.#report('call-record', row)
      row = withData(row, { error: undefined })
    }
    call.result = row
    this.#addInnerRow(row)
  }

  /** `isInterrupted`: the log ends in this group's step, so DSH adds the missing results itself. */
  listRows(isInterrupted: boolean): Row[] {
    for (const call of isInterrupted ? [] : this.calls.filter(({ result }) => !result)) {
      this.#report('unanswered-call', this.#answer, { name: asString(call.block.name) ?? '' })
      if (!call.start) this.#addMissingStart(call)
      this.#insertRow(this.#createMissingResult(call))
    }
    return [this.#answer, ...this.#innerRows, ...this.#outerRows]
  }

  #registerCall(block: JsonObject): Call {
    const isIdValid = isName(block.id) && !this.calls.some((call) => call.block.id === block.id)
    if (!isIdValid) this.#report('call-id', this.#answer)
    const isComplete = !this.#requirements.isExact || (isName(block.name) && typeof block.arguments === 'string')
    if (!isComplete) this.#report('call-record', this.#answer)
    const fields = {
      id: isIdValid ? block.id : `call_repaired_${this.#answer.origin ?? this.#answer.event.time}_${this.calls.length}`,
      name: isName(block.name) ? block.name : 'unknown',
      arguments: asString(block.arguments) ?? JSON.stringify(block.arguments ?? {}),
    }
    const call = { loggedId: block.id, block: isIdValid && isComplete ? block : { ...block, ...fields } } as Call
    this.calls.push(call)
    return call
  }

  #setContent(content: unknown[]): void {
    this.#answer = withMessage(this.#answer, { ...getMessage(this.#answer), content })
  }

  /** A real start or result supersedes the result that DSH added when it took the call for interrupted. */
  #removePlaceholder(call: Call): void {
    if (!call.result || !isPlaceholderResult(call.result)) return
    this.#report('late-result', call.result)
    this.#innerRows = this.#innerRows.filter((row) => row !== call.result)
    this.#endIndex--
    call.result = undefined
  }

  #addInnerRow(row: Row): void {
    if (this.isClosed) this.#report('late-result', row)
    else this.#endIndex = this.#innerRows.length
    this.#insertRow(row)
  }

  #insertRow(row: Row): void {
    this.#innerRows.splice(this.#endIndex++, 0, row)
  }

  #createStepRow(type: string, data: JsonObject, envelope?: JsonObject): Row {
    const neighbor = this.#innerRows[this.#endIndex - 1] ?? this.#answer
    return createRow(neighbor, type, { ...pickKeys(getData(this.#answer), ['turn', 'step']), ...data }, envelope)
  }

  #addMissingStart(call: Call): void {
    const { id: callId, name, arguments: json } = call.block
    call.start = this.#createStepRow('tool/call', { callId, name, arguments: json })
    this.#insertRow(call.start)
  }

  #createMissingResult({ block: { id: callId } }: Call): Row {
    const result = { toolCallId: callId, content: [createTextBlock(UNKNOWN_OUTCOME_TEXT)], isError: true }
    const body =
      this.#requirements.format >= 4
        ? { role: 'tool', ...result }
        : { role: 'user', content: [{ type: 'tool-result', ...result }] }
    const id = `${PLACEHOLDER_ID_PREFIX}${callId}-${getSeq(this.#answer) ?? 0}`
    const error = { name: 'ToolOutcomeUnknownError', code: 'TOOL_OUTCOME_UNKNOWN' }
    const message = { id, source: { kind: 'tool', callId }, ...body }
    return this.#createStepRow('tool/result', { message, error }, { surfaceOp: 'append' })
  }
}
