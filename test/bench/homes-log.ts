/** Generates a session's log with DSH's event mix: streamed chunks, request headers, tool calls and results. */
import { LogBuilder } from '../../server/demo/log-builder.ts'
import { FrameWriter } from './homes-frames.ts'
import type { PlannedSession } from './homes-plan.ts'
import { generateAnswer, generateFileContent, generateProse, generateSourcePath, generateTestOutput } from './text.ts'
import { Random } from './text-random.ts'
import { RARE_WORD } from './text-vocabulary.ts'

const MODEL_ROUTE = { provider: 'deepseek-official', model: 'deepseek-v4-flash' }
const APPEND_ENVELOPE = { surfaceOp: 'append' }
/** A session whose `targetBytes` is below this gets the small request header and short texts. */
const SMALL_SESSION_BYTES = 30_000

const toTextBlocks = (text: string) => [{ type: 'text', text }]

function buildRequestHeader(toolCount: number, wordCount: number) {
  const random = new Random(3)
  const generateText = (length: number) => generateProse(random, 'en', length).join('')
  const generateParameters = () => ({
    type: 'object',
    properties: { input: { type: 'string', description: generateText(wordCount >> 2) } },
  })
  return {
    config: { ...MODEL_ROUTE, maxTokens: 256_000, reasoningEffort: 'high' },
    system: generateText(wordCount * 8),
    tools: Array.from({ length: toolCount }, (_, index) => ({
      name: `tool_${index}`,
      description: generateText(wordCount),
      parameters: generateParameters(),
    })),
  }
}

/** `full` is about 32 kB, like the request header of DSH's standard preset. */
const REQUEST_HEADERS = { full: buildRequestHeader(26, 110), small: buildRequestHeader(1, 8) }

class SessionWriter {
  readonly summary = { title: '', lastPromptAt: 0, seq: -1, turns: 0, steps: 0, inputTokens: 0, outputTokens: 0 }
  readonly #plan: PlannedSession
  readonly #frameWriter: FrameWriter
  readonly #random: Random
  readonly #isSmall: boolean
  /** From format 2 a response's chunks are nested in its message, and are not events. */
  readonly #hasNestedChunks: boolean
  #time: number
  #stream: object[] = []

  constructor(plan: PlannedSession, path: string) {
    this.#plan = plan
    this.#frameWriter = new FrameWriter(path)
    this.#random = new Random(plan.seed + 100)
    this.#isSmall = plan.targetBytes < SMALL_SESSION_BYTES
    this.#hasNestedChunks = plan.header.version >= 2
    this.#time = plan.header.createdAt
  }

  write() {
    const log = new LogBuilder(this.#plan.header)
    if (log.header.origin) log.appendLabel(this.#generateProse(3, 7))
    this.#frameWriter.appendLine(log.headerLine)
    this.#frameWriter.flush()
    for (const { type, data } of log.lines.map((line) => JSON.parse(line))) this.#writeEvent(type, data)
    this.#writeEvent('permission/preset', { preset: 'workspace-write' })
    this.#writeEvent('sandbox/mode', { mode: 'workspace-write' })
    this.#writeEvent('approval/policy', { policy: 'ask' })
    do this.#writeTurn(++this.summary.turns)
    while (!this.#isFull())
    this.#frameWriter.close()
    return this.summary
  }

  /** Reserves bytes for the turn's final answer, which is written after this check. */
  #isFull() {
    return this.#frameWriter.compressedBytes + (this.#isSmall ? 1200 : 4000) >= this.#plan.targetBytes
  }

  #sampleLength(min: number, max: number) {
    return this.#random.nextLogUniform(min, this.#isSmall ? min * 2 : max)
  }

  #generateProse(min: number, max: number) {
    return generateProse(this.#random, this.#plan.language, this.#sampleLength(min, max)).join('')
  }

  #writeEvent(type: string, data: unknown, envelope: object = {}) {
    const seq = ++this.summary.seq
    this.#time += 3
    this.#frameWriter.appendLine(JSON.stringify({ type, seq, time: this.#time, data, ...envelope }))
    return seq
  }

  #writeTurn(turn: number) {
    const random = this.#random
    this.#time += random.nextLogUniform(5000, 600_000)
    const text = this.#generateProse(8, 150) + (turn === 1 && this.#plan.hasRareWord ? ` ${RARE_WORD}` : '')
    const prompt = { content: toTextBlocks(text), source: { kind: 'user' }, role: 'user', id: random.nextUuid() }
    this.#writeEvent('agent/inbox/spliced', { target: 'next-turn', start: 0, inserted: [prompt] })
    this.#writeEvent('turn/start', { turn })
    this.#writeEvent('agent/inbox/spliced', { target: 'next-turn', start: 0, removedCount: 1, inserted: [] })
    const stepCount = random.nextLogUniform(1, 24)
    for (let step = 1, isLastStep = false; !isLastStep; step++) {
      isLastStep = step === stepCount || this.#isFull()
      this.#writeEvent('step/start', { turn, step })
      if (step === 1) this.#writeTurnMetadata(turn, this.#writeEvent('user/message', prompt, APPEND_ENVELOPE))
      this.#writeStep({ turn, step }, isLastStep)
      this.#writeEvent('step/end', { turn, step })
    }
    this.#writeEvent('turn/end', { turn, reason: { kind: 'completed' } })
    this.#frameWriter.flush()
  }

  #writeTurnMetadata(turn: number, promptSeq: number) {
    this.summary.lastPromptAt = this.#time
    if (turn === 1) {
      this.summary.title = this.#generateProse(3, 7).slice(0, -1)
      this.#writeEvent('session/title', {
        title: this.summary.title,
        messageSeqs: [promptSeq],
        source: { kind: 'fallback' },
      })
    }
    if (turn % 10 === 1) {
      const header = {
        ...REQUEST_HEADERS[this.#isSmall ? 'small' : 'full'],
        ...(this.#plan.header.version >= 3 && { system: undefined }),
      }
      this.#writeEvent('request/header', { header, reason: turn === 1 ? 'initial' : 'resume' })
      this.#writeEvent('request/context', { ...MODEL_ROUTE, contextWindow: 1_000_000 })
    }
    this.#frameWriter.flush()
  }

  #writeChunk(position: object, chunk: object) {
    if (this.#hasNestedChunks) this.#stream.push({ type: 'chunk', time: this.#time, chunk })
    else this.#writeEvent('assistant/chunk', { ...position, chunk })
  }

  /** DSH packs the deltas that arrive between two flushes into one row. */
  #streamBlock(position: object, index: number, type: string, tokens: string[], call?: object) {
    const key = call ? 'args' : 'texts'
    this.#writeChunk(position, { type: 'block-start', index, blockType: type })
    for (let start = 0; start < tokens.length;) {
      const deltaCount = this.#hasNestedChunks ? tokens.length : 7 + this.#random.nextInt(12)
      // A row is never packed for fewer than three deltas, so the last one takes the remainder.
      const deltas = tokens.slice(start, start + deltaCount + 3 > tokens.length ? undefined : start + deltaCount)
      const data = { index, dt: deltas.slice(1).map(() => this.#random.nextInt(20)), ...call, [key]: deltas }
      const row = { type: `${type}-chunks`, time0: this.#time }
      if (this.#hasNestedChunks) this.#stream.push({ ...row, ...data })
      else {
        this.#frameWriter.appendLine(
          JSON.stringify({ type: row.type, seq0: this.summary.seq + 1, ...row, data: { ...position, ...data } }),
        )
        this.summary.seq += deltas.length
        if (!this.#isSmall) this.#frameWriter.flush()
      }
      this.#time += deltas.length * 20
      start += deltas.length
    }
    const block = call ? { type, ...call, arguments: tokens.join('') } : { type, text: tokens.join('') }
    this.#writeChunk(position, { type: 'block-end', index, block })
    this.summary.outputTokens += tokens.length
    return block
  }

  #writeStep(position: object, isLastStep: boolean) {
    const random = this.#random
    const { language, hasLongToolOutput } = this.#plan
    const initialSummary = { ...this.summary }
    const isReadCall = random.nextBoolean(hasLongToolOutput ? 0.1 : 0.6)
    const call = { id: `call_${random.nextUuid()}`, name: isReadCall ? 'read' : 'bash' }
    const args = JSON.stringify(
      isReadCall ? { file_path: generateSourcePath(random) } : { command: `npm test ${generateSourcePath(random)}` },
    )
    const content = [
      this.#streamBlock(position, 0, 'reasoning', generateProse(random, language, this.#sampleLength(15, 700))),
      isLastStep
        ? this.#streamBlock(position, 1, 'text', generateAnswer(random, language, this.#sampleLength(30, 600)))
        : this.#streamBlock(position, 1, 'tool-call', args.split(/\b/), call),
    ]
    const usage = {
      inputTokens: random.nextLogUniform(200, 9000),
      outputTokens: this.summary.outputTokens - initialSummary.outputTokens,
    }
    this.summary.inputTokens += usage.inputTokens
    this.summary.steps++
    this.#writeChunk(position, { type: 'usage', usage })
    this.#writeChunk(position, { type: 'finish', reason: { kind: isLastStep ? 'stop' : 'tool-calls' } })

    const message = { role: 'assistant', content, source: { kind: 'model', ...MODEL_ROUTE }, id: random.nextUuid() }
    const sourceEventSeqs = Array.from(
      { length: this.summary.seq - initialSummary.seq },
      (_, index) => initialSummary.seq + 1 + index,
    )
    if (this.#hasNestedChunks)
      this.#writeEvent(
        'assistant/message',
        { ...position, message, usage, stream: this.#stream.splice(0) },
        APPEND_ENVELOPE,
      )
    else this.#writeEvent('assistant/message', { ...position, message, usage }, { sourceEventSeqs, ...APPEND_ENVELOPE })
    if (isLastStep) return

    const callSeq = this.#writeEvent('tool/call', { ...position, callId: call.id, name: call.name, arguments: args })
    this.#frameWriter.flush()
    const output = isReadCall
      ? generateFileContent(random, this.#sampleLength(6, 250))
      : generateTestOutput(random, hasLongToolOutput ? random.nextLogUniform(900, 4000) : this.#sampleLength(3, 150))
    const toolResult = { toolCallId: call.id, content: toTextBlocks(output), isError: false }
    const body =
      this.#plan.header.version >= 4
        ? { role: 'tool', ...toolResult }
        : { role: 'user', content: [{ type: 'tool-result', ...toolResult }] }
    const resultMessage = { source: { kind: 'tool', callId: call.id }, ...body, id: random.nextUuid() }
    this.#writeEvent(
      'tool/result',
      { ...position, message: resultMessage },
      { sourceEventSeqs: [callSeq], ...APPEND_ENVELOPE },
    )
    this.#frameWriter.flush()
  }
}

export type LogSummary = SessionWriter['summary']

export const writeSession = (plan: PlannedSession, path: string): LogSummary => new SessionWriter(plan, path).write()
