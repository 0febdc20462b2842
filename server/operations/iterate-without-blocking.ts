import { setImmediate } from 'node:timers/promises'

const MAX_BLOCKING_MS = 20

/** Yields `items`, and lets other requests run whenever the loop over them has blocked for `MAX_BLOCKING_MS`. */
export async function* iterateWithoutBlocking<Item>(items: Iterable<Item>): AsyncGenerator<Item> {
  let resumedAt = performance.now()
  for (const item of items) {
    yield item
    if (performance.now() - resumedAt < MAX_BLOCKING_MS) continue
    await setImmediate()
    resumedAt = performance.now()
  }
}
