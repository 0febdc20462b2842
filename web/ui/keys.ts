import { onCleanup } from 'solid-js'

/** Safari fires `compositionend` before the final `keydown`, which only `keyCode` 229 identifies as IME input. */
export const isComposing = (event: KeyboardEvent) => event.isComposing || event.keyCode === 229

function getKeyName({ key, ctrlKey, metaKey, shiftKey }: KeyboardEvent): string {
  const isSymbol = key.length === 1 && key.toLowerCase() === key.toUpperCase()
  return `${ctrlKey || metaKey ? 'mod+' : ''}${shiftKey && !isSymbol ? 'shift+' : ''}${key.toLowerCase()}`
}

/** Keys that activate a focused button or link, and so take precedence over shortcuts. */
const ACTIVATION_KEYS = ['enter', ' ']
/** Only navigation keys auto-repeat, so that holding a key cannot run an operation on several sessions. */
const REPEATABLE_KEY_PATTERN = /^(shift\+)?(j|k|arrow\w+|page\w+)$/

/**
 * Registers keyboard shortcuts until the component unmounts. They are inactive in dialogs and form fields. A key of
 * `bindings` may list several key names, separated by `|`.
 */
export function useKeys(bindings: Record<string, () => unknown>): void {
  const handlersByKey = new Map(
    Object.entries(bindings).flatMap(([names, handler]) => names.split('|').map((name) => [name, handler] as const)),
  )
  const onKeyDown = (event: KeyboardEvent) => {
    const name = getKeyName(event)
    const target = event.target as Element
    if (event.defaultPrevented || event.altKey || isComposing(event) || document.querySelector('dialog[open]')) return
    if (target.closest('input:not([type=checkbox]), select, textarea')) return
    if (ACTIVATION_KEYS.includes(name) && target.closest('a, button, input, summary')) return
    if (event.repeat && !REPEATABLE_KEY_PATTERN.test(name)) return
    // A handler that returns false keeps the browser's default action.
    if (handlersByKey.has(name) && handlersByKey.get(name)?.() !== false) event.preventDefault()
  }
  document.addEventListener('keydown', onKeyDown)
  onCleanup(() => document.removeEventListener('keydown', onKeyDown))
}
