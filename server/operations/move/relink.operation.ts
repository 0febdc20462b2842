/** Points a project at another directory, and moves all its sessions there. A project that is there already absorbs it. */
import { z } from 'zod'
import type { Snapshot } from '../../catalog/snapshot.ts'
import { resolveDirectoryInput } from '../../filesystem/directory-input.ts'
import { isAccessibleDirectory } from '../../filesystem/paths.ts'
import { createError } from '../../model/error.ts'
import type { RelinkPlan } from '../../model/move.ts'
import type { HomeState } from '../../queries/home-state.ts'
import type { SessionMove, WorkspaceState } from '../../state/moves.ts'
import { idSchema } from '../id-schemas.ts'
import { defineOperation } from '../operation.ts'
import { getProjectPath } from '../projects/project-directory.ts'
import { resolveTargets } from '../sessions/resolve-targets.ts'
import { findWorkspace, listProjectRoots } from '../transaction/placement.ts'
import { applyMoves, type PlannedMove } from './apply-moves.ts'
import { assignSlots, describeDestination, summarizeDestination } from './move-intent.ts'
import { createDirectoryTarget, createMoveRules, rebaseCwd } from './move-rules.ts'
import { summarizeProjectMove } from './project-plan.ts'
import { getTrashedPlacement } from './trashed-sessions.ts'

function listTrashedMoves(
  project: Pick<WorkspaceState, 'id' | 'path'>,
  directory: string,
  homeState: HomeState,
): SessionMove[] {
  const { trash } = homeState.snapshot
  return listProjectRoots(trash, project).flatMap((root) =>
    trash.getFamily(root).map((member) => {
      const from = getTrashedPlacement(member, homeState)
      const slot = from.slot && { ...from.slot, path: directory }
      return { id: member.id, from, to: { cwd: rebaseCwd(member, root, directory), slot } }
    }),
  )
}

/** A session that is out of sight would be left in a project that no longer has its directory. */
function assertAllSessionsListed({ isComplete, unverifiedIds }: Snapshot): void {
  if (!isComplete) throw createError(unverifiedIds.length ? 'move.store-unmounted' : 'move.store-unavailable')
}

export const relinkOperation = defineOperation({
  action: 'relink',
  requestSchema: z.object({ id: idSchema, directory: z.string() }),
  async createPlan({ id, directory: text }, stateReader) {
    const listLocations = (snapshot: Snapshot) =>
      listProjectRoots(snapshot.live, { id, path: getProjectPath(snapshot, id) })
        .flatMap((root) => snapshot.live.getFamily(root).flatMap(snapshot.getEntries))
        .map(({ location }) => location)
    const homeState = await stateReader.readState({ headers: listLocations })
    const project = { id, path: getProjectPath(homeState.snapshot, id) }
    const directory = resolveDirectoryInput(text, homeState.home)
    assertAllSessionsListed(homeState.snapshot)
    const target = createDirectoryTarget(directory)
    const rules = createMoveRules(target)
    const request = { ids: listProjectRoots(homeState.snapshot.live, project).map((session) => session.id) }
    const plan: PlannedMove = {
      action: 'relink',
      directory,
      previousDirectory: project.path,
      target,
      targets: resolveTargets(rules, request, homeState),
      projectId: request.ids.length ? undefined : id,
      completeIntent(families, currentState) {
        const { snapshot } = currentState
        const source = findWorkspace(snapshot.registry, project.path)
        const hasGainedSessions = !request.ids.length && listProjectRoots(snapshot.live, project).length > 0
        if (source && (source.id !== id || hasGainedSessions)) return undefined
        const destination = describeDestination(snapshot.registry, directory, source && { ...source, before: id })
        // Without a source, another relink has been applied. This one is then done only if it had the same directory.
        const isElsewhere = destination.isNew || (destination.id !== id && snapshot.projects.has(id))
        if (!isAccessibleDirectory(directory) || (!source && isElsewhere)) return undefined
        // In a merge they are the older sessions, which DSH lists last.
        assignSlots(families.flat(), destination, null, snapshot)
        if (!source || directory === project.path) return { trashed: [], destination }
        return { trashed: listTrashedMoves(project, directory, currentState), destination, source }
      },
    }
    const trashedCount = directory === project.path ? 0 : listTrashedMoves(project, directory, homeState).length
    const { project: existingProject } = summarizeDestination(homeState.snapshot, directory)
    const summary: Omit<RelinkPlan, 'id' | 'action'> = {
      ...summarizeProjectMove(plan, trashedCount, homeState),
      directory,
      previousDirectory: project.path,
      project: existingProject,
    }
    return {
      summary,
      historyFields: { directory, previousDirectory: project.path },
      execute: (transaction) => applyMoves(plan, transaction),
    }
  },
})
