/** Imports an exported ZIP. The plan stages the unpacked sessions, and the apply moves them into the home. */

import { randomUUID } from 'node:crypto'
import { rm } from 'node:fs/promises'
import { join } from 'node:path'
import { z } from 'zod'
import type { Home } from '../../dsh/home.ts'
import { createError } from '../../model/error.ts'
import type { ImportOptions } from '../../model/import-plan.ts'
import { defineOperation, type PlanExecution } from '../operation.ts'
import { executeImport } from './import-apply.ts'
import { requiresCompression } from './import-checks.ts'
import { addVerdicts } from './import-diagnosis.ts'
import { createDirectoryResolver, findRealPaths, mapDirectories } from './import-directories.ts'
import { locateSessions, type Selection, selectSessions, summarizeSelection } from './import-selection.ts'
import { getIncomingDirectory } from './incoming-directory.ts'
import type { StagedArchive, StagedSession } from './staged-archive.ts'
import type { Upload } from './staging.ts'

const listIds = (sessions: StagedSession[]) => sessions.map(({ header }) => header.id)

/** `update` may also name a session that needs no update, so that the same request can be repeated. */
function selectUpdates({ updatable, relations }: Selection, update: ImportOptions['update']): StagedSession[] {
  if (!Array.isArray(update)) return update ? updatable : []
  const [requestedIds, updatableIds] = [new Set(update), new Set(listIds(updatable))]
  const id = update.find((each) => !updatableIds.has(each) && relations.get(each) !== 'identical')
  if (id !== undefined) throw createError('import.not-updatable', { id })
  return updatable.filter(({ header }) => requestedIds.has(header.id))
}

function resolveOptions(
  archive: StagedArchive,
  selection: Selection,
  home: Home,
  { directoryMap = {}, update }: ImportOptions,
): PlanExecution {
  const { incoming, directories } = selection
  const mappedPaths = mapDirectories(directoryMap, directories, home)
  const updates = selectUpdates(selection, update)
  const updatedIds = new Set(listIds(updates))
  // Which sessions are skipped depends on the map alone, and not on the disk.
  const { located, skipped } = locateSessions(incoming, createDirectoryResolver(directories.realPaths, mappedPaths))
  return {
    included: [...listIds(located), ...updatedIds],
    skipped: [...skipped, ...selection.skipped.filter(({ id }) => !updatedIds.has(id)), ...archive.unusable],
    async execute(transaction) {
      const paths = directories.all.map((directory) => mappedPaths.get(directory) ?? directory)
      const realPaths = await findRealPaths(transaction.stateReader.getCachedState(), paths)
      const resolveDirectory = createDirectoryResolver(realPaths, mappedPaths)
      const sessions = locateSessions(incoming, resolveDirectory).located
      await executeImport({ archive, sessions, updates, resolveDirectory }, transaction)
    },
  }
}

export const importOperation = defineOperation({
  action: 'import',
  requestSchema: z.custom<Upload>(),
  async createPlan(upload, stateReader, _actor, observer) {
    // The ZIP library is imported lazily, to keep startup fast.
    const { stageUpload } = await import('./staging.ts')
    const { home, snapshot } = await stateReader.readStateWithoutScan()
    const stagingDirectory = join(getIncomingDirectory(home), randomUUID())
    const discard = () => rm(stagingDirectory, { recursive: true, force: true })
    try {
      const archive = await stageUpload(upload, stagingDirectory, requiresCompression(snapshot), observer)
      const homeState = await stateReader.readState()
      const selection = await selectSessions(archive, homeState, observer)
      const stagedIds = listIds([...selection.incoming, ...selection.updatable])
      if (!stagedIds.length) await discard()
      return {
        summary: summarizeSelection(archive, selection, homeState),
        stagedIds,
        discard,
        resolveOptions: (options) => ({
          ...resolveOptions(archive, selection, home, options),
          completeResults: (results, applyObserver) => addVerdicts(results, stateReader, applyObserver),
        }),
      }
    } catch (error) {
      await discard()
      throw error
    }
  },
})
