import { keepPreviousData, useQuery } from '@tanstack/solid-query'
import { createVirtualizer } from '@tanstack/solid-virtual'
import { createEffect, createMemo, createSignal, For, on, onCleanup, onMount, Show, untrack } from 'solid-js'
import type { SessionDetail } from '../../../server/model/session.ts'
import { fetchMessages } from '../../api/queries.ts'
import { ErrorState } from '../../ui/EmptyState.tsx'
import { useKeys } from '../../ui/keys.ts'
import { buildReaderHref, toSessionRef, type View } from '../sessions/view.ts'
import { TranscriptEntry } from '../transcript/TranscriptEntry.tsx'
import { highlightMatches } from './highlight.ts'
import { t } from './text.ts'

/** The fetched window is aligned to multiples of this many entries, and spans one step behind and three ahead. */
const WINDOW_STEP = 25
const MAX_ENTRY_CHARACTERS = 4000
const ESTIMATED_HEIGHT_PX = 90

interface Props {
  session: SessionDetail
  view: View
  /** Receives `scrollToEntry`, which also works when `index` equals `view.at` and so the URL does not change. */
  ref(scrollToEntry: (index: number) => void): void
  onScroll(index: number): void
}

export function Transcript(props: Props) {
  let scrollElement!: HTMLElement
  const expandedIndexes = new Set<number>()
  const virtualizer = createVirtualizer({
    get count() {
      return props.session.entries
    },
    getScrollElement: () => scrollElement,
    estimateSize: () => ESTIMATED_HEIGHT_PX,
    overscan: 4,
    paddingStart: 8,
    paddingEnd: 120,
    scrollPaddingStart: 24,
    initialOffset: (props.view.at ?? 0) * ESTIMATED_HEIGHT_PX,
  })
  const firstRenderedIndex = createMemo(() => virtualizer.getVirtualItems()[0]?.index ?? props.view.at ?? 0)
  const offset = createMemo(() => Math.max(0, Math.floor(firstRenderedIndex() / WINDOW_STEP) - 1) * WINDOW_STEP)
  const messagesQuery = useQuery(() => {
    const [ref, window] = [
      toSessionRef(props.view),
      { offset: offset(), limit: 4 * WINDOW_STEP, clip: MAX_ENTRY_CHARACTERS },
    ]
    return {
      queryKey: ['messages', ref, props.session.revision, window],
      queryFn: () => fetchMessages(ref, window),
      placeholderData: keepPreviousData,
    }
  })
  const getMessage = (index: number) => messagesQuery.data?.items[index - (messagesQuery.data.items[0]?.index ?? 0)]

  /** Heights are estimates until entries render, so the scroll is repeated once the target entry has loaded. */
  const [pendingScroll, setPendingScroll] = createSignal<{ index: number; align: 'start' | 'end' }>()
  createEffect(() => {
    const scrollRequest = pendingScroll()
    if (!scrollRequest) return
    const applyScroll = () => virtualizer.scrollToIndex(scrollRequest.index, scrollRequest)
    if (!getMessage(scrollRequest.index)) return untrack(applyScroll)
    setPendingScroll(undefined)
    requestAnimationFrame(applyScroll)
  })
  const getLastIndex = () => props.session.entries - 1
  const targetIndex = createMemo(() =>
    props.view.at === undefined ? undefined : Math.min(props.view.at, getLastIndex()),
  )
  createEffect(
    on(targetIndex, (index) => {
      if (index === undefined) return
      if (props.view.q) expandedIndexes.add(index)
      setPendingScroll({ index, align: 'start' })
    }),
  )
  props.ref((index) => {
    setPendingScroll({ index, align: 'start' })
    scrollElement.focus({ preventScroll: true })
  })
  useKeys({
    home: () => setPendingScroll({ index: 0, align: 'start' }),
    end: () => setPendingScroll({ index: getLastIndex(), align: 'end' }),
  })
  onMount(() => scrollElement.focus({ preventScroll: true }))
  onCleanup(() => CSS.highlights?.clear())

  const reportVisibleIndex = () =>
    props.onScroll(virtualizer.getVirtualItemForOffset(scrollElement.scrollTop + 60)?.index ?? 0)
  return (
    <section
      ref={scrollElement}
      class="transcript"
      aria-label={t.transcript}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: keyboard scrolling requires focus
      tabIndex={0}
      onScroll={reportVisibleIndex}
    >
      <Show when={messagesQuery.error}>
        <ErrorState error={messagesQuery.error} />
      </Show>
      <div class="transcript-column" style={{ height: `${virtualizer.getTotalSize()}px` }}>
        <For each={virtualizer.getVirtualItems()}>
          {(item) => (
            <Show when={getMessage(item.index)}>
              {(message) => {
                const { index } = item
                let element!: HTMLDivElement
                onMount(() => virtualizer.measureElement(element))
                createEffect(() => index === targetIndex() && props.view.q && highlightMatches(element, props.view.q))
                return (
                  <div
                    ref={element}
                    data-index={index}
                    class="transcript-entry"
                    classList={{ target: index === targetIndex() }}
                    style={{ top: `${item.start}px` }}
                  >
                    <TranscriptEntry
                      message={message()}
                      previous={getMessage(index - 1)}
                      session={toSessionRef(props.view)}
                      isDelegated={props.session.kind === 'subagent' && index >= props.session.inherited}
                      href={buildReaderHref({ ...props.view, q: undefined, at: index })}
                      expandedIndexes={expandedIndexes}
                    />
                    <Show when={index === props.session.inherited - 1}>
                      <p class="inherited-divider muted small">{t.inherited}</p>
                    </Show>
                  </div>
                )
              }}
            </Show>
          )}
        </For>
      </div>
    </section>
  )
}
