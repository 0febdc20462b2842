/** The plan of `POST /api/imports`, and the options of its apply. Its results have the fields of `ImportOutcome`. */
import type { Omission } from './export.ts'
import type { Plan, PlanItem } from './plan.ts'
import type { Session } from './session.ts'

/**
 * How the archive's log of a session relates to the home's. Headers and the events that DSH appends on merely opening
 * a session are not compared.
 */
export type LogRelation = 'identical' | 'archive-continues' | 'home-continues' | 'diverged'

export interface ImportedSession extends PlanItem, Pick<Session, 'cwd' | 'issues'> {
  /** The session had issues at export, so the archive also contains its original file under `damaged/`. */
  hasOriginal: boolean
  archived: boolean
  pinned: boolean
  /** Its log has broken or missing events. The apply runs the whole diagnosis, so its result may flag others too. */
  needsRepair: boolean
  /** For a session that is skipped as `id-taken`, if the two logs could be compared. */
  relation?: LogRelation
}

export interface MissingDirectory {
  /** As the archive spells it. */
  path: string
  /** The title of the backup's project in this directory. */
  title?: string
  /** The number of included sessions in it, with subagents. 0 for a project without sessions. */
  sessionCount: number
  /**
   * `path` is not absolute on this platform, so DSH refuses its sessions, and without a mapping they are skipped as
   * `unmapped-directory`. If false, they are imported without a mapping too, into a project that can be relinked.
   */
  requiresMapping: boolean
}

/** `included` also has the sessions that wait for a mapping. */
export interface ImportPlan extends Plan {
  action: 'import'
  /** Every session whose log could be read, included or skipped. A subagent follows its parent. */
  sessions: ImportedSession[]
  attachments: number
  /** Names of ZIP entries that are not part of the export format. */
  ignored: string[]
  /** The files that the manifest lists, and that are missing or fail their checksum. */
  damagedFiles: string[]
  /** The directories of the included sessions and of the backup's projects that do not exist here. */
  missingDirectories: string[]
  /** One for each of `missingDirectories`, in the same order. */
  missingDirectoryDetails: MissingDirectory[]
  /** The skipped sessions that `ImportOptions.update` may name: the archive's log continues the home's. */
  updatable: string[]
  /** The projects that the home lacks, in order. One whose directory is mapped to a project's merges with it. */
  projects: { title: string; path: string }[]
  /** From the manifest, or null for a ZIP without one. A later release may have written an unknown `kind`. */
  backup: { createdAt: number; omitted: (Omit<Omission, 'kind'> & { kind: string })[] } | null
}

/** In the body of `POST /api/plans/:id/apply`. An invalid one is an HTTP error, and the plan can still be applied. */
export interface ImportOptions {
  /**
   * From one of `missingDirectories`, or a parent of some, to an existing directory as the user typed it. The longest
   * key wins.
   */
  directoryMap?: Record<string, string>
  /** The ids of `updatable` to update, or true for all. The replaced logs are kept as originals. */
  update?: string[] | boolean
}

/**
 * In `progress` events. `done` and `total` start again in each phase. Those of the planning count bytes. `diagnose`
 * ends the apply, after every result has been sent, and counts sessions.
 */
export type ImportPhase = 'upload' | 'unpack' | 'check' | 'diagnose'
