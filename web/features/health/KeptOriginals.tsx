import { Show } from 'solid-js'
import type { KeptOriginals } from '../../../server/model/plan.ts'
import { api, readResponse } from '../../api/client.ts'
import { common, formatTitle } from '../../i18n/common.ts'
import { formatAge, formatBytes, formatTime } from '../../i18n/format.ts'
import { IncludedList } from '../../operations/PlanLists.tsx'
import { openUndoRepairDialog } from '../../operations/repair/undo-repair.ts'
import { openModal } from '../../ui/modal.ts'
import { Section } from '../../ui/Page.tsx'
import { DiscardDialog } from './DiscardDialog.tsx'
import { t } from './diagnosis-text.ts'
import { ExpandableList } from './ExpandableList.tsx'

const INITIAL_ITEM_LIMIT = 5
const MAX_LISTED_TITLES = 3

const openDiscardDialog = ({ planId, bytes, sessions }: KeptOriginals) =>
  openModal((close) => (
    <DiscardDialog
      title={t.discardQuestion(sessions.length)}
      confirmLabel={t.discardOriginals}
      discard={() => readResponse(api.originals[':planId'].$delete({ param: { planId }, query: {} }))}
      onClose={close}
    >
      <p>{t.discardHint(formatBytes(bytes))}</p>
      <IncludedList items={sessions.map((session) => ({ ...session, kind: 'session' as const }))} />
    </DiscardDialog>
  ))

const formatTitles = ({ sessions }: KeptOriginals) =>
  sessions.slice(0, MAX_LISTED_TITLES).map(formatTitle).join(' · ') + (sessions.length > MAX_LISTED_TITLES ? ' …' : '')

/** One item for each repair whose originals are still kept. */
export const KeptOriginalsSection = (props: { items: KeptOriginals[] }) => (
  <Show when={props.items.length}>
    <Section title={t.originals}>
      <ExpandableList
        listId="originals"
        class="card"
        items={props.items.map((item) => ({ ...item, id: item.planId }))}
        initialLimit={INITIAL_ITEM_LIMIT}
      >
        {(item) => (
          <li class="line health-row kept-originals">
            <div class="stack tight grow">
              <p class="line">
                <strong class="clip">
                  {item().sessions.length === 1 ? formatTitles(item()) : common.sessionCount(item().sessions.length)}
                </strong>
                <span class="muted small number" title={formatTime(item().time)}>
                  {formatAge(item().time)} · {formatBytes(item().bytes)}
                </span>
              </p>
              <Show when={item().sessions.length > 1}>
                <p class="muted small clip">{formatTitles(item())}</p>
              </Show>
            </div>
            <div class="line health-actions">
              <button type="button" class="button compact" onClick={() => openDiscardDialog(item())}>
                {t.discardOriginals}…
              </button>
              <button type="button" class="button compact" onClick={() => openUndoRepairDialog(item().planId)}>
                {common.undo}…
              </button>
            </div>
          </li>
        )}
      </ExpandableList>
    </Section>
  </Show>
)
