/** Health checks for a home. Findings that stop DSH from starting are listed first. */
import { statSync } from 'node:fs'
import { join } from 'node:path'
import type { CatalogEntry } from '../catalog/entry.ts'
import { buildSessionRow, hasWrongEncoding } from '../catalog/rows.ts'
import type { Snapshot } from '../catalog/snapshot.ts'
import { listConfigFaults } from '../dsh/config/config-faults.ts'
import type { Home } from '../dsh/home.ts'
import { parseLogName } from '../dsh/layout.ts'
import { REGISTRY_VERSION } from '../dsh/metadata/registry.ts'
import { getCachePaths, getFeedbackPath, readJson } from '../dsh/metadata/storage-files.ts'
import { blocksDshStartup, isListedByDsh, validateStorageFile } from '../dsh/startup-checks.ts'
import { memoizeByFileVersion, readDirectory, tryReadDirectory } from '../filesystem/read.ts'
import type { CopySummary, Finding, FindingCode } from '../model/health.ts'
import { createIssue, type Issue, type IssueCode } from '../model/issue.ts'
import { asRecord } from '../model/json.ts'
import type { CodedMessage } from '../model/messages/message.ts'
import { renderMessage } from '../model/messages/render.ts'
import type { Session } from '../model/session.ts'
import type { HomeState } from './home-state.ts'
import { findMoveDestination } from './misplaced-log.ts'

/**
 * Size limit in bytes for the single-file cache, which DSH parses at each start and rewrites in full at each change.
 */
export const MAX_CACHE_BYTES = 50_000_000
const MAX_DETAIL_COUNT = 10
/** Issues that a `Session` reports only for its displayed copy. */
const CONTENT_ISSUE_CODES: IssueCode[] = ['torn', 'corrupt', 'sequence', 'reappeared']

/** `entry` is set if the fix moves the whole session directory rather than only `file`. */
export type FixTarget = Finding & { entry?: CatalogEntry }

const getFileSize = (path: string) => statSync(path, { throwIfNoEntry: false })?.size ?? 0

const describeCauses = (causes: CodedMessage[]) => ({ causes, details: causes.map((cause) => renderMessage(cause)) })

function createFinding(
  file: string,
  finding: Pick<FixTarget, 'id' | 'code' | 'fatal' | 'fix'> & Partial<FixTarget>,
): FixTarget {
  return { file, details: [], bytes: finding.bytes ?? getFileSize(file), ...finding }
}

function listCopyIssues(snapshot: Snapshot, session: Session, entry: CatalogEntry): Issue[] {
  const copies = snapshot.getEntries(session)
  return [
    ...(hasWrongEncoding(entry, snapshot.compressed) ? [createIssue('wrong-encoding')] : []),
    ...entry.issues.filter(({ code }) => code !== 'newer-format'),
    ...(copies.length > 1 ? [createIssue('duplicate')] : []),
    // The last frame of a running session is often partially written.
    ...session.issues.filter(
      ({ code }) => entry === copies[0] && CONTENT_ISSUE_CODES.includes(code) && !(code === 'torn' && session.running),
    ),
  ]
}

function summarizeCopy(copy: CatalogEntry, target: CatalogEntry): CopySummary {
  const { lastActivity, bytes, issues, indexed } = buildSessionRow([copy])
  return {
    directory: copy.location,
    messages: indexed ? (copy.indexState?.summary.messageCount ?? 0) : null,
    lastActivity,
    bytes,
    issues: [...new Set(issues.map(({ code }) => code))],
    isTarget: copy === target,
  }
}

function* checkSessionLogs({ home, snapshot }: HomeState, session: Session): Generator<FixTarget> {
  const logs = snapshot.getEntries(session).filter(({ store }) => store === 'jsonl')
  // A valid copy is not a fatal duplicate if the other copies are misplaced or not listed by DSH.
  const hasConflictingCopies =
    logs.filter((log) => isListedByDsh(log) && !log.issues.some(({ code }) => code === 'misplaced')).length > 1
  for (const entry of logs) {
    const { location, stat } = entry
    const issues = listCopyIssues(snapshot, session, entry)
    const fatalIssue = issues.find(
      (issue) =>
        blocksDshStartup(issue, stat, isListedByDsh(entry)) && (issue.code !== 'duplicate' || hasConflictingCopies),
    )
    const primaryIssue = fatalIssue ?? issues[0]
    if (!primaryIssue) continue

    // If the directory also has a correctly encoded log, only the wrongly encoded file is set aside.
    const isWronglyEncoded = (name: string) => parseLogName(name)?.compressed === !snapshot.compressed
    const wronglyEncodedFile = stat.hasBothEncodings
      ? readDirectory(location).find(({ name }) => isWronglyEncoded(name))
      : undefined
    const file = join(location, wronglyEncodedFile?.name ?? stat.file ?? '')
    const destination = findMoveDestination({ home, snapshot }, entry)
    yield createFinding(file, {
      id: `log:${file}`,
      code: primaryIssue.code as FindingCode,
      fatal: fatalIssue !== undefined,
      details: primaryIssue.detail ? [primaryIssue.detail] : [],
      causes: primaryIssue.params?.cause && [primaryIssue.params.cause],
      session: { id: session.id, title: session.title, untitled: session.untitled, modifiedAt: stat.modifiedAt },
      copies: logs.length > 1 ? logs.map((copy) => summarizeCopy(copy, entry)) : undefined,
      fix: destination ? 'move-log' : 'set-aside',
      destination,
      ...(!wronglyEncodedFile && { entry, bytes: stat.bytes }),
    })
  }
}

function* findStrayLogs(home: Home): Generator<FixTarget> {
  // A directory that cannot be listed is reported by a notice instead.
  for (const project of tryReadDirectory(home.sessions).filter((entry) => entry.isDirectory())) {
    for (const entry of tryReadDirectory(join(home.sessions, project.name))) {
      if (!entry.isFile() || !/\.jsonl(\.zstd)?$/.test(entry.name)) continue
      const file = join(home.sessions, project.name, entry.name)
      yield createFinding(file, { id: `log:${file}`, code: 'stray-log', fatal: true, fix: 'set-aside' })
    }
  }
}

function* checkRegistry({ home, snapshot, ledger, dshState }: HomeState): Generator<FixTarget> {
  const { registry, live, pendingCleanupIds, unverifiedIds } = snapshot
  const file = home.registry
  if (registry.problems.length) {
    const isNewer = Number(asRecord(asRecord(readJson(file)).unit).version) > REGISTRY_VERSION
    yield createFinding(file, {
      id: 'registry',
      code: isNewer ? 'registry-newer' : 'registry',
      // A running DSH may be the newer release that wrote the file.
      fatal: !isNewer || dshState.status === 'stopped',
      ...describeCauses(registry.problems.slice(0, MAX_DETAIL_COUNT)),
      fix: 'repair-registry',
    })
    return
  }
  const dataMissingSessions = live.sessions.filter(({ issues }) => issues.some(({ code }) => code === 'data-missing'))
  // Ids in `pendingRemovals` are excluded, since the deferred record cleanup clears them.
  const { pendingRemovals, unverifiedAt } = ledger
  const details = [
    ...unverifiedIds,
    ...dataMissingSessions.map(({ id }) => id),
    ...pendingCleanupIds.filter((id) => !pendingRemovals.has(id)),
  ]
  if (!details.length) return
  const code = details.some((id) => unverifiedAt.has(id)) ? 'store-unmounted' : 'dead-records'
  const finding = { id: code, code, fatal: false, details, bytes: 0, fix: 'clear-records' } as const
  yield createFinding(code === 'store-unmounted' ? home.sessions : file, finding)
}

const validatorsByPath = new Map<string, () => CodedMessage | undefined>()

/** Memoized, because a large cache is slow to parse and the page requests the findings at every change. */
function findValidationError(name: 'cache' | 'feedback', file: string): CodedMessage | undefined {
  if (!validatorsByPath.has(file))
    validatorsByPath.set(
      file,
      memoizeByFileVersion(file, () => validateStorageFile(name, file)),
    )
  return validatorsByPath.get(file)?.()
}

function* checkStorageFiles({ home, dshState }: HomeState): Generator<FixTarget> {
  const { file, directory } = getCachePaths(home)
  // If the per-session cache exists, a newer DSH has imported the single-file cache and stores feedback in its logs.
  const isReadByDsh = !readDirectory(directory).length
  const isCacheOversized = getFileSize(file) > MAX_CACHE_BYTES
  // A running DSH constantly rewrites its cache from memory, so a large one is validated only while DSH is stopped.
  const cacheError =
    isReadByDsh && (!isCacheOversized || dshState.status === 'stopped') && findValidationError('cache', file)
  const cacheFinding = { id: 'cache', fix: 'set-cache-aside' } as const
  if (cacheError)
    yield createFinding(file, {
      ...cacheFinding,
      code: 'cache-unreadable',
      fatal: true,
      ...describeCauses([cacheError]),
    })
  else if (isCacheOversized) yield createFinding(file, { ...cacheFinding, code: 'cache-oversized', fatal: false })

  const feedbackError = findValidationError('feedback', getFeedbackPath(home))
  const feedbackFinding = { id: 'feedback', code: 'feedback-unreadable', fix: 'set-feedback-aside' } as const
  if (feedbackError)
    yield createFinding(getFeedbackPath(home), {
      ...feedbackFinding,
      fatal: isReadByDsh,
      ...describeCauses([feedbackError]),
    })
}

/** Copies only the fields that quote nothing: `edit` holds the file's content, which may include keys. */
function checkConfigFiles({ home, release }: HomeState): FixTarget[] {
  return listConfigFaults(home, release).map((fault) => {
    const { id, code, file, line, cause, isFatal, isTolerated, profiles, edit, canSetAside } = fault
    return {
      id,
      code,
      fatal: isFatal,
      file,
      line,
      profiles: isTolerated ? undefined : profiles,
      ...describeCauses([cause]),
      bytes: edit?.original.length ?? 0,
      fix: edit ? 'edit-config' : canSetAside ? 'set-config-aside' : undefined,
      changes: edit?.changes,
    }
  })
}

export function listFindings(homeState: HomeState): FixTarget[] {
  const { home, snapshot } = homeState
  const findings = [
    ...checkConfigFiles(homeState),
    ...checkRegistry(homeState),
    ...checkStorageFiles(homeState),
    ...findStrayLogs(home),
    ...snapshot.live.sessions.flatMap((session) =>
      session.issues.length ? [...checkSessionLogs(homeState, session)] : [],
    ),
  ]
  return findings.sort((a, b) => Number(b.fatal) - Number(a.fatal))
}
