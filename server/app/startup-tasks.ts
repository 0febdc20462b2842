/** What each start does before the first change: crash recovery, migration, and removal of temporary files. */

import { rm } from 'node:fs/promises'
import { FileTracker } from '../dsh/config/file-tracker.ts'
import { listProfiles } from '../dsh/config/profiles.ts'
import type { Home } from '../dsh/home.ts'
import { getCachePaths } from '../dsh/metadata/storage-files.ts'
import { listTemporaryFiles } from '../filesystem/durable-write.ts'
import { getErrorMessage } from '../model/error.ts'
import { migrateTrashOrigins } from '../operations/health/trash-origin-migration.ts'
import { scrubBackups } from '../operations/sessions/residual-text.ts'
import type { RecordCleanup } from '../operations/transaction/record-cleanup.ts'
import type { Recovery } from '../operations/transaction/recovery.ts'
import type { ReplacementFinalizer } from '../operations/transaction/replacement-finalizer.ts'
import { getIncomingDirectory } from '../operations/transfer/incoming-directory.ts'
import type { HomeStateReader } from '../queries/home-state.ts'

interface Dependencies {
  home: Home
  /** The temporary files under `attic/` that predate this process. */
  staleTemporaryFiles: string[]
  stateReader: HomeStateReader
  recovery: Recovery
  replacementFinalizer: ReplacementFinalizer
  recordCleanup: RecordCleanup
}

const removePaths = (paths: string[]) => Promise.all(paths.map((path) => rm(path, { recursive: true, force: true })))

/** Needs the write mutex and a complete scan. */
export async function runStartupTasks(dependencies: Dependencies): Promise<void> {
  const { home, staleTemporaryFiles, stateReader, recovery, replacementFinalizer, recordCleanup } = dependencies
  const tasks = [
    () => removePaths(staleTemporaryFiles),
    () => removePaths([home.root, home.storages, getCachePaths(home).directory].flatMap(listTemporaryFiles)),
    () => removePaths(listProfiles(new FileTracker(), home).flatMap(({ directory }) => listTemporaryFiles(directory))),
    () => recovery.restoreHiddenSessions(),
    () => recovery.resumeInterrupted(),
    () => replacementFinalizer.resumeInterrupted(),
    () => removePaths([getIncomingDirectory(home)]),
    () => recovery.removeOrphanedFiles(),
    () => migrateTrashOrigins(stateReader.getCachedState()),
    () => recordCleanup.runCleanup(),
    () => scrubBackups(stateReader.getCachedState()),
  ]
  for (const runTask of tasks) {
    try {
      await runTask()
    } catch (error) {
      // The home is usable meanwhile, and the next start tries again.
      console.error(`A startup cleanup task failed: ${getErrorMessage(error)}`)
    }
  }
}
