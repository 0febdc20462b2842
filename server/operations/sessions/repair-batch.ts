/** The apply of a repair, for one batch of sessions. */
import { isDeepStrictEqual } from 'node:util'
import type { CatalogEntry } from '../../catalog/entry.ts'
import type { Refusals } from '../../dsh/adapters/adapter.ts'
import { parseLogName } from '../../dsh/layout.ts'
import { writeLogFile } from '../../dsh/log-file.ts'
import type { RepairTarget } from '../../model/diagnosis.ts'
import { issueToMessage } from '../../model/issue.ts'
import type { PlannedRepair } from '../../model/plan.ts'
import { createReason, type Reason } from '../../model/reason.ts'
import type { NewLog } from '../transaction/log-replacer.ts'
import type { Transaction } from '../transaction/transaction.ts'
import { moveMisplacedLogs, relistSessions } from './log-location.ts'
import { describeRepairFailure } from './repair-preview.ts'

export interface SessionRepairPlan {
  entry: CatalogEntry
  repair: PlannedRepair
}

/** A plan holds no content, so that its size does not depend on the logs. It is computed again, and must match. */
async function prepareRepairedLog(
  { entry, repair }: SessionRepairPlan,
  target: RepairTarget,
  transaction: Transaction,
): Promise<NewLog | Reason> {
  const mismatch = await transaction.verifyEntry(entry)
  if (mismatch) return mismatch
  const { diagnosisService } = transaction.homeState
  const prepared = await diagnosisService
    .prepareRepair(entry, target, { includeContent: true })
    .catch(describeRepairFailure)
  if ('code' in prepared) return prepared
  const { summary, file, content } = prepared
  // The changes also depend on the attachment store and the installed presets.
  if (!content || !isDeepStrictEqual(summary.changes, repair.changes)) return createReason('changed')
  return { file, writeLog: (path) => writeLogFile(path, content, parseLogName(file)?.compressed === true) }
}

/** Returns the sessions that DSH cannot use afterwards. */
export async function repairSessions(
  plans: SessionRepairPlan[],
  target: RepairTarget,
  transaction: Transaction,
): Promise<Refusals> {
  const replacements = plans
    .filter(({ repair }) => repair.changes.length)
    .map((plan) => ({
      id: plan.entry.id,
      directory: plan.entry.location,
      prepareLog: () => prepareRepairedLog(plan, target, transaction),
    }))
  const refusals = await transaction.replaceLogs({ action: 'repair' }, replacements)
  const listRemaining = () => plans.flatMap(({ entry }) => (refusals.has(entry.id) ? [] : entry))
  const remainingIds = listRemaining().map(({ id }) => id)
  for (const [id, reason] of await moveMisplacedLogs(remainingIds, transaction)) refusals.set(id, reason)

  const { live, getEntries } = transaction.stateReader.getCachedState().snapshot
  for (const { id } of listRemaining()) {
    const issue = getEntries(live.get(id))[0]?.issues[0]
    if (issue) refusals.set(id, createReason('dsh-would-refuse', { cause: issueToMessage(issue) }))
  }
  await relistSessions(
    listRemaining().filter(({ issues }) => issues.length),
    transaction,
  )
  return refusals
}
