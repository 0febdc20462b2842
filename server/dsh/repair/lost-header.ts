/** Reconstructs the header of a log whose first frame is gone, from where the log is stored. */
import { basename, dirname } from 'node:path'
import type { Generation } from '../diagnosis/generations.ts'
import { decodeSessionId, getProjectDirectoryName } from '../layout.ts'
import { type JsonObject, mergeFields, pickKeys } from './rows.ts'

const SHARED_KEYS = ['createdAt', 'parentSession', 'origin', 'delegationDepth', 'agentPreset']

/**
 * Undefined unless exactly one known directory gives the name of the log's project directory, which is lossy.
 * `otherHeader` is that of another generation.
 */
export function reconstructHeader(
  { path, version }: Generation,
  workingDirectories: string[],
  otherHeader: JsonObject | undefined,
): JsonObject | undefined {
  const directory = dirname(path)
  const candidates = new Set(otherHeader ? [otherHeader.cwd as string | undefined] : [undefined, ...workingDirectories])
  const matches = [...candidates].filter((cwd) => getProjectDirectoryName(cwd) === basename(dirname(directory)))
  if (matches.length !== 1) return undefined
  const identity = { type: 'session', version, id: decodeSessionId(basename(directory)), delegationDepth: 0 }
  return mergeFields(identity, {
    cwd: matches[0],
    isSeeded: version >= 2 ? false : undefined,
    ...pickKeys(otherHeader ?? {}, SHARED_KEYS),
  })
}
