import { keepPreviousData, useQuery } from '@tanstack/solid-query'
import { createSignal, Show } from 'solid-js'
import { isPlanConfirmed } from '../../../server/model/plan.ts'
import { DELETE_POLICY_PHRASES, type Policy } from '../../../server/model/policy.ts'
import { api, readResponse, toQueryParams } from '../../api/client.ts'
import { common } from '../../i18n/common.ts'
import { formatAge } from '../../i18n/format.ts'
import { ConfirmationPhrase, selectPhrase } from '../../operations/ConfirmationPhrase.tsx'
import { Alert } from '../../operations/Feedback.tsx'
import { IncludedList } from '../../operations/PlanLists.tsx'
import { Dialog } from '../../ui/Dialog.tsx'
import { openModal } from '../../ui/modal.ts'
import { policyTexts, t } from './text.ts'

interface PolicyReview {
  policy: Policy
  days: number
  limit: number
  /** The label of the button that calls `onConfirm`. Without it, the dialog is read-only. */
  confirmLabel?: string
  onConfirm?(confirm: string): Promise<unknown>
}

export const usePolicyPreview = (getRule: () => { policy: Policy; days: number }) =>
  useQuery(() => {
    const query = toQueryParams(getRule())
    return {
      queryKey: ['policy', query],
      queryFn: () => readResponse(api.policies.preview.$get({ query })),
      placeholderData: keepPreviousData,
    }
  })

function PolicyDialog(props: PolicyReview & { onClose(isConfirmed: boolean): void }) {
  const preview = usePolicyPreview(() => ({ policy: props.policy, days: props.days }))
  const [typedPhrase, setTypedPhrase] = createSignal('')
  const [isSaving, setSaving] = createSignal(false)
  const [saveError, setSaveError] = createSignal<unknown>()
  const phrases = props.policy === 'delete' && props.confirmLabel ? DELETE_POLICY_PHRASES : undefined
  const isReady = () => preview.data !== undefined && isPlanConfirmed({ phrases }, typedPhrase()) && !isSaving()
  const onCancel = () => props.onClose(false)
  async function confirmPolicy(): Promise<void> {
    if (!isReady()) return
    setSaving(true)
    await props.onConfirm?.(typedPhrase()).then(() => props.onClose(true), setSaveError)
    setSaving(false)
  }
  return (
    <Dialog
      title={policyTexts[props.policy][0]}
      busy={isSaving()}
      onClose={onCancel}
      onSubmit={confirmPolicy}
      buttons={
        <>
          <button type="button" class="button" disabled={isSaving()} onClick={onCancel}>
            {props.confirmLabel ? common.cancel : common.close}
          </button>
          <Show when={props.confirmLabel}>
            <button
              type="submit"
              class={`button ${phrases ? 'destructive' : 'primary'}`}
              disabled={!isReady()}
              autofocus={!phrases}
            >
              {props.confirmLabel}
            </button>
          </Show>
        </>
      }
    >
      <p class="muted">
        {policyTexts[props.policy][1]} {props.days} {t.days}
      </p>
      <p>{preview.data ? t.matchSummary(preview.data.items.length, props.limit) : common.loading}</p>
      <IncludedList
        items={preview.data?.items ?? []}
        renderAnnotation={({ since }) => <span class="muted number">{formatAge(since)}</span>}
      />
      <Show when={props.policy === 'delete'}>
        <p class="callout">{t.deleteGraceHint}</p>
      </Show>
      <Show when={phrases}>
        {(acceptedPhrases) => (
          <ConfirmationPhrase phrase={selectPhrase(acceptedPhrases())} value={typedPhrase()} onInput={setTypedPhrase} />
        )}
      </Show>
      <Alert error={saveError() ?? preview.error} />
    </Dialog>
  )
}

/** Previews the sessions that the policy matches. Resolves with true if the user confirms and `onConfirm` succeeds. */
export const reviewPolicy = (review: PolicyReview) =>
  new Promise<boolean>((resolve) =>
    openModal((close) => (
      <PolicyDialog
        {...review}
        onClose={(isConfirmed) => {
          close()
          resolve(isConfirmed)
        }}
      />
    )),
  )
