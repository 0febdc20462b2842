/** Joins the catalog entries with DSH's metadata and our state files, into the sessions that queries and plans read. */
import type { Registry } from '../dsh/metadata/registry.ts'
import { isCompressed } from '../dsh/stores/store.ts'
import type { Diagnosis } from '../model/diagnosis.ts'
import { createIssue } from '../model/issue.ts'
import { createMessage } from '../model/messages/message.ts'
import { DELETE_GRACE_MS } from '../model/policy.ts'
import { type Project, type Session, type SessionActivity, UNREGISTERED_PROJECT_ID } from '../model/session.ts'
import { SessionTree } from '../model/session-tree.ts'
import { getBaseName, toSingleLine } from '../model/text.ts'
import type { Ledger } from '../state/ledger.ts'
import type { TrashManifests } from '../state/trash-manifests.ts'
import { applyDiagnosis, createUncheckedDiagnosis, resolveDiagnosis, type VerdictContext } from './diagnosis/verdict.ts'
import type { CatalogEntry, ScanResult } from './entry.ts'
import { buildSessionRow, createDefaultRow, hasWrongEncoding } from './rows.ts'

export interface SnapshotInputs {
  entries: CatalogEntry[]
  /** Undefined until the first scan has finished. */
  scanResult: ScanResult | undefined
  registry: Registry
  /** Undefined if DSH's schedule file cannot be read. */
  scheduled: Set<string> | undefined
  activity: Map<string, SessionActivity>
  verdictContext: VerdictContext
  getPluginArchiveTime: (id: string) => number | undefined
  pluginPendingIds: Set<string>
  ledger: Ledger
  trashManifests: TrashManifests
  /** When dsh-attic removed the last log from the sessions root, if it did. */
  emptiedAt: number | undefined
}

export interface Snapshot
  extends Pick<
    ScanResult,
    'configError' | 'logsMovedTo' | 'registryLocationError' | 'hasSearchIndex' | 'isCacheUnparseable'
  > {
  live: SessionTree
  trash: SessionTree
  /** The stored copies of `session`, the displayed one first. Empty for a record whose data is missing. */
  getEntries(session: Session | undefined): CatalogEntry[]
  /** The diagnosis of the displayed copy. Undefined until it is known, and for a record whose data is missing. */
  getDiagnosis(session: Session | undefined): Diagnosis | undefined
  projects: Map<string, Project>
  registry: Registry
  /** Ids that have their own archive flag, as opposed to inheriting it from a parent. */
  explicitlyArchivedIds: Set<string>
  /** Whether logs in this home must be compressed. Undefined if there is no setting and no log to infer it from. */
  compressed: boolean | undefined
  /** If false, `scheduled` may be wrong for any session. */
  areSchedulesKnown: boolean
  /** Every store was listed. */
  isComplete: boolean
  /** Ids that DSH has records of, while the sessions root is empty and so may be an unmounted volume. */
  unverifiedIds: string[]
  /** A database, not the registry, holds the archive state. */
  storeOwnsArchive: boolean
  /** Ids of removed sessions whose records are hidden until they can be cleared. */
  pendingCleanupIds: string[]
}

/** Merges the metadata from the registry and the databases. A database with `ownsArchive` overrides the registry. */
function mergeDshMetadata({ scanResult, registry, scheduled = new Set() }: SnapshotInputs) {
  const databaseMetadata = scanResult?.databaseMetadata ?? []
  const archiveOwners = databaseMetadata.filter(({ ownsArchive }) => ownsArchive)
  const archiveTimes = new Map(archiveOwners.flatMap(({ archived }) => archived))
  const workspaces = archiveOwners.flatMap((owner) => owner.workspaces)
  const projects = new Map<string, Project>([
    [UNREGISTERED_PROJECT_ID, { id: UNREGISTERED_PROJECT_ID, title: 'Unregistered', path: null }],
  ])
  const projectIdBySession = new Map<string, string>()
  for (const [id, { path, title, sessionIds }] of workspaces.length ? workspaces : registry.workspaces) {
    projects.set(id, { id, title: title || getBaseName(path), path })
    for (const session of sessionIds) projectIdBySession.set(session, id)
  }
  return {
    projects,
    projectIdBySession,
    archiveTimes,
    storeOwnsArchive: archiveOwners.length > 0,
    explicitlyArchivedIds: archiveOwners.length ? new Set(archiveTimes.keys()) : registry.archived,
    pinned: new Set([
      ...(archiveOwners.length ? [] : registry.pinned),
      ...databaseMetadata.flatMap(({ pinned }) => pinned),
    ]),
    scheduled: new Set([...scheduled, ...databaseMetadata.flatMap((metadata) => metadata.scheduled)]),
  }
}

/** Puts the copy that DSH would load first. */
function sortByPrecedence(copies: CatalogEntry[]): CatalogEntry[] {
  if (copies.length === 1) return copies
  // Importing a log into the segment store leaves a stale JSONL copy.
  const importedCopies = copies.filter(({ store }) => store === 'sqlite-segments')
  return importedCopies.length
    ? importedCopies
    : copies.sort((a, b) => a.issues.length - b.issues.length || b.stat.modifiedAt - a.stat.modifiedAt)
}

function buildTrashRows(
  { entries, trashManifests, ledger }: SnapshotInputs,
  projects: Map<string, Project>,
  entriesBySession: Map<Session, CatalogEntry[]>,
): Session[] {
  const projectIdByPath = new Map([...projects.values()].map(({ id, path }) => [path, id]))
  const getTrashTime = (entry: CatalogEntry) => trashManifests.lookUp(entry.location).trashedAt
  const trashedCopiesById = Map.groupBy(
    entries.filter(({ trashed }) => trashed),
    ({ id }) => id,
  )
  return [...trashedCopiesById.values()].map((copies) => {
    const session = buildSessionRow(copies.sort((a, b) => getTrashTime(b) - getTrashTime(a)))
    const { trashedAt, item } = trashManifests.lookUp((copies[0] as CatalogEntry).location)
    const relinkedCwd = ledger.relinkedCwds.get(session.id)
    session.cwd = relinkedCwd ?? session.cwd
    const slot = item?.records.slot
    const projectPath = item ? (slot ? (relinkedCwd ?? slot.path) : null) : session.cwd
    session.project = projectIdByPath.get(projectPath) ?? UNREGISTERED_PROJECT_ID
    session.archived = item?.records.archived ?? false
    session.archivedAt = item?.archivedAt ?? null
    session.trashedAt = trashedAt
    session.setAside = copies.some(({ location }) => trashManifests.lookUp(location).setAside)
    const dueAt = session.setAside ? undefined : ledger.deleteDueAt.get(session.id)
    session.deleteAfter = dueAt === undefined ? null : ledger.resolveFutureTime(dueAt, Date.now()) + DELETE_GRACE_MS
    entriesBySession.set(session, copies)
    return session
  })
}

export function buildSnapshot(inputs: SnapshotInputs): Snapshot {
  const { entries, scanResult, ledger, activity, verdictContext } = inputs
  const { projects, projectIdBySession, archiveTimes, explicitlyArchivedIds, pinned, scheduled, storeOwnsArchive } =
    mergeDshMetadata(inputs)
  const entriesBySession = new Map<Session, CatalogEntry[]>()
  const live: Session[] = []
  const addLiveSession = (session: Session) => {
    const { id } = session
    session.project = projectIdBySession.get(id) ?? UNREGISTERED_PROJECT_ID
    session.cwd ??= projects.get(session.project)?.path ?? null
    session.archived = explicitlyArchivedIds.has(id)
    const archiveTime = session.archived
      ? (archiveTimes.get(id) ?? ledger.archivedAt.get(id) ?? inputs.getPluginArchiveTime(id))
      : undefined
    // Activity after `archiveTime` means that the session was restored and archived again at an unknown time.
    session.archivedAt = archiveTime !== undefined && archiveTime >= (session.lastActivity ?? 0) ? archiveTime : null
    session.pinned = pinned.has(id)
    session.scheduled ||= scheduled.has(id)
    session.running = activity.get(id) === 'running'
    session.open = activity.has(id)
    live.push(session)
    return session
  }

  const unsupportedStoreIds = new Set(scanResult?.unsupportedStoreIds)
  const liveEntries = entries.filter(({ trashed, id }) => !trashed && !unsupportedStoreIds.has(id))
  const logs = liveEntries.filter(({ store }) => store === 'jsonl')
  // If no log is compressed, the cause may be a patch on DSH's command line, which we cannot read.
  const compressed = scanResult?.compressed ?? (logs.length ? logs.some(({ stat }) => isCompressed(stat)) : undefined)
  const copiesById = Map.groupBy(liveEntries, ({ id }) => id)
  for (const allCopies of copiesById.values()) {
    const copies = sortByPrecedence(allCopies)
    const session = addLiveSession(buildSessionRow(copies))
    if (copies.some((copy) => hasWrongEncoding(copy, compressed))) session.issues.push(createIssue('wrong-encoding'))
    if (ledger.removedAt.has(session.id)) session.issues.push(createIssue('reappeared'))
    entriesBySession.set(session, copies)
  }
  for (const id of unsupportedStoreIds)
    addLiveSession(createDefaultRow(id, undefined, [createIssue('unsupported-store')]))

  const trash = new SessionTree(buildTrashRows(inputs, projects, entriesBySession))
  const getDiagnosis = (session: Session | undefined) => {
    if (!session) return undefined
    const [entry] = entriesBySession.get(session) ?? []
    if (entry) return resolveDiagnosis(entry, verdictContext)
    return unsupportedStoreIds.has(session.id)
      ? createUncheckedDiagnosis(createMessage('diagnosis.database'))
      : undefined
  }
  for (const session of entriesBySession.keys()) {
    const diagnosis = getDiagnosis(session)
    if (diagnosis) applyDiagnosis(session, diagnosis, verdictContext.release)
  }
  const orphanCacheRecords = new Map(scanResult?.orphanCacheRecords)
  const pendingCleanupIds = new Set([...ledger.pendingRemovals.keys()].filter((id) => !copiesById.has(id)))
  const recordedIds = scanResult?.isComplete
    ? [...projectIdBySession.keys(), ...explicitlyArchivedIds, ...pinned, ...orphanCacheRecords.keys()]
    : []
  const { emptiedAt } = inputs
  // A cache record with a title shows that DSH has written a log since.
  const isEmptyByOwnRemoval =
    emptiedAt !== undefined &&
    !orphanCacheRecords.values().some(({ title, createdAt = 0 }) => title && createdAt > emptiedAt)
  const mayBeUnmounted = scanResult?.isStoreEmpty && !liveEntries.length && !isEmptyByOwnRemoval
  const unverifiedIds: string[] = []
  for (const id of new Set(recordedIds.filter((id) => !copiesById.has(id) && !unsupportedStoreIds.has(id)))) {
    if (inputs.pluginPendingIds.has(id)) pendingCleanupIds.add(id)
    if (pendingCleanupIds.has(id) || trash.get(id)) continue
    const { title, cwd = null, createdAt = null } = orphanCacheRecords.get(id) ?? {}
    // DSH registers a new session at once, and writes its log with the first prompt.
    const isUnwritten = activity.has(id)
    if (mayBeUnmounted && !isUnwritten) {
      unverifiedIds.push(id)
      continue
    }
    const row = createDefaultRow(
      id,
      title && toSingleLine(title, 300),
      isUnwritten ? [] : [createIssue('data-missing')],
    )
    // A pin is ignored if the data is missing: there is nothing to protect, and DSH cannot unpin such a session.
    addLiveSession({ ...row, cwd, createdAt, lastActivity: createdAt, blank: isUnwritten }).pinned &&= isUnwritten
  }

  const trees = { live: new SessionTree(live), trash }
  for (const session of trees.trash.sessions) session.orphan &&= !trees.live.get(session.parentId)
  return {
    ...trees,
    getEntries: (session) => (session && entriesBySession.get(session)) ?? [],
    getDiagnosis,
    projects,
    registry: inputs.registry,
    explicitlyArchivedIds,
    compressed,
    isComplete: Boolean(scanResult?.isComplete) && !unverifiedIds.length,
    unverifiedIds,
    isCacheUnparseable: scanResult?.isCacheUnparseable,
    storeOwnsArchive,
    areSchedulesKnown: inputs.scheduled !== undefined,
    configError: scanResult?.configError,
    logsMovedTo: scanResult?.logsMovedTo,
    registryLocationError: scanResult?.registryLocationError,
    hasSearchIndex: scanResult?.hasSearchIndex,
    pendingCleanupIds: [...pendingCleanupIds],
  }
}
