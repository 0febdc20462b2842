import { useQuery } from '@tanstack/solid-query'
import { batch, createMemo, createSignal, Show } from 'solid-js'
import type { MovePlan } from '../../../server/model/move.ts'
import type { ApplyResult, PlanRequest, SessionPlan } from '../../../server/model/plan.ts'
import type { Project } from '../../../server/model/session.ts'
import { createSessionQuery, useOverview } from '../../api/queries.ts'
import { common, formatSessionCount, formatSubject } from '../../i18n/common.ts'
import { formatError } from '../../i18n/server-text.ts'
import { Alert } from '../Feedback.tsx'
import { PlanDialog } from '../PlanDialog.tsx'
import { createNameLookup, omitUnchanged, selectSessions } from '../plan-items.ts'
import { createSessionPlan } from '../plan-requests.ts'
import { getOperation } from '../registry.ts'
import type { SelectionContext } from '../selection.ts'
import { t as operationText } from '../text.ts'
import { DestinationPicker } from './DestinationPicker.tsx'
import { listDestinations } from './destinations.ts'
import { createDirectoryPlan } from './directory-plan.ts'
import { formatCommonReason, PlanSummary } from './PlanSummary.tsx'
import { t } from './text.ts'

interface Props {
  ids: string[]
  context?: SelectionContext
  /** Called after each apply. Resolves with the ids whose outcome is `done`. */
  onApplied(request: PlanRequest, plan: SessionPlan, results: ApplyResult[]): Promise<string[]>
  onClose(doneIds: string[]): void
}

/** Asks for the destination of the sessions `ids`, and applies their move. */
export function MoveDialog(props: Props) {
  const { text: moveText } = getOperation('move')
  const overviewQuery = useOverview(() => ({ state: 'all' }))
  // A query error is not shown: the title then has a count.
  const sessionQuery = useQuery(() => ({
    ...createSessionQuery({ id: props.ids[0] ?? '' }),
    enabled: props.ids.length === 1,
  }))
  // Copied once: a refetch must not change the option at `selectedIndex`.
  const projects = createMemo<Project[] | undefined>(
    (previous) =>
      previous ??
      overviewQuery.data?.projects
        .flatMap(({ id, title, path, missing }) => (missing ? [] : { id, title, path }))
        .sort((a, b) => a.title.localeCompare(b.title)),
  )
  const [text, setText] = createSignal('')
  const [selectedIndex, setSelectedIndex] = createSignal(-1)
  const options = createMemo(() => listDestinations(projects() ?? [], text()))
  const getDirectory = () => options()[selectedIndex()]?.directory ?? ''
  const doneIds: string[] = []
  const createRequest = (directory: string): PlanRequest => ({
    action: 'move',
    ids: [...new Set(props.ids).difference(new Set(doneIds))],
    directory,
  })
  const { plan, ...planning } = createDirectoryPlan(
    getDirectory,
    async (directory, signal) => omitUnchanged((await createSessionPlan(createRequest(directory), signal)) as MovePlan),
    () => false,
  )
  const hiddenCount = props.ids.filter((id) => props.context?.hiddenIds.has(id)).length

  const setChoice = (newText: string, index: number) =>
    batch(() => {
      planning.cancelSubmit()
      setText(newText)
      setSelectedIndex(index)
    })

  async function reportResults(results: ApplyResult[]): Promise<void> {
    const appliedPlan = plan()
    if (appliedPlan) doneIds.push(...(await props.onApplied(createRequest(getDirectory()), appliedPlan, results)))
  }

  function formatPlan(current: MovePlan): string {
    const subject = formatSessionCount(selectSessions(current))
    return current.project ? t.joinsProject(subject, current.project.title) : t.createsProject(subject)
  }

  return (
    <PlanDialog
      title={t.moveTitle(
        props.ids.length === 1 && sessionQuery.data
          ? formatSubject([sessionQuery.data])
          : common.sessionCount(props.ids.length),
      )}
      plan={plan()}
      stale={planning.isStale()}
      hidesPlanningError
      hidesSkipped={formatCommonReason(plan()) !== undefined}
      appliesAtOnce={planning.appliesAtOnce()}
      confirmLabel={moveText.confirmButton}
      getName={createNameLookup(plan)}
      onEarlySubmit={text().trim() || getDirectory() ? planning.queueSubmit : undefined}
      onApplied={reportResults}
      onRetry={planning.replan}
      onClose={() => props.onClose(doneIds)}
    >
      <DestinationPicker
        text={text()}
        error={planning.error() ? formatError(planning.error()) : undefined}
        options={options()}
        selectedIndex={selectedIndex()}
        onInput={(newText) => setChoice(newText, newText.trim() ? 0 : -1)}
        onSelect={(index) => setChoice(text(), index)}
      />
      <Alert error={overviewQuery.error} />
      <PlanSummary plan={plan()} placeholder={moveText.consequence('')}>
        {(current) => <p>{formatPlan(current())}</p>}
      </PlanSummary>
      <Show when={hiddenCount}>
        <p class="callout warn">{operationText.hiddenIncluded(hiddenCount)}</p>
      </Show>
    </PlanDialog>
  )
}
