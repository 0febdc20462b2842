/** Decides where a log that is in the wrong directory can be moved. */
import type { CatalogEntry } from '../catalog/entry.ts'
import { hasWrongEncoding } from '../catalog/rows.ts'
import { getSessionPath } from '../dsh/layout.ts'
import { isAbsentOrLockOnly, isSessionLocation } from '../dsh/session-directory.ts'
import { blocksDshStartup, isListedByDsh } from '../dsh/startup-checks.ts'
import type { HomeState } from './home-state.ts'

/**
 * Returns the directory in which DSH expects `entry`. Undefined unless `entry` is misplaced, DSH would list it there,
 * it is the session's only copy, and that directory is free.
 */
export function findMoveDestination(
  { home, snapshot }: Pick<HomeState, 'home' | 'snapshot'>,
  entry: CatalogEntry,
): string | undefined {
  const { header, issues, stat } = entry
  if (!header || !issues.some(({ code }) => code === 'misplaced') || !isListedByDsh(entry)) return undefined
  const hasOtherFault =
    hasWrongEncoding(entry, snapshot.compressed) ||
    issues.some((issue) => issue.code !== 'misplaced' && blocksDshStartup(issue, stat))
  if (hasOtherFault || snapshot.getEntries(snapshot.live.get(entry.id)).length !== 1) return undefined
  const destination = getSessionPath(home, header)
  try {
    return isSessionLocation(home.sessions, destination) && isAbsentOrLockOnly(destination) ? destination : undefined
  } catch {
    // A destination that cannot be inspected may be occupied.
    return undefined
  }
}
