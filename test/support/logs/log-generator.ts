/** Generates realistic valid logs. Format 0 is written directly, and DSH's own migrations produce formats 1 to 3. */
import { importDshPackage } from '../dsh-libraries.ts'
import { EventWriter, type TurnPlan } from './event-writer.ts'
import type { RawLog, Row } from './raw-log.ts'

export interface LogPlan {
  version: number
  turns: TurnPlan[]
  /** The number of `turns` that are inherited from another session. */
  inheritedTurnCount?: number
  isSubagent?: boolean
  /** Ends the log after the last event of this type in its last turn, as a crash does. */
  endsAfter?: 'user/message' | 'assistant/chunk' | 'assistant/message' | 'tool/call' | 'tool/result' | 'step/end'
}

export interface LogContext {
  id: string
  cwd: string
  /** The block that a prompt with an image holds. */
  imageBlock?: object
}

export const CREATED_AT = Date.UTC(2026, 0, 1)

const [format, v0ToV1, v1ToV2, v2ToV3] = await Promise.all(
  ['', '-v0-to-v1', '-v1-to-v2', '-v2-to-v3'].map((suffix) =>
    importDshPackage('0.1.5-storage', `dsh-session-format${suffix}`),
  ),
)
const CODECS = [
  v0ToV1.releasedV0SessionFormatCodec,
  v0ToV1.releasedV1SessionFormatCodec,
  v1ToV2.releasedV2SessionFormatCodec,
  v2ToV3.releasedV3SessionFormatCodec,
]
const MIGRATIONS = [v0ToV1.sessionFormatV0ToV1, v1ToV2.sessionFormatV1ToV2, v2ToV3.sessionFormatV2ToV3]

function migrateWithDsh({ header, rows }: RawLog, version: number): RawLog {
  const catalog = format.createSessionFormatCatalog({
    currentVersion: version,
    codecs: CODECS.slice(0, version + 1),
    currentEncoder: CODECS[version],
    migrations: MIGRATIONS.slice(0, version),
    restoreCurrent: (artifact) => artifact,
    restoreTransformedCurrent: (artifact) => artifact,
    restoreCurrentHeader: (currentHeader) => currentHeader,
  })
  const restore = catalog.createRestore(header, { recovery: 'strict', validation: 'transformed' })
  for (const row of rows) restore.decodeRow(row)
  const artifact = restore.finish()
  return {
    header: catalog.encodeCurrentHeader(artifact.header, artifact.inheritedEventCount),
    rows: artifact.events.map((event) => catalog.encodeCurrentEvent(event)),
  }
}

/** A `JSON.parse` reviver that converts a format-3 message. DSH's migration to format 4 is not published. */
function reviveFormat4Message(_key: string, value: Row) {
  if (!value?.role || !value.source) return value
  if (value.source.kind === 'tool') {
    const { type: _type, ...result } = value.content[0]
    return { ...value, role: 'tool', ...result }
  }
  if (value.source.kind !== 'plugin') return value
  const { plugin, ...source } = value.source
  const kinds = {
    '@deepseek-ai/dsh-system-prompt': value.role === 'system' ? 'system-prompt' : 'runtime-context',
    compact: 'compact-checkpoint',
  }
  return { ...value, source: { ...source, kind: kinds[plugin] ?? `plugin:${plugin}` } }
}

/** Converts a valid format-0 `log` to format `version`. The result shares no object with `log`. */
export function convertLog(log: RawLog, version: number): RawLog {
  const { header, rows } = version < 2 ? log : migrateWithDsh(log, Math.min(version, 3))
  const json = JSON.stringify({ header: { ...header, version }, rows })
  return JSON.parse(json, version === 4 ? reviveFormat4Message : undefined)
}

export function generateLog(plan: LogPlan, { id, cwd, imageBlock }: LogContext): RawLog {
  const { version, turns, inheritedTurnCount = 0, isSubagent, endsAfter } = plan
  const header: Row = { type: 'session', version: 0, id, createdAt: CREATED_AT, cwd, delegationDepth: 0 }
  header.agentPreset = 'standard'
  if (isSubagent) Object.assign(header, { parentSession: 'parent', origin: 'subagent', delegationDepth: 1 })
  const descriptor = { version: version === 0 ? 2 : 3, mode: 'one-shot', provider: 'spawn', label: 'Helper' }

  const writer = new EventWriter(CREATED_AT, imageBlock)
  writer.writePolicies()
  for (const turn of turns.slice(0, inheritedTurnCount)) writer.writeTurn(turn)
  if (inheritedTurnCount) {
    Object.assign(header, { parentSession: 'parent', seedLength: writer.nextSeq })
    writer.writeEvent('session/end-seed', {})
  }
  let lastTurnRowIndex = writer.rows.length
  for (const [index, turn] of turns.slice(inheritedTurnCount).entries()) {
    lastTurnRowIndex = writer.rows.length
    writer.writeTurn(turn, isSubagent && index === 0 ? descriptor : undefined)
  }
  const turnEndIndex = writer.rows.findLastIndex(({ type }) => type === 'turn/end')
  const cutIndex = writer.rows.findLastIndex(({ type }, index) => type === endsAfter && index < turnEndIndex)
  const rows = cutIndex >= lastTurnRowIndex ? writer.rows.slice(0, cutIndex + 1) : writer.rows
  return convertLog({ header, rows }, version)
}
