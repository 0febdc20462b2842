import { Index, type ParentProps, Show } from 'solid-js'
import { isUnreachable, status } from '../api/server-events.ts'
import { common } from '../i18n/common.ts'
import { formatNotice, formatNoticeDetail } from '../i18n/server-text.ts'
import { ConnectButton } from './ConnectButton.tsx'
import { t } from './text.ts'

export const Banner = (props: ParentProps<{ tone?: 'info' | 'warn' | 'bad'; text: string; detail?: string }>) => (
  <div class={`banner callout line ${props.tone ?? ''}`}>
    <p class="grow">
      {props.text} <code>{props.detail}</code>
    </p>
    {props.children}
  </div>
)

/** Explains why changes are refused while DSH runs, and offers to install or update the bridge. */
export function BridgeBanner() {
  const getBridgeText = () =>
    ({ absent: t.bridgeAbsent, installed: t.bridgeNotLoaded, outdated: t.bridgeOutdated })[status()?.bridge ?? 'absent']
  return (
    <Show when={status()?.dsh === 'running' || status()?.bridge === 'outdated'}>
      <Banner tone="info" text={getBridgeText()}>
        <Show when={status()?.bridge !== 'installed'}>
          <ConnectButton />
        </Show>
      </Banner>
    </Show>
  )
}

export const Banners = () => (
  <div class="banners" aria-live="polite">
    <Show when={!isUnreachable()} fallback={<Banner tone="bad" text={common.unreachable} />}>
      <Show when={status()?.demo}>
        <Banner text={t.demoBanner} />
      </Show>
      <BridgeBanner />
      <Show when={status()?.refusal === 'two-registries'}>
        <Banner tone="warn" text={t.twoRegistries} />
      </Show>
      <Index each={status()?.notices}>
        {(notice) => (
          <Show
            when={notice().code === 'registry-unreadable'}
            fallback={<Banner tone="warn" text={formatNotice(notice())} detail={formatNoticeDetail(notice())} />}
          >
            <Banner tone="bad" text={formatNotice(notice())}>
              <a class="button compact" href="/health">
                {common.health}
              </a>
            </Banner>
          </Show>
        )}
      </Index>
    </Show>
  </div>
)
