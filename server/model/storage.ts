import type { PlanRequest } from './plan.ts'
import type { Project, Session } from './session.ts'

/** The lower bound of each bucket of the age chart, in idle days. */
export const AGE_BUCKET_DAYS = [0, 7, 30, 90, 365]
export const LONG_ARCHIVED_DAYS = 90

export interface StorageUsage {
  count: number
  active: number
  archived: number
}

export interface CleanupSuggestion {
  code: 'blank' | 'orphans' | 'long-archived' | 'archived-idle' | 'trash'
  request: PlanRequest
  bytes: number
}

export interface StorageReport {
  /** `active` and `archived` are bytes, and `count` is families. */
  total: StorageUsage
  projects: (Project & StorageUsage)[]
  /** From `idle` days up to `idleUnder`. */
  ages: ({ idle: number; idleUnder?: number } & StorageUsage)[]
  /** `bytes` includes subagents. */
  largest: Pick<Session, 'id' | 'title' | 'untitled' | 'archived' | 'bytes'>[]
  suggestions: CleanupSuggestion[]
  /** Bytes that are reported but never removed. `superseded` is also counted in the session sizes. */
  other: Record<'superseded' | 'caches' | 'attachments' | 'catalog', number>
  trash: number
}
