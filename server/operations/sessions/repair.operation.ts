/** Makes sessions usable in a DSH release, by replacing their logs. `restoreLogOperation` reverses it. */

import type { CatalogEntry } from '../../catalog/entry.ts'
import type { RepairTarget } from '../../model/diagnosis.ts'
import { createError } from '../../model/error.ts'
import type { DetailedApplyResult, PlannedRepair, RepairPlan } from '../../model/plan.ts'
import { changesSession } from '../../model/plan.ts'
import { createErrorReason, createReason } from '../../model/reason.ts'
import type { HomeState, HomeStateReader } from '../../queries/home-state.ts'
import { splitIntoBatches } from '../split-batches.ts'
import { REPLACEMENT_BATCH_LIMITS } from '../transaction/event-rewriter.ts'
import { createResult, createSkippedResult } from '../transaction/results.ts'
import type { Transaction } from '../transaction/transaction.ts'
import { createRequestSchema, type SessionOperation } from './define-operation.ts'
import type { SessionRequest, TargetDefinition } from './definition.ts'
import { summarizeTargets } from './plan-summary.ts'
import { repairSessions, type SessionRepairPlan } from './repair-batch.ts'
import { checkRepairable, previewFromDiagnosis, previewRepair } from './repair-preview.ts'
import { type RepairOptions, repairRequestSchema, selectRepairTarget } from './repair-request.ts'
import { getReadScope, type PlannedFamily, resolveTargets } from './resolve-targets.ts'

/** Whether a session needs nothing is known only from its log, so `previewRepair` decides that, and not `isDone`. */
const definition: TargetDefinition<RepairOptions> = {
  action: 'repair',
  requestSchema: repairRequestSchema,
  scope: 'session',
  blockedBy: ['running'],
  confirmation: 'none',
  isDone: () => false,
  checkSession: (session, _request, homeState) => checkRepairable(session, homeState),
}

type PlannedSession = PlannedFamily & { repair: PlannedRepair }

/** A cached diagnosis may predate a change to the presets or the images. A log that has none is not diagnosed first. */
async function readCurrentDiagnoses(request: SessionRequest, stateReader: HomeStateReader): Promise<HomeState> {
  const { snapshot, diagnosisService, dshState } = await stateReader.readState(getReadScope(definition, request))
  const entries = request.ids.flatMap((id) => snapshot.getEntries(snapshot.live.get(id)))
  await diagnosisService.waitUntilDiagnosed(
    entries.filter(({ diagnosis, stat }) => diagnosis?.fingerprint === stat.fingerprint),
  )
  return stateReader.getCachedState(dshState)
}

async function applyBatch(
  batch: PlannedSession[],
  target: RepairTarget,
  transaction: Transaction,
): Promise<DetailedApplyResult[]> {
  const request = { ids: batch.map(({ root }) => root.id) }
  const homeState = await transaction.refreshState(getReadScope(definition, request))
  const { families, skipped } = resolveTargets(definition, request, homeState)
  const results: DetailedApplyResult[] = skipped.map(createSkippedResult)
  const plannedById = new Map(batch.map((planned) => [planned.root.id, planned]))
  const plans: SessionRepairPlan[] = []
  for (const { root, fingerprint } of families) {
    const entry = homeState.snapshot.getEntries(root)[0] as CatalogEntry
    const planned = plannedById.get(root.id) as PlannedSession
    // A log that has changed is left alone. It is done if it needs nothing now, as after another repair.
    const isUnchanged = fingerprint === planned.fingerprint
    const repair = isUnchanged ? planned.repair : await previewRepair(entry, target, homeState)
    if (!('code' in repair) && !changesSession(repair)) results.push(createResult(root.id))
    else if (isUnchanged) plans.push({ entry, repair: planned.repair })
    else results.push(createResult(root.id, createReason('changed')))
  }
  const refusals = await repairSessions(plans, target, transaction).catch(
    (error) => new Map(plans.map(({ entry }) => [entry.id, createErrorReason(error)])),
  )
  for (const { entry } of plans)
    results.push({ ...createResult(entry.id, refusals.get(entry.id)), path: entry.location, bytes: entry.stat.bytes })
  return results
}

export const repairOperation: SessionOperation<RepairOptions> = {
  definition,
  action: 'repair',
  requestSchema: createRequestSchema(definition),
  async createPlan(request, stateReader, actor, observer) {
    if (actor !== 'page') throw createError('replacement.user-only')
    const homeState = await readCurrentDiagnoses(request, stateReader)
    const target = selectRepairTarget(request, homeState.release.value)
    const { families, skipped } = resolveTargets(definition, request, homeState)
    const planned: PlannedSession[] = []
    // One at a time, so that only one log is in memory.
    for (const [index, family] of families.entries()) {
      if (observer?.signal?.aborted) throw createError('repair.cancelled')
      const entry = homeState.snapshot.getEntries(family.root)[0] as CatalogEntry
      const cachedRepair = previewFromDiagnosis(family.root, entry, target)
      if (!cachedRepair) observer?.reportProgress(index, families.length)
      const repair = cachedRepair ?? (await previewRepair(entry, target, homeState))
      if ('code' in repair) skipped.push({ id: entry.id, ...repair })
      else planned.push({ ...family, repair })
    }
    const summary: Omit<RepairPlan, 'id' | 'action'> = {
      ...(await summarizeTargets(definition, request, homeState, { families: planned, doneIds: [], skipped })),
      ...target,
      repairs: planned.flatMap(({ repair }) =>
        changesSession(repair) || repair.result.refusedBy.length ? repair : [],
      ),
    }
    return {
      summary,
      historyFields: { target: 'log' },
      async execute(transaction) {
        for (const batch of splitIntoBatches(planned, ({ root }) => root.bytes, REPLACEMENT_BATCH_LIMITS))
          transaction.reportResults(await applyBatch(batch, target, transaction))
      },
    }
  },
}
