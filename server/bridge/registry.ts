/**
 * Edits DSH's workspace registry. Each of DSH's methods rewrites the whole file for one id, so where a method has no
 * other effect, a batch is submitted to the same write queue as a single change.
 */
import { reinsertSessions } from './order.ts'
import type { BridgeRefusal, BridgeRefusals, BridgeSessionRecords } from './protocol.ts'
import { restorePins } from './registry-changes.ts'
import {
  type Context,
  createRegistryClosedError,
  getRegistry,
  isSessionLoaded,
  toErrorRefusal,
  type Workspace,
  type WorkspaceRecord,
} from './services.ts'

/** Reads the headers of `ids` into the registry's index, with one listing. Returns the ids that have no log. */
export async function indexStoredHeaders(ctx: Context, ids: string[]): Promise<Set<string>> {
  const registry = getRegistry(ctx)
  if (!registry.headers || !registry.indexHeaders || !ids.length) return new Set()
  const remainingIds = new Set(ids)
  const storedHeaders = ((await ctx.get('sessionPersistence')?.list()) ?? []).map((item) =>
    'header' in item ? item.header : item,
  )
  await registry.indexHeaders(storedHeaders.filter(({ id }) => remainingIds.delete(id)))
  return remainingIds
}

const isUnindexed = (ctx: Context, id: string) => !getRegistry(ctx).headers?.has(id) && !isSessionLoaded(ctx, id)

/** Indexes the sessions that DSH has not seen, and those that it last saw in another directory than their slot's. */
export async function indexRestoredHeaders(ctx: Context, records: BridgeSessionRecords[]): Promise<void> {
  const registry = getRegistry(ctx)
  const pathsById = new Map(registry.list().map(({ id, path }) => [id, path]))
  const needsIndexing = ({ id, slot }: BridgeSessionRecords) =>
    isUnindexed(ctx, id) || (slot && registry.sessionPaths?.get(id) !== pathsById.get(slot.workspaceId))
  await indexStoredHeaders(
    ctx,
    records.filter(needsIndexing).map(({ id }) => id),
  )
}

/**
 * Writes only `archivedSessionIds`, and the pins of `restoredRecords` if DSH has pins. Returns false if this DSH release
 * lacks the required methods.
 */
async function writeArchivedIds(
  ctx: Context,
  idsToAdd: string[],
  idsToRemove: string[],
  restoredRecords: BridgeSessionRecords[] = [],
): Promise<boolean> {
  const registry = getRegistry(ctx)
  if (!registry.enqueueOperation || !registry.setState || !registry.requireState?.().archivedSessionIds) return false
  await registry.enqueueOperation(async () => {
    const state = registry.requireState?.()
    if (!state) return
    const archivedIds = new Set([...state.archivedSessionIds, ...idsToAdd])
    for (const id of idsToRemove) archivedIds.delete(id)
    const nextState = { ...state, archivedSessionIds: [...archivedIds] }
    const pinnedIds = registry.pinnedSessionIds && restorePins(registry.pinnedSessionIds, restoredRecords)
    if (pinnedIds && (pinnedIds.length || state.pinnedSessionIds)) nextState.pinnedSessionIds = pinnedIds
    if (JSON.stringify(nextState) !== JSON.stringify(state)) await registry.setState?.(nextState)
  })
  return true
}

function toRefusal(error: unknown): BridgeRefusal {
  const { name, activity } = Object(error)
  if (name === 'WorkspaceUnknownSessionError') return { code: 'not-found' }
  return Array.isArray(activity) ? { code: 'running' } : toErrorRefusal(error)
}

async function setArchivedIndividually(ctx: Context, ids: string[], archived: boolean): Promise<BridgeRefusals> {
  const registry = getRegistry(ctx)
  const archivedIds = new Set(registry.archivedSessionIds)
  const idsToChange = ids.filter((id) => archivedIds.has(id) !== archived)
  const unindexedIds = await indexStoredHeaders(
    ctx,
    idsToChange.filter((id) => archived && isUnindexed(ctx, id)),
  )
  const refused: BridgeRefusals = []
  for (const id of idsToChange) {
    try {
      if (unindexedIds.has(id)) refused.push([id, { code: 'not-found' }])
      // Never passes `stopActivity`, which cancels the session's work and deletes its reminders.
      else if (archived) await registry.archiveSession(id)
      else if (registry.unarchiveSession) await registry.unarchiveSession(id)
      else refused.push([id, { code: 'unsupported-dsh' }])
    } catch (error) {
      refused.push([id, toRefusal(error)])
    }
  }
  return refused
}

/**
 * Equivalent to archiving in DSH's page. Releases with `unarchiveSession` may have side effects beyond
 * `archivedSessionIds`, so their own methods are called.
 */
export async function setArchived(ctx: Context, ids: string[], archived: boolean): Promise<BridgeRefusals> {
  const isPlainList = !getRegistry(ctx).unarchiveSession
  if (isPlainList && (await writeArchivedIds(ctx, archived ? ids : [], archived ? [] : ids))) return []
  return setArchivedIndividually(ctx, ids, archived)
}

/**
 * Sets the archive flags of sessions that are being removed or restored. Unlike `setArchived`, it must not remove a
 * worktree.
 */
export async function updateArchiveFlags(
  ctx: Context,
  idsToAdd: string[],
  idsToRemove: string[],
): Promise<BridgeRefusals> {
  if (await writeArchivedIds(ctx, idsToAdd, idsToRemove)) return []
  return [
    ...(await setArchivedIndividually(ctx, idsToAdd, true)),
    ...(await setArchivedIndividually(ctx, idsToRemove, false)),
  ]
}

/** Restores the archive flags and pins of `records`. */
export async function restoreFlags(ctx: Context, records: BridgeSessionRecords[]): Promise<BridgeRefusals> {
  const [archivedIds = [], activeIds = []] = [true, false].map((archived) =>
    records.filter((record) => record.archived === archived).map(({ id }) => id),
  )
  if (await writeArchivedIds(ctx, archivedIds, activeIds, records)) return []
  const refused = await updateArchiveFlags(ctx, archivedIds, activeIds)
  // Each pin goes first in DSH's list.
  for (const id of restorePins([], records).reverse())
    await getRegistry(ctx)
      .pinSession?.(id)
      .catch((error) => refused.push([id, toRefusal(error)]))
  return refused
}

export const getWorkspaceSessionIds = (workspace: Workspace) => workspace.record?.sessionIds ?? workspace.sessionIds

const getWorkspaceTable = (ctx: Context) =>
  ctx.get('storageDomain')?.get('workspace')?.table<WorkspaceRecord>('workspaces')

export const hasWorkspaceRecord = (ctx: Context, { id, record }: Workspace) =>
  Boolean(record && getWorkspaceTable(ctx)?.get(id) === record)

/**
 * Changes a workspace in one write. This also keeps the other sessions of a project whose directory is temporarily
 * missing, which DSH's own methods would detach. Requires `hasWorkspaceRecord`.
 */
export async function writeWorkspaceRecord(
  ctx: Context,
  workspace: Workspace,
  getChanges: (record: WorkspaceRecord) => Partial<WorkspaceRecord>,
): Promise<void> {
  const table = getWorkspaceTable(ctx)
  if (!table) throw createRegistryClosedError()
  workspace.record = await table.update(workspace.id, (record) => ({
    ...record,
    ...getChanges(record),
    updatedAt: new Date().toISOString(),
  }))
}

/** Returns false if this DSH release does not expose the record. */
async function writeWorkspaceSessionIds(
  ctx: Context,
  workspace: Workspace,
  updateIds: (ids: string[]) => string[],
): Promise<boolean> {
  if (!hasWorkspaceRecord(ctx, workspace)) return false
  await writeWorkspaceRecord(ctx, workspace, ({ sessionIds }) => ({ sessionIds: updateIds(sessionIds) }))
  return true
}

export async function detachSessions(ctx: Context, ids: string[]): Promise<void> {
  const registry = getRegistry(ctx)
  const removedIds = new Set(ids)
  for (const workspace of registry.list()) {
    const idsToDetach = getWorkspaceSessionIds(workspace).filter((id) => removedIds.has(id))
    if (
      !idsToDetach.length ||
      (await writeWorkspaceSessionIds(ctx, workspace, (order) => order.filter((id) => !removedIds.has(id))))
    )
      continue
    for (const id of idsToDetach) await workspace.detachSession(id)
  }
  for (const id of registry.pinnedSessionIds?.filter((id) => removedIds.has(id)) ?? [])
    await registry.unpinSession?.(id)
}

export async function attachSessions(ctx: Context, records: BridgeSessionRecords[]): Promise<BridgeRefusals> {
  const workspaces = getRegistry(ctx).list()
  // DSH does not start with a session in two workspaces.
  const attachedIds = new Set(workspaces.flatMap(getWorkspaceSessionIds))
  const refused: BridgeRefusals = []
  for (const workspace of workspaces) {
    const recordsToAttach = records.filter(({ id, slot }) => slot?.workspaceId === workspace.id && !attachedIds.has(id))
    if (
      !recordsToAttach.length ||
      (await writeWorkspaceSessionIds(ctx, workspace, (order) => reinsertSessions(order, recordsToAttach)))
    )
      continue
    const order = reinsertSessions([...workspace.sessionIds], recordsToAttach)
    for (const id of order.filter((id) => !attachedIds.has(id)).reverse()) {
      try {
        await workspace.attachSession(id)
        await workspace.insertSessionBefore(id, order[order.indexOf(id) + 1])
      } catch (error) {
        refused.push([id, toErrorRefusal(error)])
      }
    }
  }
  return refused
}
