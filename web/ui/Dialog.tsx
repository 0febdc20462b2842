import './dialog.css'
import { createUniqueId, type JSX, onCleanup, onMount } from 'solid-js'
import { isComposing } from './keys.ts'

interface Props {
  title: string
  /** While true, Escape and Back do not close the dialog. */
  busy?: boolean
  buttons: JSX.Element
  children: JSX.Element
  onSubmit?(): void
  onClose(): void
}

/** A modal dialog that is open while the component is mounted. */
export function Dialog(props: Props) {
  const titleId = createUniqueId()
  const previousFocus = document.activeElement as HTMLElement | null
  let dialog!: HTMLDialogElement
  /** True while the pressed key is part of an IME composition. */
  let isComposingKey = false
  const onKeyEvent = (event: KeyboardEvent) => {
    isComposingKey = event.type === 'keydown' && isComposing(event)
  }
  const listenerController = new AbortController()
  const { signal } = listenerController
  // Browsers let a page prevent only one consecutive `cancel` event, but `keydown` can always be prevented. Its target
  // is outside the dialog once the focused control is disabled.
  addEventListener('keydown', (event) => event.key === 'Escape' && props.busy && event.preventDefault(), { signal })
  // Back or Forward changes the screen that the dialog belongs to.
  addEventListener('popstate', () => props.busy || dialog.close(), { signal })
  onCleanup(() => listenerController.abort())
  onMount(() => dialog.showModal())
  onCleanup(() => queueMicrotask(() => previousFocus?.focus({ preventScroll: true })))
  return (
    <dialog
      ref={dialog}
      class="dialog"
      aria-labelledby={titleId}
      onKeyDown={onKeyEvent}
      onKeyUp={onKeyEvent}
      onPointerDown={() => {
        isComposingKey = false
      }}
      onCancel={(event) => (isComposingKey || props.busy) && event.preventDefault()}
      onClose={() => props.onClose()}
    >
      <form
        onSubmit={(event) => {
          event.preventDefault()
          if (!isComposingKey) props.onSubmit?.()
        }}
      >
        <h2 id={titleId}>{props.title}</h2>
        <div class="dialog-body stack">{props.children}</div>
        <div class="dialog-buttons">{props.buttons}</div>
      </form>
    </dialog>
  )
}
