import type { DshAdapter, HoldOptions, HoldTarget, Refusals } from '../../dsh/adapters/adapter.ts'

/** Keeps DSH from loading `families` while `action` runs. `action` receives the sessions that DSH refused to unload. */
export async function runWithHold<Value>(
  adapter: DshAdapter,
  families: HoldTarget[][],
  action: (refusals: Refusals) => Value | Promise<Value>,
  options?: HoldOptions,
): Promise<Value> {
  const hold = await adapter.acquireHold(families, options)
  try {
    return await action(hold.refused)
  } finally {
    // A hold is a file lock or a connection, so it ends with its descriptor. The result of `action` is still returned.
    await hold.release().catch(() => {})
  }
}
