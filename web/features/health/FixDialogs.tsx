import { For, Show } from 'solid-js'
import { type Finding, type FixKind, isConfigFinding, type Repair } from '../../../server/model/health.ts'
import { api, readResponse, refetchAll } from '../../api/client.ts'
import { common, formatTitle } from '../../i18n/common.ts'
import { shortenPath } from '../../i18n/format.ts'
import { formatMessage } from '../../i18n/server-text.ts'
import { PlanDialog } from '../../operations/PlanDialog.tsx'
import { createPlanResource } from '../../operations/plan-resource.ts'
import { openModal } from '../../ui/modal.ts'
import { showToast } from '../../ui/toast.ts'
import { DuplicateCopies } from './DuplicateCopies.tsx'
import { fixEffects, fixNames, t } from './text.ts'

const MAX_LISTED_DETAILS = 6

/** Causes in the credentials file that name their own fix, which is not an edit. */
const SELF_EXPLANATORY_CAUSES = ['config.not-private', 'config.newer-credentials']

export const formatFindingDetails = ({
  causes,
  details,
  destination,
}: Pick<Finding, 'causes' | 'details' | 'destination'>) =>
  destination ? [t.destination(shortenPath(destination))] : (causes?.map(formatMessage) ?? details)

const formatCredentialsHint = ({ causes }: Finding) =>
  t.credentialsHint + (causes?.every(({ code }) => SELF_EXPLANATORY_CAUSES.includes(code)) ? '' : t.editCredentials)

export const FileDetails = (props: { file: string; details?: string[] }) => (
  <div class="stack tight muted small wrap">
    <code>{shortenPath(props.file)}</code>
    <For each={props.details?.slice(0, MAX_LISTED_DETAILS)}>{(detail) => <span>{detail}</span>}</For>
    <Show when={(props.details?.length ?? 0) > MAX_LISTED_DETAILS}>
      {common.andMore((props.details?.length ?? 0) - MAX_LISTED_DETAILS)}
    </Show>
  </div>
)

/** For a fault in a configuration file: whom it affects, and what to do if it has no fix. */
export const ConfigAdvice = (props: { finding: Finding }) => (
  <Show when={isConfigFinding(props.finding)}>
    <Show when={props.finding.profiles}>{(names) => <p class="small">{t.onlyProfiles(names())}</p>}</Show>
    <Show when={!props.finding.fatal && !props.finding.profiles}>
      <p class="small">{t.tolerated}</p>
    </Show>
    <Show when={!props.finding.fix}>
      <p class="small">
        {props.finding.code === 'credentials-invalid' ? formatCredentialsHint(props.finding) : t.manualFixHint}
      </p>
    </Show>
  </Show>
)

export const openUndoDialog = ({ id, file }: Pick<Repair, 'id' | 'file'>) =>
  openModal((close) => {
    const planResource = createPlanResource(
      () => id,
      () => readResponse(api.repairs[':id'].undo.$post({ param: { id } })),
    )
    return (
      <PlanDialog
        title={t.undoQuestion}
        plan={planResource.plan()}
        stale={planResource.isStale()}
        error={planResource.error()}
        confirmLabel={common.undo}
        focusesSubmit
        getName={() => shortenPath(file)}
        onApplied={([result]) => result?.outcome === 'done' && showToast({ text: t.undone })}
        onClose={close}
      >
        <p>{t.undoHint}</p>
        <FileDetails file={file} />
      </PlanDialog>
    )
  })

export const openFixDialog = (
  { id, code, file, details, causes, session, copies, changes, destination }: Finding,
  fix: FixKind,
) =>
  openModal((close) => {
    const planResource = createPlanResource(
      () => id,
      (finding) => readResponse(api.health.plans.$post({ json: { finding } })),
    )
    const undoFix = () => openUndoDialog({ id: planResource.plan()?.id ?? '', file })
    return (
      <PlanDialog
        title={fixNames[fix]}
        plan={planResource.plan()}
        stale={planResource.isStale()}
        error={planResource.error()}
        confirmLabel={fixNames[fix]}
        focusesSubmit
        getName={() => (session ? formatTitle(session) : shortenPath(file))}
        onApplied={async ([result]) => {
          // The dialog blocks the toast's Undo, and stays open until the queries are refetched.
          await refetchAll()
          if (result?.outcome === 'done') showToast({ text: t.fixed, undo: undoFix })
        }}
        onClose={close}
      >
        <p>{code === 'store-unmounted' ? t.storeUnmountedHint : fixEffects[fix]}</p>
        <Show when={changes}>
          <ul class="callout info stack tight">
            <For each={changes}>{(change) => <li>{formatMessage(change)}</li>}</For>
          </ul>
        </Show>
        <div class="callout">
          <FileDetails file={file} details={formatFindingDetails({ causes, details, destination })} />
        </div>
        <Show when={code === 'plugin-missing'}>
          <p class="muted">{t.missingPluginHint}</p>
        </Show>
        <Show when={copies}>{(summaries) => <DuplicateCopies copies={summaries()} />}</Show>
        <Show when={planResource.plan()?.salvage}>
          {(salvage) => <p class="callout info">{t.recoverySummary(salvage())}</p>}
        </Show>
      </PlanDialog>
    )
  })
