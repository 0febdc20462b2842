import type { StoreKind } from './session.ts'

export type Translation<Text = string> = readonly [english: Text, chinese: Text]

/** Every session is in exactly one of these. The list `all` shows `active` and `archived` together. */
export type SessionState = 'active' | 'archived' | 'trash'

/** In every template, `subject` is a quoted title or a session count, and `size` is a formatted byte count. */
export interface OperationText {
  /** The button in the selection bar. */
  verb: Translation
  /** The dialog's title. */
  question: Translation<(subject: string) => string>
  /** The dialog's first paragraph. */
  consequence: Translation<(size: string) => string>
  toast: Translation<(subject: string, size: string) => string>
  /** The button of one session, in its row and in the detail pane. Default: `verb`. */
  sessionButton?: Translation
  /** The dialog's submit button. Default: `verb`. */
  confirmButton?: Translation
  /** Default: `verb`. */
  historyLabel?: Translation
  /** Appended to `toast` if a result is `pending`. */
  pendingSuffix?: Translation
}

export interface OperationShortcut {
  /** Key names as `useKeys` takes them. A shared key runs the first entry whose `states` match the target. */
  keys: readonly string[]
  /** The line in the shortcut help, if any. `description` defaults to `text.sessionButton`. */
  help?: { keyLabels: readonly string[]; description?: Translation }
}

export interface OperationDialogOptions {
  /** Offers `PlanRequest.subagents`, and requires a review if the plan includes an unselected subagent. */
  subagents?: boolean
  /** Offers `PlanRequest.archiveOpen`, with this label. */
  archiveOpen?: Translation<(sessionCount: number) => string>
  /** Offers to export the included sessions before the apply. */
  exportFirst?: boolean
}

/** How the page presents one session operation. Confirmation and undo are not here: each plan carries its own. */
export interface OperationEntry<IconName extends string = string> {
  text: OperationText
  /** The session states in which the page offers it. Default: `active` and `archived`. */
  states?: readonly SessionState[]
  /** Rows and the detail pane offer it only for sessions in these stores. The server needs a `checkSession`. Default: every session. */
  stores?: readonly StoreKind[]
  /**
   * The page offers it only for the sessions that `needsRepair` accepts, next to their issues instead of among the
   * other buttons.
   */
  requiresIssue?: boolean
  /** An export of `web/ui/icons.tsx`. Only an operation with an icon has a button in each row. */
  icon?: IconName
  /** The button style. In the detail pane, `primary` buttons come first. Default: `secondary`. */
  variant?: 'primary' | 'secondary' | 'destructive'
  /** The session moves into or out of the trash, or is deleted, so its open preview becomes invalid. */
  invalidatesPreview?: boolean
  shortcut?: OperationShortcut
  dialogOptions?: OperationDialogOptions
}
