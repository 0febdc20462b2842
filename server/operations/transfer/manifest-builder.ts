/** Builds the manifest of a ZIP while its entries are written. It names nothing outside the export's scope. */
import { createHash } from 'node:crypto'
import type { Omission } from '../../model/export.ts'
import type { Session } from '../../model/session.ts'
import type { ExportScope } from './export-scope.ts'
import {
  MANIFEST_VERSION,
  type Manifest,
  type ManifestFile,
  type ManifestProject,
  type ManifestSession,
} from './manifest.ts'
import type { ZipEntry } from './zip-encoder.ts'

/** What no export contains, for whoever reads the manifest. */
const EXCLUDED = ['project-files', 'settings', 'credentials', 'schedules', 'repair-originals', 'superseded-generations']

/** The ids of the projects, in DSH's order, that `scope` includes. */
export function listProjectIds({ kind, projectId, snapshot, families }: ExportScope): string[] {
  const { projects, registry, storeOwnsArchive } = snapshot
  const rootProjectIds = families.map(([root]) =>
    root?.session.kind === 'subagent' ? undefined : root?.session.project,
  )
  const scopeIds = new Set([projectId, ...rootProjectIds])
  return [...new Set([...(storeOwnsArchive ? [] : registry.workspaceIds), ...projects.keys()])].filter(
    (id) => projects.get(id)?.path && (kind === 'home' || scopeIds.has(id)),
  )
}

export class ManifestBuilder {
  readonly #scope: ExportScope
  readonly #files: ManifestFile[] = []
  readonly #logPaths = new Map<Session, string | null>()

  constructor(scope: ExportScope) {
    this.#scope = scope
  }

  addSession(session: Session, logPath: string | null): void {
    this.#logPaths.set(session, logPath)
  }

  /** Yields the content of `entry`, and records its size and checksum at its end. */
  async *hashContent({ path, content }: ZipEntry): AsyncGenerator<Buffer> {
    const hash = createHash('sha256')
    let bytes = 0
    for await (const chunk of content) {
      hash.update(chunk)
      bytes += chunk.length
      yield chunk
    }
    this.#files.push({ path, bytes, sha256: hash.digest('hex') })
  }

  /** Yields the JSON with one item on each line, so the whole text is never in memory. */
  *generateJson(omitted: Omission[]): Generator<Buffer> {
    const { time: createdAt, kind: scope } = this.#scope
    const values = { version: MANIFEST_VERSION, createdAt, scope, excluded: EXCLUDED }
    const lists: { [Key in Exclude<keyof Manifest, keyof typeof values>]: Iterable<Manifest[Key][number]> } = {
      omitted,
      projects: this.#listProjects(),
      sessions: this.#generateSessions(),
      files: this.#files,
    }
    yield Buffer.from(JSON.stringify(values).slice(0, -1))
    for (const [key, items] of Object.entries(lists)) {
      let separator = ''
      yield Buffer.from(`,\n"${key}":[`)
      for (const item of items) {
        yield Buffer.from(`${separator}\n${JSON.stringify(item)}`)
        separator = ','
      }
      yield Buffer.from('\n]')
    }
    yield Buffer.from('}\n')
  }

  #listProjects(): ManifestProject[] {
    const { projects, registry } = this.#scope.snapshot
    const sessionsByProject = Map.groupBy(this.#logPaths.keys(), ({ project }) => project)
    return listProjectIds(this.#scope).map((id) => {
      const workspace = registry.workspaces.get(id)
      const indexes = new Map(workspace?.sessionIds.map((sessionId, index) => [sessionId, index]))
      // The registry has no index for a session in the trash or in a database. DSH puts the newest first.
      const sessionIds = (sessionsByProject.get(id) ?? [])
        .filter((session) => session.kind !== 'subagent' || indexes.has(session.id))
        .sort(
          (a, b) => (indexes.get(a.id) ?? -1) - (indexes.get(b.id) ?? -1) || (b.createdAt ?? 0) - (a.createdAt ?? 0),
        )
        .map((session) => session.id)
      const { title = '', path } = projects.get(id) ?? {}
      return { id, title, path: path as string, createdAt: workspace?.createdAt ?? null, sessionIds }
    })
  }

  *#generateSessions(): Generator<ManifestSession> {
    const { archivedIds, snapshot } = this.#scope
    const { trash, registry } = snapshot
    const pinnedIds = new Set(this.#logPaths.keys().flatMap(({ id, pinned }) => (pinned ? [id] : [])))
    const pinIndexes = new Map([...registry.pinned].filter((id) => pinnedIds.has(id)).map((id, index) => [id, index]))
    for (const [session, log] of this.#logPaths) {
      const { id, title, untitled, archivedAt, pinned, trashedAt } = session
      const archived =
        trashedAt === null ? archivedIds.has(id) : session.archived && !trash.getParent(session)?.archived
      yield {
        id,
        title: untitled ? null : title,
        archived,
        archivedAt: archived ? archivedAt : null,
        pinned,
        pinIndex: pinIndexes.get(id),
        log,
      }
    }
  }
}
