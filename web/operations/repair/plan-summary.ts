/** Aggregates the per-session repairs of a plan for review. */

import type { DshRelease, Fault, RepairChange } from '../../../server/model/diagnosis.ts'
import { isLaterRelease } from '../../../server/model/diagnosis-report.ts'
import type { CodedMessage } from '../../../server/model/messages/message.ts'
import type { PlannedRepair, RepairPlan } from '../../../server/model/plan.ts'
import { changesSession } from '../../../server/model/plan.ts'

/** The changes or faults that have the same message code. */
export interface AggregatedMessage {
  /** Those of the first session. */
  message: CodedMessage
  count: number
  /** Some session's message has other params. */
  hasVariants: boolean
  sessionIds: Set<string>
}

export const hasFaultIn = ({ result }: PlannedRepair, release: DshRelease) =>
  result.faults.some(({ releases }) => releases.includes(release))

/** Orders the result by descending number of sessions. */
function aggregateMessages(
  repairs: PlannedRepair[],
  listMessages: (repair: PlannedRepair) => [message: CodedMessage, count: number][],
): AggregatedMessage[] {
  const aggregates = new Map<string, AggregatedMessage>()
  for (const repair of repairs)
    for (const [message, count] of listMessages(repair)) {
      // The messages of a single session are all listed.
      const key = repairs.length === 1 ? JSON.stringify(message) : message.code
      const aggregate = aggregates.get(key) ?? { message, count: 0, hasVariants: false, sessionIds: new Set() }
      aggregate.count += count
      aggregate.hasVariants ||= JSON.stringify(message) !== JSON.stringify(aggregate.message)
      aggregate.sessionIds.add(repair.id)
      aggregates.set(key, aggregate)
    }
  return [...aggregates.values()].sort((a, b) => b.sessionIds.size - a.sessionIds.size)
}

export function summarizeRepairPlan({ repairs, release, preservedRelease }: RepairPlan, homeRelease: DshRelease) {
  const changedRepairs = repairs.filter(changesSession)
  const aggregateChanges = (predicate: (change: RepairChange) => boolean) =>
    aggregateMessages(changedRepairs, ({ changes }) =>
      changes.filter(predicate).map(({ description, count }) => [description, count]),
    )
  const aggregateFaults = (predicate: (fault: Fault) => boolean) =>
    aggregateMessages(repairs, ({ result }) =>
      result.faults.filter(predicate).map(({ cause, count }) => [cause, count]),
    )
  const isWaiting = ({ releases }: Fault) => preservedRelease !== undefined && releases.includes(release)
  const affectsOnlyLater = ({ releases }: Fault) =>
    releases.every((other) => isLaterRelease(other, release) && isLaterRelease(other, homeRelease))
  return {
    changedRepairs,
    rebuiltCount: changedRepairs.filter(({ isRebuilt }) => isRebuilt).length,
    movedCount: changedRepairs.filter(({ movesTo }) => movesTo !== undefined).length,
    /** The number of changed sessions that `homeRelease` will refuse or truncate. */
    brokenCount: changedRepairs.filter((repair) => hasFaultIn(repair, homeRelease)).length,
    changes: aggregateChanges(({ isOmission }) => !isOmission),
    omissions: aggregateChanges(({ isOmission }) => isOmission),
    waitingFaults: aggregateFaults(isWaiting),
    laterFaults: aggregateFaults(affectsOnlyLater),
  }
}

export type RepairPlanSummary = ReturnType<typeof summarizeRepairPlan>
