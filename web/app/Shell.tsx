import './shell.css'
import { useLocation, useNavigate } from '@solidjs/router'
import { createEffect, createSignal, For, lazy, on, type ParentProps, Show } from 'solid-js'
import { STATE_FILTERS } from '../../server/model/query.ts'
import { reloadOnChunkLoadFailure, subscribeToServerEvents } from '../api/server-events.ts'
import { token } from '../api/token.ts'
import { buildListHref } from '../features/sessions/view.ts'
import { openExportDialog } from '../features/transfer/open-dialogs.tsx'
import { getLocale } from '../i18n/language.ts'
import { OpenExportContext } from '../operations/export-context.ts'
import { IconButton } from '../ui/IconButton.tsx'
import { Menu } from '../ui/icons.tsx'
import { useKeys } from '../ui/keys.ts'
import { modals, openModal } from '../ui/modal.ts'
import { screenTitle } from '../ui/title.ts'
import { undoLastChange } from '../ui/toast.ts'
import { Banners } from './Banners.tsx'
import { Footer } from './Footer.tsx'
import { Sidebar } from './Sidebar.tsx'
import { SignInScreen } from './SignInScreen.tsx'
import { Toaster } from './Toaster.tsx'
import { t } from './text.ts'

const ShortcutsDialog = lazy(() => import('./ShortcutsDialog.tsx'))
const openShortcuts = () => openModal((close) => <ShortcutsDialog onClose={close} />)

function Layout(props: ParentProps) {
  const navigate = useNavigate()
  const location = useLocation()
  const [isMenuOpen, setMenuOpen] = createSignal(false)
  let mainElement!: HTMLElement
  subscribeToServerEvents()
  createEffect(
    on(
      () => location.pathname + location.search,
      () => setMenuOpen(false),
    ),
  )
  useKeys({
    '?': openShortcuts,
    escape: () => isMenuOpen() && !setMenuOpen(false),
    'z|mod+z': undoLastChange,
    ...Object.fromEntries(STATE_FILTERS.map((state, index) => [index + 1, () => navigate(buildListHref({ state }))])),
  })
  return (
    <div class="shell" classList={{ 'menu-open': isMenuOpen() }}>
      <header class="brand">
        <button
          type="button"
          class="button skip"
          onClick={() => mainElement.querySelector<HTMLElement>('[tabindex="0"]')?.focus()}
        >
          {t.skipToContent}
        </button>
        <IconButton
          icon={Menu}
          label={t.menu}
          class="icon-button menu-button"
          onClick={() => setMenuOpen(!isMenuOpen())}
        />
        <a href="/">Attic</a>
        <span class="muted clip brand-screen">{screenTitle()}</span>
      </header>
      <Sidebar />
      <main ref={mainElement} onPointerDown={() => setMenuOpen(false)}>
        <Banners />
        {props.children}
        <Toaster />
      </main>
      <Footer onOpenShortcuts={openShortcuts} />
      <OpenExportContext.Provider value={openExportDialog}>
        <For each={modals()}>{(renderModal) => renderModal()}</For>
      </OpenExportContext.Provider>
    </div>
  )
}

export function Shell(props: ParentProps) {
  createEffect(() => document.documentElement.setAttribute('lang', getLocale()))
  reloadOnChunkLoadFailure()
  return (
    <Show when={token()} fallback={<SignInScreen />} keyed>
      <Layout>{props.children}</Layout>
    </Show>
  )
}
