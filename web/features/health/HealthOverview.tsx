import { Match, Show, Switch } from 'solid-js'
import type { NoticeCode } from '../../../server/model/notice.ts'
import { status } from '../../api/server-events.ts'
import { Progress } from '../../operations/Feedback.tsx'
import { runOperation } from '../../operations/run-operation.tsx'
import { EmptyState } from '../../ui/EmptyState.tsx'
import { CircleCheck, CircleDashed, TriangleAlert } from '../../ui/icons.tsx'
import { t } from './diagnosis-text.ts'
import type { Health } from './health-query.ts'
import { ReleaseControl } from './ReleaseControl.tsx'
import { t as findingText } from './text.ts'

/** Notices which mean that part of the home was not scanned. */
const INCOMPLETE_SCAN_NOTICES: NoticeCode[] = [
  'store-unreadable',
  'store-unsupported',
  'store-unmounted',
  'config-unreadable',
  'schedules-unreadable',
  'indexer-failed',
  'registry-elsewhere',
]
const isScanIncomplete = () => status()?.notices.some(({ code }) => INCOMPLETE_SCAN_NOTICES.includes(code))

/** The status event can precede the report's refetch, so either may be the first to show a new log. */
function isDiagnosing({ diagnosis }: Health): boolean {
  const { done = 0, total = 0 } = status()?.diagnosisProgress ?? {}
  return diagnosis.diagnosing || done < total
}

const SuccessCallout = (props: { text: string }) => (
  <p class="callout line health-verdict success">
    <CircleCheck size={17} />
    {props.text}
  </p>
)

/** The overall result. It claims nothing about what is unchecked or still being checked. */
const Verdict = (props: { health: Health }) => (
  <Switch fallback={<EmptyState icon={CircleCheck} title={findingText.healthy} text={findingText.healthyHint} />}>
    <Match when={props.health.problemCount}>
      <Show when={!isScanIncomplete() && !props.health.fatalFindings.length && !props.health.refusedCount}>
        <SuccessCallout text={findingText.noneFatal} />
      </Show>
    </Match>
    <Match when={isDiagnosing(props.health)}>{null}</Match>
    <Match when={isScanIncomplete()}>
      <EmptyState icon={TriangleAlert} title={findingText.scanIncomplete} text={findingText.scanIncompleteHint} />
    </Match>
    <Match when={props.health.unchecked.length || props.health.directories.unchecked.length}>
      <p class="callout line health-verdict">
        <CircleDashed size={17} />
        {t.noneFound}
      </p>
    </Match>
    <Match when={props.health.beforeUpgrade.length}>
      <SuccessCallout text={t.healthyNow(props.health.diagnosis.release.value)} />
    </Match>
  </Switch>
)

/** The top of the Health screen: the home's release, the diagnosis progress, Repair all and the verdict. */
export const HealthOverview = (props: { health: Health }) => (
  <>
    <div class="card">
      <ReleaseControl release={props.health.diagnosis.release} />
      <Show when={isDiagnosing(props.health)}>
        <div class="stack diagnosis-progress">
          <strong role="status">{t.checking}</strong>
          <Progress {...(status()?.diagnosisProgress ?? { done: 0, total: 0 })} />
        </div>
      </Show>
      <Show when={props.health.repairableIds.length}>
        {(count) => (
          <div class="line health-row repair-all">
            <div class="stack tight grow">
              <strong>{t.needRepair(count())}</strong>
              <p class="muted small">{t.needRepairHint}</p>
            </div>
            <button
              type="button"
              class="button compact primary"
              onClick={() => runOperation({ action: 'repair', ids: props.health.repairableIds })}
            >
              {t.repairAll}
            </button>
          </div>
        )}
      </Show>
    </div>
    <Verdict health={props.health} />
  </>
)
