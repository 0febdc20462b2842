/** What an operation on a list of session ids declares. `defineSessionOperation` derives its plan and its apply. */
import type { z } from 'zod'
import type { Snapshot } from '../../catalog/snapshot.ts'
import type { Refusals } from '../../dsh/adapters/adapter.ts'
import type { Action } from '../../model/operation-table.ts'
import type { PlanRequest, SessionPlan } from '../../model/plan.ts'
import type { Protection } from '../../model/protection.ts'
import type { Reason } from '../../model/reason.ts'
import type { Session } from '../../model/session.ts'
import type { SessionTree } from '../../model/session-tree.ts'
import type { HomeState } from '../../queries/home-state.ts'
import type { Transaction } from '../transaction/transaction.ts'

/** A requested session and the subagents included with it, `root` first. It is changed or skipped as a whole. */
export interface SessionFamily {
  root: Session
  members: Session[]
}

/** `subagents` and `archiveOpen` take effect for every operation whose `requestSchema` has them. */
export type SessionRequest<Options = object> = Pick<PlanRequest, 'ids' | 'subagents' | 'archiveOpen'> & Options

export type PlanDetails = Pick<SessionPlan, 'notes' | 'forks' | 'mentionedIn' | 'large'>

export interface BatchResult {
  /** The sessions that were not changed, and why. Every other member is `done`. */
  refusals: Refusals
  /** Changed sessions whose records wait for DSH to restart or stop. */
  pendingIds?: { has(id: string): boolean }
  /** Changed sessions for which something was left undone. */
  warnings?: Refusals
}

export interface SessionOperationDefinition<Options = object> {
  action: Action
  /** The fields of the request besides `action` and `ids`. */
  requestSchema: z.ZodType<Options>
  /** Whether a session's subagents are included. */
  scope: 'session' | 'family'
  /** One of these on any member of its family skips a session in the home. */
  blockedBy: readonly Protection[]
  /** `phrase` is for a permanent delete, whose wording it uses. Agents cannot plan such an operation. */
  confirmation: 'none' | 'phrase'
  /** Limits the bytes of a batch. Set it if `executeBatch` calls `transaction.runWithHold` while DSH runs. */
  holdsSessions?: boolean

  /** Where to look for `id`. The default is the home. */
  selectTree?(id: string, request: SessionRequest<Options>, snapshot: Snapshot): SessionTree
  /** Further sessions to include with `members`. */
  listExtraMembers?(members: Session[], snapshot: Snapshot): Session[]
  /** Whether `id` is already as requested, which counts as `done`. `members` is empty if the tree has no such session. */
  isDone(target: { id: string; members: Session[] }, request: SessionRequest<Options>, homeState: HomeState): boolean
  /** Why `family` must be skipped. Like `checkSession`, it runs for the plan and again for the apply. */
  checkFamily?(family: SessionFamily, request: SessionRequest<Options>, homeState: HomeState): Reason | undefined
  /** Why the family of `session` must be skipped. */
  checkSession?(session: Session, request: SessionRequest<Options>, homeState: HomeState): Reason | undefined
  /** What the user should know before `members` are changed. */
  describePlan?(members: Session[], homeState: HomeState): Partial<PlanDetails> | Promise<Partial<PlanDetails>>

  /** Changes `families`, which have just been checked against `transaction.homeState`. If it throws, all have failed. */
  executeBatch(
    families: SessionFamily[],
    request: SessionRequest<Options>,
    transaction: Transaction,
  ): Promise<BatchResult>
  /** Runs if some id was done already when it was planned. Returns the ids whose operation is incomplete. */
  retryUnfinished?(transaction: Transaction): Promise<Refusals>
  /** For setup and teardown around all batches of an apply. */
  wrapApply?(applyBatches: () => Promise<void>, transaction: Transaction): Promise<void>
  /** The request that reverses this one. Omitted if there is none. */
  createUndoRequest?(request: SessionRequest<Options>): SessionPlan['undo']
}

/** For an operation that plans and applies by itself, and uses only the shared resolution and summary. */
export type TargetDefinition<Options = object> = Omit<SessionOperationDefinition<Options>, 'executeBatch'>

/** What decides which sessions a request changes. */
export type TargetRules = Pick<
  SessionOperationDefinition,
  'scope' | 'blockedBy' | 'selectTree' | 'listExtraMembers' | 'isDone' | 'checkFamily' | 'checkSession'
>
