import type { KeptOriginals } from '../model/plan.ts'
import { UNTITLED_TITLE } from '../model/session.ts'
import type { HomeState } from './home-state.ts'

/** One item for each repair that still has originals, newest first. */
export function listKeptOriginals({ originals, snapshot: { live, trash } }: HomeState): KeptOriginals[] {
  return [...Map.groupBy(originals.readOriginals(), ({ planId }) => planId)].map(([planId, kept]) => ({
    planId,
    time: kept[0]?.time ?? 0,
    bytes: kept.reduce((sum, { bytes }) => sum + bytes, 0),
    sessions: kept.toReversed().map(({ id, bytes }) => {
      const { title = UNTITLED_TITLE, untitled = true } = live.get(id) ?? trash.get(id) ?? {}
      return { id, title, untitled, bytes, state: live.get(id)?.store ? 'live' : trash.get(id) ? 'trash' : 'missing' }
    }),
  }))
}
