/** Moves a misplaced session directory to where DSH expects it. The record's `backupPath` is that directory. */

import { basename } from 'node:path'
import { decodeSessionId } from '../../../dsh/layout.ts'
import { isSessionLocation } from '../../../dsh/session-directory.ts'
import { ALL_PROTECTIONS, findProtection } from '../../../model/protection.ts'
import { createReason } from '../../../model/reason.ts'
import { checkDestination } from '../../transaction/destination.ts'
import { moveLog } from '../move-log.ts'
import type { FixHandler } from './fix-handler.ts'

const getSessionId = (directory: string) => decodeSessionId(basename(directory))

export const moveLogFix: FixHandler = {
  async applyFix({ entry, destination }, repair, transaction) {
    if (!entry || !destination) return createReason('changed')
    const mismatch = await transaction.verifyEntry(entry)
    if (mismatch) return mismatch
    await repair.writeRecord(entry.location, destination)
    const refusal = await moveLog({ id: entry.id, from: entry.location, to: destination }, transaction)
    if (refusal) await repair.discardRecord()
    return refusal
  },

  findUndoRefusal({ file, backupPath }, homeState) {
    const { home, snapshot } = homeState
    if (!isSessionLocation(home.sessions, backupPath)) return createReason('unsafe-path')
    const session = snapshot.live.get(getSessionId(backupPath))
    return (session && findProtection(snapshot.live, session, ALL_PROTECTIONS)) ?? checkDestination(homeState, file)
  },

  undoFix: ({ file, backupPath }, transaction) =>
    moveLog({ id: getSessionId(backupPath), from: backupPath, to: file }, transaction),
}
