/** The toast of a move or a relink, and the undo of either. */
import type { PlanItem } from '../../../server/model/plan.ts'
import { formatSubject } from '../../i18n/common.ts'
import { showToast } from '../../ui/toast.ts'
import { openUndoPlanDialog, undoPlan } from '../undo-plan.tsx'
import { t } from './text.ts'

const formatUndone = (sessions: PlanItem[]) => (sessions.length ? t.movedBack(formatSubject(sessions)) : t.undone)

/** Shows `text` for the apply `planId`, with Undo. Redo is the undo of that undo. */
export function showMoveToast(planId: string, text: string): void {
  const redoMove = (undoPlanId: string) =>
    undoPlan({ planId: undoPlanId, text: t, onUndone: (_, redoPlanId) => showMoveToast(redoPlanId, text) })
  const onUndone = (sessions: PlanItem[], undoPlanId: string) =>
    showToast({ text: formatUndone(sessions), redo: () => redoMove(undoPlanId) })
  showToast({ text, undo: () => undoPlan({ planId, text: t, onUndone }) })
}

/** For an entry of History. The undo is a change of its own, so its toast offers Undo. */
export const openUndoMoveDialog = (planId: string) =>
  openUndoPlanDialog({
    planId,
    text: t,
    onUndone: (sessions, undoPlanId) => showMoveToast(undoPlanId, formatUndone(sessions)),
  })
