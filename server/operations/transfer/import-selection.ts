/** Sorts the sessions of a staged archive into new, updatable and skipped, and describes them for the plan. */

import { rm } from 'node:fs/promises'
import { getSessionPath } from '../../dsh/layout.ts'
import type { ImportPlan, LogRelation, MissingDirectory } from '../../model/import-plan.ts'
import type { SkippedItem } from '../../model/plan.ts'
import { createReason } from '../../model/reason.ts'
import type { HomeState } from '../../queries/home-state.ts'
import { sumSessionBytes } from '../../queries/session-queries.ts'
import { iterateWithoutBlocking } from '../iterate-without-blocking.ts'
import type { PlanningObserver } from '../operation.ts'
import { checkDestination } from '../transaction/destination.ts'
import { checkAttachments, checkHome, checkIdAvailable, createFormatCheck } from './import-checks.ts'
import {
  type ArchiveDirectories,
  createDirectoryResolver,
  type DirectoryResolver,
  findRealPaths,
} from './import-directories.ts'
import { createProgressCounter } from './import-progress.ts'
import { type IncomingSession, ProjectLayout, selectProjects } from './import-projects.ts'
import { createComparer, describeComparison } from './import-update.ts'
import { getAttachmentKey, type StagedArchive, type StagedSession } from './staged-archive.ts'

export interface Selection {
  incoming: IncomingSession[]
  /** They are also in `skipped`. */
  updatable: StagedSession[]
  skipped: SkippedItem[]
  relations: Map<string, LogRelation>
  directories: ArchiveDirectories
}

/** The `cwd` of each session. That of one in the home is the home's, and a subagent that shared it follows. */
function resolveWorkingDirectories(sessions: StagedSession[], { snapshot }: HomeState) {
  const directories = new Map<string | undefined, { archived: string | undefined; current: string | undefined }>()
  for (const { header } of sessions) {
    const parent = header.origin === 'subagent' ? directories.get(header.parentSession) : undefined
    const homeHeader = snapshot.getEntries(snapshot.live.get(header.id))[0]?.header
    const current = homeHeader?.cwd ?? (parent && parent.archived === header.cwd ? parent.current : header.cwd)
    directories.set(header.id, { archived: header.cwd, current })
  }
  return directories
}

async function checkDirectories(
  { backup, sessions }: StagedArchive,
  incomingSessions: IncomingSession[],
  homeState: HomeState,
): Promise<ArchiveDirectories> {
  const incoming = [...new Set(incomingSessions.flatMap(({ cwd }) => cwd || []))]
  const archived = [...backup.projects.map(({ path }) => path), ...sessions.flatMap(({ header }) => header.cwd || [])]
  const all = [...new Set([...archived, ...incoming])]
  return { all, incoming, realPaths: await findRealPaths(homeState, all) }
}

/** Like their logs, the staged attachments of skipped sessions would otherwise outlive a delete. */
async function removeUnneededFiles({ files }: StagedArchive, remainingSessions: StagedSession[]): Promise<void> {
  const neededKeys = new Set(remainingSessions.flatMap(({ attachments }) => attachments.map(getAttachmentKey)))
  for (const [key, { path, isReferenced }] of files) if (isReferenced && !neededKeys.has(key)) await rm(path)
}

/** Checks each session independently, so that a subagent deleted from a family can be imported again. */
export async function selectSessions(
  archive: StagedArchive,
  homeState: HomeState,
  observer?: PlanningObserver,
): Promise<Selection> {
  const selection: Omit<Selection, 'directories'> = { incoming: [], updatable: [], skipped: [], relations: new Map() }
  const homeRefusal = checkHome(homeState, archive.compressed)
  const checkFormat = createFormatCheck(homeState)
  const compareWithHome = createComparer(homeState)
  const workingDirectories = resolveWorkingDirectories(archive.sessions, homeState)
  const totalBytes = sumSessionBytes(archive.sessions.map(({ session }) => session))
  const addProgress = createProgressCounter('check', totalBytes, observer)
  for await (const staged of iterateWithoutBlocking(archive.sessions)) {
    const { id, bytes } = staged.session
    const cwd = workingDirectories.get(id)?.current
    const attachmentRefusal = checkAttachments(homeState, archive, staged)
    let reason =
      checkIdAvailable(homeState.snapshot, id) ??
      attachmentRefusal ??
      checkFormat(staged) ??
      homeRefusal ??
      checkDestination(homeState, getSessionPath(homeState.home, { id, cwd }))
    const comparison = reason?.code === 'id-taken' ? await compareWithHome(staged) : undefined
    if (comparison) {
      if (comparison.relation !== 'home-damaged') selection.relations.set(id, comparison.relation)
      reason = (comparison.isUpdatable && attachmentRefusal) || describeComparison(comparison)
    }
    if (reason) selection.skipped.push({ id, ...reason })
    if (!reason) selection.incoming.push({ ...staged, cwd })
    else if (comparison?.isUpdatable && !attachmentRefusal) selection.updatable.push(staged)
    // The staged copy would otherwise outlive a delete of the session.
    else await rm(staged.directory, { recursive: true, force: true })
    addProgress(bytes)
  }
  await removeUnneededFiles(archive, [...selection.incoming, ...selection.updatable])
  return { ...selection, directories: await checkDirectories(archive, selection.incoming, homeState) }
}

/** Adds each session's directory on this machine. Those whose `cwd` DSH would refuse are skipped. */
export function locateSessions(incoming: IncomingSession[], resolveDirectory: DirectoryResolver) {
  const all = incoming.map((each) => ({ ...each, localDirectory: each.cwd ? resolveDirectory(each.cwd) : undefined }))
  return {
    located: all.filter(({ cwd, localDirectory }) => !cwd || localDirectory),
    skipped: all.flatMap(({ header: { id }, cwd, localDirectory }): SkippedItem[] =>
      cwd && !localDirectory ? [{ id, ...createReason('unmapped-directory', { path: cwd }) }] : [],
    ),
  }
}

function describeDirectories({ backup }: StagedArchive, { incoming, directories }: Selection, { snapshot }: HomeState) {
  const resolveDirectory = createDirectoryResolver(directories.realPaths)
  const titles = new Map(selectProjects(backup, incoming, snapshot.registry).map(({ path, title }) => [path, title]))
  const sessionsByCwd = Map.groupBy(incoming, ({ cwd }) => cwd)
  const missing = [...new Set([...titles.keys(), ...sessionsByCwd.keys()])].flatMap((path): MissingDirectory[] => {
    if (!path || resolveDirectory(path)?.exists) return []
    const sessionCount = sessionsByCwd.get(path)?.length ?? 0
    return [{ path, title: titles.get(path), sessionCount, requiresMapping: !resolveDirectory(path) }]
  })
  // As if each directory were mapped to itself.
  const resolveAny = (cwd: string) => resolveDirectory(cwd) ?? { cwd, realPath: cwd, exists: true, isMapped: true }
  const layout = new ProjectLayout(backup, locateSessions(incoming, resolveAny).located)
  return {
    missingDirectories: missing.map(({ path }) => path),
    missingDirectoryDetails: missing,
    projects: layout.listNewWorkspaces(snapshot.registry, resolveAny).map(({ title, path }) => ({ title, path })),
  }
}

export function summarizeSelection(
  archive: StagedArchive,
  selection: Selection,
  homeState: HomeState,
): Omit<ImportPlan, 'id' | 'action' | 'confirm'> {
  const { incoming, updatable, skipped, relations } = selection
  const { backup, sessions, unusable, files, originalIds, damagedFiles, ignored } = archive
  return {
    included: incoming.map(({ header }) => header.id),
    skipped: [...skipped, ...unusable],
    bytes: sumSessionBytes(incoming.map(({ session }) => session)),
    sessions: sessions.map(({ session: { id, title, untitled, kind, bytes, cwd, issues } }) => {
      const { archived = false, pinned = false } = backup.sessions.get(id) ?? {}
      const flags = { archived, pinned, hasOriginal: originalIds.has(id), needsRepair: issues.length > 0 }
      return { id, title, untitled, kind, bytes, cwd, issues, ...flags, relation: relations.get(id) }
    }),
    attachments: files.size,
    ignored,
    damagedFiles,
    ...describeDirectories(archive, selection, homeState),
    updatable: updatable.map(({ header }) => header.id),
    backup: backup.createdAt === undefined ? null : { createdAt: backup.createdAt, omitted: backup.omitted },
  }
}
