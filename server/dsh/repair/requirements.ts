/** What a log of one format must satisfy for a release. The rules read this, and never a release's name. */
import { KNOWN_SESSION_EVENT_TYPES as FORMAT_0_TYPES } from '@deepseek-ai/dsh-session'
import { RELEASED_V0_EVENT_TYPES } from '@deepseek-ai/dsh-session-format-v0-to-v1'
import { RELEASED_V2_EVENT_TYPES } from '@deepseek-ai/dsh-session-format-v1-to-v2'
import { KNOWN_SESSION_EVENT_TYPES as FORMAT_3_TYPES } from 'dsh-session-0.1.5'
import { KNOWN_SESSION_EVENT_TYPES as FORMAT_4_TYPES } from 'dsh-session-0.2'
import type { DshRelease } from '../../model/diagnosis.ts'
import type { LogEnvironment } from '../diagnosis/environment.ts'
import { findImage, type ImageProperties } from '../diagnosis/images.ts'
import type { Report } from './findings.ts'
import type { ParsedLog } from './rows.ts'

export interface Requirements {
  format: number
  /** The migration from formats 0 to 2 reads the log. It allows only `FORMAT_TYPES`, with exact keys and values. */
  isExact: boolean
  /** Turns, steps, calls, retries and compactions must nest and pair up. */
  needsLifecycle: boolean
  /** An event of any other type must be marked `ignorable`. */
  knownTypes?: ReadonlySet<string>
  /** The version of a subagent's descriptor. */
  descriptorVersion?: 2 | 3
  allowsSeqRanges: boolean
  /** The values from which 0.1.0 computes a session's title and totals must have the right types. */
  checksProjectedValues: boolean
  isPresetMissing(preset: string): boolean
  findImage(digest: string): ImageProperties | undefined
}

/** Returns `log` with the rule's faults removed, and reports each. It may leave rows unnumbered. */
export type Rule = (log: ParsedLog, requirements: Requirements, report: Report) => ParsedLog

const HISTORICAL_TYPES = new Set(RELEASED_V0_EVENT_TYPES)

/** DSH's own event types, by format. 0.2.2 adds one to those of the newest published package. */
export const FORMAT_TYPES: ReadonlySet<string>[] = [
  HISTORICAL_TYPES,
  HISTORICAL_TYPES,
  new Set([...RELEASED_V2_EVENT_TYPES, 'feedback/message-put', 'feedback/message-delete']),
  FORMAT_3_TYPES,
  new Set([...FORMAT_4_TYPES, 'subagent-name/bound']),
]

export function getRequirements(format: number, release: DshRelease, environment: LogEnvironment): Requirements {
  const isExact = format <= 2 && release !== '0.1.0'
  const isEarlyFormat0 = release === '0.1.0' && !environment.isLateFormat0
  const presets = environment.presets[release]
  return {
    format,
    isExact,
    needsLifecycle: isExact || (format === 3 && release === '0.2.0'),
    knownTypes: isExact ? undefined : isEarlyFormat0 ? FORMAT_0_TYPES : FORMAT_TYPES[format],
    descriptorVersion: isExact ? 3 : isEarlyFormat0 ? 2 : undefined,
    allowsSeqRanges: !isEarlyFormat0,
    checksProjectedValues: release === '0.1.0',
    isPresetMissing: (preset) => presets?.includes(preset) === false,
    findImage: (digest) => findImage(environment.attachmentsDirectory, digest),
  }
}

/** Satisfies both. Where they conflict, which is only in the descriptor's version, `preserved` wins. */
export const combineRequirements = (target: Requirements, preserved: Requirements): Requirements => ({
  ...target,
  knownTypes: preserved.knownTypes,
  descriptorVersion: preserved.descriptorVersion,
  allowsSeqRanges: preserved.allowsSeqRanges,
  checksProjectedValues: preserved.checksProjectedValues,
  isPresetMissing: (preset) => target.isPresetMissing(preset) || preserved.isPresetMissing(preset),
})
