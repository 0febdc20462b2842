import './footer.css'
import { For, Show } from 'solid-js'
import { isUnreachable, status } from '../api/server-events.ts'
import { shortenPath } from '../i18n/format.ts'
import { language, saveLanguage } from '../i18n/language.ts'
import { t } from './text.ts'

const LANGUAGES = [
  ['en', 'English'],
  ['zh', '中文'],
] as const

export const Footer = (props: { onOpenShortcuts(): void }) => (
  <footer class="footer line">
    <Show when={status()}>
      {(currentStatus) => (
        <>
          <span class="line connection" data-dsh={isUnreachable() ? 'offline' : currentStatus().dsh} role="status">
            <span class="dot" />
            {isUnreachable() ? t.offline : t[currentStatus().dsh]}
          </span>
          <span class="clip footer-home" title={currentStatus().home}>
            {currentStatus().demo ? t.demoHome : shortenPath(currentStatus().home)}
          </span>
          <Show when={currentStatus().pendingCleanup}>
            <span title={t.pendingCleanupHint}>{t.pendingCleanup(currentStatus().pendingCleanup)}</span>
          </Show>
          <Show when={currentStatus().indexing}>
            <label class="line footer-progress number">
              <progress value={currentStatus().progress.done} max={currentStatus().progress.total || 1} />
              {currentStatus().progress.total
                ? t.indexing(currentStatus().progress.done, currentStatus().progress.total)
                : t.scanning}
            </label>
          </Show>
        </>
      )}
    </Show>
    <span class="grow" />
    <span class="line">
      <For each={LANGUAGES}>
        {([code, name]) => (
          <button type="button" lang={code} aria-pressed={language() === code} onClick={() => saveLanguage(code)}>
            {name}
          </button>
        )}
      </For>
    </span>
    <button type="button" onClick={props.onOpenShortcuts}>
      {t.shortcuts} <kbd>?</kbd>
    </button>
  </footer>
)
