let isPointerDown = false
function recordPointerDown({ button, target }: PointerEvent): void {
  // A native menu, from a `select` or the secondary button, can consume the `pointerup`.
  isPointerDown = button === 0 && !(target instanceof HTMLSelectElement)
}

addEventListener('pointerdown', recordPointerDown, true)
for (const type of ['pointerup', 'pointercancel']) addEventListener(type, () => (isPointerDown = false), true)

/** Resolves once a click in progress has been dispatched. A modal dialog opened earlier would block that click. */
export function waitForClickEnd(): Promise<void> {
  return new Promise((resolve) => {
    const controller = new AbortController()
    const onPointerEnd = () => {
      controller.abort()
      setTimeout(resolve)
    }
    if (!isPointerDown) return onPointerEnd()
    for (const type of ['pointerup', 'pointercancel'])
      addEventListener(type, onPointerEnd, { signal: controller.signal })
  })
}
