/** Temporary DSH homes, for both Vitest and Playwright. */
import {
  appendFileSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join, sep } from 'node:path'
import { writeLog, writeRegistry } from '../../server/demo/home-builder.ts'
import { encodeLines, LogBuilder } from '../../server/demo/log-builder.ts'
import { type Home, resolveHome } from '../../server/dsh/home.ts'
import type { SessionHeader } from '../../server/dsh/stores/store.ts'

export const DAY_MS = 86_400_000

export interface SessionOptions extends Partial<SessionHeader> {
  title?: string
  /** Null leaves the log with only its header. */
  prompt?: string | null
  answer?: string
  idleDays?: number
  /** The id of the parent, if the session is a subagent. */
  subagentOf?: string
  forkOf?: LogBuilder
  /** Whether the registry lists the session in a workspace. Defaults to true, except for a subagent. */
  registered?: boolean
  archived?: boolean
  pinned?: boolean
  compressed?: boolean
  /** Appends further events to `log`. */
  build?: (log: LogBuilder) => unknown
}

/** Where DSH links to the packages of its own installation, which have some 26,000 files. */
const DSH_PACKAGE_LINKS = join('profiles', 'node_modules', sep)

function isDirectory(path: string): boolean {
  try {
    return statSync(path).isDirectory()
  } catch {
    return false
  }
}

/** Returns the relative paths of the regular files under `root`. Follows links to directories, except DSH's own. */
function listFiles(root: string, relativeDirectory = ''): string[] {
  return readdirSync(join(root, relativeDirectory), { withFileTypes: true }).flatMap((entry) => {
    const path = join(relativeDirectory, entry.name)
    if (entry.isFile()) return [path]
    if (entry.isSymbolicLink() && path.startsWith(DSH_PACKAGE_LINKS)) return []
    return isDirectory(join(root, path)) ? listFiles(root, path) : []
  })
}

export class TestHome {
  /** Contains the home, the project directories and any other files that a test creates. */
  readonly temporaryDirectory = realpathSync(mkdtempSync(join(tmpdir(), 'attic-test-')))
  readonly home: Home
  /** The default `cwd` of sessions. */
  readonly projectDirectory = this.createDirectory('project')
  readonly #registry = { projects: {} as Record<string, string[]>, archived: [] as string[], pinned: undefined }

  constructor(name = 'home') {
    this.home = resolveHome(this.createDirectory(name))
    mkdirSync(this.home.sessions)
  }

  createDirectory(name: string) {
    mkdirSync(join(this.temporaryDirectory, name), { recursive: true })
    return join(this.temporaryDirectory, name)
  }

  /** Writes a session log, then rewrites the registry from all sessions registered so far. */
  async addSession(id: string, options: SessionOptions = {}) {
    const { title, prompt = `Prompt of ${id}`, answer = `Answer of ${id}`, idleDays = 0, ...otherOptions } = options
    const {
      subagentOf,
      forkOf,
      registered = !subagentOf,
      archived,
      pinned,
      compressed,
      build,
      ...header
    } = otherOptions
    const log = new LogBuilder({
      version: 0,
      id,
      createdAt: Date.now() - 60_000 - idleDays * DAY_MS,
      cwd: this.projectDirectory,
      ...(subagentOf && { parentSession: subagentOf, origin: 'subagent' }),
      ...(forkOf && { parentSession: forkOf.header.id }),
      ...header,
    })
    if (forkOf) log.seedFrom(forkOf)
    if (subagentOf) log.appendLabel()
    if (prompt !== null) log.appendTurn({ prompt, steps: [{ text: answer }] })
    if (title) log.appendTitle(title)
    build?.(log)
    const path = await writeLog(this.home, log, { compressed })
    await this.registerSession(id, { cwd: registered ? log.header.cwd : null, archived, pinned })
    return { id, log, path, directory: dirname(path) }
  }

  /** Adds `id` to the registry, whether or not it has a log. */
  async registerSession(id: string, { cwd = this.projectDirectory, archived = false, pinned = false } = {}) {
    const registry = this.#registry
    if (cwd) registry.projects[cwd] = [...new Set([id, ...(registry.projects[cwd] ?? [])])]
    if (archived) registry.archived.push(id)
    if (pinned) registry.pinned = [id, ...(registry.pinned ?? [])]
    await writeRegistry(this.home, registry)
  }

  /** Writes `content` to `path`, which is relative to the home. Objects are serialized as JSON. */
  writeFile(path: string, content: unknown) {
    const file = join(this.home.root, path)
    mkdirSync(dirname(file), { recursive: true })
    writeFileSync(file, typeof content === 'string' || Buffer.isBuffer(content) ? content : JSON.stringify(content))
    return file
  }

  readJson(path: string) {
    return JSON.parse(readFileSync(join(this.home.root, path), 'utf8'))
  }

  readRegistry() {
    return this.readJson('storages/workspace.json')
  }

  /** Returns the content of every file under the home, by relative path. `includeState` adds those in `attic/`. */
  readFiles({ includeState = false } = {}): Record<string, Buffer> {
    const paths = listFiles(this.home.root)
      // Closing a descriptor on the lock file would release this process's lock.
      .filter((path) => (includeState ? path !== join('attic', 'lock') : !path.startsWith('attic')))
    return Object.fromEntries(paths.map((path) => [path, readFileSync(join(this.home.root, path))]))
  }

  remove() {
    rmSync(this.temporaryDirectory, { recursive: true, force: true })
  }
}

/** Appends the events that `build` adds to the session's log as new frames, as DSH does. */
export async function appendEvents(
  { log, path }: { log: LogBuilder; path: string },
  build: (log: LogBuilder) => unknown,
) {
  const writtenLineCount = log.lines.length
  build(log)
  appendFileSync(path, await encodeLines(log.lines.slice(writtenLineCount), path.endsWith('.zstd')))
}
