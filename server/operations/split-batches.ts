export interface BatchLimits {
  maxCount: number
  maxBytes: number
}

/** Keeps the order of `families`. A family that alone exceeds `maxBytes` is a batch of its own. */
export function splitIntoBatches<Family>(
  families: Family[],
  getBytes: (family: Family) => number,
  { maxCount, maxBytes }: BatchLimits,
): Family[][] {
  const batches: Family[][] = []
  let batchBytes = 0
  for (const family of families) {
    const bytes = getBytes(family)
    const batch = batches.at(-1)
    if (batch && batch.length < maxCount && batchBytes + bytes <= maxBytes) {
      batch.push(family)
      batchBytes += bytes
    } else {
      batches.push([family])
      batchBytes = bytes
    }
  }
  return batches
}
