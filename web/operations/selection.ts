/** The selected sessions and their sizes. A selection persists across filters and screens; the trash has its own. */
import { createSignal } from 'solid-js'

/** How a selection differs from what the list showed when the user acted on it. */
export interface SelectionContext {
  /** Selected, but not listed. */
  hiddenIds: ReadonlySet<string>
  /** Some selected session is in a collapsed group. */
  hasCollapsed: boolean
  /** Not selected, and either listed or deselected by the user. */
  unselectedIds: ReadonlySet<string>
}

type SelectionItem = readonly [id: string, bytes: number, ...rest: unknown[]]

function createSelection() {
  const [bytesById, setBytesById] = createSignal<ReadonlyMap<string, number>>(new Map())
  /** Ids that were deselected since the selection was last empty. */
  const deselectedIds = new Set<string>()
  function setSelected(items: Iterable<SelectionItem>, selected: boolean): void {
    const next = new Map(bytesById())
    if (!next.size) deselectedIds.clear()
    for (const [id, bytes] of items) {
      if (selected) next.set(id, bytes)
      else if (next.delete(id)) deselectedIds.add(id)
    }
    setBytesById(next)
  }
  return {
    bytesById,
    set: setSelected,
    has: (id: string) => bytesById().has(id),
    getIds: () => [...bytesById().keys()],
    getDeselectedIds: () => [...deselectedIds],
    deselect: (ids: string[]) =>
      setSelected(
        ids.map((id) => [id, 0]),
        false,
      ),
    clear: () => setBytesById(new Map()),
  }
}

export const selections = { live: createSelection(), trash: createSelection() }
