import './projects.css'
import { useNavigate } from '@solidjs/router'
import { Show } from 'solid-js'
import type { Overview } from '../../../server/model/query.ts'
import { formatProjectName } from '../../i18n/common.ts'
import { shortenPath } from '../../i18n/format.ts'
import { t as moveText } from '../../operations/move/text.ts'
import { runOperationOnMatches } from '../../operations/run-operation.tsx'
import { IconButton } from '../../ui/IconButton.tsx'
import { X } from '../../ui/icons.tsx'
import { openModal } from '../../ui/modal.ts'
import { t as listText } from '../sessions/text.ts'
import { buildListHref, type View } from '../sessions/view.ts'
import { openBackupDialog } from '../transfer/open-dialogs.tsx'
import { t as transferText } from '../transfer/text.ts'
import { openRelinkDialog } from './RelinkDialog.tsx'
import { RemoveProjectDialog } from './RemoveProjectDialog.tsx'
import { revealProject } from './reveal.ts'
import { t } from './text.ts'

/** Actions on all of a project's sessions in `view.state`. They ignore the other filters. */
export default function ProjectBar(props: { project: Overview['projects'][number]; view: View }) {
  const navigate = useNavigate()
  const clearProjectFilter = () => navigate(buildListHref({ ...props.view, project: undefined }))
  const relinkProject = () => openRelinkDialog({ ...props.project })
  function openRemoveDialog(): void {
    const project = { ...props.project }
    const allProjectsHref = buildListHref({ ...props.view, project: undefined })
    openModal((close) => (
      <RemoveProjectDialog project={project} onRemoved={() => navigate(allProjectsHref)} onClose={close} />
    ))
  }
  return (
    <div class="stack project-head">
      <div class="line">
        <h2 class="clip">{formatProjectName(props.project)}</h2>
        <span class="muted clip">{props.project.path ? shortenPath(props.project.path) : t.unregisteredHint}</span>
        <Show when={props.project.missing}>
          <span class="badge warn">{listText.directoryMissing}</span>
          <button type="button" class="button compact primary" onClick={relinkProject}>
            {moveText.relink}
          </button>
        </Show>
        <span class="grow" />
        <IconButton icon={X} label={listText.allProjects} onClick={clearProjectFilter} />
      </div>
      <Show when={props.view.state !== 'trash'}>
        <div class="line wraps">
          <Show when={props.view.state !== 'archived'}>
            <button
              type="button"
              class="button compact"
              disabled={!props.project.count}
              onClick={() => runOperationOnMatches('archive', { state: 'active', project: props.project.id })}
            >
              {t.archiveAll}
            </button>
          </Show>
          <button
            type="button"
            class="button compact"
            disabled={!props.project.count}
            onClick={() => runOperationOnMatches('trash', { state: props.view.state, project: props.project.id })}
          >
            {t.trashAll}
          </button>
          <button type="button" class="button compact" onClick={() => openBackupDialog({ ...props.project })}>
            {transferText.backUpProject}
          </button>
          <Show when={props.project.path && !props.project.missing}>
            <button type="button" class="button compact" onClick={() => revealProject(props.project.id)}>
              {listText.openDirectory}
            </button>
            <button type="button" class="button compact" onClick={relinkProject}>
              {moveText.relink}
            </button>
          </Show>
          <Show when={props.project.path}>
            <button type="button" class="button compact danger" onClick={openRemoveDialog}>
              {t.remove}
            </button>
          </Show>
        </div>
      </Show>
    </div>
  )
}
