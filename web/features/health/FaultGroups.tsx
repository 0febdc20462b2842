import { createUniqueId, type ParentProps, Show } from 'solid-js'
import type { FaultGroup, ReportedSession } from '../../../server/model/diagnosis-report.ts'
import { common, formatTitle } from '../../i18n/common.ts'
import { formatSentence } from '../../i18n/server-text.ts'
import { getOperation } from '../../operations/registry.ts'
import { runOperation } from '../../operations/run-operation.tsx'
import { t as operationText } from '../../operations/text.ts'
import { CircleArrowUp, TriangleAlert } from '../../ui/icons.tsx'
import { KeyedList } from '../../ui/KeyedList.tsx'
import { buildListHref, buildSessionView } from '../sessions/view.ts'
import { faultTitles, t } from './diagnosis-text.ts'
import { t as directoryText } from './directory-text.ts'
import { ExpandableList } from './ExpandableList.tsx'
import { openFixDialog } from './FixDialogs.tsx'
import { FOREIGN_CWD_GROUP_ID, type ListedGroup, listRepairableIds } from './health-summary.ts'
import { fixNames } from './text.ts'

const INITIAL_SESSION_LIMIT = 3

const formatGroupTitle = ({ kind, plugin, eventType }: FaultGroup) =>
  plugin ? t.pluginEvents(plugin) : eventType ? t.unknownEvents(eventType) : faultTitles[kind]

/** A link to a session's preview, with the cause for which it is listed. */
export const SessionCause = (props: ParentProps<{ session: ReportedSession }>) => (
  <li class="line session-cause">
    <div class="grow">
      <p class="line">
        <a class="link clip" href={buildListHref(buildSessionView(props.session))}>
          {formatTitle(props.session)}
        </a>
        <Show when={props.session.kind === 'subagent'}>
          <span class="badge">{operationText.subagent}</span>
        </Show>
      </p>
      <p class="muted small wrap">{formatSentence(props.session.cause)}</p>
    </div>
    {props.children}
  </li>
)

interface Props {
  list: 'refused' | 'beforeUpgrade'
  /** The home's release. */
  release: string
  onRepair(ids: string[]): void
}

function GroupItem(props: Props & { group: ListedGroup }) {
  const titleId = createUniqueId()
  const isForeign = () => props.group.id === FOREIGN_CWD_GROUP_ID
  const getRepairableIds = () => listRepairableIds([props.group])
  return (
    <li class="line finding fault-group" classList={{ quiet: props.list === 'beforeUpgrade' }}>
      {props.list === 'refused' ? <TriangleAlert size={17} /> : <CircleArrowUp size={17} />}
      <div class="stack grow">
        <div class="line health-row">
          <p class="grow wrap" id={titleId}>
            <strong>{isForeign() ? directoryText.foreign : formatGroupTitle(props.group)}</strong>{' '}
            <span class="muted small number">{common.sessionCount(props.group.sessions.length)}</span>
          </p>
          <Show when={getRepairableIds().length} fallback={!isForeign() && <span class="badge">{t.afterUpgrade}</span>}>
            {(count) => (
              <button
                type="button"
                class="button compact"
                aria-describedby={titleId}
                onClick={() => props.onRepair(getRepairableIds())}
              >
                {count() === 1 ? getOperation('repair').text.verb : t.repairGroup(count())}
              </button>
            )}
          </Show>
        </div>
        <Show when={getRepairableIds().length < props.group.sessions.length}>
          <p class="muted small">{isForeign() ? directoryText.foreignHint : t.afterUpgradeHint(props.release)}</p>
        </Show>
        <ExpandableList
          listId={`${props.list} ${props.group.id}`}
          class="stack session-causes"
          items={props.group.sessions}
          initialLimit={INITIAL_SESSION_LIMIT}
        >
          {(session) => (
            <SessionCause session={session()}>
              <Show when={session().waitsForUpgrade && getRepairableIds().length}>
                <span class="badge">{t.afterUpgrade}</span>
              </Show>
              <Show when={session().foreignCwd && session().kind !== 'subagent'}>
                <button
                  type="button"
                  class="link small number"
                  onClick={() => runOperation({ action: 'move', ids: [session().id] })}
                >
                  {getOperation('move').text.verb}
                </button>
              </Show>
              <Show when={session().finding?.fix === 'set-aside' && session().finding}>
                {(finding) => (
                  <button type="button" class="link small number" onClick={() => openFixDialog(finding(), 'set-aside')}>
                    {fixNames['set-aside']}…
                  </button>
                )}
              </Show>
            </SessionCause>
          )}
        </ExpandableList>
      </div>
    </li>
  )
}

export const FaultGroups = (props: Props & { groups: ListedGroup[] }) => (
  <ul class="card">
    <KeyedList each={props.groups}>{(group) => <GroupItem {...props} group={group()} />}</KeyedList>
  </ul>
)
