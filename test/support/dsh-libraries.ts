/** DSH's real code as libraries: 0.1.5's storage layer, 0.2.0's validator and any package of 0.1.0. */
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { z } from 'zod'
import { getInstallDirectory } from '../../e2e/support/dsh-install.ts'
import type { TestHome } from './home.ts'

type InstallName = '0.1.0' | '0.1.5-storage' | '0.2.0-validator'

/** Imports `@deepseek-ai/<packageName>` from the install directory `installName`. */
export function importDshPackage(installName: InstallName, packageName: string) {
  // pnpm, which installs 0.1.0, hoists the transitive dependencies into its virtual store.
  const subdirectory = installName === '0.1.0' ? 'node_modules/.pnpm' : ''
  const { resolve } = createRequire(join(getInstallDirectory(installName), subdirectory, 'package.json'))
  return import(pathToFileURL(resolve(`@deepseek-ai/${packageName}`)).href)
}

/** A cordis context with the JSONL store of `installName`. The caller disposes of `context.fiber`. */
export async function startJsonlStore(installName: InstallName, config: { root: string; compression?: string }) {
  const [{ Context }, session, jsonl] = await Promise.all(
    ['cordis', 'dsh-session', 'dsh-session-persistence-jsonl'].map((name) => importDshPackage(installName, name)),
  )
  const context = new Context()
  await context.plugin(session.default)
  await context.plugin(jsonl.default, config)
  return context
}

/** Starts 0.1.5's JSONL store on the sessions root of `home`. */
export const startDshStorage = ({ home }: Pick<TestHome, 'home'>, config = {}) =>
  startJsonlStore('0.1.5-storage', { root: home.sessions, ...config })

/** Opens session `id` for writing in 0.1.5, which migrates it, and returns its events. Rejects if DSH refuses it. */
export async function readEventsWithDsh(home: Pick<TestHome, 'home'>, id: string) {
  const context = await startDshStorage(home)
  try {
    const handle = await context.sessionPersistence.open(id, 'write')
    return (await handle.read().finally(() => handle.close())).events
  } finally {
    await context.fiber.dispose()
  }
}

/** Adds 0.1.5's projection cache on `storages/` to `context`, with the `title` projection that DSH lists sessions by. */
export async function startDshCache(context, { home }: Pick<TestHome, 'home'>) {
  const packageConfigs = {
    'dsh-storage': undefined,
    'dsh-storage-json': { root: home.storages },
    'dsh-storage-domain': { backend: 'json' },
    'dsh-session-projection': undefined,
    'dsh-session-projection-cache': { writeEveryEvents: 100, writeIntervalMs: 1000 },
  }
  for (const [packageName, config] of Object.entries(packageConfigs)) {
    const plugin = await importDshPackage('0.1.5-storage', packageName)
    await context.plugin(plugin.default ?? plugin, config)
  }
  const schema = z.string().nullable()
  context.sessionProjections.register({
    key: 'title',
    stateVersion: 1,
    stateSchema: schema,
    init: () => null,
    apply: (title, { type, data }) => (type === 'session/title' ? data.title : title),
    wire: { viewSchema: schema, view: (title) => title },
  })
}

/** Returns the cached title of each stored session in `context`, by id. Null if there is none. */
export async function listDshTitles(context): Promise<Record<string, string | null>> {
  const cache = context.sessionProjectionCache
  const getTitle = (header) =>
    (cache.cachedSnapshot(header, 0) ?? cache.cachedPredecessorTitle(header, 0))?.values.title ?? null
  const snapshots = await context.sessionPersistence.list()
  return Object.fromEntries(snapshots.map(({ header }) => [header.id, getTitle(header)]))
}

/** Starts 0.1.5's store and cache on `home`, runs `use`, and disposes of them. */
export async function withDshStorage<T>(home: Pick<TestHome, 'home'>, use: (context) => Promise<T>): Promise<T> {
  const context = await startDshStorage(home)
  try {
    await startDshCache(context, home)
    return await use(context)
  } finally {
    await context.fiber.dispose()
  }
}

/**
 * Opens session `id` for writing in a 0.1.5 store that has no bridge, which acquires its lease. Returns a function
 * that closes it, or undefined if the lease is already held.
 */
export async function openWithDshLease(home: Pick<TestHome, 'home'>, id: string) {
  const context = await startDshStorage(home)
  try {
    const handle = await context.sessionPersistence.open(id, 'write')
    return (): Promise<void> => handle.close().finally(() => context.fiber.dispose())
  } catch (error) {
    await context.fiber.dispose()
    if (error.name !== 'SessionAlreadyOwnedError') throw error
    return undefined
  }
}

/** Imports the package of 0.1.0 that reads and applies patch files. */
export const importDshBoot = () => importDshPackage('0.1.0', 'dsh-app-boot')
