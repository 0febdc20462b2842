/** The size of the batches of families that are checked and changed together. */

import type { DshRuntimeState } from '../../dsh/adapters/adapter.ts'
import { sumSessionBytes } from '../../queries/session-queries.ts'
import type { BatchLimits } from '../split-batches.ts'
import type { SessionFamily, TargetDefinition } from './definition.ts'

/** Each batch rewrites DSH's metadata in full, so small batches are slow. */
const MAX_FAMILIES_PER_BATCH = 1000

/** The size on disk of the sessions that a hold covers. A family in the trash is not held. */
export const getHeldBytes = ({ root, members }: SessionFamily) =>
  root.trashedAt === null ? sumSessionBytes(members) : 0

export function getBatchLimits({ holdsSessions }: TargetDefinition, { access }: DshRuntimeState): BatchLimits {
  return {
    maxCount: MAX_FAMILIES_PER_BATCH,
    maxBytes: holdsSessions && 'adapter' in access ? access.adapter.maxHoldBytes : Number.POSITIVE_INFINITY,
  }
}
