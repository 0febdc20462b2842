/** Damage to single events: their types, keys and message shapes. */
import {
  attachImage,
  BASE_TURNS,
  type DamageCase,
  EVERY_RELEASE,
  FORMAT_0,
  FORMAT_0_MIGRATION,
  findLastPrompt,
  findRow,
  insertEvent,
  MIGRATION,
  ONLY_0_1_0,
  replaceText,
} from './damage-case.ts'
import type { RawLog } from './raw-log.ts'

const PLUGIN_EVENT = { type: 'dsh-bookmarks/added', data: { label: 'Start' } }
const COMPACTED_TURNS = BASE_TURNS.with(0, { toolCount: 1, followedBy: 'compaction' })
const PRUNED_TURNS = BASE_TURNS.with(0, { toolCount: 1, prunesResult: true })

const findContextMessage = (log: RawLog) => findRow(log, 'user/message', 1)
const findReplacement = ({ rows }: RawLog, type: string) => rows.find((row) => row.type === type && row.surfaceOp.op)

export const EVENT_DAMAGE: DamageCase[] = [
  {
    name: "a plugin's event",
    kind: 'unknown-event',
    refusals: EVERY_RELEASE,
    damage: (log) => insertEvent(log, findRow(log, 'turn/end'), PLUGIN_EVENT),
  },
  {
    name: "a plugin's ignorable event",
    kind: 'unknown-event',
    refusals: { ...MIGRATION, 1: ['0.1.5'] },
    damage: (log) => insertEvent(log, findRow(log, 'turn/end'), { ...PLUGIN_EVENT, ignorable: true }),
  },
  {
    name: 'a request header with the reason fallback',
    kind: 'unknown-key',
    refusals: EVERY_RELEASE,
    damage: (log) => (findRow(log, 'request/header').data.reason = 'fallback'),
  },
  {
    name: 'an unknown envelope key',
    kind: 'unknown-key',
    refusals: EVERY_RELEASE,
    damage: (log) => (findLastPrompt(log).traceId = 'trace-1'),
  },
  {
    name: 'an unknown payload key',
    kind: 'unknown-key',
    refusals: MIGRATION,
    damage: (log) => (findRow(log, 'permission/preset').data.origin = 'default'),
  },
  {
    name: 'an unknown nested key',
    kind: 'unknown-key',
    refusals: MIGRATION,
    damage: (log) => (findLastPrompt(log).data.source.channel = 'telegram'),
  },
  {
    name: 'an unknown key in an inherited event',
    kind: 'unknown-key',
    refusals: MIGRATION,
    plan: { inheritedTurnCount: 1 },
    damage: (log) => (findRow(log, 'turn/start').data.traceId = 'trace-1'),
  },
  { name: 'a descriptor of version 2', kind: 'descriptor', refusals: FORMAT_0_MIGRATION, plan: { isSubagent: true } },
  {
    name: 'a descriptor of version 3',
    kind: 'descriptor',
    refusals: ONLY_0_1_0,
    plan: { isSubagent: true },
    damage: (log) => (findRow(log, 'subagent/descriptor').data.version = 3),
  },
  {
    name: 'a prompt without an id',
    kind: 'message-shape',
    refusals: EVERY_RELEASE,
    damage: (log) => delete findLastPrompt(log).data.id,
  },
  {
    name: 'an answer with the role user',
    kind: 'message-shape',
    refusals: EVERY_RELEASE,
    damage: (log) => (findRow(log, 'assistant/message', -1).data.message.role = 'user'),
  },
  {
    name: 'a prompt without a source',
    kind: 'message-shape',
    refusals: EVERY_RELEASE,
    damage: (log) => delete findLastPrompt(log).data.source,
  },
  {
    name: 'a prompt whose content is a string',
    kind: 'message-shape',
    refusals: EVERY_RELEASE,
    damage: (log) => (findLastPrompt(log).data.content = findLastPrompt(log).data.content[0].text),
  },
  {
    name: 'a prompt without surfaceOp',
    kind: 'message-shape',
    refusals: EVERY_RELEASE,
    damage: (log) => delete findLastPrompt(log).surfaceOp,
  },
  {
    name: 'surfaceOp on an event that is no message',
    kind: 'unknown-key',
    refusals: EVERY_RELEASE,
    damage: (log) => (findRow(log, 'turn/end').surfaceOp = 'append'),
  },
  {
    name: 'a replacement that does not cite a replaced message',
    kind: 'numbering',
    refusals: EVERY_RELEASE,
    plan: { turns: COMPACTED_TURNS },
    damage: (log) => findReplacement(log, 'user/message').sourceEventSeqs.pop(),
  },
  {
    name: 'a replacement that changes more than the content of a result',
    kind: 'numbering',
    refusals: EVERY_RELEASE,
    plan: { turns: PRUNED_TURNS },
    damage: (log) => (findReplacement(log, 'tool/result').data.message.id = 'other'),
  },
  {
    name: 'a summary on a plugin source of another form',
    kind: 'unknown-key',
    refusals: MIGRATION,
    damage: (log) => (findContextMessage(log).data.source.summary = 'Policies'),
  },
  {
    name: 'an unknown source kind',
    kind: 'message-shape',
    refusals: MIGRATION,
    damage: (log) => (findLastPrompt(log).data.source = { kind: 'feishu', chatId: 'chat-1' }),
  },
  {
    name: 'an unknown block type',
    kind: 'message-shape',
    refusals: MIGRATION,
    damage: (log) => findLastPrompt(log).data.content.push({ type: 'audio', seconds: 3 }),
  },
  {
    name: 'an answer that cites only some of its chunks',
    kind: 'message-shape',
    refusals: FORMAT_0_MIGRATION,
    damage: (log) => findRow(log, 'assistant/message').sourceEventSeqs.shift(),
  },
  {
    name: 'an answer that differs from its chunks',
    kind: 'message-shape',
    refusals: MIGRATION,
    damage: (log) => (findRow(log, 'assistant/message', -1).data.message.content[0].text += ', edited'),
  },
  {
    name: 'a context window that is not a number',
    kind: 'unknown-key',
    refusals: FORMAT_0,
    damage: (log) => (findRow(log, 'request/context').data.contextWindow = null),
  },
  {
    name: 'usage without an input count',
    kind: 'unknown-key',
    refusals: FORMAT_0,
    damage: (log) => replaceText(log, '"inputTokens":120,', ''),
  },
  {
    name: 'a compaction without a token count',
    kind: 'unknown-key',
    refusals: FORMAT_0,
    plan: { turns: COMPACTED_TURNS },
    damage: (log) => delete findRow(log, 'compaction/summary').data.shadowedTokenCount,
  },
  {
    name: "a compaction whose range differs from its replacement's",
    kind: 'numbering',
    refusals: FORMAT_0,
    plan: { turns: COMPACTED_TURNS },
    damage: (log) => findRow(log, 'compaction/summary').data.shadowedRange.end--,
  },
  {
    name: 'a policy event whose payload is null',
    kind: 'unknown-key',
    refusals: FORMAT_0,
    damage: (log) => (findRow(log, 'approval/policy').data = null),
  },
  { name: 'a missing image', kind: 'attachment', refusals: EVERY_RELEASE, damage: attachImage },
  {
    name: 'an image whose width differs from its file',
    kind: 'attachment',
    refusals: EVERY_RELEASE,
    plan: { turns: BASE_TURNS.with(2, { hasImage: true }) },
    damage: (log) => (findLastPrompt(log).data.content[1].attachment.width = 1),
  },
  {
    name: 'an image that fails its digest',
    kind: 'attachment',
    refusals: EVERY_RELEASE,
    damage: (log, context) => attachImage(log, context, 'other bytes'),
  },
  {
    name: 'a lone surrogate in a tool result',
    kind: 'provider-text',
    refusals: EVERY_RELEASE,
    damage: (log) => replaceText(log, 'Result 2.1 printed', 'Result 2.1 \\ud83c'),
  },
  {
    name: 'a lone surrogate in a streamed answer',
    kind: 'provider-text',
    refusals: EVERY_RELEASE,
    damage: (log) => replaceText(log, ' ready', ' \\udf50'),
  },
]
