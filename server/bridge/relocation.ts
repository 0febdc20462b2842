/** Relinks and creates workspaces in DSH's registry, and moves sessions between them. */
import type { RelocatedSession, WorkspaceSpec } from './protocol.ts'
import { getWorkspaceSessionIds, hasWorkspaceRecord, indexStoredHeaders, writeWorkspaceRecord } from './registry.ts'
import { orderWorkspaces, planRelocation, planWorkspaceChanges } from './registry-changes.ts'
import { type Context, getRegistry, type Registry, type Workspace } from './services.ts'

/** DSH has no public way to change a path, to register a missing directory, or to read a header again. */
const REQUIRED_MEMBERS = [
  'createCanonical',
  'enqueueOperation',
  'headers',
  'indexHeaders',
  'requireState',
  'sessionPaths',
  'setState',
] as const

type FullRegistry = Registry & Required<Pick<Registry, (typeof REQUIRED_MEMBERS)[number]>>

export function canRelocate(ctx: Context): boolean {
  const registry = ctx.get('workspaceRegistry')
  if (!registry || !REQUIRED_MEMBERS.every((member) => registry[member])) return false
  // Not every workspace: the record of one that DSH is changing differs from the table's for a moment.
  const workspaces = registry.list()
  return !workspaces.length || workspaces.some((workspace) => hasWorkspaceRecord(ctx, workspace))
}

function getFullRegistry(ctx: Context): FullRegistry {
  const registry = getRegistry(ctx)
  if (!canRelocate(ctx)) throw new Error('This DSH release lacks the registry members that a relocation needs')
  return registry as FullRegistry
}

/**
 * Each of DSH's own changes to a workspace drops the sessions whose indexed path is not the workspace's, so the index
 * follows at once, although their logs move later.
 */
async function relinkWorkspace(ctx: Context, registry: FullRegistry, workspace: Workspace, path: string) {
  await writeWorkspaceRecord(ctx, workspace, () => ({ path }))
  for (const id of getWorkspaceSessionIds(workspace)) if (registry.headers.has(id)) registry.sessionPaths.set(id, path)
}

export function saveWorkspaces(ctx: Context, specs: WorkspaceSpec[]): Promise<void> {
  const registry = getFullRegistry(ctx)
  // In DSH's queue, no workspace with one of these paths can be created meanwhile.
  return registry.enqueueOperation(async () => {
    const workspaces = new Map(registry.list().map((workspace) => [workspace.id, workspace]))
    const pathsById = new Map(registry.list().map(({ id, path }) => [id, path]))
    const { relinks, creations } = planWorkspaceChanges(pathsById, specs)
    for (const { id, path } of relinks) await relinkWorkspace(ctx, registry, workspaces.get(id) as Workspace, path)
    for (const { path, title, createdAt } of creations) {
      const workspace = await registry.createCanonical(path, title)
      if (createdAt) await writeWorkspaceRecord(ctx, workspace, () => ({ createdAt }))
    }
    const state = registry.requireState()
    const idsByPath = new Map(registry.list().map(({ id, path }) => [path, id]))
    const workspaceIds = orderWorkspaces(state.workspaceIds, specs, creations, idsByPath)
    if (workspaceIds.some((id, index) => id !== state.workspaceIds[index]))
      await registry.setState({ ...state, workspaceIds })
  })
}

export async function relocateSessions(ctx: Context, sessions: RelocatedSession[]): Promise<void> {
  const registry = getFullRegistry(ctx)
  // Only `cwd` has changed, so an indexed header need not be read again, which would list every session.
  const unindexedIds = sessions.filter(({ id }) => !registry.headers.has(id)).map(({ id }) => id)
  await registry.indexHeaders(
    sessions.flatMap(({ id, cwd }) => {
      const header = registry.headers.get(id)
      return header ? { ...header, cwd } : []
    }),
  )
  await indexStoredHeaders(ctx, unindexedIds)
  await registry.enqueueOperation(async () => {
    for (const [workspace, updateIds] of planRelocation(registry.list(), sessions, getWorkspaceSessionIds))
      await writeWorkspaceRecord(ctx, workspace, ({ sessionIds }) => ({ sessionIds: updateIds(sessionIds) }))
  })
}
