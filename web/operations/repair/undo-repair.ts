/** Restores the originals that the repair `planId` kept. */
import { formatSubject } from '../../i18n/common.ts'
import { showToast } from '../../ui/toast.ts'
import { openUndoPlanDialog, type UndoRequest, undoPlan } from '../undo-plan.tsx'
import { t } from './text.ts'

/** `isUndoReport` is false for an undo from Health, which invalidates the undo stack. */
const createRequest = (planId: string, isUndoReport: boolean): UndoRequest => ({
  planId,
  text: t,
  onUndone: (sessions) => sessions.length && showToast({ text: t.undone(formatSubject(sessions)), isUndoReport }),
})

export const openUndoRepairDialog = (planId: string) => openUndoPlanDialog(createRequest(planId, false))

export const undoRepair = (planId: string) => undoPlan(createRequest(planId, true))
