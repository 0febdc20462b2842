/** Unregisters a project, and optionally moves its directory to the system's trash. Its sessions stay. */

import { resolve } from 'node:path'
import { z } from 'zod'
import { isPathWithin } from '../../filesystem/paths.ts'
import type { DetailedApplyResult } from '../../model/plan.ts'
import { createReason, type Reason, reasonToMessage } from '../../model/reason.ts'
import { getBaseName } from '../../model/text.ts'
import { findHomeRefusal, type HomeState } from '../../queries/home-state.ts'
import { idSchema } from '../id-schemas.ts'
import { defineOperation } from '../operation.ts'
import { summarizeSingleTarget } from '../single-target.ts'
import { createResult } from '../transaction/results.ts'
import type { Transaction } from '../transaction/transaction.ts'
import {
  checkDirectoryRemoval,
  getProjectPath,
  isProjectDirectoryPresent,
  resolveRealPath,
} from './project-directory.ts'

interface Target {
  id: string
  path: string
  trashesDirectory: boolean
}

function findRefusal({ id, path, trashesDirectory }: Target, homeState: HomeState): Reason | undefined {
  const { home, snapshot } = homeState
  const otherPaths = [...snapshot.projects.values()].flatMap((project) =>
    project.id === id ? [] : (project.path ?? []),
  )
  const isInDirectory = (cwd: string | null) =>
    cwd !== null && isPathWithin(resolveRealPath(path), resolveRealPath(cwd))
  const hasRunningSession = snapshot.live.sessions.some(
    ({ running, project, cwd }) => running && (project === id || (trashesDirectory && isInDirectory(cwd))),
  )
  return (
    findHomeRefusal(homeState) ??
    (snapshot.storeOwnsArchive ? createReason('store-owns-archive') : undefined) ??
    (hasRunningSession ? createReason('running') : undefined) ??
    (trashesDirectory ? checkDirectoryRemoval(path, home, otherPaths) : undefined)
  )
}

async function removeProject(target: Target, transaction: Transaction): Promise<DetailedApplyResult> {
  const { id, path, trashesDirectory } = target
  const homeState = await transaction.refreshState()
  const currentPath = homeState.snapshot.projects.get(id)?.path
  // If the project is gone, whatever is at its path is no longer what the user agreed to lose.
  if (currentPath === undefined && !(trashesDirectory && isProjectDirectoryPresent(path))) return createResult(id)
  if (currentPath !== path) return createResult(id, createReason('changed'))
  const refusal = findRefusal(target, homeState)
  if (refusal) return createResult(id, refusal)
  // The directory goes first: if that fails, the project is still listed and the user can try again.
  if (trashesDirectory) await (await import('trash')).default(path, { glob: false })
  const reason = await transaction.adapter.removeWorkspace(id)
  return {
    ...createResult(
      id,
      reason && trashesDirectory ? createReason('folder-trashed', { cause: reasonToMessage(reason) }) : reason,
    ),
    path,
  }
}

export const removeProjectOperation = defineOperation({
  action: 'remove-project',
  requestSchema: z.object({ id: idSchema, trashFolder: z.boolean().default(false) }),
  async createPlan({ id, trashFolder }, stateReader) {
    const homeState = await stateReader.readState()
    const path = getProjectPath(homeState.snapshot, id)
    const target = { id, path, trashesDirectory: trashFolder && isProjectDirectoryPresent(path) }
    const phrases = target.trashesDirectory ? [getBaseName(resolve(path))] : undefined
    return {
      summary: summarizeSingleTarget({ id, phrases }, findRefusal(target, homeState)),
      execute: async (transaction) => transaction.reportResults([await removeProject(target, transaction)]),
    }
  },
})
