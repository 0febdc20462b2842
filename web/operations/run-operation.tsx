/** Runs a session operation. A plan with nothing to review is applied at once; any other opens the plan dialog. */

import type { JSX } from 'solid-js'
import type { MovePlan } from '../../server/model/move.ts'
import type { Action } from '../../server/model/operation-table.ts'
import type { ApplyResult, PlanRequest, SessionPlan } from '../../server/model/plan.ts'
import type { SessionFilters } from '../../server/model/query.ts'
import { api, readResponse, refetchAll, toQueryParams } from '../api/client.ts'
import { common, formatSubject } from '../i18n/common.ts'
import { formatBytes, shortenPath } from '../i18n/format.ts'
import { defineTexts } from '../i18n/language.ts'
import { openModal } from '../ui/modal.ts'
import { showErrorToast, showToast } from '../ui/toast.ts'
import { MoveDialog } from './move/MoveDialog.tsx'
import { t as moveText } from './move/text.ts'
import { showMoveToast } from './move/undo-move.ts'
import {
  applyPlan,
  collectDoneIds,
  createSessionPlan,
  deletePlan,
  isPlanExpired,
  REVIEW_THRESHOLD,
} from './plan-requests.ts'
import { getOperation } from './registry.ts'
import { type SelectionContext, selections } from './selection.ts'

const toastSuffixes = defineTexts({
  textMayRemain: ['. A damaged file may still hold its text', '。某个已损坏的文件中可能仍留有其内容'],
})

/** The requests in progress, as JSON. Repeating one would find nothing to change, and so replace its Undo. */
const pendingRequests = new Set<string>()

const loadDialog = () => import('./SessionPlanDialog.tsx')

/** Deselects the `done` sessions, refetches the queries and shows the toast. Returns the ids of those sessions. */
async function reportResults(request: PlanRequest, plan: SessionPlan, results: ApplyResult[]): Promise<string[]> {
  const doneIds = collectDoneIds(results)
  for (const selection of Object.values(selections)) selection.deselect([...doneIds])
  await refetchAll()
  if (!doneIds.size) return []
  // `plan.sessions` omits sessions that were already in the target state, which an undo must not change.
  const changedSessions = plan.sessions.filter(({ id }) => doneIds.has(id))
  const ids = changedSessions.map(({ id }) => id)
  // Only an undo sends `asItWas`, which an operation without that option ignores. The inverse of an undo is a redo.
  const isUndo = request.asItWas
  const inverseRequest = plan.undo && ids.length ? { ...plan.undo, ids, asItWas: !isUndo } : undefined
  const { text } = getOperation(plan.action)
  const subject = changedSessions.length ? formatSubject(changedSessions) : common.sessionCount(doneIds.size)
  if (plan.action === 'move') {
    const { project, directory } = plan as MovePlan
    showMoveToast(plan.id, moveText.moved(subject, project ? `“${project.title}”` : shortenPath(directory)))
    return [...doneIds]
  }
  const bytes = changedSessions.reduce((sum, session) => sum + session.bytes, 0)
  const isPending = results.some(({ pending }) => pending)
  const textMayRemain = results.some(({ code }) => code === 'text-may-remain')
  const suffix = textMayRemain ? toastSuffixes.textMayRemain : isPending ? text.pendingSuffix : ''
  showToast({
    text: text.toast(subject, formatBytes(bytes)) + suffix,
    [isUndo ? 'redo' : 'undo']: inverseRequest && (() => applyInverse(inverseRequest)),
    showDetails: results.length > 1 || textMayRemain ? () => openPlanDialog(request, plan, { results }) : undefined,
  })
  return [...doneIds]
}

/** Resolves with the ids that the dialog passes to `onClose`. */
const showDialog = (render: (onClose: (doneIds: string[]) => void) => JSX.Element) =>
  new Promise<string[]>((resolve) =>
    openModal((close) =>
      render((doneIds) => {
        close()
        resolve(doneIds)
      }),
    ),
  )

async function openPlanDialog(
  request: PlanRequest,
  plan: SessionPlan,
  details: { results?: ApplyResult[]; context?: SelectionContext } = {},
): Promise<string[]> {
  const { SessionPlanDialog } = await loadDialog()
  return showDialog((onClose) => (
    <SessionPlanDialog request={request} plan={plan} {...details} onApplied={reportResults} onClose={onClose} />
  ))
}

async function openRepairDialog(request: PlanRequest, context?: SelectionContext): Promise<string[]> {
  const { RepairDialog } = await import('./repair/RepairDialog.tsx')
  return showDialog((onClose) => <RepairDialog request={request} context={context} onClose={onClose} />)
}

/** Not lazy: until a dialog is open, the keys of a name that is typed at once would run shortcuts. */
const openMoveDialog = ({ ids }: PlanRequest, context?: SelectionContext) =>
  showDialog((onClose) => <MoveDialog ids={ids} context={context} onApplied={reportResults} onClose={onClose} />)

async function applyOrReview(
  request: PlanRequest,
  plan: SessionPlan,
  needsReview: boolean,
  context?: SelectionContext,
): Promise<string[]> {
  if (needsReview || plan.confirm || plan.skipped.length || plan.notes.length || !plan.included.length)
    return openPlanDialog(request, plan, { context })
  let results: ApplyResult[]
  try {
    results = await applyPlan(plan.id)
  } catch (error) {
    if (!isPlanExpired(error)) throw error
    return openPlanDialog(request, await createSessionPlan(request), { context })
  }
  if (results.some(({ outcome }) => outcome !== 'done')) openPlanDialog(request, plan, { results })
  return reportResults(request, plan, results)
}

/** Applies an undo or a redo to exactly `request.ids`, excluding other subagents that are now in the same family. */
async function applyInverse(request: PlanRequest): Promise<void> {
  try {
    const plan = await createSessionPlan(request)
    const ids = new Set(request.ids)
    if (plan.included.every((id) => ids.has(id))) return void (await applyOrReview(request, plan, false))
    deletePlan(plan.id)
    const exactRequest = { ...request, subagents: false }
    await applyOrReview(exactRequest, await createSessionPlan(exactRequest), false)
  } catch (error) {
    showErrorToast(error)
  }
}

/** Resolves, after the queries are refetched, with the ids whose outcome is `done`. */
export async function runOperation(
  request: PlanRequest,
  reviewMode: 'always' | 'if-needed' = 'if-needed',
  context?: SelectionContext,
): Promise<string[]> {
  const key = JSON.stringify(request)
  if (pendingRequests.has(key)) return []
  pendingRequests.add(key)
  try {
    if (request.action === 'repair') return await openRepairDialog(request, context)
    if (request.action === 'move' && request.directory === undefined) return await openMoveDialog(request, context)
    const plan = await createSessionPlan(request)
    const { dialogOptions } = getOperation(request.action)
    const includesUnselected = dialogOptions.subagents && plan.included.some((id) => context?.unselectedIds.has(id))
    const needsReview =
      reviewMode === 'always' ||
      request.ids.length >= REVIEW_THRESHOLD ||
      includesUnselected ||
      Boolean(context?.hiddenIds.size || context?.hasCollapsed)
    return await applyOrReview(request, plan, needsReview, context)
  } catch (error) {
    showErrorToast(error)
    return []
  } finally {
    pendingRequests.delete(key)
  }
}

export async function runOperationOnMatches(action: Action, filters: SessionFilters): Promise<void> {
  const matches = await readResponse(api.matches.$get({ query: toQueryParams({ ...filters, fold: true }) })).catch(
    showErrorToast,
  )
  if (matches)
    await runOperation({ action, ids: matches.items.map(([id]) => id), fromTrash: filters.state === 'trash' }, 'always')
}
