import { Show } from 'solid-js'
import type { Finding, FindingCode, FixKind, Repair } from '../../../server/model/health.ts'
import type { IssueCode } from '../../../server/model/issue.ts'
import { api, readResponse } from '../../api/client.ts'
import { common, formatTitle } from '../../i18n/common.ts'
import { formatAge, formatBytes } from '../../i18n/format.ts'
import { formatIssue } from '../../i18n/server-text.ts'
import { getOperation } from '../../operations/registry.ts'
import { runOperation } from '../../operations/run-operation.tsx'
import { CircleAlert, TriangleAlert } from '../../ui/icons.tsx'
import { openModal } from '../../ui/modal.ts'
import { buildListHref, buildSessionView } from '../sessions/view.ts'
import { DiscardDialog } from './DiscardDialog.tsx'
import { DuplicateCopies } from './DuplicateCopies.tsx'
import { ConfigAdvice, FileDetails, formatFindingDetails, openFixDialog, openUndoDialog } from './FixDialogs.tsx'
import { getRepairableId } from './health-summary.ts'
import { findingTitles, fixNames, t } from './text.ts'

/** The fixes whose backup is large, or may hold keys. */
const DISCARDABLE_FIXES: FixKind[] = ['set-cache-aside', 'set-feedback-aside', 'edit-config', 'set-config-aside']

const formatFindingTitle = (code: FindingCode) =>
  code in findingTitles ? findingTitles[code as keyof typeof findingTitles] : formatIssue({ code: code as IssueCode })

/** The fix `move-log` does what a repair would, and can be undone. */
const getRepairButtonId = (finding: Finding) => (finding.fix === 'move-log' ? undefined : getRepairableId(finding))

export const FindingItem = (props: { finding: Finding }) => (
  <li class="line finding" classList={{ fatal: props.finding.fatal }}>
    {props.finding.fatal ? <CircleAlert size={17} /> : <TriangleAlert size={17} />}
    <div class="stack tight grow">
      <strong>{formatFindingTitle(props.finding.code)}</strong>
      <Show when={props.finding.session}>
        {(session) => (
          <p class="line">
            <a class="link clip" href={buildListHref(buildSessionView(session()))}>
              {formatTitle(session())}
            </a>
            <span class="muted small number">
              {formatBytes(props.finding.bytes)} · {t.modifiedAgo(formatAge(session().modifiedAt))}
            </span>
          </p>
        )}
      </Show>
      <FileDetails file={props.finding.file} details={formatFindingDetails(props.finding)} />
      <ConfigAdvice finding={props.finding} />
      <Show when={props.finding.copies}>{(copies) => <DuplicateCopies copies={copies()} />}</Show>
    </div>
    <div class="line health-actions">
      <Show when={getRepairButtonId(props.finding)}>
        {(id) => (
          <button
            type="button"
            class="button compact"
            classList={{ primary: props.finding.fatal }}
            onClick={() => runOperation({ action: 'repair', ids: [id()] })}
          >
            {getOperation('repair').text.verb}
          </button>
        )}
      </Show>
      <Show when={props.finding.fix}>
        {(fix) => (
          <button
            type="button"
            class="button compact"
            classList={{ primary: props.finding.fatal && !getRepairButtonId(props.finding) }}
            onClick={() => openFixDialog(props.finding, fix())}
          >
            {fixNames[fix()]}…
          </button>
        )}
      </Show>
    </div>
  </li>
)

const openDiscardDialog = (repair: Repair) =>
  openModal((close) => (
    <DiscardDialog
      title={t.discardQuestion}
      confirmLabel={t.discard}
      discard={() => readResponse(api.repairs[':id'].$delete({ param: { id: repair.id } }))}
      onClose={close}
    >
      <p>{t.discardHint(formatBytes(repair.bytes))}</p>
      <FileDetails file={repair.file} />
    </DiscardDialog>
  ))

export const RepairItem = (props: { repair: Repair }) => (
  <li class="line finding">
    <div class="stack tight grow">
      <p class="line">
        <strong>{fixNames[props.repair.fix]}</strong>
        <span class="muted small">{formatAge(props.repair.time)}</span>
      </p>
      <FileDetails file={props.repair.file} />
    </div>
    <Show when={DISCARDABLE_FIXES.includes(props.repair.fix)}>
      <button type="button" class="button compact" onClick={() => openDiscardDialog(props.repair)}>
        {t.discard} · {formatBytes(props.repair.bytes)}…
      </button>
    </Show>
    <button type="button" class="button compact" onClick={() => openUndoDialog(props.repair)}>
      {common.undo}…
    </button>
  </li>
)
