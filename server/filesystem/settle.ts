/** Waits for asynchronous calls that cannot be cancelled. */

/** Resolves with undefined if `promise` is still pending after `timeoutMs`. */
export function raceTimeout<Value>(promise: Promise<Value>, timeoutMs: number): Promise<Value | undefined> {
  const timeout = Promise.withResolvers<undefined>()
  const timer = setTimeout(timeout.resolve, timeoutMs)
  return Promise.race([promise, timeout.promise]).finally(() => clearTimeout(timer))
}

/** Unlike `Promise.all`, rejects only once none of `promises` is pending. */
export async function settleAll(promises: Promise<unknown>[]): Promise<void> {
  for (const result of await Promise.allSettled(promises)) if (result.status === 'rejected') throw result.reason
}
