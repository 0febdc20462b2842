import { For, Show } from 'solid-js'
import type { Policy } from '../../../server/model/policy.ts'
import type { SettingsForm } from './form.ts'
import { NumberField } from './NumberField.tsx'
import { reviewPolicy, usePolicyPreview } from './PolicyDialog.tsx'
import { policyTexts, t } from './text.ts'

const PRESET_DAYS = [3, 7, 14, 30]

export function PolicyRow(props: { policy: Policy; form: SettingsForm }) {
  const { policy, form } = props
  const getRule = () => form.getSaved()[policy]
  // A query error only hides the count. `PolicyDialog` reports it, and blocks enabling the policy without a preview.
  const preview = usePolicyPreview(() => ({ policy, days: getRule().days }))
  const showPreview = () => form.runWhenSaved(({ [policy]: { days }, limit }) => reviewPolicy({ policy, days, limit }))
  function setDays(days: number): void {
    form.editField(policy, String(days))
    form.commitField(policy)
  }
  function togglePolicy(event: MouseEvent): void {
    event.preventDefault()
    if (getRule().enabled) form.disablePolicy(policy)
    else form.enablePolicy(policy)
  }
  return (
    <div class="stack setting">
      <label class="line">
        <strong class="grow">{policyTexts[policy][0]}</strong>
        <input
          type="checkbox"
          role="switch"
          aria-checked={getRule().enabled}
          checked={getRule().enabled}
          onClick={togglePolicy}
        />
      </label>
      <div class="line wraps muted">
        {policyTexts[policy][1]}
        <NumberField label={t.daysLabel(policyTexts[policy][0])} unit={t.days} field={policy} form={form} />
        <For each={policy === 'archive' ? PRESET_DAYS : []}>
          {(days) => (
            <button type="button" class="chip" aria-pressed={getRule().days === days} onClick={() => setDays(days)}>
              {days}
            </button>
          )}
        </For>
        <span class="grow" />
        <Show when={preview.data?.items.length} fallback={<span class="small">{preview.data && t.matchCount(0)}</span>}>
          {(count) => (
            <button type="button" class="link small" onClick={showPreview}>
              {t.matchCount(count())}
            </button>
          )}
        </Show>
      </div>
      <Show when={policy === 'delete'}>
        <p class="muted">{t.deleteGraceHint}</p>
      </Show>
    </div>
  )
}
