/** Rewrites an invalid workspace registry from what can be salvaged of it. */

import { readFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { salvageRegistry } from '../../../dsh/metadata/registry-salvage.ts'
import { writeFileAtomically, writeJson } from '../../../filesystem/durable-write.ts'
import { pathExists } from '../../../filesystem/paths.ts'
import { createError, describeError } from '../../../model/error.ts'
import type { RegistryRecoveryCounts } from '../../../model/health.ts'
import type { FixHandler } from './fix-handler.ts'

/** Counts what the repaired registry will hold. */
export function previewSalvage(file: string, knownArchivedIds: string[]): RegistryRecoveryCounts {
  let original: Buffer
  try {
    original = readFileSync(file)
  } catch (error) {
    throw createError('registry.unreadable', { cause: describeError(error) })
  }
  const { global, tables } = salvageRegistry(original, knownArchivedIds)
  const workspaces = Object.values(tables.workspaces ?? {})
  return {
    projects: workspaces.length,
    sessions: workspaces.reduce((sum, { sessionIds }) => sum + sessionIds.length, 0),
    archived: global?.archivedSessionIds?.length ?? 0,
    pinned: global?.pinnedSessionIds?.length ?? 0,
  }
}

export const repairRegistryFix: FixHandler = {
  needsDshStopped: true,
  async applyFix({ file }, repair, { dshMonitor, homeState }) {
    const original = readFileSync(file)
    const backupPath = join(repair.directory, basename(file))
    await repair.writeRecord(file, backupPath)
    await writeFileAtomically(backupPath, original)
    dshMonitor.clearExpectations()
    await writeJson(file, salvageRegistry(original, homeState.getKnownArchivedIds()))
    return undefined
  },

  async undoFix({ file, backupPath }, { homeState: { home } }) {
    // The repaired file may have gained projects and archive flags since, so it is backed up too.
    if (pathExists(file))
      await writeFileAtomically(join(home.attic, `workspace.undone-${Date.now()}.json`), readFileSync(file))
    await writeFileAtomically(file, readFileSync(backupPath))
    return undefined
  },
}
