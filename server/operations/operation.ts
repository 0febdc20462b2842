/** What every change to a home declares. Each `*.operation.ts` file exports one operation. */
import type { z } from 'zod'
import type { ImportOptions, ImportPhase } from '../model/import-plan.ts'
import type { Actor, ApplyResult, HistoryEntry, Plan, PlanAction } from '../model/plan.ts'
import type { HomeStateReader } from '../queries/home-state.ts'
import type { Transaction } from './transaction/transaction.ts'

/** The fields of a plan that its operation decides. With `phrases`, an apply needs one of them. */
export type PlanSummary = Pick<Plan, 'included' | 'skipped' | 'bytes' | 'phrases'>

/** What one apply does. */
export interface PlanExecution extends Pick<Plan, 'included' | 'skipped'> {
  /** Checks each included id again, and reports its result. If it throws, every unreported id has failed. */
  execute(transaction: Transaction): Promise<void>
  /** Adds to the results what is slow to find out. It runs after the write mutex is released, and changes nothing. */
  completeResults?(results: ApplyResult[], observer: PlanningObserver): Promise<ApplyResult[]>
}

export type PreparedPlan<Summary extends PlanSummary = PlanSummary> = PlanResources<Summary> &
  (
    | Pick<PlanExecution, 'execute'>
    /** For an apply that takes options. If it throws, the plan can still be applied. */
    | { resolveOptions(options: ImportOptions): PlanExecution }
  )

interface PlanResources<Summary extends PlanSummary> {
  summary: Summary
  historyFields?: Pick<HistoryEntry, 'target' | 'directory' | 'previousDirectory'>
  /** The sessions of which the plan keeps a copy on disk. Deleting one of them withdraws the plan. */
  stagedIds?: string[]
  /** Removes what the plan keeps on disk, once it is applied or withdrawn. */
  discard?(): Promise<void>
}

/** For an operation whose planning can take seconds. */
export interface PlanningObserver {
  /** Aborted when the client no longer waits for the plan. */
  signal?: AbortSignal
  reportProgress(done: number, total: number, phase?: ImportPhase): void
}

export interface Operation<
  Request = unknown,
  Summary extends PlanSummary = PlanSummary,
  Name extends PlanAction = PlanAction,
> {
  action: Name
  requestSchema: z.ZodType<Request>
  /** Changes nothing that DSH owns. */
  createPlan(
    request: Request,
    stateReader: HomeStateReader,
    actor: Actor,
    observer?: PlanningObserver,
  ): Promise<PreparedPlan<Summary>>
}

/** For an operation on anything but a list of session ids, which `defineSessionOperation` covers. */
export const defineOperation = <Schema extends z.ZodType, Summary extends PlanSummary, const Name extends PlanAction>(
  operation: Operation<z.output<Schema>, Summary, Name> & { requestSchema: Schema },
) => operation
