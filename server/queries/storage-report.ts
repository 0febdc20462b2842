/** Computes disk usage by project, age and category, and the cleanup suggestions. */
import { readdir, stat } from 'node:fs/promises'
import { join } from 'node:path'
import { getCatalogPath } from '../catalog/database.ts'
import type { Snapshot } from '../catalog/snapshot.ts'
import type { Home } from '../dsh/home.ts'
import { getCachePaths } from '../dsh/metadata/storage-files.ts'
import { logUnlessAbsent } from '../filesystem/read.ts'
import { filterSessions, groupByProject, sumFamilyBytes } from '../model/filter.ts'
import type { Action } from '../model/operation-table.ts'
import { ALL_PROTECTIONS, findProtection } from '../model/protection.ts'
import type { SessionFilters } from '../model/query.ts'
import type { Project, Session } from '../model/session.ts'
import {
  AGE_BUCKET_DAYS,
  type CleanupSuggestion,
  LONG_ARCHIVED_DAYS,
  type StorageReport,
  type StorageUsage,
} from '../model/storage.ts'
import { sumSessionBytes } from './session-queries.ts'

const LARGEST_SESSION_COUNT = 10

/** Returns the total bytes of the files and directories in `paths`, counting each hard-linked file once. */
async function measureDiskUsage(...paths: string[]): Promise<number> {
  const directoryListings = await Promise.all(
    paths.map((path) =>
      readdir(path, { recursive: true, withFileTypes: true }).catch((error) => logUnlessAbsent(error) ?? []),
    ),
  )
  const files = [
    ...paths,
    ...directoryListings.flat().flatMap((entry) => (entry.isFile() ? join(entry.parentPath, entry.name) : [])),
  ]
  const stats = await Promise.all(files.map((file) => stat(file).catch(logUnlessAbsent)))
  return [...new Map(stats.map((fileStat) => [fileStat?.ino, fileStat?.isFile() ? fileStat.size : 0])).values()].reduce(
    (sum, size) => sum + size,
    0,
  )
}

export async function buildStorageReport(home: Home, snapshot: Snapshot): Promise<StorageReport> {
  const { live, trash, projects } = snapshot
  const roots = live.sessions.filter((session) => !live.getParent(session))
  const filterRoots = (filters: Partial<SessionFilters>) =>
    filterSessions(live, roots, { state: 'all', ...filters }, Date.now())
  const computeUsage = (sessions: Session[]): StorageUsage => ({
    count: sessions.length,
    active: sumFamilyBytes(
      live,
      sessions.filter(({ archived }) => !archived),
    ),
    archived: sumFamilyBytes(
      live,
      sessions.filter(({ archived }) => archived),
    ),
  })
  const buildSuggestion = (
    code: CleanupSuggestion['code'],
    action: Action,
    sessions: Session[],
    bytes = sumFamilyBytes(live, sessions),
  ): CleanupSuggestion[] =>
    sessions.length
      ? [{ code, request: { action, ids: sessions.map(({ id }) => id), fromTrash: code === 'trash' }, bytes }]
      : []
  const filterTrashable = (sessions: Session[]) =>
    sessions.filter((session) => session.store === 'jsonl' && !findProtection(live, session, ALL_PROTECTIONS))

  const [caches, attachments, catalog] = await Promise.all([
    measureDiskUsage(...Object.values(getCachePaths(home)), join(home.root, 'cache')),
    measureDiskUsage(home.attachments),
    measureDiskUsage(getCatalogPath(home), `${getCatalogPath(home)}-wal`),
  ])
  const superseded = live.sessions.flatMap(snapshot.getEntries).reduce((sum, { stat }) => sum + stat.supersededBytes, 0)
  return {
    total: computeUsage(roots),
    projects: [...groupByProject(roots)]
      .map(([id, sessions]) => ({ ...(projects.get(id) as Project), ...computeUsage(sessions) }))
      .sort((a, b) => b.active + b.archived - a.active - a.archived),
    ages: AGE_BUCKET_DAYS.map((idle, bucketIndex) => ({ idle, idleUnder: AGE_BUCKET_DAYS[bucketIndex + 1] })).map(
      (age) => ({
        ...age,
        ...computeUsage(filterRoots(age)),
      }),
    ),
    largest: roots
      .filter(({ familyBytes }) => familyBytes > 0)
      .sort((a, b) => b.familyBytes - a.familyBytes)
      .slice(0, LARGEST_SESSION_COUNT)
      .map(({ id, title, untitled, archived, familyBytes }) => ({ id, title, untitled, archived, bytes: familyBytes })),
    suggestions: [
      ...buildSuggestion('blank', 'trash', filterTrashable(filterRoots({ kind: 'blank' }))),
      // A parent may be in a store that cannot be read.
      ...buildSuggestion(
        'orphans',
        'trash',
        snapshot.isComplete ? filterTrashable(filterRoots({ kind: 'orphan' })) : [],
      ),
      ...buildSuggestion('long-archived', 'trash', filterTrashable(filterRoots({ archivedFor: LONG_ARCHIVED_DAYS }))),
      // A session that was archived before dsh-attic first ran has no `archivedAt`.
      ...buildSuggestion(
        'archived-idle',
        'trash',
        filterTrashable(
          filterRoots({ state: 'archived', idle: LONG_ARCHIVED_DAYS }).filter(({ archivedAt }) => archivedAt === null),
        ),
      ),
      ...buildSuggestion(
        'trash',
        'delete',
        trash.sessions.filter((session) => !trash.getParent(session)),
        sumSessionBytes(trash.sessions),
      ),
    ],
    other: { superseded, caches, attachments, catalog },
    trash: sumSessionBytes(trash.sessions),
  }
}
