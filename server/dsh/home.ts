/** Locates the DSH home directory and resolves the paths inside it. */
import { realpathSync, statSync } from 'node:fs'
import { homedir } from 'node:os'
import { join, resolve } from 'node:path'
import { expandTilde } from '../filesystem/paths.ts'
import { createError } from '../model/error.ts'

export type Home = ReturnType<typeof resolveHome>

export interface HomeOptions {
  /** The sessions root, for a profile that overrides the default. */
  sessions?: string
  /** The path of a session database outside the default locations. */
  store?: string
  /** The directory that `~` stands for in a typed path. */
  userHome?: string
}

const toAbsolutePath = (path: string) => resolve(expandTilde(path))
const isDirectory = (path: string) => statSync(path, { throwIfNoEntry: false })?.isDirectory() === true

export function resolveHome(directory: string, options: HomeOptions = {}) {
  const root = realpathSync(directory)
  const storages = join(root, 'storages')
  const attic = join(root, 'attic')
  return {
    root,
    sessions: options.sessions ? toAbsolutePath(options.sessions) : join(root, 'sessions'),
    store: options.store ? toAbsolutePath(options.store) : null,
    userHome: options.userHome ?? homedir(),
    storages,
    registry: join(storages, 'workspace.json'),
    attachments: join(root, 'attachments', 'v1'),
    attic,
    trash: join(attic, 'trash'),
  }
}

/** Returns the default home paths in priority order: DSH's, then the community desktop app's. */
export function listDefaultHomes(platform: NodeJS.Platform, env: NodeJS.ProcessEnv, userHome: string): string[] {
  const appData =
    platform === 'win32'
      ? env.APPDATA || join(userHome, 'AppData', 'Roaming')
      : platform === 'darwin'
        ? join(userHome, 'Library', 'Application Support')
        : env.XDG_CONFIG_HOME || join(userHome, '.config')
  return [join(userHome, '.dsh'), join(appData, 'dsh-desktop', 'harness')]
}

/** Returns undefined if neither `options.home` nor `DSH_HOME` is set and no default home exists. */
export function findHome(options: HomeOptions & { home?: string }, env = process.env): Home | undefined {
  const configuredPath = options.home ?? (env.DSH_HOME?.trim() ? env.DSH_HOME : undefined)
  if (configuredPath !== undefined && !(configuredPath.trim() && isDirectory(toAbsolutePath(configuredPath)))) {
    const option = options.home === undefined ? 'DSH_HOME' : '--home'
    throw createError('startup.home-not-found', { path: configuredPath, option })
  }
  if (options.sessions && !isDirectory(toAbsolutePath(options.sessions))) {
    throw createError('startup.sessions-not-found', { path: options.sessions })
  }
  if (options.store && !statSync(toAbsolutePath(options.store), { throwIfNoEntry: false })?.isFile()) {
    throw createError('startup.store-not-found', { path: options.store })
  }
  const directory = configuredPath
    ? toAbsolutePath(configuredPath)
    : listDefaultHomes(process.platform, env, homedir()).find(isDirectory)
  return directory ? resolveHome(directory, options) : undefined
}

export const hasCustomSessionsRoot = (home: Home) => home.sessions !== join(home.root, 'sessions')
