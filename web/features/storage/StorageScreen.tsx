import './storage.css'
import { useQuery } from '@tanstack/solid-query'
import { For } from 'solid-js'
import type { StorageReport, StorageUsage } from '../../../server/model/storage.ts'
import { api, readResponse } from '../../api/client.ts'
import { common, formatProjectName, formatTitle } from '../../i18n/common.ts'
import { formatBytes } from '../../i18n/format.ts'
import { runOperation } from '../../operations/run-operation.tsx'
import { Page, Section } from '../../ui/Page.tsx'
import { buildListHref, type View } from '../sessions/view.ts'
import { openBackupDialog } from '../transfer/open-dialogs.tsx'
import { t as transferText } from '../transfer/text.ts'
import { otherUsageTexts, suggestionTexts, t } from './text.ts'

type Bar = Omit<StorageUsage, 'count'> & { name: string; count?: number; view: Partial<View> }

const SORTED_BY_SIZE_VIEW = { state: 'all', sort: 'size', flat: true } as const

function BarChart(props: { bars: Bar[] }) {
  const getBarWidth = (bytes: number) =>
    `${(100 * bytes) / Math.max(1, ...props.bars.map(({ active, archived }) => active + archived))}%`
  return (
    <div class="chart">
      <For each={props.bars}>
        {({ name, count, active, archived, view }) => (
          <a
            href={buildListHref({ ...SORTED_BY_SIZE_VIEW, ...view })}
            title={`${common.active} ${formatBytes(active)} · ${common.archived} ${formatBytes(archived)}`}
          >
            <span class="clip">{name}</span>
            <span class="chart-track">
              <span class="chart-active" style={{ width: getBarWidth(active) }} />
              <span class="chart-archived" style={{ width: getBarWidth(archived) }} />
            </span>
            <span class="muted number chart-count">{count === undefined ? '' : common.sessionCount(count)}</span>
            <span class="number">{formatBytes(active + archived)}</span>
          </a>
        )}
      </For>
    </div>
  )
}

const Legend = () => (
  <span class="line muted small legend">
    <span class="dot chart-active" />
    {common.active}
    <span class="dot chart-archived" />
    {common.archived}
  </span>
)

const TitleWithHint = (props: { texts: readonly [string, string] }) => (
  <span class="grow">
    <strong>{props.texts[0]}</strong>
    <br />
    <span class="muted small">{props.texts[1]}</span>
  </span>
)

const Suggestions = (props: { report: StorageReport }) => (
  <ul class="card">
    <For
      each={props.report.suggestions}
      fallback={
        <li class="line wraps">
          <span class="muted grow">{t.noSuggestions}</span>
          <a class="link" href={buildListHref(SORTED_BY_SIZE_VIEW)}>
            {t.startWithLargest} →
          </a>
        </li>
      }
    >
      {({ code, request, bytes }) => (
        <li class="line suggestion">
          <TitleWithHint texts={suggestionTexts[code]} />
          <span class="muted number">
            {common.sessionCount(request.ids.length)} · {formatBytes(bytes)}
          </span>
          <button
            type="button"
            class="button compact"
            onClick={() => runOperation({ ...request, ids: [...request.ids] }, 'always')}
          >
            {t.review}
          </button>
        </li>
      )}
    </For>
  </ul>
)

export default function StorageScreen() {
  const storageQuery = useQuery(() => ({ queryKey: ['storage'], queryFn: () => readResponse(api.storage.$get()) }))
  const formatDescription = ({ total, trash }: StorageReport) =>
    t.description(formatBytes(total.active + total.archived), total.count) +
    (trash ? t.inTrash(formatBytes(trash)) : '')
  return (
    <Page
      title={common.storage}
      description={storageQuery.data ? formatDescription(storageQuery.data) : ''}
      query={storageQuery}
    >
      {(report) => (
        <>
          <div class="card">
            <div class="line">
              <TitleWithHint texts={[transferText.backupHeading, transferText.backupHint]} />
              <button type="button" class="button compact" onClick={() => openBackupDialog()}>
                {transferText.backUpEverything}
              </button>
            </div>
          </div>
          <Section title={t.suggestions}>
            <Suggestions report={report()} />
          </Section>
          <Section title={t.byProject} aside={<Legend />}>
            <BarChart
              bars={report().projects.map((project) => ({
                ...project,
                name: formatProjectName(project),
                view: { project: project.id },
              }))}
            />
          </Section>
          <Section title={t.byAge}>
            <BarChart
              bars={report().ages.map(({ idle, idleUnder, ...usage }) => ({
                ...usage,
                name: t.ageRange(idle, idleUnder),
                view: { idle: idle || undefined, idleUnder },
              }))}
            />
          </Section>
          <Section
            title={t.largest}
            aside={
              <a class="link small" href={buildListHref(SORTED_BY_SIZE_VIEW)}>
                {t.seeAll}
              </a>
            }
          >
            <BarChart
              bars={report().largest.map((session) => ({
                name: formatTitle(session),
                active: session.archived ? 0 : session.bytes,
                archived: session.archived ? session.bytes : 0,
                view: { session: session.id },
              }))}
            />
          </Section>
          <Section title={t.other} aside={<span class="muted small">{t.otherHint}</span>}>
            <ul class="card">
              <For each={Object.keys(report().other) as (keyof StorageReport['other'])[]}>
                {(name) => (
                  <li class="line">
                    <TitleWithHint texts={otherUsageTexts[name]} />
                    <span class="number">{formatBytes(report().other[name])}</span>
                  </li>
                )}
              </For>
            </ul>
          </Section>
        </>
      )}
    </Page>
  )
}
