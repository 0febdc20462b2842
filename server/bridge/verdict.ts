/** What DSH itself says about its release, its presets and a stored log. Nothing here loads a session or writes. */
import type { BridgeVerdict } from './protocol.ts'
import { type Context, isSessionLoaded } from './services.ts'

/** Any other error, such as a missing log or too many open files, is not a verdict on the log's content. */
const REFUSAL_ERROR_NAMES = ['SessionPersistenceCorruptionError', 'SessionFormatUnsupportedError']

/** DSH does not expose its version, so the format is inferred from the members that came with each. */
export function detectLogFormat(ctx: Context): number | undefined {
  const persistence = ctx.get('sessionPersistence')
  if (!persistence) return undefined
  if (!persistence.open) return 0
  const registry = ctx.get('workspaceRegistry')
  return registry && (registry.pinnedSessionIds ? 4 : 3)
}

export async function listPresets(ctx: Context): Promise<string[] | null> {
  return (await ctx.get('agentPresets')?.list?.())?.map(({ id }) => id) ?? null
}

export async function inspectSession(ctx: Context, id: string): Promise<BridgeVerdict | null> {
  const persistence = ctx.get('sessionPersistence')
  try {
    if (persistence?.open) {
      const handle = await persistence.open(id, 'read')
      await Promise.resolve(handle.read?.()).finally(() => handle.close())
      return { opens: true }
    }
    // For a loaded session, `inspect` returns the events in memory, which says nothing about the next start.
    const result = isSessionLoaded(ctx, id) ? persistence?.readFrom?.(id, 0) : persistence?.inspect?.(id)
    return (await result) ? { opens: true } : null
  } catch (error) {
    const { name, message } = Object(error)
    return REFUSAL_ERROR_NAMES.includes(name) ? { opens: false, detail: String(message) } : null
  }
}
