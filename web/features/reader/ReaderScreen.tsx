import './reader.css'
import '../detail/detail.css'
import { useNavigate } from '@solidjs/router'
import { createSignal, Match, Show, Switch } from 'solid-js'
import { CodedError } from '../../../server/model/error.ts'
import { useSession } from '../../api/queries.ts'
import { common, formatTitle } from '../../i18n/common.ts'
import { runOperation } from '../../operations/run-operation.tsx'
import { EmptyState, ErrorState, LoadingState } from '../../ui/EmptyState.tsx'
import { ArrowLeft, FileQuestion } from '../../ui/icons.tsx'
import { useKeys } from '../../ui/keys.ts'
import { useTitle } from '../../ui/title.ts'
import { ProblemCallouts } from '../detail/Problems.tsx'
import { RelatedSessions } from '../detail/RelatedSessions.tsx'
import { t as detailText } from '../detail/text.ts'
import { Badges } from '../sessions/Badges.tsx'
import { buildListHref, buildReaderHref, buildSessionView, toSessionRef, useView } from '../sessions/view.ts'
import { openExportDialog } from '../transfer/open-dialogs.tsx'
import { Outline } from './Outline.tsx'
import { Transcript } from './Transcript.tsx'
import { t } from './text.ts'

function Reader() {
  const { view } = useView()
  const navigate = useNavigate()
  const detailQuery = useSession(() => toSessionRef(view()))
  const [visibleIndex, setVisibleIndex] = createSignal(0)
  let scrollToEntry = (_index: number) => {}
  const getTitle = () => (detailQuery.data ? formatTitle(detailQuery.data) : t.transcript)
  useTitle(getTitle)
  useKeys({ escape: () => navigate(buildListHref(view())) })
  return (
    <>
      <div class="line reader-head">
        <a class="icon-button" href={buildListHref(view())} title={t.back} aria-label={t.back}>
          <ArrowLeft size={17} />
        </a>
        <h1 class="clip">{getTitle()}</h1>
        <Show when={detailQuery.data}>
          {(session) => (
            <>
              <Badges session={session()} />
              <span class="grow" />
              <button
                type="button"
                class="button"
                onClick={() => openExportDialog([session().id], session().trashedAt !== null)}
              >
                {common.export}
              </button>
            </>
          )}
        </Show>
      </div>
      <Switch fallback={<LoadingState />}>
        <Match when={detailQuery.error instanceof CodedError}>
          <EmptyState icon={FileQuestion} title={detailText.notFound} text={view().session} />
        </Match>
        <Match when={detailQuery.data}>
          {(session) => (
            <div class="reader">
              <Show
                when={session().entries}
                fallback={session().indexed ? <EmptyState icon={FileQuestion} title={t.empty} /> : <LoadingState />}
              >
                {/* A replaced log may have other entries at the same indexes. */}
                <Show when={session().revision ?? ' '} keyed>
                  <Transcript
                    ref={(callback) => {
                      scrollToEntry = callback
                    }}
                    session={session()}
                    view={view()}
                    onScroll={setVisibleIndex}
                  />
                </Show>
              </Show>
              <div class="stack reader-side">
                <ProblemCallouts
                  session={session()}
                  onRepair={() => runOperation({ action: 'repair', ids: [session().id] })}
                />
                <Show when={session().parent || session().children.length}>
                  <dl class="metadata related-sessions">
                    <RelatedSessions session={session()} getHref={(link) => buildReaderHref(buildSessionView(link))} />
                  </dl>
                </Show>
                <h2>{t.outline}</h2>
                <Outline view={view()} visibleIndex={visibleIndex()} onSelect={(index) => scrollToEntry(index)} />
              </div>
            </div>
          )}
        </Match>
        <Match when={detailQuery.error}>
          <ErrorState error={detailQuery.error} />
        </Match>
      </Switch>
    </>
  )
}

/** Remounts `Reader` for each session, which resets measured heights and expanded entries. */
export default function ReaderScreen() {
  const { view } = useView()
  return (
    <Show when={view().session ?? ' '} keyed>
      <Reader />
    </Show>
  )
}
