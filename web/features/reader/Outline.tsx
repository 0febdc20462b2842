import { useQuery } from '@tanstack/solid-query'
import { createVirtualizer } from '@tanstack/solid-virtual'
import { createEffect, createMemo, For, on } from 'solid-js'
import { api, readResponse, toQueryParams } from '../../api/client.ts'
import { buildReaderHref, toSessionRef, type View } from '../sessions/view.ts'
import { t } from './text.ts'

const LINE_HEIGHT_PX = 30

/** Lists the session's prompts, and highlights the last one at or before `visibleIndex`. */
export function Outline(props: { view: View; visibleIndex: number; onSelect(index: number): void }) {
  let scrollElement!: HTMLElement
  // A query error leaves the outline empty. `Transcript` reads the same log, and reports a failure to read it.
  const outlineQuery = useQuery(() => {
    const query = toQueryParams(toSessionRef(props.view))
    return { queryKey: ['outline', query], queryFn: () => readResponse(api.session.outline.$get({ query })) }
  })
  const getPrompts = () => outlineQuery.data?.items ?? []
  const currentPromptIndex = createMemo(() =>
    Math.max(
      0,
      getPrompts().findLastIndex(({ index }) => index <= props.visibleIndex),
    ),
  )
  const virtualizer = createVirtualizer({
    get count() {
      return getPrompts().length
    },
    getScrollElement: () => scrollElement,
    estimateSize: () => LINE_HEIGHT_PX,
    overscan: 10,
  })
  createEffect(on(currentPromptIndex, (line) => virtualizer.scrollToIndex(line), { defer: true }))
  return (
    <nav ref={scrollElement} class="outline" aria-label={t.outline}>
      <div style={{ height: `${virtualizer.getTotalSize()}px` }}>
        <For each={virtualizer.getVirtualItems()}>
          {(line) => (
            <a
              class="nav-item clip"
              href={buildReaderHref({ ...props.view, at: getPrompts()[line.index]?.index })}
              title={getPrompts()[line.index]?.text}
              aria-current={line.index === currentPromptIndex() || undefined}
              onClick={() => props.onSelect(getPrompts()[line.index]?.index ?? 0)}
              style={{ top: `${line.start}px` }}
            >
              {getPrompts()[line.index]?.text || t.noText}
            </a>
          )}
        </For>
      </div>
    </nav>
  )
}
