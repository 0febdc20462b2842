/** Moves DSH's cache file or feedback file into the repair's directory. */

import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { moveSessionDirectory } from '../../../dsh/session-directory.ts'
import { writeFileAtomically } from '../../../filesystem/durable-write.ts'
import { pathExists } from '../../../filesystem/paths.ts'
import { createReason } from '../../../model/reason.ts'
import { ROWS_BACKUP_FILE } from '../../../state/repairs.ts'
import type { FixHandler } from './fix-handler.ts'

const moveToBackup: FixHandler['applyFix'] = async ({ file }, repair) => {
  const backupPath = join(repair.directory, ROWS_BACKUP_FILE)
  await repair.writeRecord(file, backupPath)
  await moveSessionDirectory(file, backupPath)
  return undefined
}

export const setCacheAsideFix: FixHandler = {
  needsDshStopped: true,
  applyFix: moveToBackup,
  /** Overwrites a newer cache, which DSH can rebuild. */
  async undoFix({ file, backupPath }) {
    await writeFileAtomically(file, readFileSync(backupPath))
    return undefined
  },
}

export const setFeedbackAsideFix: FixHandler = {
  needsDshStopped: true,
  applyFix: moveToBackup,
  /** Never overwrites newer feedback, which exists nowhere else. */
  async undoFix({ file, backupPath }) {
    if (pathExists(file)) return createReason('path-taken', { path: file })
    await moveSessionDirectory(backupPath, file)
    return undefined
  },
}
