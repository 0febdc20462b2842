/** Finds unparseable files that hold DSH's records. Corruption may have destroyed a session's id but not its text. */
import { statSync } from 'node:fs'
import { join } from 'node:path'
import type { Home } from '../dsh/home.ts'
import {
  findIdsInFileText,
  getCachePaths,
  getFeedbackPath,
  readJson,
  readStorageDocument,
} from '../dsh/metadata/storage-files.ts'
import { readDirectory, readText } from '../filesystem/read.ts'
import type { FixKind } from '../model/health.ts'
import type { Session } from '../model/session.ts'
import type { RepairStore } from '../state/repairs.ts'
import { isDamagedFileName } from '../state/versioned-file.ts'
import type { HomeState } from './home-state.ts'

export interface DamagedCopy {
  path: string
  /** A backup that a Health fix made, a file of DSH's, or one of our state files. */
  kind: 'cache-backup' | 'feedback-backup' | 'dsh' | 'state'
  /** The session ids that occur in the file. */
  mentionedIds: Set<string>
  /** `mentionedIds`, plus every session that existed when the file was last modified. */
  possibleIds: Set<string>
}

type CandidateFile = Pick<DamagedCopy, 'path' | 'kind'>
type SearchedState = Pick<HomeState, 'home' | 'repairs' | 'snapshot'>

const BACKUP_KINDS: Partial<Record<FixKind, DamagedCopy['kind']>> = {
  'set-cache-aside': 'cache-backup',
  'set-feedback-aside': 'feedback-backup',
}

const listDamagedFiles = (directory: string) =>
  readDirectory(directory).flatMap(({ name }) => (isDamagedFileName(name) ? join(directory, name) : []))
const hasCacheRecords = (path: string) => /"cache(Row|File)"/.test(readText(path) ?? '')

/** The trash manifests and ledgers that were renamed because they could not be parsed. */
export const listDamagedStateFiles = (home: Home) => [
  ...listDamagedFiles(home.trash),
  ...listDamagedFiles(home.attic).filter(hasCacheRecords),
]

/** The cache and feedback files that Health fixes set aside, damaged or not. */
export function listRepairBackups(repairs: RepairStore): CandidateFile[] {
  return repairs.readRecords().flatMap(({ fix, backupPath }) => {
    const kind = BACKUP_KINDS[fix]
    return kind ? { path: backupPath, kind } : []
  })
}

function listCandidates({ home, repairs, snapshot }: SearchedState): CandidateFile[] {
  return [
    ...listRepairBackups(repairs).filter(({ path }) => readStorageDocument(path) === undefined),
    ...(readJson(getFeedbackPath(home)) === undefined ? [{ path: getFeedbackPath(home), kind: 'dsh' as const }] : []),
    // The indexer has parsed this file already, and it can be tens of megabytes.
    ...(snapshot.isCacheUnparseable ? [{ path: getCachePaths(home).file, kind: 'dsh' as const }] : []),
    ...listDamagedStateFiles(home)
      .filter(hasCacheRecords)
      .map((path) => ({ path, kind: 'state' as const })),
  ]
}

/** Returns the damaged files that may contain text from any of `sessions`. */
export function findDamagedCopies(homeState: SearchedState, sessions: Session[]): DamagedCopy[] {
  const ids = sessions.map(({ id }) => id)
  return listCandidates(homeState).flatMap(({ path, kind }) => {
    const stat = statSync(path, { throwIfNoEntry: false })
    if (!stat?.isFile() || !stat.size) return []
    const mentionedIds = new Set(findIdsInFileText(path, ids))
    const olderIds = sessions.filter(({ createdAt }) => (createdAt ?? 0) <= stat.mtimeMs).map(({ id }) => id)
    const possibleIds = mentionedIds.union(new Set(olderIds))
    return possibleIds.size ? { path, kind, mentionedIds, possibleIds } : []
  })
}

export const isRepairBackup = ({ kind }: DamagedCopy) => kind === 'cache-backup' || kind === 'feedback-backup'

/** Whether a delete that the user confirms removes the whole file. DSH rebuilds a cache, so that needs no matching id. */
export const isRemovedByDelete = ({ kind, mentionedIds }: DamagedCopy) =>
  kind === 'cache-backup' || (kind !== 'dsh' && mentionedIds.size > 0)
