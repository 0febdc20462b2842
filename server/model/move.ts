/** The plans that change a session's directory. `POST /api/history/:planId/undo` reverses each. */
import type { Plan, PlanItem, SessionPlan } from './plan.ts'
import type { Project } from './session.ts'

export const MOVE_ACTIONS = ['move', 'relink', 'undo-move'] as const
export type MoveAction = (typeof MOVE_ACTIONS)[number]

export const isMoveAction = (action: string): action is MoveAction => MOVE_ACTIONS.some((each) => each === action)

export interface MoveDestination {
  /** The real path of the directory that the request named. */
  directory: string
  /** The project that has `directory`. If null, a move creates one, and a relink changes its own project's path. */
  project: Pick<Project, 'id' | 'title'> | null
}

export interface MovePlan extends SessionPlan, MoveDestination {}

/** `included` has the project's id if the project has no session to move. */
export interface ProjectMovePlan extends Plan {
  /** The sessions that move, and the skipped ones that exist. One that is at its destination already is not listed. */
  sessions: PlanItem[]
  /** The number of sessions in the trash that follow when they are put back. */
  trashed: number
}

/** If a session is skipped, it stays in the project at `previousDirectory`, and the others get a project of their own. */
export interface RelinkPlan extends ProjectMovePlan, MoveDestination {
  action: 'relink'
  previousDirectory: string
}

export interface UndoMovePlan extends ProjectMovePlan {
  action: 'undo-move'
  /** Every session and project is back already, so the apply would change nothing. */
  isUndone: boolean
}
