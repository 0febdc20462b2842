/** Finds where the directories that an archive names are on this machine. */
import { isAbsolute, join } from 'node:path'
import type { Home } from '../../dsh/home.ts'
import { resolveDirectoryInput } from '../../filesystem/directory-input.ts'
import { findMapping, getSegmentsAfter } from '../../model/directory-map.ts'
import { createError, describeError } from '../../model/error.ts'
import { MINUTE_MS } from '../../model/time.ts'
import { getRealPath } from '../../queries/directory-report.ts'
import type { HomeState } from '../../queries/home-state.ts'

export interface LocalDirectory {
  /** For the header. */
  cwd: string
  /** For the workspace: DSH lists a session only in the one that has the real path of its `cwd`. */
  realPath: string
  exists: boolean
  isMapped: boolean
}

/** Returns undefined for a directory that DSH refuses as a `cwd`: one that is not absolute on this platform. */
export type DirectoryResolver = (directory: string) => LocalDirectory | undefined

/** Only a bound: the monitor gives up on a mount that does not respond much sooner. */
const CHECK_TIMEOUT_MS = MINUTE_MS

/** The real path of each of `paths` that is a directory. One on a mount that does not respond counts as missing. */
export async function findRealPaths({ directoryMonitor }: HomeState, paths: string[]): Promise<Map<string, string>> {
  await directoryMonitor.refreshStates(paths, CHECK_TIMEOUT_MS)
  const realPaths = new Map<string, string>()
  for (const path of paths) {
    const realPath = getRealPath(directoryMonitor, path)
    if (realPath !== undefined) realPaths.set(path, realPath)
  }
  return realPaths
}

/** `realPaths` comes from `findRealPaths`, and `mappedPaths` from `mapDirectories`. */
export const createDirectoryResolver =
  (realPaths: Map<string, string>, mappedPaths?: Map<string, string>): DirectoryResolver =>
  (directory) => {
    const mappedPath = mappedPaths?.get(directory)
    const [path, isMapped] = [mappedPath ?? directory, mappedPath !== undefined]
    if (!isAbsolute(path)) return undefined
    const realPath = realPaths.get(path) ?? path
    return { cwd: isMapped ? realPath : path, realPath, exists: realPaths.has(path), isMapped }
  }

export interface ArchiveDirectories {
  /** Also those of skipped sessions, so that the same map is valid for a second import of the archive. */
  all: string[]
  /** Those of the sessions to create. */
  incoming: string[]
  /** For those that existed at planning. */
  realPaths: Map<string, string>
}

/** Returns the real path of each value by its key. An empty value is no mapping. Throws an error that names the key. */
function parseDirectoryMap(
  directoryMap: Record<string, string>,
  { all, incoming, realPaths }: ArchiveDirectories,
  home: Home,
): Map<string, string> {
  const mappings = new Map<string, string>()
  for (const [directory, input] of Object.entries(directoryMap)) {
    const matches = all.filter((candidate) => getSegmentsAfter(directory, candidate))
    if (!matches.length) throw createError('import.unknown-directory', { directory })
    if (!input.trim()) continue
    try {
      mappings.set(directory, resolveDirectoryInput(input, home))
    } catch (error) {
      throw createError('import.invalid-mapping', { directory, cause: describeError(error) })
    }
    const isIgnored =
      matches.every((match) => realPaths.has(match)) && matches.some((match) => incoming.includes(match))
    if (isIgnored && mappings.get(directory) !== (realPaths.get(directory) ?? directory))
      throw createError('import.existing-directory', { directory })
  }
  return mappings
}

/** Returns the path here of each missing directory that `directoryMap` covers. */
export function mapDirectories(
  directoryMap: Record<string, string>,
  directories: ArchiveDirectories,
  home: Home,
): Map<string, string> {
  const mappings = parseDirectoryMap(directoryMap, directories, home)
  const keys = [...mappings.keys()]
  const mappedPaths = new Map<string, string>()
  for (const directory of directories.all) {
    const mapping = directories.realPaths.has(directory) ? undefined : findMapping(keys, directory)
    if (mapping) mappedPaths.set(directory, join(mappings.get(mapping.key) as string, ...mapping.segments))
  }
  return mappedPaths
}
