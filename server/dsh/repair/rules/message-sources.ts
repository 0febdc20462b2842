/** Gives a message a `source` that the release accepts for its role. */
import { asRecord, isObject } from '../../../model/json.ts'
import { isMigratableMessage, removeRejectedKeys } from '../probes.ts'
import { createPluginSource, isName, type JsonObject } from '../rows.ts'
import type { MessageContext } from './content-blocks.ts'

const UNKNOWN_NAME = 'unknown'

function createRequiredFields(source: JsonObject, role: string, format: number): JsonObject {
  const getName = (key: string, fallback = UNKNOWN_NAME) => (isName(source[key]) ? source[key] : fallback)
  if (role === 'assistant') return { kind: 'model', provider: getName('provider'), model: getName('model') }
  if (role === 'system' && format >= 4) return { kind: 'system-prompt' }
  const kind = getName('kind', isName(source.plugin) ? 'plugin' : 'user')
  // Format 4 has no kind `plugin`.
  return role === 'system' || (kind === 'plugin' && format >= 4)
    ? createPluginSource(getName('plugin'), format)
    : { kind }
}

export function repairSource(value: unknown, role: string, { format, isExact, note }: MessageContext): JsonObject {
  const original = isObject(value) ? value : {}
  const requiredFields = createRequiredFields(original, role, format)
  const source = { ...original, ...requiredFields }
  if (Object.keys(requiredFields).some((key) => original[key] !== source[key]))
    note('message-field', { field: 'source' })
  const accepts = (candidate: JsonObject) =>
    isMigratableMessage(role === 'assistant' ? role : 'user', { source: candidate }, Math.min(format, 2))
  if (!isExact || accepts(source)) return source

  const pruned = removeRejectedKeys(source, accepts)
  for (const field of pruned?.fields ?? []) note('unknown-key', { field: `source.${field}` })
  if (pruned) return pruned.value
  const { kind, plugin } = asRecord(source)
  const name = isName(plugin) ? plugin : String(kind)
  note('message-source', { name })
  // The plugin `compact` must name a compaction.
  const candidates = [requiredFields, createPluginSource(name, format)]
  return candidates.find(accepts) ?? createPluginSource(UNKNOWN_NAME, format)
}
