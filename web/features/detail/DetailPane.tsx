import './detail.css'
import { createEffect, For, Match, on, Show, Switch } from 'solid-js'
import { CodedError } from '../../../server/model/error.ts'
import type { Action } from '../../../server/model/operation-table.ts'
import type { SessionDetail } from '../../../server/model/session.ts'
import { useSession } from '../../api/queries.ts'
import { common, formatTitle } from '../../i18n/common.ts'
import { getSessionOperations, getSessionState, type Operation } from '../../operations/registry.ts'
import { EmptyState, ErrorState, LoadingState } from '../../ui/EmptyState.tsx'
import { IconButton } from '../../ui/IconButton.tsx'
import { BookOpen, FileQuestion, X } from '../../ui/icons.tsx'
import { Badges } from '../sessions/Badges.tsx'
import { buildReaderHref, toSessionRef, type View } from '../sessions/view.ts'
import { openExportDialog } from '../transfer/open-dialogs.tsx'
import { DirectoryCallout } from './DirectoryCallout.tsx'
import { Metadata, RetentionCallouts, Statistics } from './Metadata.tsx'
import { Preview } from './Preview.tsx'
import { ProblemCallouts } from './Problems.tsx'
import { t } from './text.ts'

interface Props {
  view: View
  runAction(action: Action, ids: string[], options: { fromTrash: boolean }): void
  onClose(): void
}

const BUTTON_CLASSES = { primary: 'button primary', secondary: 'button', destructive: 'button danger' }

function ActionButtons(props: { session: SessionDetail; run: Props['runAction'] }) {
  const runAction = (action: Action) =>
    props.run(action, [props.session.id], { fromTrash: props.session.trashedAt !== null })
  const getOperations = () => getSessionOperations(props.session)
  const hasSecondaryButton = () => getOperations().some(({ variant }) => variant === 'secondary')
  // Beside a secondary button, a destructive one shows only its icon, to save width.
  const renderButton = ({ action, icon, text, variant }: Operation) => (
    <Show
      when={variant === 'destructive' && hasSecondaryButton() && icon}
      keyed
      fallback={
        <button type="button" class={BUTTON_CLASSES[variant]} onClick={() => runAction(action)}>
          {text.sessionButton}
        </button>
      }
    >
      {(buttonIcon) => (
        <IconButton
          class="button square danger"
          icon={buttonIcon}
          label={text.sessionButton}
          onClick={() => runAction(action)}
        />
      )}
    </Show>
  )
  return (
    <div class="line wraps detail-actions">
      <For each={getOperations().filter(({ variant }) => variant === 'primary')}>{renderButton}</For>
      <Show when={props.session.store}>
        <button
          type="button"
          class="button"
          onClick={() => openExportDialog([props.session.id], props.session.trashedAt !== null)}
        >
          {common.export}
        </button>
      </Show>
      <For each={getOperations().filter(({ variant }) => variant !== 'primary')}>{renderButton}</For>
    </div>
  )
}

export default function DetailPane(props: Props) {
  const detailQuery = useSession(() => toSessionRef(props.view))
  let scrollElement!: HTMLDivElement
  createEffect(
    on(
      () => detailQuery.data?.id,
      () => scrollElement.scrollTo({ top: 0 }),
    ),
  )
  const moveSession = (id: string) => props.runAction('move', [id], { fromTrash: false })
  const renderCloseButton = () => <IconButton icon={X} label={common.close} onClick={props.onClose} />
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: keyboard scrolling requires focus
    <div ref={scrollElement} class="stack detail-body" tabIndex={0}>
      <Switch fallback={<LoadingState />}>
        <Match when={detailQuery.error instanceof CodedError && detailQuery.error.status === 404}>
          <EmptyState icon={FileQuestion} title={t.notFound} text={props.view.session}>
            <button type="button" class="button" onClick={props.onClose}>
              {common.close}
            </button>
          </EmptyState>
        </Match>
        <Match when={detailQuery.data}>
          {(session) => (
            <>
              <div class="line detail-title">
                <h2 class="grow wrap" title={formatTitle(session())}>
                  {formatTitle(session())}
                </h2>
                <Show when={session().entries}>
                  <a
                    class="icon-button"
                    href={buildReaderHref(props.view)}
                    title={t.openReader}
                    aria-label={t.openReader}
                  >
                    <BookOpen size={16} />
                  </a>
                </Show>
                {renderCloseButton()}
              </div>
              <div class="line wraps detail-badges">
                <Badges session={session()} />
              </div>
              {/* `keyed` recreates the buttons, so that a click cannot span a change of session or state. */}
              <Show when={`${session().id} ${getSessionState(session())}`} keyed>
                <ActionButtons session={session()} run={props.runAction} />
              </Show>
              <RetentionCallouts session={session()} />
              <DirectoryCallout session={session()} onMove={() => moveSession(session().id)} />
              <ProblemCallouts
                session={session()}
                onRepair={() => props.runAction('repair', [session().id], { fromTrash: false })}
              />
              <Show when={props.view.at !== undefined && props.view.q}>
                <a class="callout info link" href={buildReaderHref(props.view)}>
                  {t.goToMatch} →
                </a>
              </Show>
              <Statistics session={session()} />
              <Metadata session={session()} view={props.view} onMove={() => moveSession(session().id)} />
              <Preview session={session()} view={props.view} />
            </>
          )}
        </Match>
        <Match when={detailQuery.error}>
          <ErrorState error={detailQuery.error} />
        </Match>
      </Switch>
    </div>
  )
}
