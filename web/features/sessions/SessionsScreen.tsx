import './screen.css'
import { useSearchParams } from '@solidjs/router'
import { keepPreviousData, useQuery } from '@tanstack/solid-query'
import { createEffect, lazy, Match, Show, Switch, untrack } from 'solid-js'
import { api, readResponse, toQueryParams } from '../../api/client.ts'
import { useOverview, useSettings } from '../../api/queries.ts'
import { status } from '../../api/server-events.ts'
import { Banner } from '../../app/Banners.tsx'
import { common } from '../../i18n/common.ts'
import { runOperationOnMatches } from '../../operations/run-operation.tsx'
import { EmptyState, ErrorState, LoadingState } from '../../ui/EmptyState.tsx'
import { Inbox, MessageSquareText, SearchX } from '../../ui/icons.tsx'
import { useTitle } from '../../ui/title.ts'
import { createCursor } from './cursor.ts'
import { FilterBar } from './FilterBar.tsx'
import { createListState, type ListState } from './list-state.ts'
import { SelectionBar } from './SelectionBar.tsx'
import { SessionList } from './SessionList.tsx'
import { Toolbar } from './Toolbar.tsx'
import { emptyStateTexts, t } from './text.ts'
import { buildListHref, isFiltered, NO_FILTERS, useView, type View } from './view.ts'

const DetailPane = lazy(() => import('../detail/DetailPane.tsx'))
const ProjectBar = lazy(() => import('../projects/ProjectBar.tsx'))

/** Links to search matches outside `view.state`, since the session searched for is often archived. */
function OtherMatchesLink(props: { state: ListState; view: View }) {
  // A query error only hides this optional link. The list calls the same route, and reports its own failure.
  const allStatesQuery = useQuery(() => {
    const query = toQueryParams({ ...props.state.query(), state: 'all', group: false, limit: 0 })
    return {
      queryKey: ['sessions', query],
      queryFn: () => readResponse(api.sessions.$get({ query })),
      placeholderData: keepPreviousData,
    }
  })
  const getOtherMatchCount = () => (allStatesQuery.data?.count ?? 0) - (props.state.list.data?.count ?? 0)
  return (
    <Show when={getOtherMatchCount() > 0}>
      <a class="other-matches link small" href={buildListHref({ ...props.view, state: 'all' })}>
        {t.otherMatches(getOtherMatchCount())} →
      </a>
    </Show>
  )
}

const EmptyList = (props: { view: View }) => (
  <Switch
    fallback={
      <EmptyState
        icon={Inbox}
        title={emptyStateTexts[props.view.state][0]}
        text={emptyStateTexts[props.view.state][1]}
      />
    }
  >
    <Match when={isFiltered({ ...props.view, project: undefined })}>
      <EmptyState icon={SearchX} title={t.noMatch} text={status()?.indexing ? t.indexingHint : t.noMatchHint}>
        <a class="button" href={buildListHref({ ...props.view, ...NO_FILTERS })}>
          {t.clearFilters}
        </a>
      </EmptyState>
    </Match>
    <Match when={props.view.project}>
      <EmptyState icon={Inbox} title={t.noneInProject(common[props.view.state])}>
        <a class="button" href={buildListHref({ ...props.view, project: undefined })}>
          {t.allProjects}
        </a>
      </EmptyState>
    </Match>
  </Switch>
)

function TrashBanner() {
  const settingsQuery = useSettings()
  function getHint(): string {
    const rule = settingsQuery.data?.settings.delete
    // While the settings are loading or have failed to load, it is unknown whether a policy deletes.
    if (!rule) return t.trashSpaceHint
    return rule.enabled ? t.trashPolicyHint(rule.days) : t.trashHint
  }
  return (
    <div class="banners">
      <Banner text={getHint()}>
        <button
          type="button"
          class="button compact"
          onClick={() => runOperationOnMatches('delete', { state: 'trash' })}
        >
          {t.emptyTrash}
        </button>
      </Banner>
    </div>
  )
}

export function SessionsScreen() {
  const { view, updateView } = useView()
  const [searchParams] = useSearchParams()
  const state = createListState(view)
  const { list } = state
  // A query error is not shown: the list works without `overviewQuery`, and reports its own failure.
  const overviewQuery = useOverview(view)
  let scrollToRow = (_row: number) => {}
  let columnElement!: HTMLDivElement
  const cursor = createCursor(state, (row) => scrollToRow(row))
  const getProject = () => overviewQuery.data?.projects.find(({ id }) => id === view().project)
  useTitle(() => common[view().state])

  // The DSH plugin links to a session's delete dialog with `do=delete`. `updateView` removes that URL parameter.
  createEffect(() => {
    const { session } = view()
    if (searchParams.do !== 'delete' || !session) return
    updateView({}, true)
    untrack(() => cursor.runAction('delete', [session]))
  })

  function focusList(movesToFirstRow: boolean): void {
    columnElement.querySelector<HTMLElement>('.list')?.focus()
    if (movesToFirstRow) cursor.moveToRow(0)
  }

  return (
    <div class="sessions">
      <div ref={columnElement} class="sessions-column">
        <h1 class="visually-hidden">{common[view().state]}</h1>
        <div class="stack sessions-head">
          <Toolbar query={state.query()} onLeaveSearch={focusList} />
          <FilterBar state={state} facets={overviewQuery.data?.facets} />
        </div>
        <Show when={getProject()}>{(currentProject) => <ProjectBar project={currentProject()} view={view()} />}</Show>
        <Show when={view().state === 'trash' && overviewQuery.data?.states.trash}>
          <TrashBanner />
        </Show>
        <Show when={state.query().q && (view().state === 'active' || view().state === 'archived')}>
          <OtherMatchesLink state={state} view={view()} />
        </Show>
        <Switch fallback={<LoadingState />}>
          <Match when={list.data?.count}>
            <SessionList
              ref={(callback) => {
                scrollToRow = callback
              }}
              state={state}
              cursor={cursor}
              view={view()}
              projects={overviewQuery.data?.projects ?? []}
            />
          </Match>
          <Match when={list.error}>
            <ErrorState error={list.error} />
          </Match>
          <Match when={list.data && (isFiltered(view()) || !status()?.indexing)}>
            <EmptyList view={view()} />
          </Match>
        </Switch>
        <SelectionBar state={state} cursor={cursor} />
      </div>
      <section class="detail" classList={{ 'no-preview': !view().session }} aria-label={t.preview}>
        <Show
          when={view().session}
          fallback={
            list.data?.count !== 0 && <EmptyState icon={MessageSquareText} title={t.noPreview} text={t.noPreviewHint} />
          }
        >
          <DetailPane
            view={view()}
            runAction={cursor.runAction}
            onClose={() => updateView({ session: undefined, at: undefined })}
          />
        </Show>
      </section>
    </div>
  )
}
