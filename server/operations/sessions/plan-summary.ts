/** What the plan of a session operation shows, and which phrases confirm it. */
import type { DshRuntimeState } from '../../dsh/adapters/adapter.ts'
import type { PlanItem, PlanNote, SessionPlan } from '../../model/plan.ts'
import type { Session } from '../../model/session.ts'
import { getBaseName } from '../../model/text.ts'
import type { HomeState } from '../../queries/home-state.ts'
import { sumSessionBytes } from '../../queries/session-queries.ts'
import type { SessionFamily, SessionRequest, TargetDefinition } from './definition.ts'
import { listFamily, selectTree, type Targets } from './resolve-targets.ts'

export type SessionPlanSummary = Omit<SessionPlan, 'id' | 'action' | 'confirm'>

export const toPlanItem = ({ id, title, untitled, kind, bytes }: Session): PlanItem => ({
  id,
  title,
  untitled,
  kind,
  bytes,
})

/** For an operation that makes DSH archive `members`, which may remove the worktree of one that is active. */
export const listWorktreeNotes = (members: Session[], { removesWorktrees }: DshRuntimeState): PlanNote[] =>
  removesWorktrees && members.some(({ archived, trashedAt }) => !archived && trashedAt === null) ? ['worktree'] : []

/** One family is confirmed by its name, and several by their count. */
function listPhrases(families: SessionFamily[], sessionCount: number): string[] {
  const [family, secondFamily] = families
  const noun = sessionCount === 1 ? 'session' : 'sessions'
  const countPhrases = [`delete ${sessionCount} ${noun}`, `删除 ${sessionCount} 个会话`]
  if (!family || secondFamily) return countPhrases
  const { id, title, untitled, cwd } = family.root
  const names = [...(untitled ? [] : [title]), id, ...(cwd ? [getBaseName(cwd)] : [])].filter((name) => name.trim())
  return names.length ? names : countPhrases
}

export async function summarizeTargets(
  definition: TargetDefinition,
  request: SessionRequest,
  homeState: HomeState,
  { families, doneIds, skipped }: Targets,
): Promise<SessionPlanSummary> {
  const { snapshot } = homeState
  const members = families.flatMap((family) => family.members)
  const included = [...new Set([...members.map(({ id }) => id), ...doneIds])]
  const findSession = (id: string) => selectTree(definition, request, snapshot, id).get(id) ?? []
  const requestedIds = new Set(request.ids)
  const relatives = request.ids.flatMap(findSession).flatMap((root) => listFamily(definition, request, snapshot, root))
  return {
    included,
    skipped,
    bytes: sumSessionBytes(members),
    phrases:
      definition.confirmation === 'phrase' && included.length ? listPhrases(families, included.length) : undefined,
    sessions: [...members, ...skipped.flatMap(({ id }) => findSession(id))].map(toPlanItem),
    subagents: new Set(relatives.filter(({ id }) => !requestedIds.has(id))).size,
    undo: definition.createUndoRequest?.(request),
    forks: [],
    notes: [],
    mentionedIn: [],
    large: false,
    ...(await definition.describePlan?.(members, homeState)),
  }
}
