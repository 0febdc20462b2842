/** Resolves an export request against a snapshot: the families to write, and what is left out. */
import type { CatalogEntry } from '../../catalog/entry.ts'
import type { SessionCache } from '../../catalog/session-cache.ts'
import type { Snapshot } from '../../catalog/snapshot.ts'
import { createError } from '../../model/error.ts'
import type { ExportRequest, Omission, OmissionKind } from '../../model/export.ts'
import type { Session } from '../../model/session.ts'
import type { SessionTree } from '../../model/session-tree.ts'

export interface StoredSession {
  session: Session
  /** The first is the one that DSH reads. */
  copies: [CatalogEntry, ...CatalogEntry[]]
}

export interface ExportScope {
  kind: 'home' | 'project' | 'sessions'
  /** Set if `kind` is `project`. */
  projectId?: string
  /** The state that the export reproduces, whatever moves during the download. */
  snapshot: Snapshot
  /** The ids with their own archive flag. If the registry is damaged, also those that had one before. */
  archivedIds: Set<string>
  time: number
  families: StoredSession[][]
  omitted: Omission[]
}

function findRequestedRoots({ live, trash }: Snapshot, ids: string[], fromTrash = false): [Session, SessionTree][] {
  const roots = new Map(
    ids.map((id) => {
      const tree = (fromTrash ? [trash, live] : [live, trash]).find((candidate) => candidate.get(id))
      const root = tree?.get(id)
      if (!tree || !root) throw createError('operation.session-not-found', { id })
      return [root, tree]
    }),
  )
  return [...roots].filter(([root, tree]) => !tree.hasAncestor(root, (ancestor) => roots.has(ancestor)))
}

/** A session that DSH has opened and not yet written has no log and no issue, and so is no omission. */
function listSessionsWithoutData(sessions: Session[]): Omission[] {
  return (['data-missing', 'unsupported-store'] satisfies OmissionKind[]).flatMap((kind) => {
    const ids = sessions.filter(({ issues }) => issues.some(({ code }) => code === kind)).map(({ id }) => id)
    return ids.length ? [{ kind, count: ids.length, ids }] : []
  })
}

function listHomeOmissions({ isComplete, logsMovedTo, registry }: Snapshot, trashCount: number): Omission[] {
  const omissions: (Omission | false)[] = [
    trashCount > 0 && { kind: 'trash', count: trashCount },
    (!isComplete || logsMovedTo !== undefined) && { kind: 'unlisted-store' },
    registry.problems.length > 0 && { kind: 'registry-unreadable' },
  ]
  return omissions.filter((omission) => omission !== false)
}

export function resolveScope(
  sessionCache: Pick<SessionCache, 'getSnapshot' | 'getKnownArchivedIds'>,
  { ids, project: projectId, fromTrash }: ExportRequest,
): ExportScope {
  const snapshot = sessionCache.getSnapshot()
  const { live, trash, projects, getEntries } = snapshot
  if (projectId !== undefined && !projects.has(projectId))
    throw createError('operation.project-not-found', { id: projectId })
  const isInScope = ({ project }: Session) => projectId === undefined || project === projectId
  const members = ids
    ? findRequestedRoots(snapshot, ids, fromTrash).map(([root, tree]) => tree.getFamily(root))
    : live.sessions
        .filter((session) => !live.getParent(session) && isInScope(session))
        .map((root) => live.getFamily(root))
  const families = members.map((family) =>
    family.flatMap((session): StoredSession[] => {
      const [primaryCopy, ...otherCopies] = getEntries(session)
      return primaryCopy ? [{ session, copies: [primaryCopy, ...otherCopies] }] : []
    }),
  )
  const isRegistryDamaged = snapshot.registry.problems.length > 0 && !snapshot.storeOwnsArchive
  const backupKind = projectId === undefined ? 'home' : 'project'
  return {
    kind: ids ? 'sessions' : backupKind,
    projectId,
    snapshot,
    archivedIds: isRegistryDamaged ? new Set(sessionCache.getKnownArchivedIds()) : snapshot.explicitlyArchivedIds,
    time: Date.now(),
    families: families.filter((family) => family.length),
    omitted: [
      ...(ids ? [] : listHomeOmissions(snapshot, trash.sessions.filter(isInScope).length)),
      ...listSessionsWithoutData(members.flat()),
    ],
  }
}
