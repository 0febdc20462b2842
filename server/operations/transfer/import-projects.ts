/** Decides which projects an import creates, and where each session goes in its project's list. */
import { randomUUID } from 'node:crypto'
import type { SessionRecords, WorkspaceSpec } from '../../dsh/adapters/adapter.ts'
import type { Registry } from '../../dsh/metadata/registry.ts'
import { getBaseName } from '../../model/text.ts'
import type { BackupIndex } from './backup-index.ts'
import type { DirectoryResolver, LocalDirectory } from './import-directories.ts'
import type { ManifestProject } from './manifest.ts'
import type { StagedSession } from './staged-archive.ts'

/** A workspace id is a key of the registry, so any other from an archive is replaced. */
const WORKSPACE_ID_PATTERN = /^[a-z\d][\w-]{0,127}$/i

/** A session that is to be created in the home. */
export interface IncomingSession extends StagedSession {
  /** Before any mapping. A subagent follows a parent that has moved in the home, so this may not be its header's. */
  cwd: string | undefined
}

export interface LocatedSession extends IncomingSession {
  /** Undefined if it has no `cwd`. */
  localDirectory: LocalDirectory | undefined
}

/**
 * The projects of `backup` that an import of `sessions` restores: theirs, and the empty ones. An import that adds none
 * of its sessions restores no project, so that it changes nothing.
 */
export function selectProjects(
  backup: BackupIndex,
  sessions: IncomingSession[],
  registry: Registry,
): ManifestProject[] {
  if (!sessions.length) return []
  const ids = new Set(sessions.map(({ header }) => header.id))
  // The same workspace, which may have been relinked since the backup.
  const isInHome = ({ id, createdAt }: ManifestProject) => registry.workspaces.get(id)?.createdAt === createdAt
  return backup.projects.filter((project) =>
    project.sessionIds.length ? project.sessionIds.some((id) => ids.has(id)) : !isInHome(project),
  )
}

export class ProjectLayout {
  readonly #backup: BackupIndex
  readonly #sessions: LocatedSession[]
  /** The index of each session in the order of all projects. One that no project lists comes first, newest first. */
  readonly #ranks: Map<string, number>
  readonly #listedIds: Set<string>

  constructor(backup: BackupIndex, sessions: LocatedSession[]) {
    this.#backup = backup
    this.#sessions = sessions
    this.#listedIds = new Set(backup.projects.flatMap(({ sessionIds }) => sessionIds))
    const unlistedIds = sessions
      .filter(({ header }) => !this.#listedIds.has(header.id))
      .sort((a, b) => b.header.createdAt - a.header.createdAt)
      .map(({ header }) => header.id)
    this.#ranks = new Map([...unlistedIds, ...this.#listedIds].map((id, index) => [id, index]))
  }

  /** The workspaces that `registry` lacks, in the backup's order. */
  listNewWorkspaces(registry: Registry, resolveDirectory: DirectoryResolver): WorkspaceSpec[] {
    const existingIds = new Map(registry.workspaces.entries().map(([id, { path }]) => [path, id]))
    const selectedProjects = new Set(selectProjects(this.#backup, this.#sessions, registry))
    const specs = new Map<string, WorkspaceSpec>()
    const addSpec = (spec: WorkspaceSpec) => existingIds.has(spec.path) || specs.getOrInsert(spec.path, spec)
    const paths = this.#backup.projects.map(({ path }) => resolveDirectory(path)?.realPath)
    for (const [index, project] of this.#backup.projects.entries()) {
      const path = paths[index]
      if (!path || !selectedProjects.has(project)) continue
      // Only an existing workspace is a safe anchor: a new one may get another id than it asks for.
      const nextPath = paths.find((other, otherIndex) => otherIndex > index && existingIds.has(other ?? ''))
      const id = WORKSPACE_ID_PATTERN.test(project.id) ? project.id : randomUUID()
      const { title, createdAt } = project
      addSpec({ id, path, title, createdAt: createdAt ?? undefined, before: existingIds.get(nextPath ?? '') ?? null })
    }
    for (const session of this.#sessions) {
      const path = this.#getProjectPath(session)
      if (path && session.localDirectory?.exists)
        addSpec({ id: randomUUID(), path, title: getBaseName(path), before: null })
    }
    return [...specs.values()]
  }

  /** The order in which `createSlots` needs the records restored: the last of each project first. */
  sortForRestore(sessions: LocatedSession[]): LocatedSession[] {
    return sessions.toSorted((a, b) => this.#getRank(b) - this.#getRank(a))
  }

  /**
   * The slot of each of `sessions` that has a workspace, by id. Each is anchored to a session that the workspace already
   * lists, so the order also holds if only some of them are moved.
   */
  createSlots(sessions: LocatedSession[], { workspaces }: Registry): Map<string, SessionRecords['slot']> {
    const sessionsByPath = Map.groupBy(this.sortForRestore(sessions).reverse(), (each) => this.#getProjectPath(each))
    const slots = new Map<string, SessionRecords['slot']>()
    for (const [workspaceId, { path, sessionIds }] of workspaces) {
      const members = sessionsByPath.get(path) ?? []
      const ranks = members.length ? sessionIds.map((id) => this.#ranks.get(id) ?? -1) : []
      const endIndex = ranks.findLastIndex((rank) => rank >= 0) + 1
      let index = 0
      for (const member of members) {
        while (index < endIndex && (ranks[index] as number) <= this.#getRank(member)) index++
        slots.set(member.header.id, { workspaceId, path, before: sessionIds[index] ?? null })
      }
    }
    return slots
  }

  #getRank({ header }: LocatedSession): number {
    return this.#ranks.get(header.id) as number
  }

  /** Undefined for a subagent, and for a session that was unregistered in a home that is restored as it was. */
  #getProjectPath({ header: { id, origin }, localDirectory }: LocatedSession): string | undefined {
    const wasUnregistered = this.#backup.sessions.get(id)?.isProjectKnown && !this.#listedIds.has(id)
    return origin === 'subagent' || (wasUnregistered && !localDirectory?.isMapped)
      ? undefined
      : localDirectory?.realPath
  }
}
