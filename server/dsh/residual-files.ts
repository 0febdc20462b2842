/** Files that can still contain a session's text after its log and its metadata are deleted. */
import { createHash } from 'node:crypto'
import { rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { basename, dirname, join } from 'node:path'
import { ignoreNotFound, readDirectory, tryReadDirectory } from '../filesystem/read.ts'
import type { Home } from './home.ts'
import { encodeSessionId, LOCK_FILE, parseLogName } from './layout.ts'
import { removeIfEmpty } from './session-directory.ts'
import { JsonlStore } from './stores/jsonl-store.ts'

/** Matches the temporary log that remains if DSH is killed during a write or a migration. */
const TEMPORARY_LOG_PATTERN = /^session\.(.+\.)?jsonl(\.zstd)?(\.[\da-f]{12})?\.tmp$/

const isResidualFile = (name: string) => name === LOCK_FILE || TEMPORARY_LOG_PATTERN.test(name)

/**
 * Removes the session directories of `ids` that contain no log. Only lock files and temporary logs are deleted: any
 * other file belongs to the user, so it and its directory are kept.
 */
export async function removeLoglessDirectories(home: Home, ids: string[]): Promise<void> {
  const names = new Set(ids.map(encodeSessionId))
  const locations = ignoreNotFound(() => new JsonlStore(home.sessions).listLocations()) ?? []
  for (const directory of locations.filter((location) => names.has(basename(location)))) {
    const files = readDirectory(directory).map(({ name }) => name)
    if (files.some(parseLogName)) continue
    for (const name of files.filter(isResidualFile)) await rm(join(directory, name), { force: true })
    await removeIfEmpty(directory)
    await removeIfEmpty(dirname(directory))
  }
}

/** Whether any session in `ids` has spill files: tool output that DSH stored separately as too large for the log. */
export function hasSpillFiles(ids: string[]): boolean {
  const roots = tryReadDirectory(tmpdir()).filter(({ name }) => name.startsWith('dsh-spill-'))
  const spillNames = new Set(
    roots.flatMap((root) => tryReadDirectory(join(tmpdir(), root.name))).map(({ name }) => name),
  )
  return ids.some((id) => spillNames.has(`session-${createHash('sha256').update(id).digest('hex').slice(0, 12)}`))
}
