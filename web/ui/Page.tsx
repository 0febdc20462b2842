import './page.css'
import { type JSX, Match, onMount, Switch } from 'solid-js'
import { ErrorState, LoadingState } from './EmptyState.tsx'
import { useTitle } from './title.ts'

interface Props<Data> {
  title: string
  description: string
  query: { data: Data | undefined; error: unknown }
  children(data: () => Data): JSX.Element
}

/** By history entry, so that Back returns to the same position. */
const scrollOffsets = new Map<string, number>()

/** A single-column screen of cards, with the loading and error states of `query`. */
export function Page<Data>(props: Props<Data>) {
  useTitle(() => props.title)
  let element!: HTMLElement
  const getEntryId = () => `${props.title} ${globalThis.navigation?.currentEntry?.id}`
  onMount(() => element.scrollTo({ top: scrollOffsets.get(getEntryId()) }))
  return (
    <section
      ref={element}
      class="page"
      aria-label={props.title}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: keyboard scrolling requires focus
      tabIndex={0}
      onScroll={() => scrollOffsets.set(getEntryId(), element.scrollTop)}
    >
      <div class="page-column">
        <header class="stack tight">
          <h1>{props.title}</h1>
          <p class="muted">{props.description}</p>
        </header>
        <Switch fallback={<LoadingState />}>
          <Match when={props.query.data}>{(data) => props.children(data)}</Match>
          <Match when={props.query.error}>{(error) => <ErrorState error={error()} />}</Match>
        </Switch>
      </div>
    </section>
  )
}

export const Section = (props: { title: string; aside?: JSX.Element; children: JSX.Element }) => (
  <section class="stack section">
    <div class="line">
      <h2 class="grow">{props.title}</h2>
      {props.aside}
    </div>
    {props.children}
  </section>
)
