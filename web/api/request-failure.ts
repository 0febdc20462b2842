/** A network failure is a plain `TypeError`, like many programming errors, so it is recorded where it occurs. */
const requestFailures = new WeakSet<Error>()

export const isRequestFailure = (error: unknown) => error instanceof Error && requestFailures.has(error)

export function recordRequestFailure(error: unknown): void {
  if (error instanceof TypeError) requestFailures.add(error)
}

export function rethrowRequestFailure(error: unknown): never {
  recordRequestFailure(error)
  throw error
}
