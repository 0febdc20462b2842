import { For, Show } from 'solid-js'
import type { Session } from '../../../server/model/session.ts'
import { issueNames } from '../../i18n/common.ts'
import { formatTime } from '../../i18n/format.ts'
import { formatIssue } from '../../i18n/server-text.ts'
import { badgeLabels, t } from './text.ts'

interface Props {
  session: Session
  /** Badges to omit, because the surrounding view already implies them. */
  implied?: { archived?: boolean; subagent?: boolean }
}

function listPlainBadges({ session, implied }: Props): (keyof typeof badgeLabels)[] {
  const { kind, orphan, archived, trashedAt } = session
  const visibility = {
    archived: archived && trashedAt === null && !implied?.archived,
    pinned: session.pinned,
    scheduled: session.scheduled,
    fork: kind === 'fork',
    side: kind === 'side',
    subagent: kind === 'subagent' && !orphan && !implied?.subagent,
    orphan,
    blank: session.blank,
  }
  return (Object.keys(visibility) as (keyof typeof visibility)[]).filter((name) => visibility[name])
}

export const Badges = (props: Props) => (
  <>
    <Show when={props.session.open}>
      <span class={`badge ${props.session.running ? 'info' : 'good'}`}>
        {props.session.running ? badgeLabels.running : badgeLabels.open}
      </span>
    </Show>
    <Show when={props.session.deleteAfter !== null}>
      <span class="badge bad" title={t.deleteDueHint(formatTime(props.session.deleteAfter))}>
        {badgeLabels.deleteDue}
      </span>
    </Show>
    <Show when={props.session.setAside}>
      <span class="badge" title={t.setAsideHint}>
        {badgeLabels.setAside}
      </span>
    </Show>
    <For each={listPlainBadges(props)}>{(name) => <span class="badge">{badgeLabels[name]}</span>}</For>
    <For each={props.session.issues}>
      {(issue) => (
        <span class="badge warn" title={formatIssue(issue)}>
          {issueNames[issue.code]}
        </span>
      )}
    </For>
  </>
)
