/** Combines holds and their refusals, so that a family is either held or refused as a whole. */
import { createReason, type PlainReasonCode } from '../../model/reason.ts'
import type { Hold, HoldTarget, Refusals } from './adapter.ts'

export const createRefusals = (ids: string[], code: PlainReasonCode): Refusals =>
  new Map(ids.map((id) => [id, createReason(code)]))

/** Assigns every member of a family the reason of its first member in `memberRefusals`. */
export function propagateRefusals(families: HoldTarget[][], memberRefusals: Refusals): Refusals {
  const refused: Refusals = new Map()
  for (const family of families) {
    const reason = family.map(({ id }) => memberRefusals.get(id)).find(Boolean)
    if (reason) for (const { id } of family) refused.set(id, reason)
  }
  return refused
}

/** Runs `steps` in order, passing each the families that no earlier step refused. Releases in reverse order. */
export async function acquireHoldsInOrder(
  families: HoldTarget[][],
  steps: ((remainingFamilies: HoldTarget[][]) => Promise<Hold>)[],
): Promise<Hold> {
  const holds: Hold[] = []
  const refused: Refusals = new Map()
  const release = async () => {
    for (const hold of holds.splice(0).reverse()) await hold.release()
  }
  try {
    for (const step of steps) {
      const hold = await step(families.filter((family) => !family.some(({ id }) => refused.has(id))))
      holds.push(hold)
      for (const [id, reason] of hold.refused) refused.set(id, reason)
    }
  } catch (error) {
    await release()
    throw error
  }
  return { refused, release }
}
