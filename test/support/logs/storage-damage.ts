/** Damage to a log's frames, header and numbering. */
import {
  BASE_TURNS,
  type DamageCase,
  type DamageContext,
  EVERY_RELEASE,
  EVERY_STORE,
  FORMAT_0,
  FORMAT_0_MIGRATION,
  findLastPrompt,
  findRow,
  MIGRATION,
  ONLY_0_1_0,
} from './damage-case.ts'
import { compressFrame, encodeBatches, encodeRawLog, type RawLog, serializeRows, splitIntoBatches } from './raw-log.ts'

/** Replaces the frame of the second turn's prompt with the result of `corrupt`, which loses that frame's rows. */
const corruptFrame = (corrupt: (frame: Buffer) => Buffer) => (log: RawLog) => {
  const batches = splitIntoBatches(log)
  const index = batches.findIndex((rows) => rows.includes(findRow(log, 'user/message', 2)))
  const frames = encodeBatches(batches)
  log.rows = batches.toSpliced(index, 1).slice(1).flat()
  return Buffer.concat(frames.with(index, corrupt(frames[index])))
}

/** Appends the last turn as a second writer with the same prefix would, with other labels and ids. */
function appendConcurrentTurn(log: RawLog, { generate }: DamageContext): void {
  const prefixLength = generate({ turns: BASE_TURNS.slice(0, -1) }).rows.length
  const json = JSON.stringify(log.rows.slice(prefixLength))
  log.rows.push(...JSON.parse(json.replace(/(?:Prompt|Answer) [\d.]+|message-\d+/g, '$&b')))
}

export const STORAGE_DAMAGE: DamageCase[] = [
  {
    name: 'a log rewritten as one frame',
    preventsStart: true,
    kind: 'framing',
    refusals: EVERY_STORE,
    encode: ({ header, rows }) => compressFrame(serializeRows([header, ...rows])),
  },
  {
    name: 'a frame with corrupt content',
    kind: 'framing',
    refusals: EVERY_STORE,
    encode: corruptFrame((frame) => frame.fill(0xff, 12, frame.length - 4)),
  },
  {
    name: 'a zero-filled frame',
    kind: 'framing',
    refusals: EVERY_STORE,
    encode: corruptFrame((frame) => frame.fill(0)),
  },
  {
    name: 'a torn frame before later frames',
    kind: 'framing',
    refusals: EVERY_STORE,
    encode: corruptFrame((frame) => frame.subarray(0, 20)),
  },
  {
    name: 'a zero-filled tail',
    kind: 'framing',
    refusals: EVERY_STORE,
    encode: (log) => Buffer.concat([encodeRawLog(log), Buffer.alloc(64)]),
  },
  {
    name: 'a row that does not parse',
    kind: 'framing',
    refusals: EVERY_RELEASE,
    damage: (log) => (log.rows[log.rows.indexOf(findRow(log, 'step/end'))] = '{"type":"step/e'),
  },
  {
    name: 'a retired header key',
    preventsStart: true,
    kind: 'header',
    refusals: EVERY_STORE,
    damage: ({ header }) => (header.sandboxMode = 'read-only'),
  },
  {
    name: 'a header without delegationDepth',
    kind: 'header',
    refusals: EVERY_STORE,
    damage: ({ header }) => delete header.delegationDepth,
  },
  {
    name: 'an unknown header key',
    kind: 'header',
    refusals: { ...MIGRATION, 3: ['0.1.5'] },
    damage: ({ header }) => (header.pluginState = 1),
  },
  {
    name: 'a seedLength beyond the last event',
    kind: 'header',
    refusals: FORMAT_0_MIGRATION,
    plan: { inheritedTurnCount: 1 },
    damage: ({ header }) => (header.seedLength = 9999),
  },
  {
    name: 'a seedLength inside a streamed answer',
    kind: 'header',
    refusals: FORMAT_0_MIGRATION,
    plan: { inheritedTurnCount: 1 },
    damage: (log) => (log.header.seedLength = findRow(log, 'assistant/message').seq - 1),
  },
  {
    name: 'isSeeded without an inherited end-seed',
    kind: 'header',
    refusals: { 2: ['0.1.5'], 3: ['0.1.5'] },
    damage: ({ header }) => (header.isSeeded = true),
  },
  {
    name: 'a preset that is not installed',
    kind: 'preset',
    refusals: ONLY_0_1_0,
    damage: ({ header }) => (header.agentPreset = 'removed-preset'),
  },
  {
    name: 'a turn from each of two writers',
    kind: 'numbering',
    refusals: EVERY_RELEASE,
    damage: appendConcurrentTurn,
  },
  {
    name: 'a gap in seq',
    kind: 'numbering',
    refusals: EVERY_RELEASE,
    damage: (log) => log.rows.splice(log.rows.indexOf(findRow(log, 'request/context')), 1),
  },
  {
    name: 'a batch that was appended twice',
    kind: 'numbering',
    refusals: EVERY_RELEASE,
    damage(log) {
      const index = log.rows.indexOf(findLastPrompt(log))
      log.rows.splice(index + 1, 0, ...log.rows.slice(index - 3, index + 1))
    },
  },
  {
    name: 'a range in sourceEventSeqs',
    kind: 'numbering',
    refusals: ONLY_0_1_0,
    damage(log) {
      const answer = findRow(log, 'assistant/message')
      answer.sourceEventSeqs = [[answer.sourceEventSeqs[0], answer.sourceEventSeqs.at(-1)]]
    },
  },
  {
    name: 'a reference to a later event',
    kind: 'numbering',
    refusals: EVERY_RELEASE,
    damage: (log) => (findRow(log, 'tool/result').sourceEventSeqs = [9999]),
  },
  {
    name: 'a packed row with too few time deltas',
    kind: 'unknown-key',
    refusals: FORMAT_0,
    damage: (log) => findRow(log, 'text-chunks').data.dt.pop(),
  },
]
