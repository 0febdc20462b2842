import type { DshRelease } from '../../model/diagnosis.ts'

/** What a log refers to outside itself. It is plain data, so it can be sent to a worker. */
export interface LogEnvironment {
  /** `Home.attachments`. */
  attachmentsDirectory: string
  /** The ids of the agent presets that each release has. A release whose presets are unknown is absent. */
  presets: Partial<Record<DshRelease, string[]>>
  /** DSH is 0.1.2, which still writes format 0, but with seq ranges, more event types and descriptor version 3. */
  isLateFormat0?: boolean
  /** For a repair: the directories of the home's projects and sessions, among which a lost header's `cwd` may be. */
  workingDirectories?: string[]
}
