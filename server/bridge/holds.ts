/**
 * Prevents DSH from loading sessions while their directories are moved or their logs are replaced. Holds are in memory, so a crash needs no
 * cleanup.
 */
import { findBusySessions, getLineage } from './activity.ts'
import type { PageNotifier } from './page-notifier.ts'
import type { BridgeInput, BridgeRefusal, BridgeRefusals } from './protocol.ts'
import { type Context, isSessionLoaded, toErrorRefusal } from './services.ts'
import { findTeardowns, unloadFamily } from './unload.ts'

const isArchived = (ctx: Context, id: string) =>
  getLineage(ctx, id).some((each) => ctx.get('workspaceRegistry')?.archivedSessionIds.includes(each))

export class HoldManager {
  readonly #ctx: Context
  readonly #pageNotifier: PageNotifier
  readonly #holds = new Set<Set<string>>()

  constructor(ctx: Context, pageNotifier: PageNotifier) {
    this.#ctx = ctx
    this.#pageNotifier = pageNotifier
    // DSH aborts loading a session if a `session/created` listener throws.
    const rejectHeldSession = ({ id }: { id: string }) => {
      if (this.#isHeld(id)) throw new Error('dsh-attic is changing this session. Try again in a moment')
    }
    ctx.on('session/created', rejectHeldSession, { prepend: true, global: true })
    ctx.on('session/disposed', ({ id }) => this.#isHeld(id) && pageNotifier.recordUnloaded(id), { global: true })
  }

  #isHeld(id: string) {
    return [...this.#holds].some((ids) => ids.has(id))
  }

  async acquireHold(
    { families, stored, lease, staysInHome }: BridgeInput<'hold'>,
    connectionClosed: Promise<void>,
  ): Promise<BridgeRefusals> {
    const ctx = this.#ctx
    const heldIds = new Set(families.flat())
    const leaseHandles: { close(): Promise<void> }[] = []
    this.#holds.add(heldIds)
    try {
      const busySessions = await findBusySessions(ctx, [...heldIds])
      const registry = ctx.get('workspaceRegistry')
      const teardowns = findTeardowns(ctx)
      const pinnedIds = new Set(registry?.pinnedSessionIds)
      const storedIds = new Set(stored)
      const holdFamily = async (family: string[], rootId: string): Promise<BridgeRefusal | undefined> => {
        const busyCodes = family.flatMap((id) => busySessions.get(id) ?? [])
        const busyCode = busyCodes.find((code) => code === 'running' || !staysInHome)
        if (busyCode) return { code: busyCode }
        if (!staysInHome && family.some((id) => pinnedIds.has(id))) return { code: 'pinned' }
        if (family.some((id) => isSessionLoaded(ctx, id))) {
          if (!registry) return { code: 'in-use' }
          if (!staysInHome && !isArchived(ctx, rootId)) return { code: 'open' }
        }
        const unwrittenIds = family.filter((id) => isSessionLoaded(ctx, id) && !storedIds.has(id))
        const refusal = await unloadFamily(ctx, family, teardowns)
        if (refusal) return refusal
        // Unloading a new session can write its first log, which the caller does not know of and would not move.
        for (const id of unwrittenIds) if (await this.#isStored(id)) return { code: 'changed' }
        return lease ? this.#acquireLeases(family, leaseHandles) : undefined
      }

      const refused: BridgeRefusals = []
      for (const family of families) {
        const [rootId] = family
        if (rootId === undefined) continue
        const refusal = await holdFamily(family, rootId).catch(toErrorRefusal)
        if (refusal) {
          refused.push([rootId, refusal])
          for (const id of family) heldIds.delete(id)
        } else if (storedIds.has(rootId)) this.#pageNotifier.recordListed(rootId)
      }
      return refused
    } finally {
      void connectionClosed.then(() => {
        this.#holds.delete(heldIds)
        // The caller has disconnected, so errors cannot be reported. A lease is released at the latest when DSH exits.
        return Promise.allSettled([
          ...leaseHandles.map(async (handle) => handle.close()),
          staysInHome && this.restoreRows([...heldIds]),
        ])
      })
    }
  }

  /** The row of an archived session returns when it is unarchived. */
  async restoreRows(ids: string[]): Promise<void> {
    await this.#pageNotifier.restoreUnloadedRows(ids.filter((id) => !isArchived(this.#ctx, id)))
  }

  async #isStored(id: string) {
    const persistence = this.#ctx.get('sessionPersistence')
    // Both calls reject for a session that has no log.
    return (persistence?.stat ? persistence.stat(id) : persistence?.inspect?.(id))?.catch(() => undefined)
  }

  async #acquireLeases(
    family: string[],
    leaseHandles: { close(): Promise<void> }[],
  ): Promise<BridgeRefusal | undefined> {
    for (const id of family) {
      try {
        const handle = await this.#ctx.get('sessionPersistence')?.open?.(id, 'write')
        if (handle) leaseHandles.push(handle)
      } catch (error) {
        // Any other failure means a missing or damaged log, which no DSH can have open.
        if (Object(error).name === 'SessionAlreadyOwnedError') return { code: 'in-use' }
      }
    }
    return undefined
  }
}
