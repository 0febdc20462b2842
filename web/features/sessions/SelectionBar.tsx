import { For, Show } from 'solid-js'
import { common } from '../../i18n/common.ts'
import { formatBytes } from '../../i18n/format.ts'
import { getSelectionOperations } from '../../operations/registry.ts'
import { IconButton } from '../../ui/IconButton.tsx'
import { X } from '../../ui/icons.tsx'
import { openExportDialog } from '../transfer/open-dialogs.tsx'
import type { Cursor } from './cursor.ts'
import type { ListState } from './list-state.ts'
import { t } from './text.ts'

export function SelectionBar(props: { state: ListState; cursor: Cursor }) {
  const { selection, selectionBytes, selectionNeedsRepair, selectionCoverage, query } = props.state
  return (
    <Show when={selection().bytesById().size}>
      {(count) => (
        <div class="selection-dock">
          <section class="floating selection-bar" aria-label={t.selection}>
            <span class="number">
              <strong>{t.selected(count())}</strong>
              <span class="muted">
                <Show when={selectionCoverage().hiddenIds.length}>
                  {' · '}
                  <button
                    type="button"
                    title={t.deselectHidden}
                    onClick={() => selection().deselect(selectionCoverage().hiddenIds)}
                  >
                    {t.hidden(selectionCoverage().hiddenIds.length)}
                  </button>
                </Show>
                {` · ${formatBytes(selectionBytes())}`}
              </span>
            </span>
            <span class="button-group">
              <button type="button" onClick={() => openExportDialog(selection().getIds(), query().state === 'trash')}>
                {common.export}
              </button>
              <For
                each={getSelectionOperations(query().state).filter(
                  ({ requiresIssue }) => !requiresIssue || selectionNeedsRepair(),
                )}
              >
                {({ action, text, variant }) => (
                  <button
                    type="button"
                    classList={{ danger: variant === 'destructive' }}
                    onClick={() => props.cursor.runOnSelection(action)}
                  >
                    {text.verb}
                  </button>
                )}
              </For>
              <IconButton icon={X} label={t.clearSelection} onClick={() => selection().clear()} />
            </span>
          </section>
        </div>
      )}
    </Show>
  )
}
