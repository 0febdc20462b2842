import './sidebar.css'
import { useLocation } from '@solidjs/router'
import { For, Index, type ParentProps, Show } from 'solid-js'
import { Dynamic } from 'solid-js/web'
import { STATE_FILTERS } from '../../server/model/query.ts'
import { useOverview } from '../api/queries.ts'
import { useHealth } from '../features/health/health-query.ts'
import { openRelinkDialog } from '../features/projects/RelinkDialog.tsx'
import { buildListHref, useView } from '../features/sessions/view.ts'
import { openBackupDialog, openImportDialog } from '../features/transfer/open-dialogs.tsx'
import { t as transferText } from '../features/transfer/text.ts'
import { common, formatProjectName } from '../i18n/common.ts'
import { formatBytes, formatNumber } from '../i18n/format.ts'
import { t as moveText } from '../operations/move/text.ts'
import {
  Archive,
  ChartPie,
  DatabaseBackup,
  HeartPulse,
  History,
  type Icon,
  Import,
  Layers,
  MessagesSquare,
  Settings,
  Trash,
  TriangleAlert,
} from '../ui/icons.tsx'
import { t } from './text.ts'

const STATE_ICONS = { active: MessagesSquare, archived: Archive, all: Layers, trash: Trash }

const NavItem = (props: ParentProps<{ href: string; icon: Icon; label: string; isCurrent: boolean }>) => (
  <a class="nav-item line" href={props.href} aria-current={props.isCurrent ? 'page' : undefined}>
    <Dynamic component={props.icon} size={16} />
    <span class="grow clip">{props.label}</span>
    <span class="muted number">{props.children}</span>
  </a>
)

export function Sidebar() {
  const location = useLocation()
  const { view } = useView()
  const isListScreen = () => location.pathname === '/'
  const getOverviewFilters = () => (isListScreen() ? view() : { state: 'all' as const })
  // Query errors are not shown: navigation works without counts, and each screen reports its own failure.
  const overviewQuery = useOverview(getOverviewFilters)
  const healthQuery = useHealth()
  const getMaxProjectBytes = () => Math.max(1, ...(overviewQuery.data?.projects.map(({ bytes }) => bytes) ?? []))
  const getScreenLinkProps = (name: 'storage' | 'health' | 'history' | 'settings') => ({
    href: `/${name}`,
    label: common[name],
    isCurrent: location.pathname === `/${name}`,
  })
  const formatTotalSize = () =>
    overviewQuery.data && formatBytes(overviewQuery.data.bytes.sessions + overviewQuery.data.bytes.trash)
  return (
    <div class="sidebar">
      <nav aria-label={t.views}>
        <For each={STATE_FILTERS}>
          {(state) => (
            <NavItem
              href={buildListHref({ state, q: view().q, flat: view().flat })}
              icon={STATE_ICONS[state]}
              label={common[state]}
              isCurrent={isListScreen() && view().state === state}
            >
              {overviewQuery.data && formatNumber(overviewQuery.data.states[state])}
            </NavItem>
          )}
        </For>
      </nav>
      <nav class="sidebar-projects" aria-label={t.projects}>
        <Show when={overviewQuery.data?.projects.length}>
          <p class="sidebar-heading">{t.projects}</p>
        </Show>
        <Index each={overviewQuery.data?.projects}>
          {(project) => {
            const isCurrent = () => isListScreen() && view().project === project().id
            return (
              <>
                <a
                  class="nav-item project-item"
                  href={buildListHref({
                    ...getOverviewFilters(),
                    session: undefined,
                    at: undefined,
                    project: isCurrent() ? undefined : project().id,
                  })}
                  title={project().path ?? undefined}
                  aria-current={isCurrent() || undefined}
                >
                  <span class="line">
                    <span class="grow clip">{formatProjectName(project())}</span>
                    <span class="muted number">{formatBytes(project().bytes)}</span>
                  </span>
                  <span class="project-bar" style={{ width: `${(100 * project().bytes) / getMaxProjectBytes()}%` }} />
                </a>
                <Show when={project().missing}>
                  <p class="line project-missing">
                    <TriangleAlert size={12} />
                    <span class="grow clip">{t.directoryMissing}</span>
                    <button
                      type="button"
                      class="link"
                      aria-label={moveText.relinkTitle(project().title)}
                      onClick={() => openRelinkDialog({ ...project() })}
                    >
                      {moveText.relink}
                    </button>
                  </p>
                </Show>
              </>
            )
          }}
        </Index>
      </nav>
      <nav aria-label={t.tools}>
        <NavItem {...getScreenLinkProps('storage')} icon={ChartPie}>
          {formatTotalSize()}
        </NavItem>
        <NavItem {...getScreenLinkProps('health')} icon={HeartPulse}>
          <Show when={healthQuery.data?.problemCount}>
            {(count) => (
              <span class={`badge ${healthQuery.data?.fatalFindings.length ? 'bad' : 'warn'}`}>
                {formatNumber(count())}
              </span>
            )}
          </Show>
        </NavItem>
        <NavItem {...getScreenLinkProps('history')} icon={History} />
        <button type="button" class="nav-item line" onClick={() => openBackupDialog()}>
          <DatabaseBackup size={16} />
          {transferText.backUpEverything}
        </button>
        <button type="button" class="nav-item line" onClick={openImportDialog}>
          <Import size={16} />
          {t.import}
        </button>
        <NavItem {...getScreenLinkProps('settings')} icon={Settings} />
      </nav>
    </div>
  )
}
