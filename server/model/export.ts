import type { SerializedFailure } from './error.ts'

export const EXPORT_FORMATS = ['zip', 'markdown'] as const
export type ExportFormat = (typeof EXPORT_FORMATS)[number]

/** Exactly one of `ids`, `project` and `all` is set. The last two make a backup. */
export interface ExportRequest {
  ids?: string[]
  project?: string
  all?: true
  format: ExportFormat
  /** For `ids`: prefer the copy in the trash. */
  fromTrash?: boolean
}

export type OmissionKind =
  /** Sessions in the trash. Only their number is given. */
  | 'trash'
  /** DSH has records of these sessions, and no log. */
  | 'data-missing'
  /** They are in a database of an unknown kind. */
  | 'unsupported-store'
  /** A store could not be listed, so the number of sessions in it is unknown. */
  | 'unlisted-store'
  /** DSH's registry is damaged, so projects, archive flags and pins may be missing. */
  | 'registry-unreadable'
  /** They were deleted during the download. */
  | 'removed'
  /** Part of each log could not be decoded. A log file is also under `damaged/`. */
  | 'damaged'
  /** A file of each could not be read. */
  | 'unreadable'
  /** Each refers to an attachment that is missing or damaged. */
  | 'attachment'

/** Something that belongs to an export's scope and is not in its output. `count` and `ids` are of sessions. */
export interface Omission {
  kind: OmissionKind
  count?: number
  ids?: string[]
}

/** How the download of an export ended. `gaps` counts the damaged or missing parts, and `bytes` is the file's size. */
export type ExportOutcome =
  | { state: 'finished'; gaps: number; bytes: number; omitted: Omission[] }
  | ({ state: 'failed' } & SerializedFailure)
  | { state: 'cancelled' }
