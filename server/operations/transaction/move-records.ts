/** Makes DSH's records follow the sessions that have moved. It reads what moved from the catalog, so it can be repeated. */
import type { Snapshot } from '../../catalog/snapshot.ts'
import type { DshAdapter, WorkspaceSpec } from '../../dsh/adapters/adapter.ts'
import type { Home } from '../../dsh/home.ts'
import { type Registry, readRegistry } from '../../dsh/metadata/registry.ts'
import { CodedError } from '../../model/error.ts'
import { type Reason, reasonToMessage } from '../../model/reason.ts'
import type { MoveIntent, SessionMove } from '../../state/moves.ts'
import { findWorkspace, hasCwd, listProjectRoots } from './placement.ts'

export const hasMoved = ({ id, to }: SessionMove, { live, getEntries }: Snapshot) =>
  hasCwd(getEntries(live.get(id))[0], to.cwd)

function throwIfRefused(reason: Reason | undefined): void {
  if (reason) throw new CodedError(reasonToMessage(reason))
}

/**
 * The id of the source workspace, if it has no session but those that leave it. A blank one does not count: DSH's page
 * creates one in each project that it shows.
 */
function findVacatedWorkspaceId(
  { action, source, families, trashed }: MoveIntent,
  registry: Registry,
  snapshot: Snapshot,
) {
  const id = source && findWorkspace(registry, source.path)?.id
  if (!source || id === undefined || !snapshot.isComplete) return undefined
  const movesById = new Map(families.flat().map((move) => [move.id, move]))
  const isRemaining = (sessionId: string) => {
    const move = movesById.get(sessionId)
    if (move) return !hasMoved(move, snapshot) || move.to.slot?.path === source.path
    const session = snapshot.live.get(sessionId)
    return Boolean(session?.store) && !session?.blank
  }
  // A later relink finds the unregistered sessions that this one skipped only through the project's path.
  const roots = action === 'relink' ? listProjectRoots(snapshot.live, { id, path: source.path }) : []
  const sessionIds = [...(registry.workspaces.get(id)?.sessionIds ?? []), ...roots.map((root) => root.id)]
  const followingIds = new Set(trashed.map((move) => move.id))
  const hasTrashedSession = snapshot.trash.sessions.some(
    (session) => session.project === id && !session.blank && !followingIds.has(session.id),
  )
  return hasTrashedSession || sessionIds.some(isRemaining) ? undefined : id
}

/** The workspaces to which an undo returns `moves`. They may have been removed or relinked since. */
function listFormerWorkspaces(moves: SessionMove[], { workspaceIds }: Registry): WorkspaceSpec[] {
  const specs = moves.flatMap(({ to: { slot, workspaceTitle: title } }) =>
    slot && title !== undefined
      ? { id: slot.workspaceId, path: slot.path, title, before: workspaceIds[0] ?? null }
      : [],
  )
  return [...new Map(specs.map((spec) => [spec.path, spec])).values()]
}

/** Returns false if there was nothing to change. Throws if DSH refuses a step. */
export async function updateMovedRecords(
  intent: MoveIntent,
  home: Home,
  snapshot: Snapshot,
  adapter: DshAdapter,
): Promise<boolean> {
  const { families, destination } = intent
  const moves = families.flat().filter((move) => hasMoved(move, snapshot))
  const vacatedId = findVacatedWorkspaceId(intent, readRegistry(home), snapshot)
  if (families.length && !moves.length && vacatedId === undefined) return false
  if (destination) {
    const { isNew: _isNew, ...workspace } = destination
    const spec = vacatedId === undefined ? workspace : { ...workspace, id: vacatedId, isRelink: true }
    throwIfRefused(await adapter.saveWorkspaces([spec]))
  }
  const registry = readRegistry(home)
  const missingWorkspaces = listFormerWorkspaces(moves, registry).filter(({ path }) => !findWorkspace(registry, path))
  if (missingWorkspaces.length) throwIfRefused(await adapter.saveWorkspaces(missingWorkspaces))
  const refusals = await adapter.relocateRecords(moves.map(({ id, to: { cwd, slot } }) => ({ id, cwd, slot })))
  throwIfRefused(refusals.values().next().value)
  // It still has its path unless it became the destination.
  if (vacatedId !== undefined && readRegistry(home).workspaces.get(vacatedId)?.path === intent.source?.path)
    throwIfRefused(await adapter.removeWorkspace(vacatedId))
  return true
}
