/** Writes logs and a registry into an empty directory, producing a home that DSH accepts. */
import { mkdir, writeFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import type { Home } from '../dsh/home.ts'
import { formatLogName, getRelativeSessionPath } from '../dsh/layout.ts'
import { REGISTRY_VERSION } from '../dsh/metadata/registry.ts'
import { getBaseName } from '../model/text.ts'
import { encodeLog, type LogBuilder } from './log-builder.ts'

/** Returns the log's path. */
export async function writeLog(
  home: Home,
  log: LogBuilder,
  { compressed = true, linesPerFrame = 4 } = {},
): Promise<string> {
  const path = join(
    home.sessions,
    getRelativeSessionPath(log.header),
    formatLogName({ version: log.header.version, compressed }),
  )
  await mkdir(dirname(path), { recursive: true })
  await writeFile(path, await encodeLog(log, compressed, linesPerFrame))
  return path
}

export interface RegistryContent {
  /** Session ids by project path. The workspaces get the ids `workspace-1` and so on. */
  projects: Record<string, string[]>
  archived?: string[]
  pinned?: string[]
}

export async function writeRegistry(home: Home, { projects, archived = [], pinned }: RegistryContent): Promise<void> {
  const now = new Date().toISOString()
  const workspaces = Object.fromEntries(
    Object.entries(projects).map(([path, sessionIds], index) => [
      `workspace-${index + 1}`,
      { path, title: getBaseName(path), sessionIds, createdAt: now, updatedAt: now },
    ]),
  )
  const global = {
    initialized: true,
    workspaceIds: Object.keys(workspaces),
    archivedSessionIds: archived,
    pinnedSessionIds: pinned,
  }
  const document = { unit: { name: 'workspace', version: REGISTRY_VERSION }, global, tables: { workspaces } }
  await mkdir(home.storages, { recursive: true })
  await writeFile(home.registry, `${JSON.stringify(document, null, 2)}\n`)
}
