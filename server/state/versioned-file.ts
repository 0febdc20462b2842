/** Reads and writes the JSON files under `attic/`. They are the user's data: never discarded, and never downgraded. */

import { readFileSync, renameSync } from 'node:fs'
import pLimit from 'p-limit'
import type { z } from 'zod'
import { writeJson } from '../filesystem/durable-write.ts'
import { ignoreNotFound } from '../filesystem/read.ts'
import { createError } from '../model/error.ts'
import { parseJsonObject } from '../model/json.ts'

type JsonObject = Record<string, unknown>

export interface FileFormat<Content> {
  /** `migrations[0]` converts version 1 to 2, and so on. The current version follows from their count. */
  migrations: ((content: JsonObject) => JsonObject)[]
  /**
   * The current version. It has no defaults, so only a migration supplies a missing key. Where the file is rewritten,
   * its objects are loose, so an unknown key is saved again.
   */
  schema: z.ZodType<Content>
}

/** Receives the new path of a file that was renamed because it could not be parsed. */
export type DamagedFileListener = (path: string) => void

export const getCurrentVersion = ({ migrations }: FileFormat<unknown>) => migrations.length + 1

/** Migrates `json` to the current version. Undefined if it has no version, or the result does not match the schema. */
export function parseVersioned<Content>(format: FileFormat<Content>, json: JsonObject = {}): Content | undefined {
  const { version, ...content } = json
  if (typeof version !== 'number' || !Number.isInteger(version) || version < 1) return undefined
  const migrated = format.migrations.slice(version - 1).reduce((older, migrate) => migrate(older), content)
  return format.schema.safeParse(migrated).data
}

/** Undefined if `path` is absent, or was damaged and has been renamed. Throws if it has a newer version. */
export function readVersionedFile<Content>(
  path: string,
  format: FileFormat<Content>,
  onDamaged: DamagedFileListener,
): Content | undefined {
  const bytes = ignoreNotFound(() => readFileSync(path))
  if (!bytes) return undefined
  const json = parseJsonObject(new TextDecoder().decode(bytes))
  if (Number(json?.version) > getCurrentVersion(format)) {
    throw createError('file.newer-version', { path })
  }
  const content = parseVersioned(format, json)
  if (content) return content
  const damagedPath = `${path}.damaged-${Date.now()}`
  renameSync(path, damagedPath)
  onDamaged(damagedPath)
  return undefined
}

export const isDamagedFileName = (name: string) => /\.json\.damaged-\d+$/.test(name)

/** A mutex that keeps an earlier write from replacing a later one. */
const enqueueWrite = pLimit(1)

export const writeVersionedFile = <Content extends object>(
  path: string,
  format: FileFormat<Content>,
  content: NoInfer<Content>,
) => enqueueWrite(() => writeJson(path, { version: getCurrentVersion(format), ...content }))

export const waitForPendingWrites = () => enqueueWrite(() => {})
