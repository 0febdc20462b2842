/**
 * Keeps the session lists in DSH's open pages current. From DSH 0.1.2, events can add or remove any row. Earlier pages
 * receive only load and unload events, so the row of a session that was never loaded remains until DSH restarts.
 */
import { randomUUID } from 'node:crypto'
import { type Context, isSessionLoaded } from './services.ts'

export class PageNotifier {
  readonly #ctx: Context
  readonly #listedIds = new Set<string>()
  readonly #unloadedIds = new Set<string>()
  #restoreQueue: Promise<unknown> = Promise.resolve()

  constructor(ctx: Context) {
    this.#ctx = ctx
  }

  /** Records that session `id` had a log while this DSH ran, so a page may list it. */
  recordListed(id: string): void {
    this.#listedIds.add(id)
  }

  /** Records that session `id` was unloaded, which removes its row from open pages. */
  recordUnloaded(id: string): void {
    this.#unloadedIds.add(id)
  }

  /** Returns the ids whose rows may still be in a page. */
  removeRows(ids: string[]): string[] {
    if (this.#ctx.get('sessionController')) {
      for (const id of ids) this.#ctx.emit('api-session/removed', id)
      return []
    }
    const headers = this.#ctx.get('workspaceRegistry')?.headers
    return ids.filter((id) => {
      const header = headers?.get(id)
      return !this.#unloadedIds.has(id) && (header ? header.origin !== 'subagent' : this.#listedIds.has(id))
    })
  }

  /** Adds rows for `ids`, whose logs have been restored. */
  async addRows(ids: string[]): Promise<void> {
    const controller = this.#ctx.get('sessionController')
    if (!controller || !ids.length) return
    const requestedIds = new Set(ids)
    const { items } = await controller.list({}, new AbortController().signal)
    for (const item of items) if (requestedIds.has(item.sessionId)) this.#ctx.emit('api-session/added', item)
    for (const id of ids) this.#unloadedIds.delete(id)
  }

  /**
   * Restores the rows of unarchived `ids` that were removed when a hold unloaded their sessions. DSH fails to load a
   * session if a directory moves during its scan, so a later call retries it, once the earlier ones have ended.
   */
  restoreUnloadedRows(ids: string[]): Promise<void> {
    const restoration = this.#restoreQueue.then(() => this.#reloadSessions(ids))
    // Only the queue ignores the error.
    this.#restoreQueue = restoration.catch(() => {})
    return restoration
  }

  async #reloadSessions(ids: string[]): Promise<void> {
    const unloadedIds = ids.filter((id) => this.#unloadedIds.has(id))
    await this.addRows(unloadedIds)
    for (const sessionId of unloadedIds.filter((id) => this.#unloadedIds.delete(id))) {
      if (this.#ctx.get('workspaceRegistry')?.headers?.get(sessionId)?.origin === 'subagent') continue
      // Requesting the session's models loads it again as a side effect.
      await this.#ctx.get('apiProxy')?.sessions?.models?.({ rpcId: randomUUID(), payload: { sessionId } })
      if (!isSessionLoaded(this.#ctx, sessionId)) this.#unloadedIds.add(sessionId)
      this.#resendTitle(sessionId)
    }
  }

  /** A page discards the title with its row, and DSH otherwise sends a title only when it changes. */
  #resendTitle(id: string): void {
    const session = this.#ctx.get('sessions')?.get(id)
    const projections = this.#ctx.get('sessionProjections')
    const snapshot = session && projections?.snapshot?.(session)
    if (!session || !snapshot?.values.title) return
    for (const listener of projections?.listeners ?? [])
      listener(session, 'title', snapshot.values.title, snapshot.asOfSeq)
  }
}
