import './move.css'
import { type JSX, Show } from 'solid-js'
import type { Plan } from '../../../server/model/plan.ts'
import { status } from '../../api/server-events.ts'
import { formatReason } from '../../i18n/server-text.ts'
import { t } from './text.ts'

/** Returns the text of the one reason for which `plan` skips everything, such as a running DSH. */
export function formatCommonReason(plan: Plan | undefined): string | undefined {
  const reasons = new Set(plan?.included.length === 0 ? plan.skipped.map(formatReason) : [])
  return reasons.size === 1 ? [...reasons][0] : undefined
}

interface Props<PlanType> {
  plan: PlanType | undefined
  placeholder: string
  /** Describes a plan that includes something. */
  children(plan: () => PlanType): JSX.Element
}

/**
 * Shows the resolved directory of `plan` above its description. It keeps its height without a plan, so that the
 * dialog's buttons do not move during a click.
 */
export function PlanSummary<PlanType extends Plan & { directory: string }>(props: Props<PlanType>) {
  return (
    <div class="stack tight callout move-summary" role="status">
      <Show when={props.plan} fallback={<p class="muted">{props.placeholder}</p>}>
        {(plan) => (
          <>
            <code>{plan().directory}</code>
            <Show
              when={plan().included.length}
              fallback={<p>{plan().skipped.length ? t.noneMovable : t.alreadyThere}</p>}
            >
              {props.children(plan)}
            </Show>
            <Show when={formatCommonReason(plan())}>{(reason) => <p class="plan-reason">{reason()}</p>}</Show>
          </>
        )}
      </Show>
      <Show when={status()?.dsh === 'connected'}>
        <p class="muted">{t.reloadDshPage}</p>
      </Show>
    </div>
  )
}
