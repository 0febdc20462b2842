/** Looks up the directory of a session, the workspace of a path, and the sessions of a project. */
import type { CatalogEntry } from '../../catalog/entry.ts'
import type { Home } from '../../dsh/home.ts'
import { getSessionPath } from '../../dsh/layout.ts'
import type { Registry } from '../../dsh/metadata/registry.ts'
import { isSameDirectory } from '../../filesystem/read.ts'
import { type Session, UNREGISTERED_PROJECT_ID } from '../../model/session.ts'
import type { SessionTree } from '../../model/session-tree.ts'
import type { WorkspaceState } from '../../state/moves.ts'

export const isMisplaced = ({ code }: { code: string }) => code === 'misplaced'

/** Whether the header of `entry` has `cwd`, and the session is in the directory that this implies. */
export const hasCwd = (entry: CatalogEntry | undefined, cwd: string | undefined) =>
  Boolean(entry?.header) && entry?.header?.cwd === cwd && !entry?.issues.some(isMisplaced)

/** Different paths can have the same directory: the name is lossy, and a file system may ignore case. */
export function findSessionDestination(home: Home, { id, location }: CatalogEntry, cwd: string | undefined): string {
  const destination = getSessionPath(home, { id, cwd })
  return isSameDirectory(location, destination) ? location : destination
}

/** DSH drops sessions from a project whose directory is missing, so unregistered ones with its path belong to it. */
export const listProjectRoots = (tree: SessionTree, { id, path }: Pick<WorkspaceState, 'id' | 'path'>): Session[] =>
  tree.sessions.filter(
    (session) =>
      session.store !== null &&
      !tree.getParent(session) &&
      (session.project === id || (session.project === UNREGISTERED_PROJECT_ID && session.cwd === path)),
  )

export function findWorkspace({ workspaces, workspaceIds }: Registry, path: string): WorkspaceState | undefined {
  const [id, workspace] = workspaces.entries().find(([, each]) => each.path === path) ?? []
  if (id === undefined || !workspace) return undefined
  const { title, createdAt } = workspace
  return { id, path, title, createdAt, before: workspaceIds[workspaceIds.indexOf(id) + 1] ?? null }
}
