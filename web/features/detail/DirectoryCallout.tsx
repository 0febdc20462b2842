import { Match, type ParentProps, Switch } from 'solid-js'
import type { SessionDetail } from '../../../server/model/session.ts'
import { t as moveText } from '../../operations/move/text.ts'
import { getOperation, isMovable } from '../../operations/registry.ts'
import { runOperation } from '../../operations/run-operation.tsx'
import { useHealth } from '../health/health-query.ts'
import { openRelinkDialog } from '../projects/RelinkDialog.tsx'
import { t } from './text.ts'

const ActionCallout = (
  props: ParentProps<{ tone: 'info' | 'warn'; text: string; buttonLabel: string; onClick(): void }>,
) => (
  <div class={`stack tight callout directory-callout ${props.tone}`}>
    <p>{props.text}</p>
    <div class="line wraps">
      <button type="button" class="button compact primary clipped" onClick={() => props.onClick()}>
        <span class="clip">{props.buttonLabel}</span>
      </button>
      {props.children}
    </div>
  </div>
)

/** Says why DSH does not list `session` under a project, and offers the operation that fixes it. */
export function DirectoryCallout(props: { session: SessionDetail; onMove(): void }) {
  // A query error is not shown: Health reports it.
  const healthQuery = useHealth()
  const getMissingProject = () =>
    props.session.trashedAt === null &&
    healthQuery.data?.directories.missingProjects.find(({ id }) => id === props.session.project)
  return (
    <Switch>
      <Match when={getMissingProject()}>
        {(project) => (
          <ActionCallout
            tone="warn"
            text={t.projectMissing(project().title)}
            buttonLabel={moveText.relink}
            onClick={() => openRelinkDialog({ ...project(), missing: true })}
          />
        )}
      </Match>
      <Match when={!isMovable(props.session)}>{null}</Match>
      <Match when={props.session.directory.project}>
        {(project) => (
          <ActionCallout
            tone="info"
            text={t.adoptable(project().title)}
            buttonLabel={moveText.addToProject(project().title)}
            onClick={() => runOperation({ action: 'move', ids: [props.session.id], directory: project().path ?? '' })}
          >
            {/* After a rename, DSH may recreate the old directory, empty, and drop its sessions from the project. */}
            <button
              type="button"
              class="button compact"
              onClick={() => openRelinkDialog({ ...project(), missing: false })}
            >
              {moveText.relink}
            </button>
          </ActionCallout>
        )}
      </Match>
      <Match when={props.session.directory.missing}>
        <ActionCallout
          tone="warn"
          text={t.directoryMissing}
          buttonLabel={getOperation('move').text.verb}
          onClick={props.onMove}
        />
      </Match>
    </Switch>
  )
}
