import { For, Show } from 'solid-js'
import { getIssueCause } from '../../../server/model/issue.ts'
import type { SessionListItem } from '../../../server/model/query.ts'
import { needsRepair } from '../../../server/model/repairable.ts'
import { common, formatTitle } from '../../i18n/common.ts'
import { formatAge, formatBytes, formatTime } from '../../i18n/format.ts'
import { formatSentence } from '../../i18n/server-text.ts'
import { getOperation, getSessionOperations, getSessionState } from '../../operations/registry.ts'
import { HighlightedText } from '../../ui/HighlightedText.tsx'
import { IconButton } from '../../ui/IconButton.tsx'
import { ChevronRight, Wrench } from '../../ui/icons.tsx'
import { Badges } from './Badges.tsx'
import type { Cursor } from './cursor.ts'
import { expandedSessions, type ListState } from './list-state.ts'
import { sortLabels, t } from './text.ts'
import { buildReaderHref, type View } from './view.ts'

interface Props {
  row: SessionListItem
  view: View
  /** Shown when the list is not grouped. */
  project?: string
  state: ListState
  cursor: Cursor
}

function formatExactTimes({ lastActivity, createdAt, archived, archivedAt, trashedAt }: SessionListItem): string {
  const lines = [`${t.lastActive}: ${formatTime(lastActivity)}`, `${t.created}: ${formatTime(createdAt)}`]
  if (archived) lines.push(`${sortLabels.archived}: ${archivedAt === null ? common.unknown : formatTime(archivedAt)}`)
  if (trashedAt !== null) lines.push(`${sortLabels.trashed}: ${formatTime(trashedAt)}`)
  return lines.join('\n')
}

function formatStateAge({ archived, archivedAt, trashedAt }: SessionListItem): string | undefined {
  if (trashedAt !== null) return t.trashedAgo(formatAge(trashedAt))
  if (archived) return archivedAt === null ? t.archivedUnknown : t.archivedAgo(formatAge(archivedAt))
  return undefined
}

/** For a session that DSH refuses or truncates, the cause replaces the first prompt. */
function formatSubtitle({ issues, firstPrompt, blank, id }: SessionListItem): string {
  const faultIssue = issues.find(({ code }) => code === 'refused' || code === 'loses-messages')
  if (faultIssue) return formatSentence(getIssueCause(faultIssue))
  return firstPrompt || (blank ? t.noMessages : id)
}

const RowActions = (props: { row: SessionListItem; cursor: Cursor }) => (
  <div class="row-actions">
    <For each={getSessionOperations(props.row)}>
      {({ action, icon, text, variant }) =>
        icon && (
          <IconButton
            icon={icon}
            class={variant === 'destructive' ? 'icon-button danger' : undefined}
            label={text.sessionButton}
            tabIndex={-1}
            onClick={() => props.cursor.runAction(action, [props.row.id])}
          />
        )
      }
    </For>
  </div>
)

/** The cells of a session's row. Their controls are outside the tab order: the list's shortcuts replace them. */
export function SessionRow(props: Props) {
  const isSelected = () => props.state.selection().has(props.row.id)
  return (
    <>
      <div role="gridcell" class="row-check">
        <label>
          <input
            type="checkbox"
            tabIndex={-1}
            aria-label={t.select(formatTitle(props.row))}
            checked={isSelected()}
            onClick={(event) => props.state.selectRow(props.row, !isSelected(), event.shiftKey)}
          />
        </label>
      </div>
      <div
        role="gridcell"
        class="row-main"
        style={{ '--depth': Math.min(props.row.depth, 5) }}
        classList={{ nested: props.row.depth > 0 }}
      >
        <div class="row-title line">
          <Show when={props.row.indexed || !props.row.untitled} fallback={<span class="skeleton" />}>
            <span class="clip row-name" classList={{ muted: props.row.untitled }}>
              {formatTitle(props.row)}
            </span>
          </Show>
          <Show when={props.row.subagents}>
            <button
              type="button"
              class="badge"
              tabIndex={-1}
              aria-expanded={expandedSessions.has(props.row.id)}
              onClick={() => expandedSessions.toggle(props.row.id)}
            >
              <ChevronRight size={11} />
              {common.subagentCount(props.row.subagents)}
            </button>
          </Show>
          <Badges
            session={props.row}
            implied={{
              archived: props.view.state === 'archived' || props.row.depth > 0,
              subagent: props.row.depth > 0,
            }}
          />
        </div>
        <div class="line muted small">
          <div class="clip grow">
            <Show when={props.project}>
              <span class="row-project">{props.project}</span>
            </Show>
            <Show when={props.row.hit} fallback={formatSubtitle(props.row)}>
              {(hit) => (
                <a
                  class="row-hit"
                  tabIndex={-1}
                  href={buildReaderHref({ ...props.view, session: props.row.id, at: hit().index })}
                >
                  <HighlightedText text={hit().snippet} ranges={hit().marks} />
                </a>
              )}
            </Show>
          </div>
          {/* `keyed` recreates the button, so that a click cannot span a change of this line's session. */}
          <Show when={needsRepair(props.row) && props.row.id} keyed>
            {(id) => (
              <button
                type="button"
                class="link row-repair"
                tabIndex={-1}
                onClick={() => props.cursor.runAction('repair', [id])}
              >
                <Wrench size={12} />
                {getOperation('repair').text.sessionButton}
              </button>
            )}
          </Show>
        </div>
      </div>
      <div role="gridcell" class="row-time muted number" title={formatExactTimes(props.row)}>
        <span>{formatAge(props.state.query().sort === 'created' ? props.row.createdAt : props.row.lastActivity)}</span>
        <small>{formatStateAge(props.row)}</small>
      </div>
      <div role="gridcell" class="row-size muted number">
        <span>{props.row.store ? formatBytes(props.row.familyBytes) : '—'}</span>
        {/* `keyed` recreates the buttons, so that a click cannot span a change of this line's session or state. */}
        <Show when={`${props.row.id} ${getSessionState(props.row)}`} keyed>
          <RowActions row={props.row} cursor={props.cursor} />
        </Show>
      </div>
    </>
  )
}
