import { createMemo } from 'solid-js'
import type { PlanItem } from '../../server/model/plan.ts'
import { formatTitle } from '../i18n/common.ts'

type PlanWithSessions = { included: string[]; sessions: PlanItem[] }

/** Returns the sessions of `plan` that are in `ids`, which defaults to the included ones. */
export const selectSessions = (plan: PlanWithSessions | undefined, ids = new Set(plan?.included)) =>
  plan?.sessions.filter(({ id }) => ids.has(id)) ?? []

/** Removes from `included` the sessions that are already in the target state, which `sessions` omits. */
export const omitUnchanged = <PlanType extends PlanWithSessions>(plan: PlanType): PlanType => ({
  ...plan,
  included: selectSessions(plan).map(({ id }) => id),
})

/** Returns a function from an id to its session's title. An id with no session gives `fallbackName`, or else itself. */
export function createNameLookup(getPlan: () => PlanWithSessions | undefined, fallbackName?: string) {
  const sessionsById = createMemo(() => new Map(getPlan()?.sessions.map((session) => [session.id, session])))
  return (id: string) => formatTitle(sessionsById().get(id) ?? { title: fallbackName ?? id, untitled: false })
}
