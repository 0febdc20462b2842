/**
 * Suppresses accidental repeated activation. A click can replace the element under the pointer, and Enter can move the
 * focus: the next row moves up, Undo becomes Redo, or a dialog opens. The second click of a double-click, or the
 * auto-repeat of a held key, must not activate the new element.
 */

/** Controls for which every activation makes a change. `data-repeatable` exempts one, such as a pagination button. */
const SINGLE_ACTIVATION_SELECTOR = ':is(button, [role=switch]):not([data-repeatable])'

function findControl(target: EventTarget | null): Element | null {
  const control =
    target instanceof Element ? target.closest('a, button, input, label, summary, [role=row], [role=option]') : null
  return control instanceof HTMLLabelElement ? control.control : control
}

export function ignoreRepeatedInput(): void {
  let firstControl: Element | null = null
  function filterClick(event: MouseEvent): void {
    const control = findControl(event.target)
    // `detail` is the browser's click count, and 0 for a click from the keyboard or a script.
    if (event.detail === 1) firstControl = control
    if (event.detail <= 1 || !control) return
    if (control === firstControl && !control.matches(SINGLE_ACTIVATION_SELECTOR)) return
    event.preventDefault()
    event.stopPropagation()
  }
  /** Keeps the focus in the input of a dialog that the first click opened. */
  function filterMouseDown(event: MouseEvent): void {
    const openedDialog = event.detail > 1 ? document.activeElement?.closest('dialog') : null
    if (openedDialog && firstControl && !openedDialog.contains(firstControl)) event.preventDefault()
  }
  function filterKey(event: KeyboardEvent): void {
    const isActivation = event.key === 'Enter' || (event.key === ' ' && findControl(event.target)?.matches('button'))
    if (!event.repeat || !isActivation || findControl(event.target)?.matches('[data-repeatable]')) return
    event.preventDefault()
    event.stopPropagation()
  }
  addEventListener('click', filterClick, true)
  addEventListener('mousedown', filterMouseDown, true)
  addEventListener('keydown', filterKey, true)
}
