import './toaster.css'
import { Show } from 'solid-js'
import { common } from '../i18n/common.ts'
import { IconButton } from '../ui/IconButton.tsx'
import { X } from '../ui/icons.tsx'
import { showToast, toast, undoLastChange } from '../ui/toast.ts'
import { t } from './text.ts'

export const Toaster = () => (
  <div class="toaster" role="status">
    {/* `keyed` recreates the buttons, so that a click that starts on one toast cannot activate the next. */}
    <Show when={toast()} keyed>
      {(currentToast) => (
        <div class="floating toast">
          <span class="wrap">{currentToast.text}</span>
          <Show when={currentToast.showDetails}>
            <button type="button" onClick={() => currentToast.showDetails?.()}>
              {t.details}
            </button>
          </Show>
          <Show when={currentToast.undo}>
            <button type="button" class="accent" onClick={undoLastChange}>
              {common.undo}
            </button>
          </Show>
          <Show when={currentToast.redo}>
            <button
              type="button"
              class="accent"
              onClick={() => {
                showToast()
                currentToast.redo?.()
              }}
            >
              {t.redo}
            </button>
          </Show>
          <IconButton icon={X} label={common.close} onClick={() => showToast()} />
        </div>
      )}
    </Show>
  </div>
)
