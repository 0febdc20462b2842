import { For, Show } from 'solid-js'
import type { SessionDetail, SessionLink } from '../../../server/model/session.ts'
import { common, formatTitle } from '../../i18n/common.ts'
import { t } from './text.ts'

const MAX_LISTED_SESSIONS = 30

/** Links to the session's parent, subagents and forks, as `dt` and `dd` elements for the caller's `dl`. */
export function RelatedSessions(props: { session: SessionDetail; getHref(link: SessionLink): string }) {
  const getLinkGroups = (): [string, SessionLink[]][] => {
    const { kind, parent, children } = props.session
    return [
      [kind === 'fork' ? t.forkSource : t.parent, parent ? [parent] : []],
      [t.subagents, children.filter((child) => child.kind === 'subagent')],
      [t.forks, children.filter((child) => child.kind !== 'subagent')],
    ]
  }
  return (
    <For each={getLinkGroups().filter(([, links]) => links.length)}>
      {([name, links]) => (
        <>
          <dt>{name}</dt>
          <dd class="stack tight">
            <For each={links.slice(0, MAX_LISTED_SESSIONS)}>
              {(link) => (
                <a class="link clip" href={props.getHref(link)}>
                  {formatTitle(link)}
                </a>
              )}
            </For>
            <Show when={links.length > MAX_LISTED_SESSIONS}>{common.andMore(links.length - MAX_LISTED_SESSIONS)}</Show>
          </dd>
        </>
      )}
    </For>
  )
}
