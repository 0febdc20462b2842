/** Resolves a directory as the user typed or pasted it. */
import { accessSync, constants, realpathSync, statSync } from 'node:fs'
import { CodedError, createError, describeError, getErrorCode, hasMessageCode } from '../model/error.ts'
import { listPathCandidates } from './path-candidates.ts'
import { isPathWithin } from './paths.ts'
import { ignoreNotFound } from './read.ts'

/** The longest path of any supported platform, which is Windows. */
const MAX_INPUT_LENGTH = 32_767
/** On Windows, `/home/a` and `\a` are absolute for `node:path`, but depend on the current drive. */
const PATH_PATTERNS = {
  windows: { native: /^(?:[a-z]:[/\\]|[/\\]{2})/i, foreign: /^(?:\/|file:\/)/i },
  posix: { native: /^\/(?![a-z]:[/\\])/i, foreign: /^(?:\/?[a-z]:(?:$|[/\\])|\\\\|file:\/)/i },
}

/** Returns the real path of the directory at `path`, or the error that says why it is not one. */
function tryResolveDirectory(path: string): string | CodedError {
  try {
    // The native call also corrects the letter case, as DSH's does.
    const realPath = realpathSync.native(path)
    if (!statSync(realPath).isDirectory()) return createError('directory.not-directory', { path })
    accessSync(realPath, constants.X_OK)
    return realPath
  } catch (error) {
    const errorCode = getErrorCode(error)
    if (errorCode === 'ENOENT' || errorCode === 'ENOTDIR') return createError('directory.missing', { path })
    if (errorCode === 'EACCES' || errorCode === 'EPERM') return createError('directory.no-permission', { path })
    if (errorCode === 'ENAMETOOLONG') return createError('directory.too-long')
    return createError('directory.unreadable', { path, cause: describeError(error) })
  }
}

function findDirectory(text: string, userHome: string | undefined): string {
  const isWindows = process.platform === 'win32'
  const candidates = listPathCandidates(text, isWindows, userHome)
  if (candidates.includes('')) throw createError('directory.empty')
  if (candidates.some((candidate) => candidate.includes('\0'))) throw createError('directory.nul-character')
  const { native, foreign } = PATH_PATTERNS[isWindows ? 'windows' : 'posix']
  const errors: CodedError[] = []
  for (const path of candidates.filter((candidate) => native.test(candidate))) {
    const result = tryResolveDirectory(path)
    if (!(result instanceof CodedError)) return result
    errors.push(result)
  }
  const error = errors.findLast((candidate) => !hasMessageCode(candidate, 'directory.missing')) ?? errors.at(-1)
  if (error) throw error
  const foreignPath = candidates.findLast((candidate) => foreign.test(candidate))
  throw foreignPath
    ? createError('directory.other-platform', { path: foreignPath })
    : createError('directory.relative', { path: text.trim() })
}

/**
 * Returns the real path of the existing directory that `text` names. If several candidates exist, the most literal one
 * is chosen. A directory within `home.sessions` or `home.attic` is refused. Throws a `directory.*` error (HTTP 400).
 */
export function resolveDirectoryInput(
  text: string,
  home?: { sessions: string; attic: string; userHome: string },
): string {
  if (text.length > MAX_INPUT_LENGTH) throw createError('directory.too-long')
  const path = findDirectory(text, home?.userHome)
  for (const root of home ? [home.sessions, home.attic] : [])
    if (isPathWithin(ignoreNotFound(() => realpathSync.native(root)) ?? root, path))
      throw createError('directory.reserved', { path })
  return path
}
