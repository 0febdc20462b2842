/** DSH's naming scheme for the directories and log files under the sessions root. */
import { join } from 'node:path'

/** The file in a session directory that DSH locks to take its write lease. */
export const LOCK_FILE = 'session.lock'

const escapeCodeUnit = (codeUnit: string) => `~${codeUnit.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}`
const escapeUnsafeCharacters = (text: string) => text.replace(/[^A-Za-z0-9._-]/g, escapeCodeUnit)

export function encodeSessionId(id: string): string {
  return id === '.' || id === '..' ? id.replace(/\./g, escapeCodeUnit) : escapeUnsafeCharacters(id)
}

export function decodeSessionId(name: string): string {
  return name.replace(/~([0-9A-F]{4})/g, (_, code: string) => String.fromCharCode(Number.parseInt(code, 16)))
}

export function getProjectDirectoryName(cwd: string | undefined): string {
  if (cwd === undefined) return '_no-cwd'
  const slug = escapeUnsafeCharacters(cwd.replace(/[/\\:]+/g, '-')).replace(/^-+/, '')
  return `--${(slug || 'root').slice(0, 251)}--`
}

export const isProjectDirectory = (name: string) => name === getProjectDirectoryName(undefined) || /^--.+--$/.test(name)

/** Returns the only directory, relative to the sessions root, in which DSH accepts a log with `header`. */
export function getRelativeSessionPath(header: { id: string; cwd?: string }): string {
  return join(getProjectDirectoryName(header.cwd), encodeSessionId(header.id))
}

/** Returns `getRelativeSessionPath(header)` under the sessions root of `home`. */
export const getSessionPath = (home: { sessions: string }, header: { id: string; cwd?: string }) =>
  join(home.sessions, getRelativeSessionPath(header))

export interface LogName {
  version: number
  compressed: boolean
}

export function parseLogName(name: string): LogName | undefined {
  const match = /^session(?:\.v([1-9]\d*))?\.jsonl(\.zstd)?$/.exec(name)
  return match ? { version: Number(match[1] ?? 0), compressed: match[2] !== undefined } : undefined
}

export function formatLogName({ version, compressed }: LogName): string {
  return `session${version ? `.v${version}` : ''}.jsonl${compressed ? '.zstd' : ''}`
}
