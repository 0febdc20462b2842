import { createMemo, onMount, Show } from 'solid-js'
import type { Plan } from '../../server/model/plan.ts'
import { formatBytes } from '../i18n/format.ts'
import { ScrollList } from './PlanLists.tsx'
import { t } from './text.ts'

/** A plan that the user reviewed, with the names of its items, which a later plan may not contain. */
export interface ReviewedPlan {
  plan: Plan
  names: Map<string, string>
}

export const arePlansEqual = (a: Plan, b: Plan) => JSON.stringify({ ...a, id: '' }) === JSON.stringify({ ...b, id: '' })

/** Reports that `plan` replaced `expired`, and lists their differences. */
export function PlanDiff(props: { expired: ReviewedPlan; plan: Plan; getName(id: string): string }) {
  const changes = createMemo(() => {
    const [before, after] = [new Set(props.expired.plan.included), new Set(props.plan.included)]
    return [
      ...[...after.difference(before)].map((id) => ({ name: props.getName(id), isAdded: true })),
      ...[...before.difference(after)].map((id) => ({ name: props.expired.names.get(id), isAdded: false })),
    ]
  })
  const isEqual = () => arePlansEqual(props.expired.plan, props.plan)
  const getByteDifference = () => props.plan.bytes - props.expired.plan.bytes
  let element!: HTMLDivElement
  // In a short viewport, the dialog has scrolled down to the confirmation phrase.
  onMount(() => element.scrollIntoView({ block: 'nearest' }))
  return (
    <div ref={element} class={`stack plan-callout callout ${isEqual() ? 'info' : 'warn'}`} role="alert">
      <p>
        {t.expired}
        {isEqual() ? t.samePlan : changes().length || getByteDifference() ? t.differentPlan : t.differentDetails}
      </p>
      <ScrollList label={t.differences} items={changes()}>
        {({ name, isAdded }) => (
          <div class="line">
            <span class="clip grow">{name}</span>
            <span class="badge" classList={{ warn: isAdded }}>
              {isAdded ? t.added : t.removed}
            </span>
          </div>
        )}
      </ScrollList>
      <Show when={getByteDifference()}>
        {(difference) => (
          <p>
            {(difference() > 0 ? t.larger : t.smaller)(
              formatBytes(props.plan.bytes),
              formatBytes(Math.abs(difference())),
            )}
          </p>
        )}
      </Show>
    </div>
  )
}
