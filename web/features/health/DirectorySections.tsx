/** The projects and sessions that a relink or a move would put back in DSH's list. */
import { createUniqueId, type JSX, Show } from 'solid-js'
import type { DirectoryReport } from '../../../server/model/health.ts'
import { UNREGISTERED_PROJECT_ID } from '../../../server/model/session.ts'
import { common } from '../../i18n/common.ts'
import { shortenPath } from '../../i18n/format.ts'
import { t as moveText } from '../../operations/move/text.ts'
import { getOperation } from '../../operations/registry.ts'
import { runOperation } from '../../operations/run-operation.tsx'
import { TriangleAlert } from '../../ui/icons.tsx'
import { Section } from '../../ui/Page.tsx'
import { openRelinkDialog } from '../projects/RelinkDialog.tsx'
import { buildListHref } from '../sessions/view.ts'
import { t } from './directory-text.ts'
import { ExpandableList } from './ExpandableList.tsx'

const INITIAL_ITEM_LIMIT = 5

interface ItemProps {
  title: string
  path: string
  sessionCount: number
  href: string
  buttonLabel: string
  onClick(): void
  /** Adds a Relink button. */
  onRelink?(): void
}

function DirectoryItem(props: ItemProps) {
  const titleId = createUniqueId()
  return (
    <li class="line finding">
      <TriangleAlert size={17} />
      <div class="stack tight grow" id={titleId}>
        <p class="wrap">
          <strong>{props.title}</strong>{' '}
          <a class="link small number" href={props.href}>
            {common.sessionCount(props.sessionCount)}
          </a>
        </p>
        <code class="muted wrap">{shortenPath(props.path)}</code>
      </div>
      <div class="line health-actions">
        <Show when={props.onRelink}>
          <button type="button" class="button compact" aria-describedby={titleId} onClick={() => props.onRelink?.()}>
            {moveText.relink}
          </button>
        </Show>
        <button type="button" class="button compact clipped" aria-describedby={titleId} onClick={() => props.onClick()}>
          <span class="clip">{props.buttonLabel}</span>
        </button>
      </div>
    </li>
  )
}

const DirectorySection = <Item extends { id: string }>(props: {
  listId: string
  title: string
  hint: string
  items: Item[]
  children(item: () => Item): JSX.Element
}) => (
  <Show when={props.items.length}>
    <Section title={props.title}>
      <p class="muted small">{props.hint}</p>
      <ExpandableList listId={props.listId} class="card" items={props.items} initialLimit={INITIAL_ITEM_LIMIT}>
        {props.children}
      </ExpandableList>
    </Section>
  </Show>
)

const buildUnregisteredHref = ([session]: string[]) =>
  buildListHref({ state: 'all', project: UNREGISTERED_PROJECT_ID, session })

export const DirectorySections = (props: { report: DirectoryReport }) => (
  <>
    <DirectorySection
      listId="missingProjects"
      title={t.missingProjects}
      hint={t.missingProjectsHint}
      items={props.report.missingProjects}
    >
      {(project) => (
        <DirectoryItem
          title={project().title}
          path={project().path}
          sessionCount={project().count}
          href={buildListHref({ state: 'all', project: project().id })}
          buttonLabel={moveText.relink}
          onClick={() => openRelinkDialog({ ...project(), missing: true })}
        />
      )}
    </DirectorySection>
    <DirectorySection
      listId="unregistered"
      title={t.unregistered}
      hint={t.unregisteredHint}
      items={[
        ...props.report.adoptable,
        ...props.report.missingDirectories.map((group) => ({ ...group, id: group.path, title: undefined })),
      ]}
    >
      {(group) => {
        const getProjectTitle = () => group().title
        const isAdoptable = () => getProjectTitle() !== undefined
        // After a rename, DSH may recreate the old directory, empty, and drop its sessions from the project.
        const relinkProject = () => openRelinkDialog({ ...group(), title: getProjectTitle() ?? '', missing: false })
        return (
          <DirectoryItem
            title={isAdoptable() ? t.adoptable : t.missingDirectory}
            path={group().path}
            sessionCount={group().ids.length}
            href={buildUnregisteredHref(group().ids)}
            onRelink={isAdoptable() ? relinkProject : undefined}
            buttonLabel={
              isAdoptable() ? moveText.addToProject(getProjectTitle() ?? '') : getOperation('move').text.verb
            }
            onClick={() =>
              runOperation({ action: 'move', ids: group().ids, directory: isAdoptable() ? group().path : undefined })
            }
          />
        )
      }}
    </DirectorySection>
    <DirectorySection
      listId="uncheckedDirectories"
      title={t.unchecked}
      hint={t.uncheckedHint}
      items={props.report.unchecked.map((path) => ({ id: path }))}
    >
      {(directory) => (
        <li>
          <code class="wrap">{shortenPath(directory().id)}</code>
        </li>
      )}
    </DirectorySection>
  </>
)
