/** Combines the checks of a session's generations into its diagnosis. */
import {
  type Diagnosis,
  DSH_RELEASES,
  type DshRelease,
  type Fault,
  listRefusingReleases,
} from '../../model/diagnosis.ts'
import { createFinding, describeFault, type Finding } from '../repair/findings.ts'
import { getRequirements } from '../repair/requirements.ts'
import { findPreset } from '../repair/rules/preset.ts'
import type { LogEnvironment } from './environment.ts'
import { findGeneration } from './generations.ts'
import type { LogCheck } from './log-check.ts'
import { isCallKey, matchMessageKeys } from './message-keys.ts'

export interface SessionDiagnosis extends Diagnosis {
  /** The images that the verdict depends on. */
  imageDigests: string[]
  preset?: string
}

export interface CheckedLog {
  version: number
  check: LogCheck
  isGrowing?: boolean
}

/** The number of messages of `older` that `newer`, which was migrated from it, lacks. */
export function countLostMessages(older: LogCheck, newer: LogCheck): number {
  const matches = matchMessageKeys(older.messageKeys, newer.messageKeys)
  // Two intact logs with messages, but none in common, were not made from each other.
  const areIntact = [older, newer].every(
    (check) => !check.hasBadRow && !check.framingFinding && check.messageKeys.length,
  )
  if (areIntact && !matches.some((index) => index >= 0)) return 0
  return older.messageKeys.filter((key, index) => matches[index] === -1 && !isCallKey(key)).length
}

function findLostMessages(logs: CheckedLog[], { version, check }: CheckedLog): Finding[] {
  const olderLogs = logs.filter((log) => log.version < version)
  const count = Math.max(0, ...olderLogs.map((older) => countLostMessages(older.check, check)))
  return count ? [createFinding('lost-messages', undefined, { count })] : []
}

/** `logs` are newest first. */
export async function diagnoseLogs(
  logs: CheckedLog[],
  environment: LogEnvironment,
  checkedReleases: readonly DshRelease[] = DSH_RELEASES,
): Promise<SessionDiagnosis> {
  const faultsByCause = new Map<string, Fault>()
  const imageDigests = new Set<string>()
  const preset = logs[0] && findPreset(logs[0].check.skeleton.log)
  /** The releases that migrate a log differ only in their presets. */
  const findingsByReading = new Map<string, Promise<Finding[]>>()
  for (const release of checkedReleases) {
    const log = findGeneration(logs, release)
    if (!log) continue
    const requirements = getRequirements(log.version, release, environment)
    const findImage = (digest: string) => imageDigests.add(digest) && requirements.findImage(digest)
    const reading = requirements.isExact ? `migration ${requirements.isPresetMissing(preset ?? '')}` : release
    const findings = await findingsByReading.getOrInsertComputed(reading, () =>
      log.check.listFindings({ ...requirements, findImage }, log.isGrowing === true),
    )
    for (const finding of [...findings, ...findLostMessages(logs, log)]) {
      const fault = describeFault(finding, release)
      const { releases } = faultsByCause.getOrInsert(JSON.stringify([fault.cause, fault.isAfterOpening]), fault)
      if (!releases.includes(release)) releases.push(release)
    }
  }
  const faults = [...faultsByCause.values()]
  return {
    refusedBy: listRefusingReleases(faults),
    faults,
    imageDigests: [...imageDigests],
    preset,
  }
}
