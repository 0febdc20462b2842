import './repair.css'
import { Show } from 'solid-js'
import { DSH_RELEASES, type DshRelease } from '../../../server/model/diagnosis.ts'
import { isLaterRelease } from '../../../server/model/diagnosis-report.ts'
import type { PlanRequest } from '../../../server/model/plan.ts'
import { Select } from '../../ui/Select.tsx'
import { t } from './text.ts'

/** Edits `dshVersion` and `preserveHomeRelease` of `request`. */
export function TargetControls(props: {
  request: PlanRequest
  homeRelease: DshRelease
  onChange(request: PlanRequest): void
}) {
  const getRelease = () => DSH_RELEASES.find((release) => release === props.request.dshVersion) ?? props.homeRelease
  return (
    <div class="line wraps repair-target">
      <span aria-hidden="true">{t.target}</span>
      <Select
        class="button compact"
        label={t.target}
        value={getRelease()}
        options={DSH_RELEASES.map((release): [DshRelease, string] => [
          release,
          release === props.homeRelease ? t.homeRelease(release) : `DSH ${release}`,
        ])}
        onChange={(dshVersion) =>
          props.onChange({
            ...props.request,
            dshVersion,
            preserveHomeRelease: props.request.preserveHomeRelease ?? true,
          })
        }
      />
      <Show when={isLaterRelease(getRelease(), props.homeRelease)}>
        <label class="choice">
          <input
            type="checkbox"
            checked={props.request.preserveHomeRelease}
            onChange={({ currentTarget }) =>
              props.onChange({ ...props.request, preserveHomeRelease: currentTarget.checked })
            }
          />
          {t.preserve(props.homeRelease)}
        </label>
      </Show>
    </div>
  )
}
