/** Builds a log in any of DSH's formats, for the sample home, the tests and the benchmark. */
import { encodeFrame } from '../dsh/log/encode.ts'
import type { LogEvent, SessionHeader } from '../dsh/stores/store.ts'

export interface ToolUse {
  name: string
  args: unknown
  result?: string
  error?: boolean
  /** Omits the `tool/result` event, which damages the log. */
  unanswered?: boolean
}

/** One model call: its reasoning, its text and its tool calls. */
export interface Step {
  reasoning?: string
  text?: string
  tools?: ToolUse[]
}

export interface Turn {
  /** Text, or content blocks. */
  prompt: string | object[]
  /** Text that DSH injects before the prompt. */
  context?: string
  steps?: Step[]
  time?: number
}

const MODEL_SOURCE = { kind: 'model', provider: 'deepseek-official', model: 'deepseek-v4-flash' }
const APPEND_ENVELOPE = { surfaceOp: 'append' }
const createTextBlocks = (text: string) => [{ type: 'text', text }]

type FullHeader = SessionHeader & { delegationDepth?: number }

export class LogBuilder {
  readonly header: FullHeader
  /** Each event's line, without the newline. */
  readonly lines: string[] = []
  #time: number
  #turnCount = 0

  constructor(header: FullHeader) {
    this.header = header
    this.#time = header.createdAt
  }

  /** The timestamp of the latest event. */
  get time(): number {
    return this.#time
  }

  get depth(): number {
    return this.header.delegationDepth ?? (this.header.origin === 'subagent' ? 1 : 0)
  }

  get headerLine(): string {
    const { isSeeded, seedLength, ...headerFields } = this.header
    const seed = headerFields.version >= 2 ? { isSeeded: isSeeded ?? false } : { seedLength }
    return JSON.stringify({ type: 'session', ...headerFields, ...seed, delegationDepth: this.depth })
  }

  appendEvent(type: string, data: unknown, envelope: object = {}): this {
    this.lines.push(JSON.stringify({ type, seq: this.lines.length, time: this.#time, data, ...envelope }))
    return this
  }

  appendTitle(title: string): this {
    return this.appendEvent('session/title', { title, messageSeqs: [], source: { kind: 'user' } })
  }

  /** Appends a subagent's descriptor. 0.1.0 writes and requires version 2, which 0.1.5 refuses to migrate. */
  appendLabel(label?: string): this {
    const version = this.header.version === 0 ? 2 : 3
    return this.appendEvent('subagent/descriptor', { version, mode: 'one-shot', provider: 'spawn', label })
  }

  /** Seeds this log with the events of `source`, as a fork does. */
  seedFrom(source: LogBuilder): this {
    this.lines.push(...source.lines)
    this.#turnCount = source.#turnCount
    Object.assign(this.header, { isSeeded: true, seedLength: source.lines.length })
    return this.appendEvent('session/end-seed', this.header.version >= 2 ? { inherited: true } : {})
  }

  appendTurn({ prompt, context, steps = [{}], time }: Turn): this {
    this.#time = time ?? this.#time
    const turn = ++this.#turnCount
    this.appendEvent('turn/start', { turn })
    for (const [index, step] of steps.entries()) {
      const stepPosition = { turn, step: index + 1 }
      this.appendEvent('step/start', stepPosition)
      if (index === 0) {
        if (context) this.#appendUserMessage(createTextBlocks(context), this.#createInjectionSource('runtime-context'))
        this.#appendUserMessage(typeof prompt === 'string' ? createTextBlocks(prompt) : prompt, { kind: 'user' })
      }
      this.#time += 4000
      this.#appendStep(stepPosition, step)
      this.appendEvent('step/end', stepPosition)
    }
    return this.appendEvent('turn/end', { turn, reason: { kind: 'completed' } })
  }

  /** Appends a compaction that replaces all messages in the model's context with `summary`. */
  appendCompaction(summary: string): this {
    const compactionId = `compaction-${this.lines.length}`
    const events: LogEvent[] = this.lines.map((line) => JSON.parse(line))
    const lastCompactionIndex = events.findLastIndex(({ surfaceOp }) => typeof surfaceOp === 'object')
    const shadowedSeqs = events.flatMap(({ surfaceOp }, seq) => (surfaceOp && seq >= lastCompactionIndex ? seq : []))
    const [start, end] = [shadowedSeqs[0], shadowedSeqs.at(-1)]
    const content = createTextBlocks(summary)
    const { provider, model } = MODEL_SOURCE
    // DSH subtracts `shadowedTokenCount` from its own estimate, and rejects the log if the result is negative.
    const shadowed = { shadowedRange: { start, end }, shadowedSeqs, shadowedTokenCount: 0 }
    this.appendEvent('compaction/start', { compactionId, turn: null })
    this.appendEvent('compaction/summary', { compactionId, summary: content, ...shadowed, provider, model })
    const range = this.header.version >= 3 ? { startSeq: start, endSeq: end } : { start, end }
    this.appendEvent(
      'user/message',
      { id: this.#createMessageId(), role: 'user', content, source: this.#createInjectionSource('compact-checkpoint') },
      { sourceEventSeqs: shadowedSeqs, surfaceOp: { op: 'replace', ...range } },
    )
    return this.appendEvent('compaction/end', { compactionId, turn: null })
  }

  #createInjectionSource(name: string): object {
    return this.header.version >= 4 ? { kind: name } : { kind: 'plugin', plugin: name }
  }

  #createMessageId(): string {
    return `message-${this.lines.length}`
  }

  #appendUserMessage(content: object[], source: object): void {
    this.appendEvent('user/message', { id: this.#createMessageId(), role: 'user', content, source }, APPEND_ENVELOPE)
  }

  #appendStep(stepPosition: object, { reasoning, text, tools = [] }: Step): void {
    const calls = tools.map((tool, index) => ({
      ...tool,
      id: `call-${this.lines.length}-${index}`,
      arguments: JSON.stringify(tool.args),
    }))
    const content = [
      ...(reasoning ? [{ type: 'reasoning', text: reasoning }] : []),
      ...(text ? createTextBlocks(text) : []),
      ...calls.map((call) => ({ type: 'tool-call', id: call.id, name: call.name, arguments: call.arguments })),
    ]
    if (!content.length) return
    const usage = { inputTokens: 900 + 40 * this.lines.length, outputTokens: JSON.stringify(content).length >> 2 }
    const message = { id: this.#createMessageId(), role: 'assistant', content, source: MODEL_SOURCE }
    this.appendEvent(
      'assistant/message',
      { ...stepPosition, message, usage, ...(this.header.version >= 2 && { stream: [] }) },
      APPEND_ENVELOPE,
    )

    for (const { id: callId, name, arguments: json, result = '', error = false, unanswered } of calls) {
      this.appendEvent('tool/call', { ...stepPosition, callId, name, arguments: json })
      if (unanswered) continue
      const resultFields = { toolCallId: callId, content: createTextBlocks(result), isError: error }
      const body =
        this.header.version >= 4
          ? { role: 'tool', ...resultFields }
          : { role: 'user', content: [{ type: 'tool-result', ...resultFields }] }
      const resultMessage = { id: this.#createMessageId(), source: { kind: 'tool', callId }, ...body }
      this.appendEvent(
        'tool/result',
        { ...stepPosition, message: resultMessage },
        { sourceEventSeqs: [this.lines.length - 1], ...APPEND_ENVELOPE },
      )
    }
  }
}

/** Encodes `lines` as DSH appends them: as plain text or, if `compressed`, in frames of `linesPerFrame` lines. */
export async function encodeLines(lines: string[], compressed: boolean, linesPerFrame = 4): Promise<Buffer> {
  const batches: Buffer[] = []
  for (let index = 0; index < lines.length; index += linesPerFrame)
    batches.push(Buffer.from(`${lines.slice(index, index + linesPerFrame).join('\n')}\n`))
  return Buffer.concat(compressed ? await Promise.all(batches.map(encodeFrame)) : batches)
}

export async function encodeLog(log: LogBuilder, compressed: boolean, linesPerFrame?: number): Promise<Buffer> {
  return Buffer.concat([
    await encodeLines([log.headerLine], compressed),
    await encodeLines(log.lines, compressed, linesPerFrame),
  ])
}
