/** Reads from the disk which moves of a journal entry took place, and rolls back each family that moved in part. */
import { dirname } from 'node:path'
import type { SessionRecords } from '../../dsh/adapters/adapter.ts'
import type { Home } from '../../dsh/home.ts'
import { createListing, readLogSummary } from '../../dsh/log-summary.ts'
import { isAbsentOrLockOnly, moveSessionDirectory, moveToStaging } from '../../dsh/session-directory.ts'
import { isRedundantCopy } from '../../filesystem/copy.ts'
import { syncDirectory } from '../../filesystem/durable-write.ts'
import { isPathWithin, pathExists } from '../../filesystem/paths.ts'
import type { Intent, JournalEntry, Move } from '../../state/journal.ts'
import type { Ledger } from '../../state/ledger.ts'

/** Returns the records of a move's session with its cache records, which the journal does not store. */
export type RecordsLookup = (move: Move) => SessionRecords | undefined

export const isRemoval = ({ action }: Intent) => action === 'trash' || action === 'delete'

async function hasMoved({ intent, isCommitted }: JournalEntry, { from, to }: Move): Promise<boolean> {
  if (!pathExists(to)) return isCommitted && intent.action === 'delete' && isAbsentOrLockOnly(from)
  if (!pathExists(from)) return true
  // Either a move between volumes stopped with two complete copies, and the one in the home wins; or DSH has created
  // something else at that path, and both stay.
  const [homePath, otherPath] = isRemoval(intent) ? [from, to] : [to, from]
  // Copies that cannot be compared count as different, and a redundant one that cannot be discarded stays.
  const isRedundant = await isRedundantCopy(otherPath, homePath).catch(() => false)
  if (isRedundant) await moveToStaging(otherPath).catch(() => {})
  return isRedundant !== isRemoval(intent)
}

/** The journal holds no conversation text, so the title of an imported session is read from its log again. */
async function rebuildRecords({ action }: Intent, { id, archived, slot, pinned, to }: Move): Promise<SessionRecords> {
  if (action !== 'import') return { id, archived, slot }
  const log = await readLogSummary(to)
  return { id, archived, slot, pinned, listing: log && createListing(log) }
}

/** Returns the completed moves, and adds to `ledger` the changes that DSH's records need. */
export async function reconcileMoves(
  home: Home,
  ledger: Ledger,
  entry: JournalEntry,
  findRecords: RecordsLookup,
): Promise<Move[]> {
  const { intent, isCommitted } = entry
  const completedMoves: Move[] = []
  for (const family of intent.families) {
    const executedMoves: Move[] = []
    for (const memberMove of family) if (await hasMoved(entry, memberMove)) executedMoves.push(memberMove)
    const mustRollBack = !isCommitted && executedMoves.length < family.length
    for (const memberMove of executedMoves) {
      const { id, from, to, archivedAt, copy } = memberMove
      // A failed rollback shows in `pathExists(to)`, and the move then counts as completed.
      if (mustRollBack) await moveSessionDirectory(to, from).catch(() => {})
      const isRolledBack = mustRollBack && !pathExists(to)
      if (!isRolledBack) completedMoves.push(memberMove)
      if (copy) continue
      if (isRemoval(intent) && !isRolledBack) ledger.recordRemoval(id, intent.action === 'delete')
      else if (!isPathWithin(home.attic, isRolledBack ? from : to)) {
        const records =
          findRecords(memberMove) ?? ledger.pendingRestores.get(id) ?? (await rebuildRecords(intent, memberMove))
        ledger.recordRestore(records, archivedAt)
      }
    }
  }
  const parents = new Set(intent.families.flat().flatMap(({ from, to }) => [dirname(from), dirname(to)]))
  // The parent of a move that never ran may not exist, and a failed flush does not undo a rename.
  await Promise.allSettled([...parents].map((parent) => syncDirectory(parent)))
  return completedMoves
}
