/** Replaces a configuration file that stops DSH with an edited copy, or moves away a directory that has its name. */

import { readFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { listConfigFaults } from '../../../dsh/config/config-faults.ts'
import { moveSessionDirectory } from '../../../dsh/session-directory.ts'
import { writeFileAtomically } from '../../../filesystem/durable-write.ts'
import { pathExists } from '../../../filesystem/paths.ts'
import { ignoreNotFound } from '../../../filesystem/read.ts'
import { createReason } from '../../../model/reason.ts'
import type { FixHandler } from './fix-handler.ts'

/** The file as the fix wrote it. The undo compares it with the current file, to detect a later edit. */
const EDITED_COPY = 'edited'

const hasContent = (path: string, expected: Buffer) =>
  ignoreNotFound(() => readFileSync(path))?.equals(expected) === true

export const editConfigFix: FixHandler = {
  ignoresDsh: true,
  async applyFix({ id, file }, repair, { homeState: { home, release } }) {
    const edit = listConfigFaults(home, release).find((fault) => fault.id === id)?.edit
    if (!edit) return createReason('changed')
    const backupPath = join(repair.directory, basename(file))
    await repair.writeRecord(file, backupPath)
    await writeFileAtomically(join(repair.directory, EDITED_COPY), edit.content)
    await writeFileAtomically(backupPath, edit.original)
    try {
      if (!hasContent(file, edit.original)) return createReason('changed')
      await writeFileAtomically(file, edit.content, { keepMode: true })
      return undefined
    } finally {
      if (!hasContent(file, edit.content)) await repair.discardRecord()
    }
  },

  findUndoRefusal({ file, backupPath }) {
    // The file equals the backup after a crash during the fix or its undo.
    const copies = [join(dirname(backupPath), EDITED_COPY), backupPath]
    return copies.some((copy) => hasContent(file, readFileSync(copy))) ? undefined : createReason('file-edited')
  },

  async undoFix({ file, backupPath }) {
    await writeFileAtomically(file, readFileSync(backupPath), { keepMode: true })
    return undefined
  },
}

export const setConfigAsideFix: FixHandler = {
  ignoresDsh: true,
  async applyFix({ file }, repair) {
    const backupPath = join(repair.directory, basename(file))
    await repair.writeRecord(file, backupPath)
    await moveSessionDirectory(file, backupPath)
    return undefined
  },

  findUndoRefusal: ({ file }) => (pathExists(file) ? createReason('path-taken', { path: file }) : undefined),

  async undoFix({ file, backupPath }) {
    await moveSessionDirectory(backupPath, file)
    return undefined
  },
}
