import { createSignal } from 'solid-js'
import { formatError } from '../i18n/server-text.ts'

interface Toast {
  text: string
  undo?(): unknown
  redo?(): unknown
  showDetails?(): unknown
  /** Reports an undo that has no `redo`. Earlier changes can still be undone. */
  isUndoReport?: boolean
}

const TOAST_DURATION_MS = 10_000
const [toast, setToast] = createSignal<Toast>()

export { toast }

let dismissTimer: ReturnType<typeof setTimeout> | undefined
/** Keeps undo callbacks for the keyboard shortcut after their toasts close. A toast without undo or redo clears it. */
let undoStack: Toast['undo'][] = []

export function showToast(newToast?: Toast): void {
  clearTimeout(dismissTimer)
  setToast(newToast)
  if (!newToast) return
  if (!newToast.redo && !newToast.isUndoReport) undoStack = newToast.undo ? [...undoStack, newToast.undo] : []
  dismissTimer = setTimeout(() => setToast(), TOAST_DURATION_MS)
}

export const showErrorToast = (error: unknown) => showToast({ text: formatError(error) })

export function undoLastChange(): void {
  const undo = undoStack.pop()
  if (undo) showToast()
  undo?.()
}
