/** Moves a session directory within the sessions root, without changing its log. */
import { dirname } from 'node:path'
import { moveSessionDirectory, removeIfEmpty } from '../../dsh/session-directory.ts'
import type { Reason } from '../../model/reason.ts'
import { checkDestination } from '../transaction/destination.ts'
import type { Transaction } from '../transaction/transaction.ts'

/**
 * Takes the session's hold, so the caller must not have it. The move is one rename, and DSH's records are keyed by id,
 * so it needs no journal entry.
 */
export async function moveLog(
  { id, from, to }: { id: string; from: string; to: string },
  transaction: Transaction,
): Promise<Reason | undefined> {
  const refusal = await transaction.runWithHold([[{ id, directory: from }]], async (refusals) => {
    const reason = refusals.get(id) ?? checkDestination(transaction.homeState, to)
    if (!reason) await moveSessionDirectory(from, to)
    return reason
  })
  if (refusal) return refusal
  await removeIfEmpty(dirname(from))
  await transaction.sessionCache.indexer.scanLocations([from, to])
  return undefined
}
