/** Builds the parts of a `MoveIntent` from the state of the home. */
import { randomUUID } from 'node:crypto'
import type { Snapshot } from '../../catalog/snapshot.ts'
import type { Registry } from '../../dsh/metadata/registry.ts'
import { listSlots } from '../../dsh/metadata/session-records.ts'
import type { MoveDestination } from '../../model/move.ts'
import type { Session } from '../../model/session.ts'
import { getBaseName } from '../../model/text.ts'
import type { MoveIntent, Placement, SessionMove, WorkspaceState } from '../../state/moves.ts'
import type { SessionFamily } from '../sessions/definition.ts'
import { findWorkspace } from '../transaction/placement.ts'
import type { MoveTarget } from './move-rules.ts'

/** The workspace at `path`. If there is none, it is described by `template`, or else is first and named by its path. */
export function describeDestination(
  registry: Registry,
  path: string,
  template?: WorkspaceState,
): NonNullable<MoveIntent['destination']> {
  const existing = findWorkspace(registry, path)
  const defaults = {
    id: randomUUID(),
    title: getBaseName(path),
    before: registry.workspaceIds[0] ?? null,
  }
  return existing ? { ...existing, isNew: false } : { ...(template ?? defaults), path, isNew: true }
}

export function summarizeDestination({ projects }: Snapshot, directory: string): MoveDestination {
  const project = projects.values().find(({ path }) => path === directory)
  return { directory, project: project ? { id: project.id, title: project.title } : null }
}

/** `to.slot` is left null. */
export function listSessionMoves(families: SessionFamily[], target: MoveTarget, snapshot: Snapshot): SessionMove[][] {
  const slots = listSlots(snapshot.registry)
  const getPlacement = (member: Session): Placement => {
    const slot = slots.get(member.id) ?? null
    const workspaceTitle = slot ? snapshot.registry.workspaces.get(slot.workspaceId)?.title : undefined
    return { cwd: snapshot.getEntries(member)[0]?.header?.cwd, slot, workspaceTitle }
  }
  return families.map(({ root, members }) =>
    members.map((member) => ({
      id: member.id,
      from: getPlacement(member),
      to: { cwd: target.findCwd(member, root), slot: null },
    })),
  )
}

/**
 * Gives the sessions of `moves` consecutive slots in `workspace`, ahead of the session `before`. They keep their
 * order, and unregistered ones follow. A subagent gets a slot only if it has one.
 */
export function assignSlots(
  moves: SessionMove[],
  { id: workspaceId, path }: WorkspaceState,
  before: string | null,
  { registry, live }: Snapshot,
): void {
  const ranks = new Map([...listSlots(registry).keys()].map((id, index) => [id, index]))
  const getRank = ({ id }: SessionMove) => ranks.get(id) ?? ranks.size
  const getCreationTime = ({ id }: SessionMove) => live.get(id)?.createdAt ?? 0
  const listedMoves = moves
    .filter(({ id, from, to }) => to.cwd === path && (from.slot || live.get(id)?.kind !== 'subagent'))
    .sort((a, b) => getRank(a) - getRank(b) || getCreationTime(b) - getCreationTime(a))
  for (const [index, move] of listedMoves.entries())
    move.to.slot = { workspaceId, path, before: listedMoves[index + 1]?.id ?? before }
}
