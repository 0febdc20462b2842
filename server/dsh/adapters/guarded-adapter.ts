/**
 * Wraps an adapter that was selected for one set of DSH processes, and refuses each call if that set has changed. Holds
 * are also acquired from `otherBridges`: processes that run sessions without the registry, such as headless DSH.
 */
import type { CacheReset, DiscoveryRecord } from '../../bridge/protocol.ts'
import { createReason } from '../../model/reason.ts'
import type {
  DshAdapter,
  Hold,
  HoldOptions,
  HoldTarget,
  RelocatedSession,
  SaveWorkspacesOptions,
  SessionRecords,
  WorkspaceSpec,
} from './adapter.ts'
import { acquireBridgeHold } from './bridge-adapter.ts'
import { acquireHoldsInOrder, createRefusals } from './holds.ts'

export class GuardedAdapter implements DshAdapter {
  readonly #adapter: DshAdapter
  readonly #otherBridges: DiscoveryRecord[]
  readonly #isEpochCurrent: () => Promise<boolean>

  constructor(adapter: DshAdapter, otherBridges: DiscoveryRecord[], isEpochCurrent: () => Promise<boolean>) {
    this.#adapter = adapter
    this.#otherBridges = otherBridges
    this.#isEpochCurrent = isEpochCurrent
  }

  get maxHoldBytes() {
    return this.#adapter.maxHoldBytes
  }

  get canRelocate() {
    return this.#adapter.canRelocate
  }

  async setArchived(ids: string[], archived: boolean) {
    return (await this.#isEpochCurrent())
      ? this.#adapter.setArchived(ids, archived)
      : createRefusals(ids, 'dsh-changed')
  }

  async acquireHold(families: HoldTarget[][], options?: HoldOptions): Promise<Hold> {
    if (!(await this.#isEpochCurrent())) {
      const ids = families.flat().map(({ id }) => id)
      return { refused: createRefusals(ids, 'dsh-changed'), release: async () => {} }
    }
    const bridgeSteps = this.#otherBridges.map(
      (bridge) => (remainingFamilies: HoldTarget[][]) => acquireBridgeHold(bridge, remainingFamilies, false, options),
    )
    return acquireHoldsInOrder(families, [
      ...bridgeSteps,
      (remainingFamilies) => this.#adapter.acquireHold(remainingFamilies, options),
    ])
  }

  async resetCacheRecords(resets: CacheReset[]) {
    const ids = resets.map(({ id }) => id)
    return (await this.#isEpochCurrent()) ? this.#adapter.resetCacheRecords(resets) : createRefusals(ids, 'dsh-changed')
  }

  async removeRecords(ids: string[], options: { permanent: boolean }) {
    return (await this.#isEpochCurrent()) ? this.#adapter.removeRecords(ids, options) : ids
  }

  async restoreRecords(records: SessionRecords[]) {
    const ids = records.map(({ id }) => id)
    return (await this.#isEpochCurrent()) ? this.#adapter.restoreRecords(records) : createRefusals(ids, 'dsh-changed')
  }

  async saveWorkspaces(specs: WorkspaceSpec[], options?: SaveWorkspacesOptions) {
    return (await this.#isEpochCurrent()) ? this.#adapter.saveWorkspaces(specs, options) : createReason('dsh-changed')
  }

  async relocateRecords(sessions: RelocatedSession[]) {
    const ids = sessions.map(({ id }) => id)
    return (await this.#isEpochCurrent()) ? this.#adapter.relocateRecords(sessions) : createRefusals(ids, 'dsh-changed')
  }

  async removeWorkspace(workspaceId: string) {
    return (await this.#isEpochCurrent()) ? this.#adapter.removeWorkspace(workspaceId) : createReason('dsh-changed')
  }
}
