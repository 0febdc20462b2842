import './plan-dialog.css'
import { createEffect, createMemo, createSignal, type JSX, on, Show } from 'solid-js'
import { type ApplyResult, isPlanConfirmed, type Plan } from '../../server/model/plan.ts'
import { refetchAll } from '../api/client.ts'
import { watchProgress } from '../api/server-events.ts'
import { BridgeBanner } from '../app/Banners.tsx'
import { common } from '../i18n/common.ts'
import { Dialog } from '../ui/Dialog.tsx'
import { ConfirmationPhrase, selectPhrase } from './ConfirmationPhrase.tsx'
import { Alert, Progress } from './Feedback.tsx'
import { arePlansEqual, PlanDiff, type ReviewedPlan } from './PlanDiff.tsx'
import { OutcomeList, SkippedList } from './PlanLists.tsx'
import { applyPlan, collectDoneIds, isPlanExpired } from './plan-requests.ts'
import { findPlanSource } from './plan-resource.ts'
import { t } from './text.ts'

interface Props {
  title: string
  /** Undefined until the first plan arrives. */
  plan: Plan | undefined
  /** A replacement plan is loading, so this one must not be applied. */
  stale?: boolean
  error?: unknown
  /** `children` show the error of the planning, beside the input that caused it. */
  hidesPlanningError?: boolean
  /** `children` state why the plan skips its items. */
  hidesSkipped?: boolean
  /** Applies the plan as soon as it is ready. */
  appliesAtOnce?: boolean
  confirmLabel: string
  destructive?: boolean
  /** Moves the focus to the submit button when the first plan arrives. */
  focusesSubmit?: boolean
  /** The label of a checkbox that must be checked before the apply. */
  acknowledgement?: string
  /** For a plan that was applied before the dialog opened. */
  results?: ApplyResult[]
  getName(id: string): string
  children: JSX.Element
  extraButton?: JSX.Element
  /** Keeps the submit button enabled while there is no current plan, and is called in place of the apply. */
  onEarlySubmit?(): void
  /** Called after the apply. The dialog then closes only if every included item is `done`. */
  onApplied(results: ApplyResult[]): unknown
  onRetry?(ids: string[]): void
  onClose(): void
}

/** Reviews and applies a plan of any operation: skipped items, confirmation phrase, progress and outcomes. */
export function PlanDialog(props: Props) {
  const [typedPhrase, setTypedPhrase] = createSignal('')
  const [acknowledged, setAcknowledged] = createSignal(false)
  const [progress, setProgress] = createSignal<{ done: number; total: number }>()
  const [results, setResults] = createSignal(props.results)
  const [failure, setFailure] = createSignal<unknown>()
  const [expired, setExpired] = createSignal<ReviewedPlan>()
  const getPlanSource = () => findPlanSource(props.plan?.id)
  const getPlanningError = () => (props.hidesPlanningError ? undefined : (props.error ?? getPlanSource()?.error()))
  /** The expired plan and its replacement, once that has arrived. */
  const getRenewal = () => {
    const [reviewed, plan] = [expired(), props.plan]
    return reviewed && plan && plan.id !== reviewed.plan.id ? { expired: reviewed, plan } : undefined
  }
  const isReady = () =>
    Boolean(
      props.plan?.included.length &&
        isPlanConfirmed(props.plan, typedPhrase()) &&
        (!props.acknowledgement || acknowledged()) &&
        !props.stale &&
        !progress() &&
        !results(),
    )
  const acceptsEarlySubmit = () =>
    Boolean(props.onEarlySubmit && (!props.plan || props.stale) && !progress() && !results())
  const getRetryIds = () =>
    results()?.flatMap(({ id, outcome }) => (outcome !== 'done' && props.plan?.included.includes(id) ? id : [])) ?? []
  createEffect(
    on(
      () => props.plan?.included.length,
      () => setAcknowledged(false),
    ),
  )
  createEffect(
    on(
      () => props.plan,
      (plan, previous) => {
        if (!previous || plan === previous) return
        setFailure(undefined)
        if (!plan || previous !== expired()?.plan) return void setExpired(undefined)
        if (arePlansEqual(previous, plan)) return
        // The user confirmed the expired plan, not this one.
        setTypedPhrase('')
        setAcknowledged(false)
      },
    ),
  )

  const hasLoaded = createMemo((previous) => previous || (props.plan !== undefined && !props.stale), false)
  let submitButton: HTMLButtonElement | undefined
  // `autofocus` has no effect on a button that is disabled when the dialog opens, so the focus falls to Cancel.
  createEffect(
    on(hasLoaded, () => props.focusesSubmit && isReady() && !props.destructive && submitButton?.focus(), {
      defer: true,
    }),
  )

  createEffect(
    on(
      () => props.appliesAtOnce,
      (appliesAtOnce) => appliesAtOnce && applyCurrentPlan(),
    ),
  )

  function renewPlan(plan: Plan): void {
    setExpired({ plan, names: new Map(plan.included.map((id) => [id, props.getName(id)])) })
    getPlanSource()?.replan()
  }

  async function applyCurrentPlan(): Promise<void> {
    const { plan } = props
    if (!plan || !isReady()) return
    setFailure(undefined)
    setProgress({ done: 0, total: plan.included.length + plan.skipped.length })
    const stopWatching = watchProgress(plan.id, setProgress)
    try {
      const applyResults = await applyPlan(plan.id, typedPhrase())
      await Promise.all([props.onApplied(applyResults), refetchAll()])
      // A count would not do: the results of a repair also cover sessions that its dialog leaves out of `included`.
      if (collectDoneIds(applyResults).isSupersetOf(new Set(plan.included))) props.onClose()
      else setResults(applyResults)
    } catch (error) {
      if (isPlanExpired(error) && getPlanSource()) renewPlan(plan)
      else setFailure(error)
    }
    stopWatching()
    setProgress(undefined)
  }

  function retryItems(): void {
    props.onRetry?.(getRetryIds())
    setResults(undefined)
    setTypedPhrase('')
  }

  const buttons = (
    <>
      <Show when={!results() && !progress() && props.plan?.included.length}>{props.extraButton}</Show>
      <span class="grow" />
      <button type="button" class="button" disabled={Boolean(progress())} onClick={() => props.onClose()}>
        {results() || props.plan?.included.length === 0 ? common.close : common.cancel}
      </button>
      <Show when={getPlanningError() && getPlanSource()}>
        <button type="button" class="button" onClick={() => getPlanSource()?.replan()}>
          {common.retry}
        </button>
      </Show>
      <Show when={props.onRetry && getRetryIds().length}>
        <button type="button" class="button primary" onClick={retryItems}>
          {t.retryFailed(getRetryIds().length)}
        </button>
      </Show>
      <Show when={!results() && (props.plan?.included.length !== 0 || props.onEarlySubmit)}>
        <button
          ref={submitButton}
          type="submit"
          class={`button ${props.destructive ? 'destructive' : 'primary'}`}
          disabled={!isReady() && !acceptsEarlySubmit()}
          autofocus={!props.plan?.confirm}
        >
          {progress() ? t.working : props.confirmLabel}
        </button>
      </Show>
    </>
  )

  return (
    <Dialog
      title={results() ? t.outcome : props.title}
      busy={Boolean(progress())}
      buttons={buttons}
      onSubmit={() => (acceptsEarlySubmit() ? props.onEarlySubmit?.() : applyCurrentPlan())}
      onClose={props.onClose}
    >
      <Show when={!results()} fallback={<OutcomeList results={results() ?? []} getName={props.getName} />}>
        <fieldset class="stack" disabled={Boolean(progress())}>
          <Show when={getRenewal()}>{(renewal) => <PlanDiff {...renewal()} getName={props.getName} />}</Show>
          {props.children}
          <SkippedList skips={props.hidesSkipped ? [] : (props.plan?.skipped ?? [])} getName={props.getName} />
          <Show when={props.plan?.skipped.some(({ code }) => code === 'dsh-running')}>
            <BridgeBanner />
          </Show>
          <Show when={props.plan?.phrases}>
            {(phrases) => (
              <ConfirmationPhrase phrase={selectPhrase(phrases())} value={typedPhrase()} onInput={setTypedPhrase} />
            )}
          </Show>
          <Show when={props.acknowledgement}>
            <label class="choice">
              <input
                type="checkbox"
                checked={acknowledged()}
                onChange={(event) => setAcknowledged(event.currentTarget.checked)}
              />
              {props.acknowledgement}
            </label>
          </Show>
        </fieldset>
      </Show>
      <div class="stack plan-feedback">
        <Show when={progress()}>{(current) => <Progress {...current()} />}</Show>
        <Alert error={failure() ?? getPlanningError()} />
      </div>
    </Dialog>
  )
}
