import './transfer.css'
import { createEffect, createMemo, createSignal, createUniqueId, Match, on, Show, Switch } from 'solid-js'
import type { ImportPhase } from '../../../server/model/import-plan.ts'
import { api, readResponse } from '../../api/client.ts'
import { watchProgress } from '../../api/server-events.ts'
import { common } from '../../i18n/common.ts'
import { Alert, Progress } from '../../operations/Feedback.tsx'
import { PlanDiff } from '../../operations/PlanDiff.tsx'
import { createNameLookup } from '../../operations/plan-items.ts'
import { createPlanResource } from '../../operations/plan-resource.ts'
import { Dialog } from '../../ui/Dialog.tsx'
import { FileUp } from '../../ui/icons.tsx'
import { ByteProgress } from './ByteProgress.tsx'
import { ImportOutcome } from './ImportOutcome.tsx'
import { ImportReview } from './ImportReview.tsx'
import { createImportApply, formatImported } from './import-apply.ts'
import { createImportForm } from './import-form.ts'
import { phaseLabels, t } from './import-text.ts'

const FileChooser = (props: { onChoose(file: File | undefined): void }) => (
  <>
    <p class="muted">{t.hint}</p>
    <label class="drop-zone">
      <FileUp size={22} />
      {t.chooseFile}
      <input
        type="file"
        accept=".zip,application/zip"
        title=""
        onChange={(event) => props.onChoose(event.currentTarget.files?.[0])}
      />
    </label>
  </>
)

/** While `isApplied`, the archive is not uploaded again when DSH stops refusing changes. */
function createUpload(isApplied: () => boolean) {
  const [file, setFile] = createSignal<File>()
  const [progress, setProgress] = createSignal<{ done: number; total: number; phase?: ImportPhase }>()
  const planResource = createPlanResource(file, async (body, signal) => {
    if (!body || isApplied()) return void setProgress(undefined)
    const progressId = crypto.randomUUID()
    setProgress({ done: 0, total: body.size })
    return readResponse(api.imports.$post({ query: { progressId } }, { init: { body, signal } })).finally(
      watchProgress(progressId, setProgress),
    )
  })
  return { file, setFile, progress, ...planResource }
}

/** One dialog for every step, so that closing it returns the focus to the button that opened it. */
export default function ImportDialog(props: { onClose(): void }) {
  const upload = createUpload((): boolean => Boolean(apply.progress() ?? apply.results()))
  const getPlan = () => (upload.isStale() && upload.progress() ? undefined : upload.plan())
  const getName = createNameLookup(upload.plan)
  const form = createImportForm(upload.plan)
  const apply = createImportApply({ getPlan, form, getName, onClose: props.onClose })
  const getStep = createMemo(() => {
    if (apply.results()) return 'outcome'
    if (getPlan()) return 'review'
    return upload.file() && !upload.error() ? 'upload' : 'choose'
  })
  const hasChanges = () => getStep() === 'review' && Boolean(getPlan()?.included.length || getPlan()?.updatable.length)
  const isReady = () =>
    hasChanges() && !apply.progress() && Boolean(getPlan()?.included.length || form.getUpdates().length)
  const hasRemainingSessions = () => apply.results()?.some(({ outcome }) => outcome !== 'done')

  function formatDialogTitle(): string {
    const plan = getPlan()
    if (getStep() === 'outcome') return formatImported(apply.results() ?? [])
    if (!plan) return t.title
    return plan.included.length || !plan.updatable.length ? t.question(plan.included.length) : t.updateQuestion
  }
  function formatCancelLabel(): string {
    if (apply.progress()?.phase === 'diagnose') return t.skipDiagnosis
    return getPlan() && !hasChanges() ? common.close : common.cancel
  }
  function submitForm(): void {
    const plan = getPlan()
    if (plan && isReady()) void apply.applyImport(plan)
  }
  function cancelStep(): void {
    const plan = getPlan()
    if (plan && apply.progress()) apply.cancelApply(plan)
    else props.onClose()
  }

  const cancelButtonId = createUniqueId()
  // Each step removes or disables the control that had the focus.
  createEffect(
    on(
      [getStep, createMemo(() => Boolean(apply.progress()))],
      ([step, isApplying]) => {
        const cancelButton = document.getElementById(cancelButtonId)
        const selector = step === 'outcome' ? '.primary' : 'input:not([type=checkbox]), [type=submit]:enabled'
        const target = isApplying ? undefined : cancelButton?.closest('form')?.querySelector<HTMLElement>(selector)
        ;(target ?? cancelButton)?.focus()
      },
      { defer: true },
    ),
  )

  return (
    <Dialog
      title={formatDialogTitle()}
      busy={Boolean(apply.progress())}
      onSubmit={submitForm}
      onClose={props.onClose}
      buttons={
        <>
          <button id={cancelButtonId} type="button" class="button" onClick={cancelStep}>
            {formatCancelLabel()}
          </button>
          <Show when={hasRemainingSessions() && getPlan()}>
            {(plan) => (
              <button type="button" class="button" onClick={() => apply.replanImport(plan())}>
                {t.importRest}
              </button>
            )}
          </Show>
          <Show when={hasChanges()}>
            <button type="submit" class="button primary" disabled={!isReady()}>
              {getPlan()?.included.length ? t.import : t.update}
            </button>
          </Show>
        </>
      }
    >
      <Switch fallback={<FileChooser onChoose={upload.setFile} />}>
        <Match when={apply.results()}>
          {(results) => <ImportOutcome results={results()} getName={getName} onClose={props.onClose} />}
        </Match>
        <Match when={getPlan()}>
          {(plan) => (
            <fieldset class="stack" disabled={Boolean(apply.progress())}>
              <Show when={apply.expired()}>
                {(expired) => <PlanDiff expired={expired()} plan={plan()} getName={getName} />}
              </Show>
              <ImportReview plan={plan()} form={form} getName={getName} />
            </fieldset>
          )}
        </Match>
        <Match when={getStep() === 'upload'}>
          <p class="wrap">{upload.file()?.name}</p>
          <ByteProgress label={phaseLabels[upload.progress()?.phase ?? 'upload']} progress={upload.progress()} />
        </Match>
      </Switch>
      <div class="stack tight plan-feedback">
        <Show when={getStep() === 'review' && !apply.progress() && form.getUnmappedCount()}>
          {(count) => <p class="plan-reason">{t.willSkip(count())}</p>}
        </Show>
        <Show when={apply.progress()}>
          {(progress) => (
            <>
              <p class="muted small" role="status">
                {apply.isCancelling() ? t.cancelling : progress().phase ? phaseLabels.diagnose : t.importing}
              </p>
              <Progress {...progress()} />
            </>
          )}
        </Show>
        <Alert error={apply.error() ?? upload.error()} />
      </div>
    </Dialog>
  )
}
