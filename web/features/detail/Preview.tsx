import { keepPreviousData, useQuery } from '@tanstack/solid-query'
import { Index, Match, Show, Switch } from 'solid-js'
import type { SessionDetail } from '../../../server/model/session.ts'
import { isConversationMessage, MAX_PREVIEW_STEPS, type Message } from '../../../server/model/transcript.ts'
import { api, readResponse, toQueryParams } from '../../api/client.ts'
import { ErrorState, LoadingState } from '../../ui/EmptyState.tsx'
import { buildReaderHref, toSessionRef, type View } from '../sessions/view.ts'
import { TranscriptEntry } from '../transcript/TranscriptEntry.tsx'
import { t } from './text.ts'

/** Counts the consecutive steps (entries other than conversation messages) that end at `index`. */
const countConsecutiveSteps = (messages: Message[], index: number) =>
  index - messages.findLastIndex((message, messageIndex) => messageIndex <= index && isConversationMessage(message))

export function Preview(props: { session: SessionDetail; view: View }) {
  const previewQuery = useQuery(() => {
    const ref = toSessionRef(props.view)
    const queryFn = async () => ({
      ref,
      ...(await readResponse(api.session.preview.$get({ query: toQueryParams(ref) }))),
    })
    return { queryKey: ['preview', ref], queryFn, placeholderData: keepPreviousData }
  })
  const getStepCount = (index: number) => countConsecutiveSteps(previewQuery.data?.items ?? [], index)
  return (
    <Switch fallback={<LoadingState />}>
      <Match when={previewQuery.error}>
        <ErrorState error={previewQuery.error} />
      </Match>
      <Match when={previewQuery.data?.items.length === 0}>
        <p class="muted">{props.session.issues.length ? '' : t.noMessages}</p>
      </Match>
      {/* `keyed` discards expanded and fully loaded entries when the session changes or its log is replaced. */}
      <Match when={previewQuery.data && `${previewQuery.data.ref.id} ${props.session.revision}`} keyed>
        <div class="preview">
          <Index each={previewQuery.data?.items}>
            {(message, index) => (
              <Show
                when={getStepCount(index) <= MAX_PREVIEW_STEPS}
                fallback={
                  <Show when={getStepCount(index) === MAX_PREVIEW_STEPS + 1}>
                    <a class="link small more-steps" href={buildReaderHref({ ...props.view, at: message().index })}>
                      {t.moreSteps} →
                    </a>
                  </Show>
                }
              >
                <TranscriptEntry
                  message={message()}
                  previous={previewQuery.data?.items[index - 1]}
                  session={toSessionRef(props.view)}
                  isDelegated={props.session.kind === 'subagent'}
                />
              </Show>
            )}
          </Index>
        </div>
        <a class="button" href={buildReaderHref({ ...props.view, at: undefined })}>
          {t.readAll(props.session.messages)}
        </a>
      </Match>
    </Switch>
  )
}
