/** The operation table as the page uses it: defaults applied, icons resolved, and text in the current language. */
import type { OperationEntry, SessionState } from '../../server/model/operation-entry.ts'
import { ACTIONS, type Action, OPERATION_TABLE } from '../../server/model/operation-table.ts'
import type { StateFilter } from '../../server/model/query.ts'
import type { Session } from '../../server/model/session.ts'
import { defineTexts } from '../i18n/language.ts'
import * as icons from '../ui/icons.tsx'

/** This annotation type-checks the table's icon names. */
const entries: Record<Action, OperationEntry<keyof typeof icons>> = OPERATION_TABLE

function resolveOperation(action: Action) {
  const {
    text,
    states,
    stores,
    requiresIssue,
    icon,
    variant,
    invalidatesPreview,
    shortcut,
    dialogOptions = {},
  } = entries[action]
  const { verb, sessionButton = verb, confirmButton = verb, historyLabel = verb, pendingSuffix = ['', ''] } = text
  return {
    action,
    text: defineTexts({
      ...text,
      sessionButton,
      confirmButton,
      historyLabel,
      pendingSuffix,
      shortcutHelp: shortcut?.help?.description ?? sessionButton,
      archiveOpen: dialogOptions.archiveOpen ?? [undefined, undefined],
    }),
    states: states ?? ['active', 'archived'],
    stores,
    requiresIssue,
    // biome-ignore lint/performance/noDynamicNamespaceImportAccess: icons.tsx exports only icons that the page uses
    icon: icon && icons[icon],
    variant: variant ?? 'secondary',
    invalidatesPreview,
    shortcut,
    dialogOptions,
  }
}

export type Operation = ReturnType<typeof resolveOperation>

export const OPERATIONS = ACTIONS.map(resolveOperation)

export const getOperation = (action: Action) => OPERATIONS[ACTIONS.indexOf(action)] as Operation

export const getSessionState = ({ archived, trashedAt }: Pick<Session, 'archived' | 'trashedAt'>): SessionState =>
  trashedAt !== null ? 'trash' : archived ? 'archived' : 'active'

type OperationTarget = Pick<Session, 'archived' | 'trashedAt' | 'store'>

const isOperationOffered = ({ states, stores }: Operation, session: OperationTarget) =>
  states.includes(getSessionState(session)) && (!stores || stores.some((store) => store === session.store))

/** A subagent that has a parent moves only with it. */
export const isMovable = (session: Session) =>
  isOperationOffered(getOperation('move'), session) && (session.kind !== 'subagent' || session.orphan)

/** Returns the operations for the buttons of `session`. The detail pane offers `move` beside the project instead. */
export const getSessionOperations = (session: OperationTarget) =>
  OPERATIONS.filter(
    (operation) => !operation.requiresIssue && operation.action !== 'move' && isOperationOffered(operation, session),
  )

/** Returns the operations offered for a selection in the list that shows `listState`. */
export const getSelectionOperations = (listState: StateFilter) =>
  OPERATIONS.filter(({ states }) =>
    listState === 'all' ? states.some((state) => state !== 'trash') : states.includes(listState),
  )

/** Ignores `stores`, so that the plan reports why a session is skipped. */
export const findShortcutAction = (key: string, state: SessionState) =>
  OPERATIONS.find(({ shortcut, states }) => shortcut?.keys.includes(key) && states.includes(state))?.action
