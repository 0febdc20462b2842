/** Computes changes to DSH's registry. The bridge applies them to a running DSH, and `FileAdapter` to the file. */
import { reinsertSessions } from './order.ts'
import type { RelocatedSession, WorkspaceSpec } from './protocol.ts'

/** Splits `specs` into the relinks and the creations that they need. `pathsById` has the registry's workspaces. */
export function planWorkspaceChanges(pathsById: ReadonlyMap<string, string>, specs: WorkspaceSpec[]) {
  const currentPaths = new Map(pathsById)
  const takenPaths = new Set(pathsById.values())
  const relinks: WorkspaceSpec[] = []
  const creations: WorkspaceSpec[] = []
  for (const spec of specs) {
    if (takenPaths.has(spec.path)) continue
    takenPaths.add(spec.path)
    const previousPath = spec.isRelink ? currentPaths.get(spec.id) : undefined
    if (previousPath === undefined) creations.push(spec)
    else {
      takenPaths.delete(previousPath)
      currentPaths.set(spec.id, spec.path)
      relinks.push(spec)
    }
  }
  return { relinks, creations }
}

/**
 * Returns `order` with the workspace of each of `creations` before its `before`. That may be the id in another of
 * `specs`, whose workspace has a different id here, so `idsByPath` has the registry's workspaces, the new ones too.
 */
export function orderWorkspaces(
  order: string[],
  specs: WorkspaceSpec[],
  creations: WorkspaceSpec[],
  idsByPath: ReadonlyMap<string, string>,
): string[] {
  const actualIds = new Map(specs.map(({ id, path }) => [id, idsByPath.get(path)]))
  const records = creations.flatMap(({ path, before }) => {
    const id = idsByPath.get(path)
    return id === undefined ? [] : { id, slot: { before: before === null ? null : (actualIds.get(before) ?? before) } }
  })
  const createdIds = new Set(records.map(({ id }) => id))
  // Reversed, so that workspaces with the same `before` keep the order of `specs`.
  return reinsertSessions(
    order.filter((id) => !createdIds.has(id)),
    records.reverse(),
  )
}

/**
 * Returns the `sessionIds` of those `workspaces` that `sessions` leave or join. Applied in order, no step has a session
 * in two workspaces, with which DSH would not start: every removal precedes every insertion.
 */
export function planRelocation<Workspace extends { path: string }>(
  workspaces: Workspace[],
  sessions: RelocatedSession[],
  getSessionIds: (workspace: Workspace) => readonly string[],
): [workspace: Workspace, updateIds: (ids: string[]) => string[]][] {
  const targetPaths = new Map(sessions.map(({ id, slot }) => [id, slot?.path]))
  const removals: ReturnType<typeof planRelocation<Workspace>> = []
  const insertions: typeof removals = []
  for (const workspace of workspaces) {
    const currentIds = new Set(getSessionIds(workspace))
    const isKept = (id: string) => !targetPaths.has(id) || targetPaths.get(id) === workspace.path
    const newSessions = sessions.filter(({ id, slot }) => slot?.path === workspace.path && !currentIds.has(id))
    if (![...currentIds].every(isKept)) removals.push([workspace, (ids) => ids.filter(isKept)])
    if (newSessions.length) insertions.push([workspace, (ids) => reinsertSessions(ids, newSessions)])
  }
  return [...removals, ...insertions]
}

/** Returns the pins after `records` are restored, newest first. DSH never has a session both pinned and archived. */
export function restorePins(
  pinnedIds: readonly string[],
  records: { id: string; archived: boolean; pinned?: boolean }[],
): string[] {
  const archivedIds = new Set(records.filter(({ archived }) => archived).map(({ id }) => id))
  const newIds = records.filter(({ id, pinned }) => pinned && !pinnedIds.includes(id)).map(({ id }) => id)
  return [...new Set([...newIds, ...pinnedIds])].filter((id) => !archivedIds.has(id))
}
