/** DSH's default store: each session's log is in `<root>/<project>/<id>/`. A location is that directory's path. */
import { type Dirent, lstatSync, readdirSync, realpathSync, type Stats, statSync } from 'node:fs'
import { basename, join, sep } from 'node:path'
import { isSameDirectory, memoizeByFileVersion, readDirectory } from '../../filesystem/read.ts'
import { createError, describeError, getErrorMessage } from '../../model/error.ts'
import { createIssue } from '../../model/issue.ts'
import { type CodedMessage, createMessage } from '../../model/messages/message.ts'
import { decodeSessionId, getRelativeSessionPath, isProjectDirectory, type LogName, parseLogName } from '../layout.ts'
import { isCursorValid, readLogBatches } from '../log/events.ts'
import { readHeader } from '../log/header.ts'
import {
  type EventBatch,
  type HeaderResult,
  isCompressed,
  LATEST_FORMAT_VERSION,
  type LogCursor,
  type ReadOptions,
  type SessionStat,
  type SessionStore,
} from './store.ts'

export function computeDirectorySize(directory: string, entries: Dirent[] = readDirectory(directory)): number {
  let bytes = 0
  for (const entry of entries) {
    const path = directory + sep + entry.name
    bytes += entry.isDirectory() ? computeDirectorySize(path) : (lstatSync(path, { throwIfNoEntry: false })?.size ?? 0)
  }
  return bytes
}

const getLogPath = (location: string, stat: SessionStat) => location + sep + stat.file

/** A program can restore `mtime` after an edit, but not `ctime`. Renaming the directory changes neither. */
const computeFileFingerprint = ({ file, stat }: { file: string; stat: Stats }) =>
  `${file}:${stat.ino}:${stat.size}:${stat.mtimeMs}:${stat.ctimeMs}`

export class JsonlStore implements SessionStore {
  readonly kind = 'jsonl'
  /** The error for each project directory that could not be listed, by path. */
  readonly unreadableProjects = new Map<string, CodedMessage>()
  readonly #root: string
  readonly #isLive: boolean
  #projectListers = new Map<string, () => string[]>()
  #locationsByProject: string[][] = []
  #locations: string[] = []

  /** `isLive` is false for the trash, which has the same two levels but allows a log in any directory. */
  constructor(root: string, isLive = true) {
    this.#root = root
    this.#isLive = isLive
  }

  listLocations(): readonly string[] {
    const projectListers = new Map<string, () => string[]>()
    // Like DSH, skips symlinks at both the project and the session level.
    for (const entry of this.#isLive ? readdirSync(this.#root, { withFileTypes: true }) : readDirectory(this.#root)) {
      if (!entry.isDirectory() || entry.name === '.segments') continue
      const directory = this.#root + sep + entry.name
      projectListers.set(directory, this.#projectListers.get(directory) ?? this.#createProjectLister(directory))
    }
    for (const directory of this.unreadableProjects.keys())
      if (!projectListers.has(directory)) this.unreadableProjects.delete(directory)
    this.#projectListers = projectListers
    const locationsByProject = [...projectListers.values()].map((listSessions) => listSessions())
    if (
      locationsByProject.length !== this.#locationsByProject.length ||
      locationsByProject.some((locations, index) => locations !== this.#locationsByProject[index])
    ) {
      this.#locationsByProject = locationsByProject
      this.#locations = locationsByProject.flat()
    }
    return this.#locations
  }

  /** Whether the last `listLocations` call found a project directory. Others, such as `lost+found`, do not count. */
  hasProjects(): boolean {
    return this.#projectListers.keys().some((directory) => isProjectDirectory(basename(directory)))
  }

  statSession(location: string): SessionStat | undefined {
    const otherEntries: Dirent[] = []
    const logs: (LogName & { file: string; stat: Stats })[] = []
    try {
      for (const entry of readDirectory(location)) {
        const name = parseLogName(entry.name)
        const stat = name && lstatSync(location + sep + entry.name, { throwIfNoEntry: false })
        if (name && stat) logs.push({ ...name, file: entry.name, stat })
        else otherEntries.push(entry)
      }
      logs.sort((a, b) => b.version - a.version || Number(b.compressed) - Number(a.compressed))
      const [log] = logs
      if (!log) return undefined
      const generationBytes = logs.reduce((sum, { stat }) => sum + stat.size, 0)
      const { ino, size, mtimeMs } = log.stat
      const bytes = generationBytes + computeDirectorySize(location, otherEntries)
      // An older DSH reads an older generation, so a change to one changes the session.
      const supersededFingerprint = logs.slice(1).map(computeFileFingerprint).join()
      return {
        fingerprint: `${computeFileFingerprint(log)}:${bytes}${supersededFingerprint}`,
        logIdentity: `${log.file}:${ino}`,
        bytes,
        logBytes: size,
        supersededBytes: generationBytes - size,
        ...(supersededFingerprint && { supersededFingerprint }),
        modifiedAt: mtimeMs,
        file: log.file,
        ...(logs.some(({ compressed }) => compressed !== log.compressed) && { hasBothEncodings: true }),
      }
    } catch (error) {
      // Reports a directory that cannot be listed as a session, so that `readHeader` reports the error.
      return {
        fingerprint: getErrorMessage(error),
        logIdentity: '',
        bytes: 0,
        supersededBytes: 0,
        modifiedAt: 0,
        file: 'session.jsonl.zstd',
      }
    }
  }

  async readHeader(location: string, stat: SessionStat): Promise<HeaderResult> {
    const version = parseLogName(stat.file ?? '')?.version ?? 0
    let { header, issues }: Omit<HeaderResult, 'id'> = { header: null, issues: [] }
    try {
      this.#assertLogWithinRoot(location, stat)
      ;({ header, issues } = await readHeader(getLogPath(location, stat), isCompressed(stat)))
    } catch (error) {
      issues = [createIssue('unreadable', { cause: describeError(error) })]
    }
    // The header schema of a newer format is unknown, so this issue replaces any validation issues.
    if (version > LATEST_FORMAT_VERSION)
      issues = [createIssue('newer-format', { cause: createMessage('header.format', { version }) })]
    if (header && header.version !== version)
      issues.push(
        createIssue('version-mismatch', {
          cause: createMessage('header.file-format', { path: stat.file ?? '', version: header.version }),
        }),
      )
    if (header && this.#isLive && !this.#isExpectedLocation(location, getRelativeSessionPath(header)))
      issues.push(createIssue('misplaced', { path: getRelativeSessionPath(header) }))
    return { id: header?.id ?? decodeSessionId(basename(location)), header, issues }
  }

  async *readEvents(location: string, stat: SessionStat, options: ReadOptions): AsyncGenerator<EventBatch> {
    try {
      this.#assertLogWithinRoot(location, stat)
      yield* readLogBatches(getLogPath(location, stat), isCompressed(stat), options)
    } catch (error) {
      yield { events: [], next: null, damage: createIssue('corrupt', { cause: describeError(error) }) }
    }
  }

  canResume(location: string, stat: SessionStat, cursor: LogCursor): boolean {
    try {
      return isCursorValid(getLogPath(location, stat), cursor)
    } catch {
      // The caller then reads from offset 0, which reports the error as an issue.
      return false
    }
  }

  close(): void {}

  /** Creates a function that lists the sessions in `directory`. It returns the same array until they change. */
  #createProjectLister(directory: string): () => string[] {
    let cached = { names: '', locations: [] as string[] }
    return memoizeByFileVersion(directory, () => {
      const subdirectories = this.#listSubdirectories(directory)
      const names = subdirectories.join(sep)
      if (names !== cached.names) cached = { names, locations: subdirectories.map((name) => directory + sep + name) }
      return cached.locations
    })
  }

  #listSubdirectories(directory: string): string[] {
    this.unreadableProjects.delete(directory)
    try {
      return readDirectory(directory)
        .filter((child) => child.isDirectory())
        .map(({ name }) => name)
    } catch (error) {
      this.unreadableProjects.set(directory, describeError(error))
      return []
    }
  }

  /** On a case-insensitive file system, two paths can name the same directory, and DSH accepts either. */
  #isExpectedLocation(location: string, relativePath: string): boolean {
    const expected = join(this.#root, relativePath)
    return location === expected || isSameDirectory(location, expected)
  }

  #assertLogWithinRoot(location: string, stat: SessionStat): void {
    const path = getLogPath(location, stat)
    const isRegularFile = lstatSync(path).isFile()
    if (isRegularFile || (statSync(path).isFile() && realpathSync(path).startsWith(realpathSync(this.#root) + sep)))
      return
    throw createError('log.outside-root')
  }
}
