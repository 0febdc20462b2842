import { setTimeout } from 'node:timers/promises'
import { Application } from '../app/application.ts'
import { createThreadedDiagnoser } from '../catalog/diagnosis/diagnoser-thread.ts'
import { startIndexerThread } from '../catalog/indexer-thread.ts'
import type { Home } from '../dsh/home.ts'
import { upgradeBridge } from '../dsh/runtime/bridge-install.ts'
import { createApp } from '../http/app.ts'
import { createError } from '../model/error.ts'
import { acquireHomeLock, type HomeLock, readOwnerAddress } from '../state/home-lock.ts'
import { ensureToken } from '../state/token.ts'
import { buildSetupCommands, resolveInstalledPath } from './setup-commands.ts'

/** Long, because the command that holds the lock may be building the initial index. */
const OWNERSHIP_TIMEOUT_MS = 120_000

export type OwnerAddress = NonNullable<ReturnType<typeof readOwnerAddress>>

/** Returns the home lock, or the address of the server that holds it. Waits while another command holds it. */
export async function acquireHome(home: Home): Promise<HomeLock | OwnerAddress> {
  for (const deadline = Date.now() + OWNERSHIP_TIMEOUT_MS; Date.now() < deadline; await setTimeout(50)) {
    const ownership = acquireHomeLock(home) ?? readOwnerAddress(home)
    if (ownership) return ownership
  }
  throw createError('startup.home-busy', { path: home.root })
}

export async function openHome(home: Home, ownership: HomeLock, options: { resident: boolean; demo?: boolean }) {
  try {
    const token = await ensureToken(home)
    // If this fails, the status stays `outdated`: the page offers the update, and then shows the cause.
    await upgradeBridge(home).catch(() => {})
    const application = new Application(home, {
      startIndexer: startIndexerThread,
      diagnoser: createThreadedDiagnoser(),
      ...options,
    })
    const app = createApp(application, {
      token,
      pageDirectory: resolveInstalledPath('../web'),
      commands: buildSetupCommands(home),
    })
    return { app, token, close: () => application.close().finally(() => ownership.release()) }
  } catch (error) {
    ownership.release()
    throw error
  }
}
