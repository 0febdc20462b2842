/** `settings.json`: the settings of the policies, the result of their last run, and the home's DSH release. */
import { join } from 'node:path'
import pLimit from 'p-limit'
import { z } from 'zod'
import type { Home } from '../dsh/home.ts'
import { DSH_RELEASES, type DshRelease } from '../model/diagnosis.ts'
import { asRecord } from '../model/json.ts'
import { DEFAULT_SETTINGS, type PolicyRun, SETTING_RANGES, type Settings } from '../model/policy.ts'
import { type DamagedFileListener, type FileFormat, readVersionedFile, writeVersionedFile } from './versioned-file.ts'

export function createRangeSchema(name: keyof typeof SETTING_RANGES) {
  const [min, max] = SETTING_RANGES[name]
  const error = `must be a whole number from ${min} to ${max}`
  return z.number(error).int(error).min(min, error).max(max, error)
}

const ruleSchema = z.object({ enabled: z.boolean(), days: createRangeSchema('days') })
export const settingsSchema = z.object({
  archive: ruleSchema,
  trash: ruleSchema,
  delete: ruleSchema,
  intervalMinutes: createRangeSchema('intervalMinutes'),
  limit: createRangeSchema('limit'),
})
const runSchema = z.looseObject({
  time: z.number(),
  done: z.looseObject({ archive: z.number(), trash: z.number(), delete: z.number() }),
  skipped: z.number(),
  failed: z.number(),
  left: z.number(),
  announced: z.number(),
  reason: z.looseObject({ code: z.string(), reason: z.string() }).optional(),
})

const releaseRecordSchema = z.looseObject({ value: z.enum(DSH_RELEASES), time: z.number() }).nullable()

/** The home's release as of `time`. */
export interface ReleaseRecord {
  value: DshRelease
  time: number
}

interface StoredSettings {
  settings: Settings
  /** When `settings` last changed. The interval counts from this or from `lastRun`, whichever is later. */
  changedAt: number
  lastRun: PolicyRun | null
  /** The release that the user selected. */
  releaseOverride: ReleaseRecord | null
  /** The release of the last connected DSH. */
  connectedRelease: ReleaseRecord | null
}

const SETTINGS_FORMAT: FileFormat<StoredSettings> = {
  migrations: [
    // In version 1, `changedAt` and `lastRun` are optional, and a run has no `announced`.
    ({ changedAt = 0, lastRun = null, ...version1 }) => ({
      ...version1,
      changedAt,
      lastRun: lastRun && { announced: 0, ...asRecord(lastRun) },
    }),
    (version2) => ({ ...version2, releaseOverride: null, connectedRelease: null }),
  ],
  schema: z.looseObject({
    settings: settingsSchema
      .extend({ archive: ruleSchema.loose(), trash: ruleSchema.loose(), delete: ruleSchema.loose() })
      .loose(),
    changedAt: z.number(),
    lastRun: runSchema.nullable(),
    releaseOverride: releaseRecordSchema,
    connectedRelease: releaseRecordSchema,
  }),
}

export class SettingsStore {
  /** A direct assignment lasts in memory, and is written by the next `save`. */
  readonly values: StoredSettings
  readonly #path: string
  readonly #runExclusive = pLimit(1)

  constructor(home: Home, onDamaged: DamagedFileListener) {
    this.#path = join(home.attic, 'settings.json')
    this.values = readVersionedFile(this.#path, SETTINGS_FORMAT, onDamaged) ?? {
      settings: DEFAULT_SETTINGS,
      changedAt: 0,
      lastRun: null,
      releaseOverride: null,
      connectedRelease: null,
    }
  }

  /** A mutex serializes saves, or the end of a run could write back settings that the user has just changed. */
  save(changes: Partial<StoredSettings>): Promise<void> {
    return this.#runExclusive(async () => {
      await writeVersionedFile(this.#path, SETTINGS_FORMAT, { ...this.values, ...changes })
      Object.assign(this.values, changes)
    })
  }
}
