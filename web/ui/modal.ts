import { createSignal, type JSX } from 'solid-js'

const [modals, setModals] = createSignal<(() => JSX.Element)[]>([])

export { modals }

/** Pushes a dialog onto the modal stack. Callable from outside a component. */
export function openModal(render: (close: () => void) => JSX.Element): void {
  const modal = () => render(() => setModals((openModals) => openModals.filter((other) => other !== modal)))
  setModals((openModals) => [...openModals, modal])
}
