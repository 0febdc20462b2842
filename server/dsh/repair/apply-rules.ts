/** The order of the rules. A diagnosis runs them for their findings, and a repair for their result. */
import type { Report } from './findings.ts'
import { renumberLog } from './renumber.ts'
import type { Requirements, Rule } from './requirements.ts'
import type { ParsedLog } from './rows.ts'
import { repairCompactions } from './rules/compactions.ts'
import { repairDescriptor } from './rules/descriptor.ts'
import { repairEnvelopes, repairUnknownEvents } from './rules/envelopes.ts'
import { repairHeader, repairSeed } from './rules/header.ts'
import { repairImages } from './rules/images.ts'
import { repairInbox } from './rules/inbox.ts'
import { upgradeLegacyShapes } from './rules/legacy.ts'
import { repairMessages } from './rules/messages.ts'
import { repairNumbering } from './rules/numbering.ts'
import { repairPayloads } from './rules/payloads.ts'
import { repairPreset } from './rules/preset.ts'
import { repairProjectedValues } from './rules/projected-values.ts'
import { removeUnpairedEvents, repairTitles } from './rules/relationships.ts'
import { repairReplacements } from './rules/replacements.ts'
import { repairSplitCalls } from './rules/split-calls.ts'
import { repairStreams } from './rules/streams.ts'
import { replaceLoneSurrogates } from './rules/surrogates.ts'
import { repairToolCalls } from './rules/tool-calls.ts'
import { repairTurns } from './rules/turns.ts'

/** What DSH's validators do not check, and which fails only when the session is continued or migrated to format 4. */
export const CONTINUATION_RULES: Rule[] = [
  upgradeLegacyShapes,
  repairDescriptor,
  repairProjectedValues,
  repairToolCalls,
  repairTurns,
  repairCompactions,
  repairTitles,
  removeUnpairedEvents,
  repairSplitCalls,
  repairInbox,
  repairPreset,
  repairImages,
  replaceLoneSurrogates,
]

/** Every rule that does not read chunks. Each may assume that those before it have run. */
export const EVENT_RULES: Rule[] = [
  repairNumbering,
  repairHeader,
  repairEnvelopes,
  upgradeLegacyShapes,
  repairUnknownEvents,
  repairDescriptor,
  repairImages,
  repairMessages,
  repairReplacements,
  repairToolCalls,
  repairTurns,
  repairTitles,
  repairPayloads,
  repairReplacements,
  repairProjectedValues,
  repairCompactions,
  removeUnpairedEvents,
  repairSplitCalls,
  repairInbox,
  repairPreset,
  replaceLoneSurrogates,
  repairSeed,
]

export const ALL_RULES: Rule[] = [...EVENT_RULES, repairStreams, repairSeed]

export function applyRules(log: ParsedLog, rules: Rule[], requirements: Requirements, report: Report): ParsedLog {
  return rules.reduce((currentLog, rule) => {
    const needsLifecycle = requirements.needsLifecycle || currentLog.isResequenced === true
    return renumberLog(rule(currentLog, { ...requirements, needsLifecycle }, report), requirements.format, report)
  }, log)
}
