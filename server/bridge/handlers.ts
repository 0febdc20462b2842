/** The bridge's request handlers, one for each of `BridgeMethods`. */
import { findBusySessions, listSessionActivity } from './activity.ts'
import { HoldManager } from './holds.ts'
import { PageNotifier } from './page-notifier.ts'
import type { BridgeInput, BridgeMethods, BridgeOutput, BridgeRefusals, BridgeState } from './protocol.ts'
import {
  attachSessions,
  detachSessions,
  indexRestoredHeaders,
  restoreFlags,
  setArchived,
  updateArchiveFlags,
} from './registry.ts'
import { canRelocate, relocateSessions, saveWorkspaces } from './relocation.ts'
import { deleteRows, relocateRows, resetRows, restoreRows } from './rows.ts'
import { type Context, getRegistry, isSessionLoaded } from './services.ts'
import { detectLogFormat, inspectSession, listPresets } from './verdict.ts'

/** `connectionClosed` resolves when the caller's connection closes. */
export type BridgeHandlers = {
  [Method in keyof BridgeMethods]: (
    input: BridgeInput<Method>,
    connectionClosed: Promise<void>,
  ) => Promise<BridgeOutput<Method>>
}

const MIGRATION_CACHE_TTL_MS = 300_000

function getRegistryState(ctx: Context): BridgeState['registry'] {
  if (ctx.get('workspaceRegistry')) return 'held'
  const entries = [...(ctx.get('loader')?.entries?.() ?? [])]
  return entries.some((entry) => entry.options.name?.endsWith('/dsh-workspace') && !entry.disabled)
    ? 'starting'
    : 'none'
}

function removesWorktrees(ctx: Context): boolean {
  const worktrees = ctx.get('worktrees')
  return Boolean(worktrees?.cleanupOf) && worktrees?.config?.retainOnArchive?.get?.() !== true
}

/** Caches the ids that need migration and refreshes them in the background, because that lists every session. */
function createMigrationCache(ctx: Context): () => string[] {
  let ids: string[] = []
  let expiresAt = 0
  const refreshIds = async () => {
    const persistence = ctx.get('sessionPersistence')
    if (!persistence?.open || !ctx.get('workspaceRegistry')) return
    expiresAt = Date.now() + MIGRATION_CACHE_TTL_MS
    const snapshots = (await persistence.list()).filter((item) => 'header' in item)
    ids = snapshots.filter(({ formatStatus }) => formatStatus === 'migration-required').map(({ header }) => header.id)
    if (snapshots.length && !snapshots.some(({ formatStatus }) => formatStatus)) expiresAt = Number.POSITIVE_INFINITY
  }
  return () => {
    // After a failure, the previous `ids` are served until `expiresAt`.
    if (Date.now() >= expiresAt) refreshIds().catch(() => {})
    return ids
  }
}

export function createHandlers(ctx: Context): BridgeHandlers {
  const pageNotifier = new PageNotifier(ctx)
  const holdManager = new HoldManager(ctx, pageNotifier)
  const getMigrationIds = createMigrationCache(ctx)
  getMigrationIds()
  // A notification follows a completed change, and a page that misses one is corrected by a reload.
  const ignoreRejection = (notification: Promise<void>) => notification.catch(() => {})

  return {
    state: async () => ({
      registry: getRegistryState(ctx),
      activity: await listSessionActivity(ctx),
      needsMigration: getMigrationIds(),
      removesWorktrees: removesWorktrees(ctx),
      logFormat: detectLogFormat(ctx),
      hasSessionController: ctx.get('sessionController') !== undefined,
      canRelocate: canRelocate(ctx),
    }),

    listPresets: () => listPresets(ctx),

    inspect: ({ id }) => inspectSession(ctx, id),

    async setArchived({ ids, archived }) {
      const registry = getRegistry(ctx)
      const archivedIds = new Set(registry.archivedSessionIds)
      const idsToChange = new Set(ids.filter((id) => archivedIds.has(id) !== archived))
      const refused: BridgeRefusals = []
      if (archived) {
        const pinnedEntries = (registry.pinnedSessionIds ?? []).map((id) => [id, 'pinned'] as const)
        for (const [id, code] of [...(await findBusySessions(ctx, [...idsToChange])), ...pinnedEntries]) {
          if (idsToChange.delete(id)) refused.push([id, { code }])
        }
      }
      refused.push(...(await setArchived(ctx, [...idsToChange], archived)))
      if (!archived) await ignoreRejection(pageNotifier.restoreUnloadedRows([...idsToChange]))
      return refused
    },

    hold: (input, connectionClosed) => holdManager.acquireHold(input, connectionClosed),

    async resetCacheRecords({ resets }) {
      await resetRows(ctx, resets)
      return null
    },

    async forget({ ids, erase }) {
      const loadedIds = new Set(ids.filter((id) => isSessionLoaded(ctx, id)))
      const removedIds = ids.filter((id) => !loadedIds.has(id))
      // A row that cannot be removed from an open page is hidden by the archive flag, before its session is detached.
      const staleRowIds = new Set(pageNotifier.removeRows(removedIds))
      const clearedIds = removedIds.filter((id) => !staleRowIds.has(id))
      const refused = await updateArchiveFlags(ctx, [...staleRowIds], clearedIds)
      await detachSessions(ctx, removedIds)
      await deleteRows(ctx, removedIds, erase)
      return [...new Set([...loadedIds, ...staleRowIds, ...refused.map(([id]) => id)])]
    },

    async remember({ records }) {
      const activeIds = records.filter(({ archived }) => !archived).map(({ id }) => id)
      const ids = records.map(({ id }) => id)
      await indexRestoredHeaders(ctx, records)
      await restoreRows(ctx, records)
      const refused = [...(await attachSessions(ctx, records)), ...(await restoreFlags(ctx, records))]
      await ignoreRejection(pageNotifier.addRows(ids))
      await ignoreRejection(pageNotifier.restoreUnloadedRows(activeIds))
      return refused
    },

    async saveWorkspaces({ specs }) {
      await saveWorkspaces(ctx, specs)
      return null
    },

    async relocate({ sessions }) {
      await relocateSessions(ctx, sessions)
      await relocateRows(ctx, sessions)
      const ids = sessions.map(({ id }) => id)
      await ignoreRejection(pageNotifier.addRows(ids))
      await ignoreRejection(holdManager.restoreRows(ids))
      return null
    },

    async removeWorkspace({ workspaceId }) {
      await getRegistry(ctx).delete(workspaceId)
      return null
    },
  }
}
