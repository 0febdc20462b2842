/** Changes DSH's metadata through the bridge in the DSH process that has the registry loaded. */
import type { BridgeRefusal, BridgeRefusals, CacheReset, DiscoveryRecord } from '../../bridge/protocol.ts'
import { CodedError } from '../../model/error.ts'
import { createReason, reasonToMessage } from '../../model/reason.ts'
import type { Home } from '../home.ts'
import { readRegistry } from '../metadata/registry.ts'
import { relocateRowFiles, resetCacheFiles, restoreCacheFiles } from '../metadata/row-files.ts'
import {
  callBridge,
  describeBridgeError,
  isConnectionClosedError,
  openBridgeRequest,
} from '../runtime/bridge-client.ts'
import { acquireLeases, CAN_ACQUIRE_LEASES } from '../runtime/lease.ts'
import type {
  DshAdapter,
  Hold,
  HoldOptions,
  HoldTarget,
  Refusals,
  RelocatedSession,
  SessionRecords,
  WorkspaceSpec,
} from './adapter.ts'
import { removeFromStorageFiles } from './file-adapter.ts'
import { acquireHoldsInOrder, createRefusals, propagateRefusals } from './holds.ts'

const toReason = ({ code, detail = '', errorCode }: BridgeRefusal) =>
  code === 'error' ? createReason(code, { cause: describeBridgeError(detail, errorCode) }) : createReason(code)

const toRefusals = (refused: BridgeRefusals): Refusals =>
  new Map(refused.map(([id, refusal]) => [id, toReason(refusal)]))

export async function acquireBridgeHold(
  bridge: DiscoveryRecord,
  families: HoldTarget[][],
  shouldLease: boolean,
  { replacesLogs }: HoldOptions = {},
): Promise<Hold> {
  const ids = families.map((family) => family.map(({ id }) => id))
  const storedIds = families.flat().flatMap(({ id, directory }) => (directory ? [id] : []))
  try {
    const { value, close } = await openBridgeRequest(bridge, 'hold', {
      families: ids,
      stored: storedIds,
      lease: shouldLease && !replacesLogs,
      staysInHome: replacesLogs,
    })
    return { refused: propagateRefusals(families, toRefusals(value)), release: close }
  } catch (error) {
    if (!isConnectionClosedError(error)) throw error
    return { refused: createRefusals(ids.flat(), 'dsh-changed'), release: async () => {} }
  }
}

/** To acquire a lease for dsh-attic, DSH decodes the whole log and keeps it in memory until the hold is released. */
const MAX_LEASED_LOG_BYTES = 8 * 1024 * 1024

export class BridgeAdapter implements DshAdapter {
  readonly maxHoldBytes = CAN_ACQUIRE_LEASES ? Number.POSITIVE_INFINITY : MAX_LEASED_LOG_BYTES
  readonly canRelocate: boolean
  readonly #home: Home
  readonly #bridge: DiscoveryRecord

  constructor(home: Home, bridge: DiscoveryRecord, canRelocate: boolean) {
    this.canRelocate = canRelocate
    this.#home = home
    this.#bridge = bridge
  }

  async setArchived(ids: string[], archived: boolean) {
    return toRefusals(await callBridge(this.#bridge, 'setArchived', { ids, archived }))
  }

  /** Acquiring a lease through DSH reads the whole log and migrates an old format, so it is only a fallback. */
  acquireHold(families: HoldTarget[][], options?: HoldOptions) {
    return acquireHoldsInOrder(families, [
      (remainingFamilies) => acquireBridgeHold(this.#bridge, remainingFamilies, !CAN_ACQUIRE_LEASES, options),
      (remainingFamilies) => acquireLeases(remainingFamilies, options),
    ])
  }

  async resetCacheRecords(resets: CacheReset[]): Promise<Refusals> {
    await callBridge(this.#bridge, 'resetCacheRecords', { resets })
    // The bridge has reset DSH's open store, so any other record is in a file that this DSH does not use.
    await resetCacheFiles(this.#home, resets)
    return new Map()
  }

  async removeRecords(ids: string[], { permanent }: { permanent: boolean }) {
    try {
      const deferredIds = await callBridge(this.#bridge, 'forget', { ids, erase: permanent })
      // The bridge has cleared DSH's open stores, so any remaining row is in a file that DSH no longer uses.
      return [...new Set([...deferredIds, ...(await removeFromStorageFiles(this.#home, ids, permanent))])]
    } catch (error) {
      if (isConnectionClosedError(error)) return ids
      throw error
    }
  }

  async restoreRecords(records: SessionRecords[]) {
    if (!this.canRelocate && records.some(({ listing }) => listing))
      throw new CodedError(reasonToMessage(createReason('bridge-unsupported')))
    // Matched by path, because a project that was removed and added again has a new workspace id.
    const workspaceIdsByPath = new Map([...readRegistry(this.#home).workspaces].map(([id, { path }]) => [path, id]))
    const bridgeRecords = records.map(({ slot, ...record }) => ({
      ...record,
      slot: slot && { workspaceId: workspaceIdsByPath.get(slot.path) ?? slot.workspaceId, before: slot.before },
    }))
    const refused = await callBridge(this.#bridge, 'remember', { records: bridgeRecords })
    // Writes the cache records that the bridge could not insert into this DSH's cache.
    await restoreCacheFiles(this.#home, records)
    return toRefusals(refused)
  }

  /** A running DSH has initialized its registry, so `isHomeEmpty` does not apply. */
  async saveWorkspaces(specs: WorkspaceSpec[]) {
    if (!this.canRelocate) return createReason('bridge-unsupported')
    await callBridge(this.#bridge, 'saveWorkspaces', { specs })
    return undefined
  }

  async relocateRecords(sessions: RelocatedSession[]): Promise<Refusals> {
    const ids = sessions.map(({ id }) => id)
    if (!this.canRelocate) return createRefusals(ids, 'bridge-unsupported')
    await callBridge(this.#bridge, 'relocate', { sessions })
    // The bridge has changed the rows that DSH has in memory. DSH reads any other from its file.
    await relocateRowFiles(this.#home, sessions)
    return new Map()
  }

  async removeWorkspace(workspaceId: string) {
    const refusal = await callBridge(this.#bridge, 'removeWorkspace', { workspaceId })
    return refusal ? toReason(refusal) : undefined
  }
}
