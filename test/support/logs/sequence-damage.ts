/** Damage to the relations between events: tool calls, turns, the inbox and the other paired events. */
import {
  BASE_TURNS,
  type DamageCase,
  EVERY_RELEASE,
  FORMAT_0_MIGRATION,
  findLastPrompt,
  findRow,
  insertEvent,
  MIGRATION,
  ONLY_0_1_0,
  removeRows,
  replaceMessage,
  replaceText,
} from './damage-case.ts'

export const SEQUENCE_DAMAGE: DamageCase[] = [
  {
    name: 'two tool calls with an empty id',
    kind: 'tool-call',
    refusals: EVERY_RELEASE,
    damage: (log) => replaceText(log, /call-2\.\d/g, ''),
  },
  {
    name: 'two tool calls with the same id',
    kind: 'tool-call',
    refusals: EVERY_RELEASE,
    damage: (log) => replaceText(log, 'call-2.2', 'call-2.1'),
  },
  {
    name: 'a tool call without a result',
    kind: 'tool-call',
    refusals: EVERY_RELEASE,
    damage: (log) => removeRows(log, findRow(log, 'tool/result', -1)),
  },
  {
    name: 'a tool call that never started',
    kind: 'tool-call',
    refusals: EVERY_RELEASE,
    damage: (log) => removeRows(log, findRow(log, 'tool/call', -1), findRow(log, 'tool/result', -1)),
  },
  {
    name: 'a result whose call no answer made',
    kind: 'tool-call',
    refusals: EVERY_RELEASE,
    damage(log) {
      const result = findRow(log, 'tool/result')
      const json = JSON.stringify(result.data).replace(/call-[\d.]+|message-\d+|Result [\d.]+/g, '$&b')
      insertEvent(log, result, { type: 'tool/result', data: JSON.parse(json), surfaceOp: 'append' })
    },
  },
  {
    name: 'a replacement that hides a result and not its call',
    kind: 'tool-call',
    refusals: EVERY_RELEASE,
    damage: (log) => replaceMessage(log, findRow(log, 'tool/result', 1)),
  },
  {
    name: 'a replacement that hides a call and not its result',
    kind: 'tool-call',
    refusals: EVERY_RELEASE,
    damage: (log) => replaceMessage(log, findRow(log, 'assistant/message')),
  },
  {
    name: 'a result with two different call ids',
    kind: 'tool-call',
    refusals: EVERY_RELEASE,
    damage: (log) => (findRow(log, 'tool/result').data.message.source.callId = 'other'),
  },
  {
    name: 'a tool call started with other arguments',
    kind: 'tool-call',
    refusals: MIGRATION,
    damage: (log) => (findRow(log, 'tool/call').data.arguments = '{}'),
  },
  {
    name: 'a turn that never ends before the next',
    kind: 'turn',
    refusals: MIGRATION,
    damage: (log) => removeRows(log, findRow(log, 'step/end', 1), findRow(log, 'turn/end')),
  },
  {
    name: 'a skipped turn number',
    kind: 'turn',
    refusals: MIGRATION,
    damage: (log) => replaceText(log, '"turn":3', '"turn":5'),
  },
  {
    name: 'an answer outside any step',
    kind: 'turn',
    refusals: MIGRATION,
    damage: (log) => removeRows(log, findRow(log, 'step/start', -1), findRow(log, 'step/end', -1)),
  },
  {
    name: 'a message before the first step',
    kind: 'turn',
    refusals: MIGRATION,
    damage(log) {
      const data = { ...findLastPrompt(log).data, id: 'early', content: [{ type: 'text', text: 'Prompt 0' }] }
      insertEvent(log, log.rows[0], { type: 'user/message', data, surfaceOp: 'append' })
    },
  },
  {
    name: 'a system prompt that changes outside a step',
    kind: 'turn',
    refusals: MIGRATION,
    damage(log) {
      const header = { ...findRow(log, 'request/header').data.header, system: 'Be thorough.' }
      insertEvent(log, findRow(log, 'turn/start', -1), { type: 'request/header', data: { header, reason: 'change' } })
    },
  },
  {
    name: 'a title that cites no prompt',
    kind: 'turn',
    refusals: FORMAT_0_MIGRATION,
    damage: (log) => (findRow(log, 'session/title').data.messageSeqs = [0]),
  },
  {
    name: 'a retry that starts without being scheduled',
    kind: 'turn',
    refusals: MIGRATION,
    damage: (log) => removeRows(log, findRow(log, 'llm/retry')),
  },
  {
    name: 'a command that ends without having run',
    kind: 'turn',
    refusals: MIGRATION,
    damage: (log) => removeRows(log, findRow(log, 'command/run')),
  },
  {
    name: 'a compaction that never ends',
    kind: 'turn',
    refusals: MIGRATION,
    plan: { turns: BASE_TURNS.with(0, { followedBy: 'compaction' }) },
    damage: (log) => removeRows(log, findRow(log, 'compaction/end')),
  },
  {
    name: 'an inbox splice out of bounds',
    kind: 'inbox',
    refusals: EVERY_RELEASE,
    damage: (log) => removeRows(log, findRow(log, 'agent/inbox/spliced', -2)),
  },
  {
    name: 'a message that is pending twice',
    kind: 'inbox',
    refusals: EVERY_RELEASE,
    damage(log) {
      const splice = findRow(log, 'agent/inbox/spliced', -2)
      insertEvent(log, splice, { type: splice.type, data: splice.data })
    },
  },
  {
    name: 'a selected preset that is not installed',
    kind: 'preset',
    refusals: ONLY_0_1_0,
    damage: (log) =>
      insertEvent(log, log.rows[0], { type: 'agent-preset/selected', data: { agentPreset: 'removed-preset' } }),
  },
]
