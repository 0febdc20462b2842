/** DSH binds a session's cache record and its feedback to the header's `cwd`, and ignores them if it differs. */

/** The key of the header's fields in a row, for each of DSH's storage domains. */
const IDENTITY_KEYS = { session_projcache: 'identity', message_feedback: 'session' } as const
type RowDomain = keyof typeof IDENTITY_KEYS

/** Returns `row` bound to `cwd`, or undefined if it needs no change. */
export function relocateRow(domain: RowDomain, row: unknown, cwd: string | undefined): object | undefined {
  const key = IDENTITY_KEYS[domain]
  const identity = Object(row)[key]
  if (!identity || typeof identity !== 'object' || identity.cwd === cwd) return undefined
  const relocatedIdentity = { ...identity, cwd }
  if (cwd === undefined) delete relocatedIdentity.cwd
  return { ...Object(row), [key]: relocatedIdentity }
}
