import './detail.css'
import { createMemo, For, Show } from 'solid-js'
import type { Fault } from '../../../server/model/diagnosis.ts'
import { isLaterRelease } from '../../../server/model/diagnosis-report.ts'
import { isSameDamage, needsRepair } from '../../../server/model/repairable.ts'
import type { SessionDetail } from '../../../server/model/session.ts'
import { status } from '../../api/server-events.ts'
import { formatIssue, formatMessage } from '../../i18n/server-text.ts'
import { getOperation } from '../../operations/registry.ts'
import { Wrench } from '../../ui/icons.tsx'
import { t } from './text.ts'

const MAX_LISTED_CAUSES = 4

const listFaults = ({ diagnosis }: SessionDetail, predicate: (fault: Fault) => boolean) =>
  diagnosis?.faults.filter(predicate) ?? []

/** Shows the session's issues, what the diagnosis adds to them, and the repair button. */
export function ProblemCallouts(props: { session: SessionDetail; onRepair(): void }) {
  const homeRelease = createMemo(() => status()?.release.value)
  /** An issue names only the first cause. */
  const isStatedByIssue = ({ kind, cause }: Fault) =>
    props.session.issues.some(
      ({ code, params }) => isSameDamage(code, kind) || JSON.stringify(params?.cause) === JSON.stringify(cause),
    )
  const getOtherCauses = () =>
    listFaults(
      props.session,
      (fault) => fault.releases.some((release) => release === homeRelease()) && !isStatedByIssue(fault),
    ).map(({ cause }) => formatMessage(cause))
  const getLaterFault = () => {
    const release = homeRelease()
    if (!release || props.session.trashedAt !== null || needsRepair(props.session)) return undefined
    return listFaults(props.session, ({ releases }) => releases.every((other) => isLaterRelease(other, release)))[0]
  }
  return (
    <>
      <Show when={props.session.issues.length}>
        <div class="stack tight callout warn problems">
          <For each={props.session.issues}>{(issue) => <p>{formatIssue(issue)}</p>}</For>
          <For each={getOtherCauses().slice(0, MAX_LISTED_CAUSES)}>{(cause) => <p>{t.otherCause(cause)}</p>}</For>
          <Show when={getOtherCauses().length > MAX_LISTED_CAUSES}>
            <p>{t.moreCauses(getOtherCauses().length - MAX_LISTED_CAUSES)}</p>
          </Show>
          <Show when={needsRepair(props.session)}>
            <button type="button" class="button compact primary" onClick={() => props.onRepair()}>
              <Wrench size={14} />
              {getOperation('repair').text.sessionButton}
            </button>
          </Show>
        </div>
      </Show>
      <Show when={props.session.diagnosis?.unchecked}>
        {(cause) => <p class="callout muted">{t.unchecked(formatMessage(cause()))}</p>}
      </Show>
      <Show when={getLaterFault()}>
        {(fault) => (
          <p class="muted small wrap later-fault">
            {t.laterFault(fault().releases[0] ?? '', formatMessage(fault().cause))}{' '}
            <a class="link number" href="/health">
              {t.beforeUpgrade} →
            </a>
          </p>
        )}
      </Show>
    </>
  )
}
