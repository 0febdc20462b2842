/** Changes DSH's metadata by editing its files. Valid only while no DSH process has them loaded. */
import { randomUUID } from 'node:crypto'
import { reinsertSessions } from '../../bridge/order.ts'
import type { CacheReset } from '../../bridge/protocol.ts'
import { orderWorkspaces, planRelocation, planWorkspaceChanges, restorePins } from '../../bridge/registry-changes.ts'
import { createReason } from '../../model/reason.ts'
import type { Home } from '../home.ts'
import { editRegistry, type Workspace } from '../metadata/registry.ts'
import { relocateRowFiles, resetCacheFiles, restoreCaches } from '../metadata/row-files.ts'
import {
  deleteStorageRows,
  getCachePaths,
  getFeedbackPath,
  removeCacheFiles,
  removeDshTemporaryFiles,
} from '../metadata/storage-files.ts'
import { removeLoglessDirectories } from '../residual-files.ts'
import { acquireLeases } from '../runtime/lease.ts'
import type {
  DshAdapter,
  Hold,
  HoldOptions,
  HoldTarget,
  Refusals,
  RelocatedSession,
  SaveWorkspacesOptions,
  SessionRecords,
  WorkspaceSpec,
} from './adapter.ts'

const excludeIds = (list: string[], ids: Set<string>) => list.filter((id) => !ids.has(id))

/** Removes `ids` from `owner[key]`. An absent `key` is not created. */
function removeIds<Key extends string>(owner: { [K in Key]?: string[] }, key: Key, ids: Set<string>): void {
  const list = owner[key]
  if (list) owner[key] = excludeIds(list, ids)
}

/** With `permanent`, returns the ids whose rows remain because a storage file cannot be parsed. */
export async function removeFromStorageFiles(home: Home, ids: string[], permanent: boolean): Promise<string[]> {
  await removeCacheFiles(home, ids, permanent)
  const remainingCacheIds = await deleteStorageRows(getCachePaths(home).file, ids)
  if (!permanent) return []
  await removeDshTemporaryFiles(home, ids)
  await removeLoglessDirectories(home, ids)
  return [...new Set([...remainingCacheIds, ...(await deleteStorageRows(getFeedbackPath(home), ids))])]
}

export class FileAdapter implements DshAdapter {
  readonly maxHoldBytes = Number.POSITIVE_INFINITY
  readonly canRelocate = true
  readonly #home: Home

  constructor(home: Home) {
    this.#home = home
  }

  async setArchived(ids: string[], archived: boolean): Promise<Refusals> {
    await editRegistry(this.#home, (global) => {
      if (archived && ids.length)
        global.archivedSessionIds = [...new Set([...(global.archivedSessionIds ?? []), ...ids])]
      removeIds(global, archived ? 'pinnedSessionIds' : 'archivedSessionIds', new Set(ids))
    })
    return new Map()
  }

  acquireHold(families: HoldTarget[][], options?: HoldOptions): Promise<Hold> {
    return acquireLeases(families, options)
  }

  async resetCacheRecords(resets: CacheReset[]): Promise<Refusals> {
    await resetCacheFiles(this.#home, resets)
    return new Map()
  }

  async removeRecords(ids: string[], { permanent }: { permanent: boolean }): Promise<string[]> {
    const removedIds = new Set(ids)
    await editRegistry(this.#home, (global, workspaces) => {
      removeIds(global, 'archivedSessionIds', removedIds)
      removeIds(global, 'pinnedSessionIds', removedIds)
      for (const workspace of workspaces.values()) removeIds(workspace, 'sessionIds', removedIds)
    })
    return removeFromStorageFiles(this.#home, ids, permanent)
  }

  async restoreRecords(records: SessionRecords[]): Promise<Refusals> {
    await editRegistry(this.#home, (global, workspaces) => {
      const archivedIds = records.filter((record) => record.archived).map(({ id }) => id)
      removeIds(global, 'archivedSessionIds', new Set(records.filter((record) => !record.archived).map(({ id }) => id)))
      if (archivedIds.length)
        global.archivedSessionIds = [...new Set([...(global.archivedSessionIds ?? []), ...archivedIds])]
      // A release without pins ignores the key.
      const pinnedIds = restorePins(global.pinnedSessionIds ?? [], records)
      if (pinnedIds.length || global.pinnedSessionIds) global.pinnedSessionIds = pinnedIds

      const attachedIds = new Set(workspaces.values().flatMap(({ sessionIds }) => sessionIds))
      // Matched by path, because a project that was removed and added again has a new workspace id.
      for (const workspace of workspaces.values()) {
        const recordsToAttach = records.filter(({ id, slot }) => slot?.path === workspace.path && !attachedIds.has(id))
        if (recordsToAttach.length) workspace.sessionIds = reinsertSessions(workspace.sessionIds, recordsToAttach)
      }
    })
    await restoreCaches(this.#home, records)
    return new Map()
  }

  async saveWorkspaces(specs: WorkspaceSpec[], { isHomeEmpty }: SaveWorkspacesOptions = {}) {
    await editRegistry(this.#home, (global, workspaces) => {
      const pathsById = new Map([...workspaces].map(([id, { path }]) => [id, path]))
      const { relinks, creations } = planWorkspaceChanges(pathsById, specs)
      for (const { id, path } of relinks) workspaces.set(id, { ...(workspaces.get(id) as Workspace), path })
      const updatedAt = new Date().toISOString()
      for (const { id, path, title, createdAt = updatedAt } of creations) {
        // DSH's schema drops the key `__proto__`.
        const isIdFree = !workspaces.has(id) && ![global.pendingMutation?.workspaceId, '', '__proto__'].includes(id)
        workspaces.set(isIdFree ? id : randomUUID(), { path, title, sessionIds: [], createdAt, updatedAt })
      }
      const idsByPath = new Map([...workspaces].map(([id, { path }]) => [path, id]))
      global.workspaceIds = orderWorkspaces(global.workspaceIds, specs, creations, idsByPath)
      if (!isHomeEmpty || !specs.length) return
      // An interrupted first start of DSH leaves workspaces that are not in the order.
      global.workspaceIds = [...new Set([...global.workspaceIds, ...workspaces.keys()])]
      global.initialized = true
    })
    return undefined
  }

  async relocateRecords(sessions: RelocatedSession[]): Promise<Refusals> {
    await editRegistry(this.#home, (_global, workspaces) => {
      const steps = planRelocation([...workspaces.values()], sessions, ({ sessionIds }) => sessionIds)
      for (const [workspace, updateIds] of steps) workspace.sessionIds = updateIds(workspace.sessionIds)
    })
    await relocateRowFiles(this.#home, sessions)
    return new Map()
  }

  async removeWorkspace(workspaceId: string) {
    let hasPendingMutation = false
    await editRegistry(this.#home, (global, workspaces) => {
      hasPendingMutation = global.pendingMutation?.workspaceId === workspaceId
      if (hasPendingMutation) return
      // Like DSH, this keeps `defaultWorkspaceId`: DSH creates its default workspace only if that key is absent.
      workspaces.delete(workspaceId)
      removeIds(global, 'workspaceIds', new Set([workspaceId]))
    })
    return hasPendingMutation ? createReason('changed') : undefined
  }
}
