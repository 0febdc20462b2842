/** Path existence, containment and tilde expansion. */
import { existsSync, lstatSync, statSync } from 'node:fs'
import { homedir } from 'node:os'
import { isAbsolute, join, relative, sep } from 'node:path'
import { ignoreNotFound } from './read.ts'

/** Does not follow symlinks, so it returns true for a dangling symlink. */
export const pathExists = (path: string) =>
  ignoreNotFound(() => lstatSync(path, { throwIfNoEntry: false })) !== undefined

/** Follows symlinks. Returns false if `path` is missing or inaccessible. */
export const isAccessibleDirectory = (path: string) =>
  existsSync(path) && statSync(path, { throwIfNoEntry: false })?.isDirectory() === true

/** Whether `path` is `parent` or a descendant of it. Does not resolve symlinks. */
export function isPathWithin(parent: string, path: string): boolean {
  const relativePath = relative(parent, path)
  return relativePath !== '..' && !relativePath.startsWith(`..${sep}`) && !isAbsolute(relativePath)
}

export function expandTilde(path: string, userHome = homedir()): string {
  return /^~($|[/\\])/.test(path) ? join(userHome, path.slice(1)) : path
}
