/** The apply of a session operation: each batch is resolved again, and only its unchanged families are executed. */

import type { DetailedApplyResult } from '../../model/plan.ts'
import { createErrorReason, createReason } from '../../model/reason.ts'
import { splitIntoBatches } from '../split-batches.ts'
import { createResult, createSkippedResult } from '../transaction/results.ts'
import type { Transaction } from '../transaction/transaction.ts'
import { getBatchLimits, getHeldBytes } from './batches.ts'
import type { BatchResult, SessionOperationDefinition, SessionRequest } from './definition.ts'
import { getReadScope, type PlannedFamily, resolveTargets, type Targets } from './resolve-targets.ts'

type Definition = SessionOperationDefinition

async function revalidateTargets(definition: Definition, request: SessionRequest, transaction: Transaction) {
  return resolveTargets(definition, request, await transaction.refreshState(getReadScope(definition, request)))
}

/** `request.ids` were done already when they were planned. */
async function revalidateDoneIds(definition: Definition, request: SessionRequest, transaction: Transaction) {
  const unfinished = await definition.retryUnfinished?.(transaction)
  const doneIds = new Set((await revalidateTargets(definition, request, transaction)).doneIds)
  return request.ids.map((id) =>
    createResult(id, unfinished?.get(id) ?? (doneIds.has(id) ? undefined : createReason('changed'))),
  )
}

/** Returns those of `plannedFamilies` that are unchanged in `current`, and the results of the others. */
export function recheckFamilies(plannedFamilies: PlannedFamily[], current: Targets) {
  const familiesByRootId = new Map(current.families.map((family) => [family.root.id, family]))
  const skipsById = new Map(current.skipped.map((skip) => [skip.id, skip]))
  const doneIds = new Set(current.doneIds)
  const results: DetailedApplyResult[] = []
  const families: PlannedFamily[] = []
  for (const { root, members, fingerprint } of plannedFamilies) {
    const family = familiesByRootId.get(root.id)
    if (family?.fingerprint === fingerprint) {
      families.push(family)
      continue
    }
    const reason = skipsById.get(root.id) ?? createReason('changed')
    for (const { id } of members)
      results.push(doneIds.has(root.id) ? createResult(id) : createSkippedResult({ ...reason, id }))
  }
  return { families, results }
}

async function applyBatch(
  definition: Definition,
  request: SessionRequest,
  plannedFamilies: PlannedFamily[],
  transaction: Transaction,
): Promise<DetailedApplyResult[]> {
  const ids = plannedFamilies.map(({ root }) => root.id)
  const current = await revalidateTargets(definition, { ...request, ids }, transaction)
  const { families, results } = recheckFamilies(plannedFamilies, current)
  if (!families.length) return results

  const { snapshot } = transaction.homeState
  const members = families.flatMap((family) => family.members)
  const { refusals, pendingIds, warnings } = await definition
    .executeBatch(families, request, transaction)
    .catch((error): BatchResult => ({ refusals: new Map(members.map(({ id }) => [id, createErrorReason(error)])) }))
  for (const member of members) {
    const { id, bytes } = member
    const refusal = refusals.get(id)
    const pending = pendingIds?.has(id) || warnings?.has(id) || undefined
    const result = refusal ? createResult(id, refusal) : { ...createResult(id), pending, ...warnings?.get(id) }
    results.push({ ...result, path: snapshot.getEntries(member)[0]?.location, bytes })
  }
  return results
}

export function applyTargets(
  definition: Definition,
  request: SessionRequest,
  { families, doneIds }: Targets,
  transaction: Transaction,
): Promise<void> {
  const applyBatches = async () => {
    if (doneIds.length)
      transaction.reportResults(await revalidateDoneIds(definition, { ...request, ids: doneIds }, transaction))
    const { dshState } = await transaction.stateReader.readStateWithoutScan()
    for (const batch of splitIntoBatches(families, getHeldBytes, getBatchLimits(definition, dshState)))
      transaction.reportResults(await applyBatch(definition, request, batch, transaction))
  }
  return definition.wrapApply?.(applyBatches, transaction) ?? applyBatches()
}
