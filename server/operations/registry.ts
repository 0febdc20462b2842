/** Every operation. The build finds them by their file names, so no list has to be maintained. */
import { ACTIONS, type Action } from '../model/operation-table.ts'
import type { Operation } from './operation.ts'
import type { SessionOperation } from './sessions/define-operation.ts'

const modules = import.meta.glob<Record<string, Operation>>('./**/*.operation.ts', { eager: true })

export const OPERATIONS = Object.values(modules).flatMap((exports) => Object.values(exports))

function findSessionOperation(action: Action): SessionOperation {
  const operation = OPERATIONS.find((each): each is SessionOperation => 'definition' in each && each.action === action)
  if (!operation) throw new Error(`No *.operation.ts file defines the session operation "${action}"`)
  return operation
}

/** The operations of `POST /api/plans`. */
export const SESSION_OPERATIONS = Object.fromEntries(
  ACTIONS.map((action) => [action, findSessionOperation(action)]),
) as Record<Action, SessionOperation>
