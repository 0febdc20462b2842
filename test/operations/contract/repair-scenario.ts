/** A session that every release refuses, for the tests of a repair and of its undo. */
import { appendEvents } from '../../support/home.ts'

/** An event of a plugin that has been uninstalled, followed by a turn that a repair must keep. */
export const appendUnknownEvent = (log) =>
  log.appendEvent('removed-plugin/note', { text: 'A note' }).appendTurn({ prompt: 'After the note' })

export const damageLog = (session) => appendEvents(session, appendUnknownEvent)

/** The sessions that have a kept original, newest repair first. */
export const listOriginalIds = async (api) =>
  (await api.get('/originals')).items.flatMap(({ sessions }) => sessions.map(({ id }) => id))

/** Returns the id of the plan. Throws unless every session is done. */
export async function applyRepair(api, ids: string[], options = {}): Promise<string> {
  const plan = await api.createPlan('repair', ids, options)
  const outcomes = await api.applyPlan(plan)
  if (ids.some((id) => outcomes[id] !== 'done')) throw new Error(`The repair gave ${JSON.stringify(outcomes)}`)
  return plan.id
}

export const planUndo = (api, planId: string, body = {}) => api.post(`/history/${planId}/undo`, body)
export const undoRepair = async (api, planId: string, body = {}) => api.applyPlan(await planUndo(api, planId, body))
