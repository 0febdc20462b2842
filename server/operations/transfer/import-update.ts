/** For a session that the home already has: compares the two logs, and replaces the home's with a continuation of it. */
import { basename } from 'node:path'
import type { CatalogEntry } from '../../catalog/entry.ts'
import type { Refusals } from '../../dsh/adapters/adapter.ts'
import { compareLines, compareMessages, type LogFile } from '../../dsh/log-comparison.ts'
import { copyWithHeader, readHeaderBlock } from '../../dsh/log-header-file.ts'
import type { LogRelation } from '../../model/import-plan.ts'
import { createMessage } from '../../model/messages/message.ts'
import { createReason, type Reason } from '../../model/reason.ts'
import type { HomeState } from '../../queries/home-state.ts'
import type { Original } from '../../state/originals.ts'
import type { TargetRules } from '../sessions/definition.ts'
import { checkRepairable } from '../sessions/repair-preview.ts'
import { getReadScope, resolveTargets } from '../sessions/resolve-targets.ts'
import type { NewLog } from '../transaction/log-replacer.ts'
import type { Transaction } from '../transaction/transaction.ts'
import { getLogPath } from './export-source.ts'
import type { StagedSession } from './staged-archive.ts'

export interface Comparison {
  /** `home-damaged`: the logs differ, which the damage in the home's is enough to explain. */
  relation: LogRelation | 'home-damaged'
  /** The archive's log has every event of the home's and more, so replacing the home's loses nothing. */
  isUpdatable: boolean
}

const rules: TargetRules = {
  scope: 'session',
  blockedBy: ['running'],
  isDone: () => false,
  checkSession: (session, _request, homeState) => checkRepairable(session, homeState),
}

const toLogFile = (path: string) => ({ path, compressed: path.endsWith('.zstd') })

export const describeComparison = ({ relation }: Comparison): Reason =>
  createReason('id-taken', { cause: createMessage(`import.${relation}`) })

/** Whether one of `originals` has all of `archiveLog`, so that whatever the home's log lacks was removed on purpose. */
async function isCoveredByOriginal(archiveLog: LogFile, originals: Original[]): Promise<boolean> {
  for (const { path } of originals)
    if (['identical', 'home-continues'].includes(await compareLines(toLogFile(path), archiveLog))) return true
  return false
}

/** `originals` are the kept logs that the home's has replaced. */
async function compareWithEntry(
  entry: CatalogEntry,
  { header, path, session }: StagedSession,
  originals: Original[],
): Promise<Comparison> {
  if (entry.header?.createdAt !== header.createdAt) return { relation: 'diverged', isUpdatable: false }
  const [homeLog, archiveLog] = [toLogFile(getLogPath(entry)), toLogFile(path)]
  const relation = entry.header.version === header.version ? await compareLines(homeLog, archiveLog) : undefined
  const isRepairDifference =
    (relation === 'diverged' && originals.length > 0) ||
    (relation === 'archive-continues' && (await isCoveredByOriginal(archiveLog, originals)))
  if (!relation || isRepairDifference)
    return { relation: await compareMessages(homeLog, archiveLog), isUpdatable: false }
  const isReplaceable = entry.stat.file === basename(path) && !session.issues.length
  return { relation, isUpdatable: relation === 'archive-continues' && isReplaceable }
}

/** Returns a function that gives undefined unless the home has exactly one readable log of the session. */
export function createComparer({ snapshot, originals }: HomeState) {
  const originalsById = Map.groupBy(originals.readOriginals(), ({ id }) => id)
  return async (staged: StagedSession): Promise<Comparison | undefined> => {
    const session = snapshot.live.get(staged.header.id)
    const [entry, otherCopy] = snapshot.getEntries(session)
    if (entry?.store !== 'jsonl' || !entry.header || otherCopy) return undefined
    // The session is skipped in any case. Only the explanation is lost if its log has just moved or cannot be read.
    const comparison = await compareWithEntry(entry, staged, originalsById.get(entry.id) ?? []).catch(() => undefined)
    const isDamaged = comparison?.relation === 'diverged' && session?.issues.some(({ code }) => code === 'corrupt')
    return isDamaged ? { relation: 'home-damaged', isUpdatable: false } : comparison
  }
}

/** The home's header stays, since the session may have been moved or relinked here. */
async function prepareUpdatedLog(entry: CatalogEntry, staged: StagedSession): Promise<NewLog | Reason> {
  const comparison = await compareWithEntry(entry, staged, [])
  if (!comparison.isUpdatable) return describeComparison(comparison)
  const { path, compressed } = toLogFile(getLogPath(entry))
  const homeHeader = await readHeaderBlock(path, compressed)
  const archiveHeader = await readHeaderBlock(staged.path, compressed)
  if (!homeHeader || !archiveHeader) return createReason('changed')
  return { file: basename(path), writeLog: (to) => copyWithHeader(staged.path, to, archiveHeader, homeHeader.bytes) }
}

/** Returns the sessions that were not updated. `beforeReplace` runs for each of the others. */
export async function updateSessions(
  batch: StagedSession[],
  transaction: Transaction,
  beforeReplace: (staged: StagedSession) => Promise<void>,
): Promise<Refusals> {
  const stagedById = new Map(batch.map((staged) => [staged.header.id, staged]))
  const request = { ids: [...stagedById.keys()] }
  const homeState = await transaction.refreshState(getReadScope(rules, request))
  const { families, skipped } = resolveTargets(rules, request, homeState)
  const replacements = families.map(({ root }) => {
    const entry = homeState.snapshot.getEntries(root)[0] as CatalogEntry
    const staged = stagedById.get(root.id) as StagedSession
    async function prepareLog() {
      const newLog = (await transaction.verifyEntry(entry)) ?? (await prepareUpdatedLog(entry, staged))
      if (!('code' in newLog)) await beforeReplace(staged)
      return newLog
    }
    return { id: root.id, directory: entry.location, prepareLog }
  })
  const refusals = await transaction.replaceLogs({ action: 'import' }, replacements)
  for (const { id, ...reason } of skipped) refusals.set(id, reason)
  return refusals
}
