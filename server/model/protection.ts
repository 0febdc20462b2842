import { createReason, type Reason } from './reason.ts'
import type { Session } from './session.ts'
import type { SessionTree } from './session-tree.ts'

/** In order of precedence. Each name is also the code of the reason. */
const PROTECTION_CHECKS = {
  running: (session: Session) => session.running,
  pinned: (session: Session) => session.pinned,
  scheduled: (session: Session) => session.scheduled,
  // An idle session that DSH has loaded may be on the user's screen, unless it is archived.
  open: (session: Session) => session.open && !session.archived,
}

export type Protection = keyof typeof PROTECTION_CHECKS
export const ALL_PROTECTIONS = Object.keys(PROTECTION_CHECKS) as Protection[]

/** Returns the reason if a protection in `blockedBy` applies to `session` or to any member of its family. */
export function findProtection(
  tree: SessionTree,
  session: Session,
  blockedBy: readonly Protection[],
): Reason | undefined {
  const findOwnProtection = (member: Session) =>
    ALL_PROTECTIONS.find((name) => name !== 'open' && blockedBy.includes(name) && PROTECTION_CHECKS[name](member))
  const ownProtection = findOwnProtection(session)
  if (ownProtection) return createReason(ownProtection)
  const family = tree.getFamily(tree.getRoot(session))
  const memberProtection = family.map(findOwnProtection).find(Boolean)
  if (memberProtection) return createReason('family', { protection: memberProtection })
  // `open` keeps its code whichever member is open, since archiving the family resolves it.
  return blockedBy.includes('open') && family.some(PROTECTION_CHECKS.open) ? createReason('open') : undefined
}
