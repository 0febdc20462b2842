import { createSignal, Show } from 'solid-js'
import type { Overview } from '../../../server/model/query.ts'
import { api, readResponse } from '../../api/client.ts'
import { PlanDialog } from '../../operations/PlanDialog.tsx'
import { createPlanResource } from '../../operations/plan-resource.ts'
import { showToast } from '../../ui/toast.ts'
import { t } from './text.ts'

export function RemoveProjectDialog(props: {
  project: Overview['projects'][number]
  onRemoved(): void
  onClose(): void
}) {
  const { id, title, path, missing } = props.project
  const [trashesDirectory, setTrashesDirectory] = createSignal(false)
  const planResource = createPlanResource(trashesDirectory, (trashFolder) =>
    readResponse(api.projects.plans.$post({ json: { id, trashFolder } })),
  )
  return (
    <PlanDialog
      title={t.removeQuestion(title)}
      plan={planResource.plan()}
      stale={planResource.isStale()}
      error={planResource.error()}
      confirmLabel={t.confirmRemove}
      destructive
      getName={() => title}
      onApplied={([result]) => {
        if (result?.outcome !== 'done') return
        showToast({ text: t.removed(title) })
        props.onRemoved()
      }}
      onClose={props.onClose}
    >
      <p class="muted">{t.removeHint}</p>
      <Show when={!missing}>
        <label class="choice">
          <input
            type="checkbox"
            checked={trashesDirectory()}
            onChange={(event) => setTrashesDirectory(event.currentTarget.checked)}
          />
          <span class="wrap">
            {t.trashDirectory}
            <br />
            <code class="muted">{path}</code>
          </span>
        </label>
      </Show>
    </PlanDialog>
  )
}
