import { type Accessor, createMemo, For, type JSX } from 'solid-js'

/** Like `For`, but keyed by `id`, so that a refetch keeps each item's elements and their focus. */
export function KeyedList<Item extends { id: string }>(props: {
  each: Item[]
  children(item: Accessor<Item>): JSX.Element
}) {
  const itemsById = createMemo(() => new Map(props.each.map((item) => [item.id, item])))
  return (
    <For each={[...itemsById().keys()]}>
      {(id) => props.children(createMemo((previous) => itemsById().get(id) ?? (previous as Item)))}
    </For>
  )
}
