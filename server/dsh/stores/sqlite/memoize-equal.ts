import { isDeepStrictEqual } from 'node:util'

/** Wraps `compute` to return the previous object for a deep-equal result, so that callers can compare by identity. */
export function memoizeEqual<T>(compute: () => T): () => T {
  let previous: T
  return () => {
    const next = compute()
    if (!isDeepStrictEqual(next, previous)) previous = next
    return previous
  }
}
