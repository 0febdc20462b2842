import { createEffect, Show } from 'solid-js'
import type { ProjectGroup } from '../../../server/model/query.ts'
import { common, formatProjectName } from '../../i18n/common.ts'
import { formatBytes, shortenPath } from '../../i18n/format.ts'
import { IconButton } from '../../ui/IconButton.tsx'
import { ChevronRight, FolderOpen } from '../../ui/icons.tsx'
import { revealProject } from '../projects/reveal.ts'
import { collapsedProjects, type ListState } from './list-state.ts'
import { t } from './text.ts'

/** Selects the sessions that currently match the filters, in `project` or else in all projects. */
export function SelectMatchingCheckbox(props: { state: ListState; project?: string; count: number; label: string }) {
  const getSelectedCount = () => props.state.selectionCoverage().countsByProject.get(props.project) ?? 0
  const isAllSelected = () => getSelectedCount() > 0 && getSelectedCount() >= props.count
  let checkbox!: HTMLInputElement
  // A click toggles the checkbox before the selection updates, so every update sets both properties.
  createEffect(() =>
    Object.assign(checkbox, { checked: isAllSelected(), indeterminate: getSelectedCount() > 0 && !isAllSelected() }),
  )
  return (
    <input
      ref={checkbox}
      type="checkbox"
      aria-label={props.label}
      title={props.label}
      disabled={!props.count}
      onClick={() => props.state.selectMatching(!isAllSelected(), props.project)}
    />
  )
}

export const GroupRow = (props: { group: ProjectGroup; isDirectoryMissing: boolean; state: ListState }) => (
  <>
    <div role="gridcell" class="row-check">
      <SelectMatchingCheckbox
        state={props.state}
        project={props.group.id}
        count={props.group.count}
        label={t.select(formatProjectName(props.group))}
      />
    </div>
    <div role="rowheader" class="line grow">
      <button
        type="button"
        class="line group-name"
        aria-expanded={!collapsedProjects.has(props.group.id)}
        onClick={() => collapsedProjects.toggle(props.group.id)}
      >
        <span class="clip">{formatProjectName(props.group)}</span>
        <ChevronRight size={13} />
      </button>
      <Show when={props.group.path}>
        {(path) => (
          <>
            <span class="clip muted group-path" title={props.isDirectoryMissing ? t.directoryMissing : path()}>
              {shortenPath(path())}
            </span>
            <Show when={!props.isDirectoryMissing} fallback={<span class="badge">{t.directoryMissing}</span>}>
              <IconButton icon={FolderOpen} label={t.openDirectory} onClick={() => revealProject(props.group.id)} />
            </Show>
          </>
        )}
      </Show>
    </div>
    <div role="gridcell" class="muted number">
      {common.sessionCount(props.group.count)} · {formatBytes(props.group.bytes)}
    </div>
  </>
)
