import { Show } from 'solid-js'
import type { SessionDetail } from '../../../server/model/session.ts'
import { common } from '../../i18n/common.ts'
import { formatBytes, formatCompact, formatNumber, formatTime, shortenPath } from '../../i18n/format.ts'
import { getOperation, isMovable } from '../../operations/registry.ts'
import { CopyButton } from '../../ui/CopyButton.tsx'
import { t as listText, sortLabels } from '../sessions/text.ts'
import { buildListHref, buildSessionView, type View } from '../sessions/view.ts'
import { RelatedSessions } from './RelatedSessions.tsx'
import { t } from './text.ts'

const Statistic = (props: { value: string; name: string; title?: string }) => (
  <div title={props.title}>
    <dt>{props.name}</dt>
    <dd class="number">{props.value}</dd>
  </div>
)

export function Statistics(props: { session: SessionDetail }) {
  const formatCount = (count: number) => (props.session.indexed ? formatCompact(count) : '…')
  const getTokens = () => props.session.tokens
  const getCachedTokenCount = () => getTokens().cacheRead + getTokens().cacheWrite
  return (
    <dl class="statistics">
      <Statistic name={t.messages} value={formatCount(props.session.messages)} />
      <Statistic name={t.toolCalls} value={formatCount(props.session.toolCalls)} />
      <Statistic
        name={t.tokens}
        value={formatCount(getTokens().input + getTokens().output + getCachedTokenCount())}
        title={t.tokenBreakdown(
          formatNumber(getTokens().input),
          formatNumber(getTokens().output),
          formatNumber(getCachedTokenCount()),
        )}
      />
      <Statistic
        name={props.session.subagents ? t.withSubagents : t.onDisk}
        value={formatBytes(props.session.familyBytes)}
      />
    </dl>
  )
}

/** Shows that the delete policy is about to delete a trashed session, or that the session is exempt from it. */
export const RetentionCallouts = (props: { session: SessionDetail }) => (
  <>
    <Show when={props.session.deleteAfter !== null}>
      <p class="callout bad">{listText.deleteDueHint(formatTime(props.session.deleteAfter))}</p>
    </Show>
    <Show when={props.session.setAside}>
      <p class="callout">{listText.setAsideHint}</p>
    </Show>
  </>
)

const MetadataField = (props: { name: string; value?: string | null | false }) => (
  <Show when={props.value}>
    <dt>{props.name}</dt>
    <dd>{props.value}</dd>
  </Show>
)

export function Metadata(props: { session: SessionDetail; view: View; onMove(): void }) {
  const session = () => props.session
  const isInCurrentScope = (trashedAt: number | null) => (trashedAt !== null) === (props.view.state === 'trash')
  return (
    <dl class="metadata">
      <dt>ID</dt>
      <dd class="line metadata-id">
        <code class="clip">{session().id}</code>
        <CopyButton text={session().id} label={t.copyId} />
      </dd>
      <Show when={session().cwd || isMovable(session())}>
        <dt>{t.project}</dt>
        <dd class="line metadata-project">
          <span>{session().cwd ? shortenPath(session().cwd ?? '') : common.unknown}</span>
          <Show when={isMovable(session())}>
            <button type="button" class="link number" onClick={() => props.onMove()}>
              {getOperation('move').text.sessionButton}
            </button>
          </Show>
        </dd>
      </Show>
      <MetadataField name={listText.created} value={session().createdAt !== null && formatTime(session().createdAt)} />
      <MetadataField
        name={sortLabels.archived}
        value={
          session().archived && (session().archivedAt === null ? common.unknown : formatTime(session().archivedAt))
        }
      />
      <MetadataField
        name={sortLabels.trashed}
        value={session().trashedAt !== null && formatTime(session().trashedAt)}
      />
      <MetadataField name={t.model} value={session().model} />
      <MetadataField
        name={t.tools}
        value={session()
          .tools.map(({ name, calls }) => `${name}\u00a0×${formatNumber(calls)}`)
          .join(', ')}
      />
      <MetadataField
        name={t.data}
        value={`${session().data.log ? t.log(session().format) : t.noLog} · ${session().data.cache ? t.cache : t.noCache}`}
      />
      <RelatedSessions
        session={session()}
        getHref={(link) =>
          buildListHref(
            isInCurrentScope(link.trashedAt)
              ? { ...props.view, session: link.id, at: undefined }
              : buildSessionView(link),
          )
        }
      />
    </dl>
  )
}
