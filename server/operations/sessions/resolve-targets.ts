/** Decides which sessions a request changes and which it skips. It runs for the plan, and again for the apply. */

import type { Snapshot } from '../../catalog/snapshot.ts'
import type { SkippedItem } from '../../model/plan.ts'
import { findProtection } from '../../model/protection.ts'
import { createReason, type Reason } from '../../model/reason.ts'
import type { Session } from '../../model/session.ts'
import type { SessionTree } from '../../model/session-tree.ts'
import { findHomeRefusal, type HomeState, type ReadScope } from '../../queries/home-state.ts'
import type { SessionFamily, SessionRequest, TargetRules } from './definition.ts'

export interface PlannedFamily extends SessionFamily {
  /** Differs if a member, its archive state or its log has changed. */
  fingerprint: string
}

export interface Targets {
  families: PlannedFamily[]
  /** Already as requested. */
  doneIds: string[]
  skipped: SkippedItem[]
}

type Definition = TargetRules

export const selectTree = (
  definition: Definition,
  request: SessionRequest,
  snapshot: Snapshot,
  id: string,
): SessionTree => definition.selectTree?.(id, request, snapshot) ?? snapshot.live

/** `root` and its subagents, whatever the scope. */
export function listFamily(definition: Definition, request: SessionRequest, snapshot: Snapshot, root: Session) {
  const members = selectTree(definition, request, snapshot, root.id).getFamily(root)
  return members.concat(definition.listExtraMembers?.(members, snapshot) ?? [])
}

/** A reminder in a log is a schedule, so that protection is known only once the log is indexed. */
const needsIndexedLogs = ({ blockedBy }: Definition) => blockedBy.includes('scheduled')

/** Covers the whole family of each requested session, since any member can protect it. */
export function getReadScope(definition: Definition, request: SessionRequest): ReadScope {
  const listLocations = (snapshot: Snapshot) => {
    const roots = request.ids.flatMap((id) => {
      const tree = selectTree(definition, request, snapshot, id)
      const session = tree.get(id)
      return session ? tree.getRoot(session) : []
    })
    const members = [...new Set(roots)].flatMap((root) => listFamily(definition, request, snapshot, root))
    return members.flatMap((member) => snapshot.getEntries(member).map(({ location }) => location))
  }
  return needsIndexedLogs(definition) ? { logs: listLocations } : { headers: listLocations }
}

function explainAbsence({ live, trash, isComplete }: Snapshot, id: string): Reason {
  if (trash.get(id)) return createReason('in-trash')
  return createReason(isComplete || live.get(id) ? 'not-found' : 'store-unavailable')
}

function checkMember(definition: Definition, request: SessionRequest, homeState: HomeState, member: Session) {
  const hasIssue = (code: string) => member.issues.some((issue) => issue.code === code)
  if (hasIssue('duplicate')) return createReason('duplicate')
  if (hasIssue('unsupported-store')) return createReason('store-unavailable')
  // The log was indexed for this check, so the catalog has been rebuilt since.
  if (!member.indexed && needsIndexedLogs(definition)) return createReason('changed')
  return definition.checkSession?.(member, request, homeState)
}

function computeFingerprint({ getEntries }: Snapshot, members: Session[]): string {
  return JSON.stringify(
    members.map((member) => [
      member.id,
      member.archived,
      getEntries(member).map(({ location, stat }) => location + stat.fingerprint),
    ]),
  )
}

export function resolveTargets(definition: Definition, request: SessionRequest, homeState: HomeState): Targets {
  const { snapshot } = homeState
  const includesSubagents = definition.scope === 'family' && request.subagents !== false
  const blockedBy = definition.blockedBy.filter((protection) => protection !== 'open' || !request.archiveOpen)
  const homeRefusal = findHomeRefusal(homeState)
  const candidates = [...new Set(request.ids)].map((id) => {
    const tree = selectTree(definition, request, snapshot, id)
    const root = tree.get(id)
    const members = !root ? [] : includesSubagents ? listFamily(definition, request, snapshot, root) : [root]
    return { id, tree, root, members }
  })
  const descendants = new Set(candidates.flatMap(({ members }) => members.slice(1)))

  const targets: Targets = { families: [], doneIds: [], skipped: [] }
  for (const { id, tree, root, members } of candidates) {
    if (root && descendants.has(root)) continue
    if (definition.isDone({ id, members }, request, homeState)) {
      targets.doneIds.push(id)
      for (const member of members.slice(1)) targets.doneIds.push(member.id)
      continue
    }
    if (!root) {
      targets.skipped.push({ id, ...explainAbsence(snapshot, id) })
      continue
    }
    const reason =
      homeRefusal ??
      (tree === snapshot.live ? findProtection(tree, root, blockedBy) : undefined) ??
      definition.checkFamily?.({ root, members }, request, homeState) ??
      members.map((member) => checkMember(definition, request, homeState, member)).find(Boolean)
    if (reason) for (const member of members) targets.skipped.push({ id: member.id, ...reason })
    else targets.families.push({ root, members, fingerprint: computeFingerprint(snapshot, members) })
  }
  return targets
}
