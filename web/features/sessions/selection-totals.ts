/** Synchronizes the selection with the sessions that exist, regardless of the filters. */
import { useQuery } from '@tanstack/solid-query'
import { createEffect, createMemo, untrack } from 'solid-js'
import { api, readResponse } from '../../api/client.ts'
import { selections } from '../../operations/selection.ts'

type Scope = keyof typeof selections

async function fetchSessionIndex(scope: Scope) {
  const { items, parents, repairable } = await readResponse(
    api.matches.$get({ query: { state: scope === 'trash' ? 'trash' : 'all' } }),
  )
  const index = {
    scope,
    familyBytes: new Map(items.map(([id, bytes]) => [id, bytes])),
    parentIds: new Map(parents),
    repairable,
  }
  // Returning a function stops the query's store from wrapping `index` in proxies.
  return () => index
}

/** Deselects ids that no longer exist, and returns accessors of the selection's size and need for repair. */
export function createSelectionTotals(getScope: () => Scope) {
  const getBytesById = () => selections[getScope()].bytesById()
  const hasSelection = createMemo(() => getBytesById().size > 0)
  // A query error is not shown: the total falls back to the sizes recorded at selection time.
  const query = useQuery(() => {
    const scope = getScope()
    return { queryKey: ['session-index', scope], queryFn: () => fetchSessionIndex(scope), enabled: hasSelection() }
  })
  createEffect(() => {
    // An outdated index would lack a session that has just been created and selected.
    const index = hasSelection() && !query.isStale && !query.isFetching ? query.data?.() : undefined
    if (!index) return
    untrack(() => {
      const selection = selections[index.scope]
      const missingIds = selection.getIds().filter((id) => !index.familyBytes.has(id))
      if (missingIds.length) selection.deselect(missingIds)
    })
  })
  const selectionBytes = createMemo(() => {
    const [bytesById, index] = [getBytesById(), hasSelection() ? query.data?.() : undefined]
    function hasSelectedAncestor(id: string): boolean {
      for (
        let ancestorId = index?.parentIds.get(id);
        ancestorId !== undefined;
        ancestorId = index?.parentIds.get(ancestorId)
      )
        if (bytesById.has(ancestorId)) return true
      return false
    }
    let totalBytes = 0
    for (const [id, bytes] of bytesById) if (!hasSelectedAncestor(id)) totalBytes += index?.familyBytes.get(id) ?? bytes
    return totalBytes
  })
  const selectionNeedsRepair = createMemo(
    () => hasSelection() && Boolean(query.data?.().repairable.some((id) => getBytesById().has(id))),
  )
  return { selectionBytes, selectionNeedsRepair }
}
