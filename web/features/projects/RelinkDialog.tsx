import { useLocation, useNavigate } from '@solidjs/router'
import { batch, createSignal, onMount, Show } from 'solid-js'
import type { RelinkPlan } from '../../../server/model/move.ts'
import type { ApplyResult } from '../../../server/model/plan.ts'
import { api, readResponse, refetchAll } from '../../api/client.ts'
import { useOverview } from '../../api/queries.ts'
import { formatSessionCount } from '../../i18n/common.ts'
import { shortenPath } from '../../i18n/format.ts'
import { formatError } from '../../i18n/server-text.ts'
import { createDirectoryPlan } from '../../operations/move/directory-plan.ts'
import { formatCommonReason, PlanSummary } from '../../operations/move/PlanSummary.tsx'
import { t } from '../../operations/move/text.ts'
import { showMoveToast } from '../../operations/move/undo-move.ts'
import { PlanDialog } from '../../operations/PlanDialog.tsx'
import { createNameLookup, selectSessions } from '../../operations/plan-items.ts'
import { collectDoneIds } from '../../operations/plan-requests.ts'
import { DirectoryField } from '../../ui/DirectoryField.tsx'
import { openModal } from '../../ui/modal.ts'
import { useHealth } from '../health/health-query.ts'
import { t as listText } from '../sessions/text.ts'
import { buildListHref, useView } from '../sessions/view.ts'

interface RelinkTarget {
  id: string
  title: string
  path: string | null
  missing: boolean | null
}

function RelinkDialog(props: { project: RelinkTarget; onClose(): void }) {
  const { id, title, path, missing } = props.project
  const [location, navigate] = [useLocation(), useNavigate()]
  const { view, updateView } = useView()
  // A query error is not shown: the page then does not navigate to the resulting project.
  const overviewQuery = useOverview(() => ({ state: 'all' }))
  // If the old path is now a link, its target is the new directory.
  const linkTarget = useHealth().data?.directories.missingProjects.find((each) => each.id === id)?.linkTarget
  // A rename usually changes only the last segment, so the input starts with the old path. That is not planned.
  const [text, setText] = createSignal(shortenPath(linkTarget ?? path ?? ''))
  const [isDirty, setDirty] = createSignal(linkTarget !== undefined)
  const getMergeTarget = (current?: RelinkPlan) => (current?.project?.id === id ? undefined : current?.project)
  const { plan, ...planning } = createDirectoryPlan(
    () => (isDirty() && text().trim() ? text() : ''),
    async (directory, signal): Promise<RelinkPlan> => {
      const relinkPlan = await readResponse(
        api.projects.relink.$post({ json: { id, directory } }, { init: { signal } }),
      )
      return relinkPlan.directory === relinkPlan.previousDirectory ? { ...relinkPlan, included: [] } : relinkPlan
    },
    (current) => Boolean(getMergeTarget(current)),
  )
  let input!: HTMLInputElement
  onMount(() => input.select())

  const editText = (newText: string) =>
    batch(() => {
      planning.cancelSubmit()
      setDirty(true)
      setText(newText)
    })

  function queueSubmit(): void {
    setDirty(true)
    planning.queueSubmit()
  }

  /** Health stays open, because it may list more projects to relink. */
  function showProject(directory: string): void {
    const project = overviewQuery.data?.projects.find((each) => each.path === directory)?.id
    if (!project || location.pathname === '/health') return
    // Replaces the history entry of a project that a merge has removed.
    if (view().project === id) updateView({ project }, true)
    else navigate(buildListHref({ state: view().state === 'trash' ? 'active' : view().state, project }))
  }

  async function reportResults(results: ApplyResult[]): Promise<void> {
    const appliedPlan = plan()
    if (!appliedPlan || !collectDoneIds(results).size) return
    await refetchAll()
    showProject(appliedPlan.directory)
    const mergeTarget = getMergeTarget(appliedPlan)
    showMoveToast(
      appliedPlan.id,
      mergeTarget ? t.merged(title, mergeTarget.title) : t.relinked(title, shortenPath(appliedPlan.directory)),
    )
  }

  function formatPlan(current: RelinkPlan): string {
    const sessions = selectSessions(current)
    return sessions.length ? t.relinks(formatSessionCount(sessions)) : t.relinksEmpty
  }

  return (
    <PlanDialog
      title={t.relinkTitle(title)}
      plan={plan()}
      stale={planning.isStale()}
      hidesPlanningError
      hidesSkipped={formatCommonReason(plan()) !== undefined}
      appliesAtOnce={planning.appliesAtOnce()}
      confirmLabel={getMergeTarget(plan()) ? t.confirmMerge : t.confirmRelink}
      getName={createNameLookup(plan, title)}
      onEarlySubmit={text().trim() ? queueSubmit : undefined}
      onApplied={reportResults}
      onRetry={planning.replan}
      onClose={props.onClose}
    >
      <div class="stack tight">
        <h3>{t.previousDirectory}</h3>
        <p class="line wraps">
          <code class="wrap">{path}</code>
          <Show when={missing}>
            <span class="badge warn">{listText.directoryMissing}</span>
          </Show>
        </p>
      </div>
      <DirectoryField
        ref={input}
        label={t.newDirectory}
        value={text()}
        error={planning.error() ? formatError(planning.error()) : undefined}
        hint={t.newDirectoryHint}
        autofocus
        onInput={editText}
      />
      <PlanSummary plan={plan()} placeholder={t.relinkHint}>
        {(current) => (
          <>
            <p>{formatPlan(current())}</p>
            <Show when={getMergeTarget(current())}>
              {(project) => <p class="plan-reason">{t.merges(project().title)}</p>}
            </Show>
            <Show when={current().trashed}>{(count) => <p>{t.trashedFollow(count())}</p>}</Show>
            <Show when={current().skipped.length}>
              <p>{t.skippedStay}</p>
            </Show>
          </>
        )}
      </PlanSummary>
    </PlanDialog>
  )
}

/** Not lazy: until a dialog is open, the keys of a path that is typed at once would run shortcuts. */
export const openRelinkDialog = (project: RelinkTarget) =>
  openModal((close) => <RelinkDialog project={project} onClose={close} />)
