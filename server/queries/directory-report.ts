/** Finds the projects and sessions that DSH does not list because of their directories. */
import type { DirectoryMonitor } from '../catalog/directory-monitor.ts'
import type { Snapshot } from '../catalog/snapshot.ts'
import { filterSessions, groupByProject } from '../model/filter.ts'
import type { DirectoryReport } from '../model/health.ts'
import { type Session, type SessionDetail, UNREGISTERED_PROJECT_ID } from '../model/session.ts'

export type DirectoryStates = Pick<DirectoryMonitor, 'getState' | 'hasState' | 'refreshStates'>

/** After this time, a session opens with the previous state of its directory. A later result is a `change` event. */
const DETAIL_TIMEOUT_MS = 100

export const listProjectPaths = ({ projects }: Snapshot) => [...projects.values()].flatMap(({ path }) => path ?? [])

/** DSH lists no subagent in a project, and a move applies only to a log. */
const isUnregistered = (session: Session): session is Session & { cwd: string } =>
  session.project === UNREGISTERED_PROJECT_ID &&
  session.kind !== 'subagent' &&
  session.store === 'jsonl' &&
  session.trashedAt === null &&
  session.cwd !== null

const listUnregisteredSessions = ({ live }: Snapshot) => live.sessions.filter(isUnregistered)

export function getRealPath(directories: DirectoryStates, path: string): string | undefined {
  const state = directories.getState(path)
  return state.status === 'present' ? state.realPath : undefined
}

/**
 * Null if `path` could not be checked. DSH lists a session in a project only if the real path of its `cwd` is `path`, so
 * a link at `path` does not count.
 */
export function isProjectMissing(directories: DirectoryStates, path: string | null): boolean | null {
  if (path === null) return false
  return directories.getState(path).status === 'unchecked' ? null : getRealPath(directories, path) !== path
}

export async function readSessionDirectory(
  session: Session,
  { projects }: Snapshot,
  directories: DirectoryStates,
): Promise<SessionDetail['directory']> {
  const { cwd } = session
  if (cwd === null) return { missing: false, project: null }
  await directories.refreshStates([cwd], directories.hasState(cwd) ? DETAIL_TIMEOUT_MS : undefined)
  const { status } = directories.getState(cwd)
  const realPath = isUnregistered(session) ? getRealPath(directories, cwd) : undefined
  return {
    missing: status === 'unchecked' ? null : status === 'missing',
    project: projects.values().find(({ path }) => path === realPath) ?? null,
  }
}

/** Returns every directory whose state the report depends on. */
export const listReportedPaths = (snapshot: Snapshot) =>
  new Set([...listProjectPaths(snapshot), ...listUnregisteredSessions(snapshot).map(({ cwd }) => cwd)])

export async function buildDirectoryReport(snapshot: Snapshot, directories: DirectoryStates): Promise<DirectoryReport> {
  const paths = [...listReportedPaths(snapshot)]
  await directories.refreshStates(paths)
  const { live } = snapshot
  const sessionsByProject = groupByProject(
    filterSessions(live, live.sessions, { state: 'all', fold: true }, Date.now()),
  )
  const projects = [...snapshot.projects.values()].flatMap(({ id, title, path }) =>
    path === null ? [] : { id, title, path },
  )
  const sessions = listUnregisteredSessions(snapshot).sort((a, b) => (b.lastActivity ?? 0) - (a.lastActivity ?? 0))
  const sessionsByRealPath = Map.groupBy(sessions, ({ cwd }) => getRealPath(directories, cwd))
  return {
    missingProjects: projects
      .filter(({ path }) => isProjectMissing(directories, path))
      .map((project) => ({
        ...project,
        count: sessionsByProject.get(project.id)?.length ?? 0,
        linkTarget: getRealPath(directories, project.path),
      })),
    adoptable: projects.flatMap((project) => {
      const ids = sessionsByRealPath.get(project.path)?.map(({ id }) => id)
      return ids ? { ...project, ids } : []
    }),
    missingDirectories: [...Map.groupBy(sessions, ({ cwd }) => cwd)]
      .filter(([path]) => directories.getState(path).status === 'missing')
      .map(([path, group]) => ({ path, ids: group.map(({ id }) => id) })),
    unchecked: paths.filter((path) => directories.getState(path).status === 'unchecked'),
  }
}
