/** Undoes a repair: puts back the originals that it kept, byte for byte. */
import { join } from 'node:path'
import { z } from 'zod'
import type { CatalogEntry } from '../../catalog/entry.ts'
import { parseLogName } from '../../dsh/layout.ts'
import { readHeader } from '../../dsh/log/header.ts'
import { listLogNames } from '../../dsh/log-file.ts'
import { copyVerified } from '../../filesystem/copy.ts'
import { compareWithDigest } from '../../filesystem/file-digest.ts'
import { pathExists } from '../../filesystem/paths.ts'
import { createError } from '../../model/error.ts'
import type { DetailedApplyResult, SkippedItem } from '../../model/plan.ts'
import { createErrorReason, createReason, type Reason } from '../../model/reason.ts'
import type { HomeState } from '../../queries/home-state.ts'
import { findHistoryEntry } from '../../state/history.ts'
import type { Original, OriginalStore } from '../../state/originals.ts'
import { idSchema, idsSchema } from '../id-schemas.ts'
import { defineOperation } from '../operation.ts'
import { splitIntoBatches } from '../split-batches.ts'
import { REPLACEMENT_BATCH_LIMITS } from '../transaction/event-rewriter.ts'
import type { NewLog } from '../transaction/log-replacer.ts'
import { createResult, createSkippedResult } from '../transaction/results.ts'
import type { Transaction } from '../transaction/transaction.ts'
import type { TargetRules } from './definition.ts'
import { moveMisplacedLogs } from './log-location.ts'
import { toPlanItem } from './plan-summary.ts'
import { checkRepairable } from './repair-preview.ts'
import { getReadScope, resolveTargets } from './resolve-targets.ts'

const rules: TargetRules = {
  scope: 'session',
  blockedBy: ['running'],
  isDone: () => false,
  checkSession: (session, _request, homeState) =>
    session.store === 'jsonl' ? checkRepairable(session, homeState) : createReason('not-found'),
}

const getFormat = (file: string) => parseLogName(file)?.version ?? 0

async function readCwd(path: string, file: string): Promise<string | undefined> {
  return pathExists(path) ? (await readHeader(path, parseLogName(file)?.compressed === true)).header?.cwd : undefined
}

/** Returns `original` as the new log of `directory`, or why that would lose something or have no effect. */
async function prepareOriginal(
  original: Original,
  directory: string,
  originals: OriginalStore,
): Promise<NewLog | Reason> {
  const { id, path, time, record } = original
  // Discarded since the plan was made.
  if (!pathExists(path)) return createReason('changed')
  if (!record || (await compareWithDigest(path, record.original)) !== 'equal')
    return createReason('original-damaged', { path })
  const { file, generations } = record
  const isMigrated = listLogNames(directory).some(
    (name) => getFormat(name) > getFormat(file) && !generations.includes(name),
  )
  if (isMigrated) return createReason('migrated-since')
  if ((await compareWithDigest(join(directory, file), record.replacement)) !== 'equal') {
    const hasLaterRepair = originals.readOriginals((key) => key.id === id).some((other) => other.time > time)
    if (hasLaterRepair) return createReason('later-repair')
    const [currentCwd, originalCwd] = await Promise.all(
      [join(directory, file), path].map((each) => readCwd(each, file)),
    )
    return createReason(
      originalCwd === undefined || currentCwd === originalCwd ? 'changed-since-repair' : 'moved-since',
    )
  }
  return { file, writeLog: (stagedPath) => copyVerified(path, stagedPath, record.original) }
}

/** Pairs each of `selected` with its session's entry, or skips it for the state of that session. */
function resolveOriginals(selected: Original[], homeState: HomeState) {
  const { families, skipped } = resolveTargets(rules, { ids: selected.map(({ id }) => id) }, homeState)
  const entriesById = new Map(families.map(({ root }) => [root.id, homeState.snapshot.getEntries(root)[0]]))
  const targets = selected.flatMap((original) => {
    const entry: CatalogEntry | undefined = entriesById.get(original.id)
    return entry ? { original, entry } : []
  })
  return { targets, skipped }
}

async function applyBatch(batch: Original[], planId: string, transaction: Transaction): Promise<DetailedApplyResult[]> {
  const homeState = await transaction.refreshState(getReadScope(rules, { ids: batch.map(({ id }) => id) }))
  const { targets, skipped } = resolveOriginals(batch, homeState)
  const results: DetailedApplyResult[] = skipped.map(createSkippedResult)
  const unrestored: typeof targets = []
  for (const { original, entry } of targets) {
    const { id, record } = original
    // Another plan has put it back.
    const isRestored =
      record && (await compareWithDigest(join(entry.location, record.file), record.original)) === 'equal'
    if (isRestored) results.push(createResult(id))
    else unrestored.push({ original, entry })
  }
  const refusals = await transaction.replaceLogs(
    { action: 'restore-log', restoresPlanId: planId },
    unrestored.map(({ original, entry }) => ({
      id: entry.id,
      directory: entry.location,
      prepareLog: async () =>
        (await transaction.verifyEntry(entry)) ?? prepareOriginal(original, entry.location, homeState.originals),
    })),
  )
  // The original's header may name another directory. If that move fails, Health reports the log as misplaced.
  await moveMisplacedLogs(
    unrestored.flatMap(({ entry: { id } }) => (refusals.has(id) ? [] : id)),
    transaction,
  )
  for (const { original, entry } of unrestored)
    results.push({ ...createResult(entry.id, refusals.get(entry.id)), path: entry.location, bytes: original.bytes })
  return results
}

function explainNoOriginals({ home }: HomeState, id: string) {
  const apply = findHistoryEntry(home, id)
  if (!apply) return createError('replacement.apply-not-found', { id })
  const isRepair = apply.action === 'repair' && apply.target === 'log'
  return isRepair ? createError('replacement.no-originals') : createError('replacement.not-undoable', { id })
}

export const restoreLogOperation = defineOperation({
  action: 'restore-log',
  /** `planId` is that of the repair. Without `ids`, all of its sessions are restored. */
  requestSchema: z.object({ planId: idSchema, ids: idsSchema.optional() }),
  async createPlan({ planId, ids }, stateReader, actor) {
    if (actor !== 'page') throw createError('replacement.user-only')
    const requestedIds = ids && new Set(ids)
    const selected = (await stateReader.readStateWithoutScan()).originals
      .readOriginals((key) => key.planId === planId && requestedIds?.has(key.id) !== false)
      .reverse()
    const homeState = await stateReader.readState(getReadScope(rules, { ids: selected.map(({ id }) => id) }))
    if (!selected.length) throw explainNoOriginals(homeState, planId)

    const { live, trash } = homeState.snapshot
    const { targets, skipped: unavailable } = resolveOriginals(selected, homeState)
    const skipped: SkippedItem[] = [...unavailable]
    const included: Original[] = []
    for (const { original, entry } of targets) {
      const newLog = await prepareOriginal(original, entry.location, homeState.originals).catch(createErrorReason)
      if ('code' in newLog) skipped.push({ id: original.id, ...newLog })
      else included.push(original)
    }
    return {
      summary: {
        included: included.map(({ id }) => id),
        skipped,
        bytes: included.reduce((sum, { bytes }) => sum + bytes, 0),
        sessions: selected.flatMap(({ id }) => live.get(id) ?? trash.get(id) ?? []).map(toPlanItem),
      },
      historyFields: { target: 'log' },
      async execute(transaction) {
        for (const batch of splitIntoBatches(included, ({ bytes }) => bytes, REPLACEMENT_BATCH_LIMITS))
          transaction.reportResults(await applyBatch(batch, planId, transaction))
      },
    }
  },
})
