import type { DshRuntimeState } from '../../dsh/adapters/adapter.ts'
import type { FixKind } from '../../model/health.ts'
import { createReason, type Reason } from '../../model/reason.ts'
import { clearRecordsFix } from './fixes/clear-records.ts'
import { editConfigFix, setConfigAsideFix } from './fixes/edit-config.ts'
import type { FixHandler } from './fixes/fix-handler.ts'
import { moveLogFix } from './fixes/move-misplaced-log.ts'
import { repairRegistryFix } from './fixes/repair-registry.ts'
import { setAsideFix } from './fixes/set-aside.ts'
import { setCacheAsideFix, setFeedbackAsideFix } from './fixes/set-file-aside.ts'

export const FIX_HANDLERS: Record<FixKind, FixHandler> = {
  'set-aside': setAsideFix,
  'clear-records': clearRecordsFix,
  'set-cache-aside': setCacheAsideFix,
  'set-feedback-aside': setFeedbackAsideFix,
  'repair-registry': repairRegistryFix,
  'move-log': moveLogFix,
  'edit-config': editConfigFix,
  'set-config-aside': setConfigAsideFix,
}

/** Why DSH prevents applying or undoing `fix` now, if it does. An invalid registry does not, unlike for other changes. */
export function findDshRefusal(fix: FixKind, { status, access }: DshRuntimeState): Reason | undefined {
  if (FIX_HANDLERS[fix].ignoresDsh) return undefined
  if (FIX_HANDLERS[fix].needsDshStopped && status !== 'stopped') return createReason('dsh-holds-file')
  return 'refusal' in access ? createReason(access.refusal) : undefined
}
