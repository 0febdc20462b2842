/** The options of a repair, and the target that they select. */

import { z } from 'zod'
import { DSH_RELEASES, type DshRelease, type RepairTarget } from '../../model/diagnosis.ts'
import { isLaterRelease } from '../../model/diagnosis-report.ts'
import { createError } from '../../model/error.ts'

export const repairRequestSchema = z.object({
  dshVersion: z.string().max(100).optional(),
  preserveHomeRelease: z.boolean().optional(),
})
export type RepairOptions = z.infer<typeof repairRequestSchema>

/** The versions that write the log format of each release. 0.1.3 and 0.1.4 write one that none of them does. */
const RELEASE_PATTERNS: Record<DshRelease, RegExp> = {
  '0.1.0': /^0\.1\.[0-2]$/,
  '0.1.5': /^0\.1\.[56]$/,
  '0.2.0': /^0\.(1\.7|2(\.\d+)?)$/,
}

/** Accepts a version as DSH prints it or as people type it, such as `v0.1.5-rc.2`. */
export function parseDshVersion(dshVersion: string): DshRelease {
  const version = dshVersion.trim().replace(/^v|[-+][\w.+-]+$/gi, '')
  const release = DSH_RELEASES.find((each) => RELEASE_PATTERNS[each].test(version))
  if (!release) throw createError('replacement.unknown-version', { received: dshVersion, ids: [...DSH_RELEASES] })
  return release
}

export function selectRepairTarget(
  { dshVersion, preserveHomeRelease }: RepairOptions,
  homeRelease: DshRelease,
): RepairTarget {
  const release = dshVersion === undefined ? homeRelease : parseDshVersion(dshVersion)
  const isHomeOlder = isLaterRelease(release, homeRelease)
  return preserveHomeRelease && isHomeOlder ? { release, preservedRelease: homeRelease } : { release }
}
