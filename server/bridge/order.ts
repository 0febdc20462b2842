/**
 * Returns `order` with each of `records` inserted before its `slot.before`: at the end if that is null, and at the
 * start if that session is missing. `records` must be in removal order, because among those with the same
 * `slot.before`, the first removed was the nearest to it.
 */
export function reinsertSessions(
  order: string[],
  records: { id: string; slot: { before: string | null } | null }[],
): string[] {
  const presentIds = new Set(order)
  const missingRecords = records.filter(({ id }) => !presentIds.has(id))
  const predecessors = new Map<string | null, string[]>()
  for (const { id, slot } of missingRecords) {
    const before = slot?.before ?? null
    predecessors.set(before, [id, ...(predecessors.get(before) ?? [])])
  }
  const remainingIds = new Set(missingRecords.map(({ id }) => id))
  const collectPredecessors = (id: string | null) => {
    const sequence: string[] = []
    const stack = [...(predecessors.get(id) ?? [])]
    for (let currentId = stack.pop(); currentId !== undefined; currentId = stack.pop()) {
      if (!remainingIds.delete(currentId)) continue
      sequence.push(currentId)
      stack.push(...(predecessors.get(currentId) ?? []))
    }
    return sequence.reverse()
  }
  const orderedIds = [...order.flatMap((id) => [...collectPredecessors(id), id]), ...collectPredecessors(null)]
  const unanchoredIds = [...predecessors.keys()]
    .filter((id) => id !== null && !remainingIds.has(id))
    .flatMap(collectPredecessors)
  return [...remainingIds, ...unanchoredIds, ...orderedIds]
}
