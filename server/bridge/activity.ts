/** Reports which sessions are loaded or busy in DSH. A check that throws counts as busy. */
import type { BridgeState } from './protocol.ts'
import type { Context, Header } from './services.ts'

/** Returns `id`, then the ancestors of which it is a subagent, nearest first. */
export function getLineage(ctx: Context, id: string): string[] {
  const lineage = new Set<string>()
  for (let currentId: string | undefined = id; currentId !== undefined && !lineage.has(currentId);) {
    lineage.add(currentId)
    const header: Header | undefined =
      ctx.get('sessions')?.get(currentId)?.header ?? ctx.get('workspaceRegistry')?.headers?.get(currentId)
    currentId = header?.origin === 'subagent' ? header.parentSession : undefined
  }
  return [...lineage]
}

/** Synchronous, so that no turn can start between this check and the caller's next statement. */
export function isAgentBusy(ctx: Context, id: string): boolean {
  const agent = ctx.get('agents')?.get(id)
  if (!agent) return false
  // Maintenance, such as compaction, has the status `idle`.
  if (agent.status !== 'idle' || agent.inbox?.hasPending || (agent.phase?.kind ?? 'idle') !== 'idle') return true
  // Releases that have `pinnedSessionIds` report jobs as session activity, and `jobs.list` takes a different key.
  if (ctx.get('workspaceRegistry')?.pinnedSessionIds) return false
  try {
    const jobs = ctx.get('jobs')?.list(agent) ?? []
    return jobs.some(({ status, ownerSession }) => ownerSession === id && ['running', 'stopping'].includes(status))
  } catch {
    return true
  }
}

async function queryReportedActivity(ctx: Context, sessionId: string): Promise<'running' | 'scheduled' | undefined> {
  try {
    const activity = await ctx.waterfall('workspace/session-activity', { sessionId }, async () => [])
    if (!activity.length) return undefined
    return activity.every(({ kind }) => kind === 'schedule') ? 'scheduled' : 'running'
  } catch {
    return 'running'
  }
}

const listLoadedIds = (ctx: Context) => (ctx.get('sessions')?.list() ?? []).map(({ id }) => id)

/** Checks `ids` and every loaded session. The ancestors of a running subagent count as running. */
export async function findBusySessions(ctx: Context, ids: string[]): Promise<Map<string, 'running' | 'scheduled'>> {
  const queriedIds = [...new Set([...ids, ...listLoadedIds(ctx)])]
  const reports = await Promise.all(queriedIds.map((id) => queryReportedActivity(ctx, id)))
  const busySessions = new Map<string, 'running' | 'scheduled'>()
  for (const [index, id] of queriedIds.entries()) {
    if (reports[index] === 'running' || isAgentBusy(ctx, id))
      for (const currentId of getLineage(ctx, id)) busySessions.set(currentId, 'running')
    else if (reports[index] && !busySessions.has(id)) busySessions.set(id, 'scheduled')
  }
  return busySessions
}

export async function listSessionActivity(ctx: Context): Promise<BridgeState['activity']> {
  const busySessions = await findBusySessions(ctx, [])
  const ids = new Set([...listLoadedIds(ctx), ...busySessions.keys()])
  return [...ids].map((id) => [id, busySessions.get(id) === 'running' ? 'running' : 'open'])
}
