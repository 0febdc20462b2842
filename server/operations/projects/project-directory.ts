/** A project's own directory, which no session operation touches. */

import { existsSync, realpathSync, statSync } from 'node:fs'
import { homedir } from 'node:os'
import { dirname, isAbsolute, resolve } from 'node:path'
import type { Snapshot } from '../../catalog/snapshot.ts'
import type { Home } from '../../dsh/home.ts'
import { isAccessibleDirectory, isPathWithin } from '../../filesystem/paths.ts'
import { createError } from '../../model/error.ts'
import { createReason, type Reason } from '../../model/reason.ts'

export function resolveRealPath(path: string): string {
  try {
    return realpathSync.native(resolve(path))
  } catch {
    // A path that is missing or inaccessible is compared as it is written.
    return resolve(path)
  }
}

export const isProjectDirectoryPresent = (path: string) => isAbsolute(path) && isAccessibleDirectory(resolve(path))

/** A mount point is on another device than its parent. */
const isVolumeRoot = (directory: string) =>
  dirname(directory) === directory ||
  (existsSync(directory) && statSync(directory).dev !== statSync(dirname(directory)).dev)

/** Why the project directory `path` must not go to the system's trash, if it must not. */
export function checkDirectoryRemoval(
  path: string,
  home: Home,
  otherProjectPaths: string[],
  userHome = homedir(),
): Reason | undefined {
  if (!isAbsolute(path) || isVolumeRoot(resolveRealPath(path)))
    return createReason('protected-folder', { path: resolveRealPath(path) })
  // Trashing a link that is part of a path breaks that path too, so both forms are compared.
  const listForms = (each: string) => [resolveRealPath(each), resolve(each)]
  const dshPaths = [home.root, home.sessions, ...(home.store ? [home.store] : [])].flatMap(listForms)
  const protectedPaths = [...dshPaths, ...[userHome, ...otherProjectPaths].flatMap(listForms)]
  const [conflict] = listForms(path).flatMap(
    (directory) =>
      dshPaths.find((dshPath) => isPathWithin(dshPath, directory)) ??
      protectedPaths.find((protectedPath) => isPathWithin(directory, protectedPath)) ??
      [],
  )
  return conflict === undefined ? undefined : createReason('protected-folder', { path: conflict })
}

export function getProjectPath({ projects }: Snapshot, id: string): string {
  const path = projects.get(id)?.path
  if (!path) throw createError('operation.project-not-found', { id })
  return path
}

/** Opens `path` in the system's file manager. */
export async function revealDirectory(path: string): Promise<void> {
  // The system would execute a file.
  if (!isProjectDirectoryPresent(path)) throw createError('operation.directory-not-found', { path })
  const { default: open } = await import('open')
  const fileManager = await open(path)
  fileManager.on('error', (error) => console.error(`${path} could not be opened: ${error.message}`))
}
