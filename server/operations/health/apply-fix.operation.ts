/** Applies the fix of one Health finding. */

import { z } from 'zod'
import { createError } from '../../model/error.ts'
import { type FixKind, isConfigFinding, LOGS_GONE_PHRASES } from '../../model/health.ts'
import { ALL_PROTECTIONS, findProtection } from '../../model/protection.ts'
import { createReason, type Reason } from '../../model/reason.ts'
import { type FixTarget, listFindings } from '../../queries/findings.ts'
import { checkSchedulesKnown, type HomeState } from '../../queries/home-state.ts'
import { idSchema } from '../id-schemas.ts'
import { defineOperation } from '../operation.ts'
import { summarizeSingleTarget } from '../single-target.ts'
import { createResult } from '../transaction/results.ts'
import type { Transaction } from '../transaction/transaction.ts'
import { FIX_HANDLERS, findDshRefusal } from './fix-handlers.ts'
import { previewSalvage } from './fixes/repair-registry.ts'

type FixableTarget = FixTarget & { fix: FixKind }

const hasFix = (target: FixTarget): target is FixableTarget => target.fix !== undefined
const computeFingerprint = ({ code, fix, details, changes, bytes, entry }: FixTarget) =>
  JSON.stringify([code, fix, details, changes, bytes, entry?.stat.fingerprint])

function findRefusal(target: FixableTarget, homeState: HomeState): Reason | undefined {
  const { dshState } = homeState
  const { live } = homeState.snapshot
  // A pin cannot be removed while DSH does not start, so it must not block the fix that lets DSH start.
  const session = target.fatal && dshState.status === 'stopped' ? undefined : live.get(target.session?.id ?? null)
  return (
    findDshRefusal(target.fix, dshState) ??
    (session && (findProtection(live, session, ALL_PROTECTIONS) ?? checkSchedulesKnown(homeState)))
  )
}

async function executeFix(planned: FixableTarget, transaction: Transaction): Promise<Reason | undefined> {
  const { planId: id, homeState } = transaction
  const { repairs } = homeState
  const { fix } = planned
  const findings = listFindings(homeState)
  const target = findings.find((finding) => finding.id === planned.id)
  // Once their volume may be unmounted, the same records are another finding, which needs the typed phrase.
  const isSuperseded = fix === 'clear-records' && findings.some((finding) => finding.fix === fix)
  // The id of a configuration finding has its code and line, both of which an edit of the file can change.
  const isShifted = isConfigFinding(planned) && findings.some(({ file }) => file === planned.file)
  if (!target) return isSuperseded || isShifted ? createReason('changed') : undefined
  if (computeFingerprint(target) !== computeFingerprint(planned)) return createReason('changed')

  const writeRecord = (file: string, backupPath: string) =>
    repairs.writeRecord({ id, time: Date.now(), fix, file, backupPath })
  const repair = { directory: repairs.getDirectory(id), writeRecord, discardRecord: () => repairs.removeRepair(id) }
  try {
    return await FIX_HANDLERS[fix].applyFix(target, repair, transaction)
  } finally {
    if (!repairs.findUndoableRecord(id)) await repairs.removeRepair(id)
    await transaction.sessionCache.indexer.indexLocations('all')
  }
}

/** `undoFixOperation` reverses it, given the id of its plan. */
export const applyFixOperation = defineOperation({
  action: 'repair',
  requestSchema: z.object({ finding: idSchema }),
  async createPlan(request, stateReader) {
    const homeState = await stateReader.readState({ logs: 'all' })
    const planned = listFindings(homeState).find(({ id }) => id === request.finding)
    if (!planned) throw createError('operation.finding-not-found')
    if (!hasFix(planned)) throw createError('config.no-fix', { path: planned.file })
    const { fix, file, bytes } = planned
    const id = planned.session?.id ?? fix
    const phrases = planned.code === 'store-unmounted' ? LOGS_GONE_PHRASES : undefined
    return {
      summary: {
        ...summarizeSingleTarget({ id, bytes, phrases }, findRefusal(planned, homeState)),
        salvage: fix === 'repair-registry' ? previewSalvage(file, homeState.getKnownArchivedIds()) : undefined,
      },
      async execute(transaction) {
        const currentState = await transaction.refreshState({ logs: 'all' })
        const reason = findRefusal(planned, currentState) ?? (await executeFix(planned, transaction))
        transaction.reportResults([{ ...createResult(id, reason), path: file, bytes }])
      },
    }
  },
})
