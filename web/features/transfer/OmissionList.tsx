import { For, Show } from 'solid-js'
import { omissionTexts, t } from './backup-text.ts'

type Omissions = { kind: string; count?: number }[]

/** Leaves out the trash, which no backup has, and the kinds of a later release. */
export const listProblems = (omitted: Omissions) =>
  omitted.flatMap(({ kind, count = 0 }) =>
    Object.hasOwn(omissionTexts, kind) ? omissionTexts[kind as keyof typeof omissionTexts](count) : [],
  )

export const OmissionList = (props: { omitted: Omissions }) => (
  <Show when={listProblems(props.omitted).length}>
    <ul class="callout warn stack tight" aria-label={t.problems}>
      <For each={listProblems(props.omitted)}>{(problem) => <li>{problem}</li>}</For>
    </ul>
  </Show>
)
