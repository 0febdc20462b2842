/** Which sessions can move, and which are at their destination already. */
import { join, relative } from 'node:path'
import type { Snapshot } from '../../catalog/snapshot.ts'
import { isAccessibleDirectory, isPathWithin } from '../../filesystem/paths.ts'
import { issueToMessage } from '../../model/issue.ts'
import { type CodedMessage, createMessage } from '../../model/messages/message.ts'
import { createReason, type Reason } from '../../model/reason.ts'
import type { Session } from '../../model/session.ts'
import type { HomeState } from '../../queries/home-state.ts'
import type { TargetRules } from '../sessions/definition.ts'
import { checkStaleCopy } from '../sessions/removal.ts'
import { checkDestination } from '../transaction/destination.ts'
import { findSessionDestination, hasCwd, isMisplaced } from '../transaction/placement.ts'

/** Where the sessions of one plan go. */
export interface MoveTarget {
  findCwd(member: Session, root: Session): string | undefined
  /** The path of the project that is to list `root`, or null if none is. */
  findProjectPath(root: Session): string | null
  /** Why `root` must stay where it is. */
  checkRoot?(root: Session): Reason | undefined
}

/** A subagent that worked in a subdirectory of its root keeps that subdirectory, if `directory` has it. */
export function rebaseCwd({ cwd }: Session, root: Session, directory: string): string {
  if (cwd === null || root.cwd === null || !isPathWithin(root.cwd, cwd)) return directory
  const subdirectory = join(directory, relative(root.cwd, cwd))
  return subdirectory !== directory && isAccessibleDirectory(subdirectory) ? subdirectory : directory
}

export const createDirectoryTarget = (directory: string): MoveTarget => ({
  findCwd: (member, root) => rebaseCwd(member, root, directory),
  findProjectPath: (root) => (root.kind === 'subagent' ? null : directory),
})

/** Why no session or project of the home can move now, apart from `findHomeRefusal`. */
export function checkMovesSupported({ snapshot, dshState: { access } }: HomeState): Reason | undefined {
  if (snapshot.storeOwnsArchive) return createReason('store-owns-archive')
  return 'adapter' in access && !access.adapter.canRelocate ? createReason('bridge-unsupported') : undefined
}

function checkMovable(session: Session, cwd: string | undefined, homeState: HomeState): Reason | undefined {
  const refuse = (cause: CodedMessage) => createReason('not-movable', { cause })
  const [entry] = homeState.snapshot.getEntries(session)
  if (!entry) return refuse(createMessage('replacement.no-log'))
  if (hasCwd(entry, cwd)) return undefined
  if (session.store !== 'jsonl') return refuse(createMessage('move.in-database'))
  if (session.issues.some(({ code }) => code === 'wrong-encoding')) return createReason('wrong-encoding')
  const headerIssue = entry.issues.find((issue) => !isMisplaced(issue))
  if (headerIssue) return refuse(issueToMessage(headerIssue))
  const destination = findSessionDestination(homeState.home, entry, cwd)
  return (
    checkStaleCopy(session, homeState.snapshot) ??
    (destination === entry.location ? undefined : checkDestination(homeState, destination))
  )
}

function isAtTarget(members: Session[], target: MoveTarget, { projects, getEntries }: Snapshot): boolean {
  const [root] = members
  if (!root || !members.every((member) => hasCwd(getEntries(member)[0], target.findCwd(member, root)))) return false
  return root.kind === 'subagent' || projects.get(root.project)?.path === target.findProjectPath(root)
}

export const createMoveRules = (target: MoveTarget): TargetRules => ({
  scope: 'family',
  blockedBy: ['running'],
  isDone: ({ members }, _request, { snapshot }) => isAtTarget(members, target, snapshot),
  checkFamily: ({ root, members }, _request, homeState) =>
    checkMovesSupported(homeState) ??
    (homeState.snapshot.live.getParent(root) ? createReason('moves-with-parent') : undefined) ??
    target.checkRoot?.(root) ??
    members.map((member) => checkMovable(member, target.findCwd(member, root), homeState)).find(Boolean),
})
