/** Writes format-0 rows in the order and with the payloads of DSH 0.1.0's agent loop. */
import type { Row } from './raw-log.ts'

export interface TurnPlan {
  /** The number of tool calls in the first step. If it is not 0, a second step has the final answer. */
  toolCount?: number
  /** The first model call fails after some chunks, and is retried. */
  hasRetry?: boolean
  hasImage?: boolean
  /** The last tool result is replaced by a shorter one. */
  prunesResult?: boolean
  /** What happens between this turn and the next. */
  followedBy?: 'command' | 'compaction' | 'rewind' | 'rename'
}

const ROUTE = { provider: 'deepseek-official', model: 'deepseek-v4-flash' }
const APPEND = { surfaceOp: 'append' }
const FAILURE = { message: 'Service unavailable', code: 'SERVER', status: 503 }
const USAGE = { inputTokens: 120, outputTokens: 30 }
const TOOL_SCHEMA = { name: 'bash', description: 'Runs a command', parameters: { type: 'object' } }
/** DSH packs a run of at least this many deltas into one row. */
const MIN_PACKED_DELTAS = 3

const toTextBlocks = (text: string) => [{ type: 'text', text }]

export class EventWriter {
  readonly rows: Row[] = []
  nextSeq = 0
  #turn = 0
  #time: number
  /** The seqs of the messages in the model's context. */
  #surface: number[] = []
  #turnSurfaceIndex = 0
  readonly #imageBlock: object | undefined

  constructor(createdAt: number, imageBlock?: object) {
    this.#time = createdAt
    this.#imageBlock = imageBlock
  }

  writeEvent(type: string, data: object, envelope: Row = {}): number {
    const seq = this.nextSeq++
    this.rows.push(structuredClone({ type, seq, time: ++this.#time, data, ...envelope }))
    if (envelope.surfaceOp === 'append') this.#surface.push(seq)
    return seq
  }

  writePolicies(): void {
    this.writeEvent('permission/preset', { preset: 'workspace-write' })
    this.writeEvent('sandbox/mode', { mode: 'workspace-write' })
    this.writeEvent('approval/policy', { policy: 'ask' })
  }

  writeTurn(plan: TurnPlan, descriptor?: object): void {
    const turn = ++this.#turn
    const text = `Prompt ${turn} 请检查 🍐`
    const content = [...toTextBlocks(text), ...(plan.hasImage && this.#imageBlock ? [this.#imageBlock] : [])]
    const prompt = this.#createMessage('user', content, { kind: 'user', rpcId: `rpc-${turn}` })
    this.writeEvent('agent/inbox/spliced', { target: 'next-turn', start: 0, inserted: [prompt] })
    this.writeEvent('turn/start', { turn })
    this.writeEvent('agent/inbox/spliced', { target: 'next-turn', start: 0, removedCount: 1, inserted: [] })
    if (descriptor) this.writeEvent('subagent/descriptor', descriptor)
    let position = { turn, step: 1 }
    this.writeEvent('step/start', position)
    this.#turnSurfaceIndex = this.#surface.length
    const promptSeq = this.writeEvent('user/message', prompt, APPEND)
    if (turn === 1) this.#writeFirstRequest(promptSeq, text)
    if (plan.hasRetry) this.#writeFailedAttempt(position)
    if (plan.toolCount) {
      this.#writeToolStep(position, plan.toolCount)
      if (plan.prunesResult) this.#pruneLastResult()
      position = { turn, step: 2 }
      this.writeEvent('step/start', position)
    }
    this.#writeAnswer(position, [])
    this.writeEvent('step/end', position)
    if (turn === 1) {
      const source = { kind: 'provider', provider: 'session-title-first-prompt-llm', model: ROUTE }
      this.writeEvent('session/title', { title: 'Generated title', messageSeqs: [promptSeq], source })
    }
    this.writeEvent('turn/end', { turn, reason: { kind: 'completed' } })
    if (plan.followedBy) this.#writeUserAction(plan.followedBy)
  }

  #createMessage(role: string, content: object[], source: object) {
    return { content, source, role, id: `message-${this.nextSeq}` }
  }

  #writeFirstRequest(promptSeq: number, promptText: string): void {
    const sections = [{ name: 'sandbox:policy', text: 'Writes stay in the workspace.' }]
    const source = { kind: 'plugin', plugin: '@deepseek-ai/dsh-system-prompt', form: 'snapshot', sections }
    this.writeEvent('user/message', this.#createMessage('user', toTextBlocks(sections[0].text), source), APPEND)
    const messageSeqs = [promptSeq]
    this.writeEvent('session/title', { title: 'Fallback title', messageSeqs, source: { kind: 'fallback' } })
    const config = { ...ROUTE, maxTokens: 256_000, reasoningEffort: 'high' }
    const header = { config, adapterDefaults: { maxTokens: true }, system: 'Be brief.', tools: [TOOL_SCHEMA] }
    this.writeEvent('request/header', { header, reason: 'initial' })
    this.writeEvent('request/context', { ...ROUTE, contextWindow: 1_000_000 })
    const titleInput = JSON.stringify([{ seq: promptSeq, text: promptText }])
    const content = toTextBlocks(`Generate the session title from this JSON array of human messages:\n${titleInput}`)
    this.writeEvent('session/title-llm-request', {
      titleProvider: 'session-title-first-prompt-llm',
      messageSeqs,
      route: ROUTE,
      system: 'Write a title.',
      messages: [this.#createMessage('user', content, { kind: 'plugin', plugin: 'dsh-session-title-llm' })],
      maxTokens: 64,
    })
  }

  #writeChunk(position: object, chunk: object): void {
    this.writeEvent('assistant/chunk', { ...position, chunk })
  }

  #streamBlock(position: object, index: number, block: Row): void {
    const { type, id, name } = block
    const isCall = type === 'tool-call'
    const deltas = (isCall ? block.arguments : block.text).split(/(?= )/)
    this.#writeChunk(position, { type: 'block-start', index, blockType: type })
    if (deltas.length >= MIN_PACKED_DELTAS) {
      const payload = isCall ? { id, name, args: deltas } : { texts: deltas }
      const data = { ...position, index, dt: deltas.slice(1).map(() => 1), ...payload }
      this.rows.push({ type: `${type}-chunks`, seq0: this.nextSeq, time0: this.#time + 1, data })
      this.nextSeq += deltas.length
      this.#time += deltas.length
    } else {
      for (const delta of deltas) {
        const payload = isCall ? { id, name, argumentsDelta: delta } : { text: delta }
        this.#writeChunk(position, { type: `${type}-delta`, index, ...payload })
      }
    }
    this.#writeChunk(position, { type: 'block-end', index, block })
  }

  #writeFailedAttempt(position: Row): void {
    this.#writeChunk(position, { type: 'block-start', index: 0, blockType: 'text' })
    this.#writeChunk(position, { type: 'text-delta', index: 0, text: 'Partial' })
    this.#writeChunk(position, { type: 'finish', reason: { kind: 'error', failure: FAILURE } })
    const retry = { retryId: `retry-${position.turn}`, ...position, retry: 1 }
    const policy = { provider: ROUTE.provider, mode: 'normal', policyKey: 'default', maxRetries: 2, delayMs: 500 }
    this.writeEvent('llm/retry', { ...retry, ...policy, failure: FAILURE })
    this.writeEvent('llm/retry-started', retry)
  }

  #writeAnswer(position: Row, calls: object[]): void {
    const content = [
      ...(calls.length ? [{ type: 'reasoning', text: 'Look first' }] : []),
      ...toTextBlocks(`Answer ${position.turn}.${position.step} is ready`),
      ...calls,
    ]
    const firstSeq = this.nextSeq
    for (const [index, block] of content.entries()) this.#streamBlock(position, index, block)
    this.#writeChunk(position, { type: 'usage', usage: USAGE })
    this.#writeChunk(position, { type: 'finish', reason: { kind: calls.length ? 'tool-calls' : 'stop' } })
    const sourceEventSeqs = Array.from({ length: this.nextSeq - firstSeq }, (_, index) => firstSeq + index)
    const message = this.#createMessage('assistant', content, { kind: 'model', ...ROUTE })
    this.writeEvent('assistant/message', { ...position, message, usage: USAGE }, { sourceEventSeqs, ...APPEND })
  }

  #writeToolStep(position: Row, toolCount: number): void {
    const labels = Array.from({ length: toolCount }, (_, index) => `${position.turn}.${index + 1}`)
    const calls = labels.map((label) => ({
      type: 'tool-call',
      id: `call-${label}`,
      name: TOOL_SCHEMA.name,
      arguments: `{"command": "echo ${label}"}`,
    }))
    this.#writeAnswer(position, calls)
    const callSeqs = calls.map(({ id, name, arguments: json }) =>
      this.writeEvent('tool/call', { ...position, callId: id, name, arguments: json }),
    )
    for (const [index, { id: callId }] of calls.entries()) {
      const content = toTextBlocks(`Result ${labels[index]} printed`)
      const block = { type: 'tool-result', toolCallId: callId, content, isError: false }
      const message = this.#createMessage('user', [block], { kind: 'tool', callId })
      this.writeEvent('tool/result', { ...position, message }, { sourceEventSeqs: [callSeqs[index]], ...APPEND })
    }
    this.writeEvent('step/end', position)
  }

  /** Describes the surface from `startIndex` to its end, as a compaction event does. */
  #describeShadowedSpan(startIndex: number) {
    const shadowedSeqs = this.#surface.slice(startIndex)
    return { shadowedRange: { start: shadowedSeqs[0], end: shadowedSeqs.at(-1) }, shadowedSeqs, shadowedTokenCount: 0 }
  }

  /** Writes a message that replaces the surface from `startIndex` to its end. */
  #writeReplacement(type: string, data: object, startIndex: number, otherSourceSeqs: number[] = []): void {
    const { shadowedRange, shadowedSeqs } = this.#describeShadowedSpan(startIndex)
    const sourceEventSeqs = [...otherSourceSeqs, ...shadowedSeqs]
    const seq = this.writeEvent(type, data, { sourceEventSeqs, surfaceOp: { op: 'replace', ...shadowedRange } })
    this.#surface.splice(startIndex, Infinity, seq)
  }

  #pruneLastResult(): void {
    const data = structuredClone(this.rows.findLast(({ type }) => type === 'tool/result').data)
    data.message.content[0].content = toTextBlocks('[pruned]')
    this.writeEvent('compaction/prune', this.#describeShadowedSpan(-1))
    this.#writeReplacement('tool/result', data, -1)
  }

  #writeCompaction(sourceCommandId: string): number {
    const owner = { compactionId: `compaction-${this.#turn}`, sourceCommandId }
    const summary = toTextBlocks('Summary of the conversation')
    const startSeq = this.writeEvent('compaction/start', { ...owner, turn: null })
    const details = { summary, ...this.#describeShadowedSpan(0), ...ROUTE, usage: USAGE }
    const summarySeq = this.writeEvent('compaction/summary', { ...owner, ...details })
    const checkpoint = this.#createMessage('user', summary, { kind: 'plugin', plugin: 'compact', ...owner })
    this.#writeReplacement('user/message', checkpoint, 0, [startSeq, summarySeq])
    this.writeEvent('compaction/end', { ...owner, turn: null })
    return summarySeq
  }

  #writeUserAction(action: TurnPlan['followedBy']): void {
    if (action === 'rename') {
      this.writeEvent('session/title', { title: `Title ${this.#turn}`, messageSeqs: [], source: { kind: 'user' } })
    } else if (action === 'rewind') {
      const notice = this.#createMessage('user', toTextBlocks('Rewound'), { kind: 'plugin', plugin: 'dsh-rewind' })
      this.#writeReplacement('user/message', notice, this.#turnSurfaceIndex)
    } else {
      const commandId = `command-${this.#turn}`
      const name = action === 'compaction' ? 'compact' : 'goal'
      this.writeEvent('command/run', { commandId, name, args: '', source: { kind: 'user' } })
      const result =
        action === 'compaction' ? { sourceEventSeq: this.#writeCompaction(commandId) } : { text: 'No goal' }
      this.writeEvent('command/done', { commandId, kind: 'success', ...result })
    }
  }
}
