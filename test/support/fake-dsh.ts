/**
 * Fakes the services of the DSH releases that cannot be installed, with the signatures from their source, and runs the
 * real bridge on them. Like DSH, it reads the registry once and rewrites it in full from memory on each change. The
 * session store and the projection cache are the real ones of 0.1.5.
 */
import { randomUUID } from 'node:crypto'
import { EventEmitter } from 'node:events'
import { existsSync, readdirSync, realpathSync } from 'node:fs'
import { basename, join } from 'node:path'
import { apply } from '../../server/bridge/index.ts'
import { decodeSessionId } from '../../server/dsh/layout.ts'
import { startDshCache, startDshStorage } from './dsh-libraries.ts'
import type { TestHome } from './home.ts'

/** `public-only` is a 0.2 that has renamed every private member. */
export const RELEASES = ['0.1.6', '0.1.7', '0.2', 'public-only'] as const

const createNamedError = (name: string, fields = {}) => Object.assign(new Error(name), { name }, fields)
const PRIVATE_MEMBERS = [
  'createCanonical',
  'enqueueOperation',
  'requireState',
  'setState',
  'headers',
  'sessionPaths',
  'indexHeaders',
]

export class FakeDsh {
  /** The public registry calls and the events emitted to DSH's pages, in order. */
  readonly calls: unknown[][] = []
  readonly counts = { listings: 0, registryWrites: 0 }
  /** The result of `workspace/session-activity`, by session id. An `Error` value is thrown. */
  readonly activityBySession = new Map<string, { kind: string }[] | Error>()
  readonly jobs = []
  readonly loadedAgents = new Map()
  readonly disposables = new Set()
  readonly outdatedIds = new Set<string>()
  readonly services
  /** The cordis context of 0.1.5's storage layer, after `openStorage`. */
  storage
  readonly #events = new EventEmitter()
  readonly #domains
  readonly #home: TestHome
  readonly #release: string
  #disposeBridge

  constructor(home: TestHome, release: (typeof RELEASES)[number]) {
    this.#home = home
    this.#release = release
    const document = home.readRegistry()
    const domains = { workspace: this.#createWorkspaceTable(document) }
    this.#domains = domains
    this.services = {
      dshHomePath: (...parts) => join(home.home.root, ...parts),
      workspaceRegistry: this.#createRegistry(document, domains.workspace),
      storageDomain: { get: (name) => domains[name] && { table: () => domains[name] } },
      sessions: {
        get: (id) => this.loadedAgents.get(id)?.session,
        list: () => [...this.loadedAgents.values()].map(({ session }) => session),
        flush: async () => true,
      },
      agents: { get: (id) => this.loadedAgents.get(id) },
      jobs: { list: () => this.jobs },
      sessionController: { list: async () => ({ items: this.#listHeaders().map(({ id }) => ({ sessionId: id })) }) },
    }
  }

  /** Call before `start`. Without it there is no session store and no cache. */
  async openStorage() {
    this.storage = await startDshStorage(this.#home)
    await startDshCache(this.storage, this.#home)
    // A damaged home fails to list, and keeps the headers that have only an id.
    const snapshots = await this.storage.sessionPersistence.list().catch(() => [])
    await this.services.workspaceRegistry.indexHeaders?.(snapshots.map(({ header }) => header))
    this.services.sessionPersistence = this.#wrapPersistence(this.storage.sessionPersistence)
    const table = this.storage.storageDomain.get('session_projcache').table('sessions')
    const publicMethods = ['get', 'put', 'delete'].map((name) => [name, table[name].bind(table)])
    this.#domains.session_projcache = this.#release === 'public-only' ? Object.fromEntries(publicMethods) : table
    return this
  }

  /** `applyBridge` is the entry point of the bridge to load. */
  start(applyBridge = apply) {
    applyBridge({
      get: (name) => this.services[name],
      effect: (setUp) => {
        this.#disposeBridge = setUp()
      },
      on: (event, listener) => this.#events.prependListener(event, listener),
      emit: (event, value) => void this.calls.push([event, value]),
      waterfall: async (_event, { sessionId }, next) => {
        const activity = this.activityBySession.get(sessionId)
        if (activity instanceof Error) throw activity
        return activity ?? next()
      },
      registry: { values: () => [{ fibers: [{ _disposables: this.disposables }] }] },
    })
    return this
  }

  async stop() {
    this.#disposeBridge()
    await this.storage?.fiber.dispose()
  }

  /** Loads session `id`, as DSH does when a user views it. Returns its agent. */
  loadSession(id: string, header = {}) {
    const agent = { status: 'idle', inbox: { hasPending: false }, phase: { kind: 'idle' } }
    const session = { id, header: { id, ...header } }
    this.#events.emit('session/created', session)
    this.loadedAgents.set(id, Object.assign(agent, { session }))
    for (const step of this.#release.startsWith('0.1') ? ['lifecycle'] : ['lifecycle', 'scope']) {
      const dispose = async () => {
        this.calls.push([step, id])
        this.disposables.delete(dispose)
        if (this.loadedAgents.delete(id)) this.#events.emit('session/disposed', session)
      }
      const label = this.#release === 'public-only' ? 'renamed' : `agentLoop.${step}(${id})`
      this.disposables.add(Object.assign(dispose, { [Symbol.for('cordis.effect')]: { label } }))
    }
    return agent
  }

  #readStoredHeaders() {
    const logs = readdirSync(this.#home.home.sessions, { recursive: true, withFileTypes: true })
    return logs
      .filter(({ name }) => name.includes('.jsonl'))
      .map((log) => ({ id: decodeSessionId(basename(log.parentPath)) }))
  }

  #listHeaders() {
    this.counts.listings++
    return this.#readStoredHeaders()
  }

  /** Counts listings, and adds the `formatStatus` of 0.2. */
  #wrapPersistence(persistence) {
    const addStatus = (snapshot) => ({
      ...snapshot,
      formatStatus: this.outdatedIds.has(snapshot.header.id) ? 'migration-required' : 'current',
    })
    return {
      list: async () => {
        this.counts.listings++
        const snapshots = await persistence.list()
        return this.#release === '0.2' ? snapshots.map(addStatus) : snapshots
      },
      stat: (id) => persistence.stat(id),
      open: (id, access) => persistence.open(id, access),
    }
  }

  #saveRegistry(document) {
    this.counts.registryWrites++
    this.#home.writeFile('storages/workspace.json', document)
  }

  #createWorkspaceTable(document) {
    const records = document.tables.workspaces
    return {
      get: (id) => records[id],
      put: (id, record) => Object.assign(records, { [id]: record }),
      update: async (id, change) => {
        records[id] = change(records[id])
        this.#saveRegistry(document)
        return records[id]
      },
    }
  }

  #createWorkspace(id, table, isKnownSession) {
    const isPublicOnly = this.#release === 'public-only'
    const updateSessionIds = async (reorder) => {
      const record = await table.update(id, (previous) => ({ ...previous, sessionIds: reorder(previous.sessionIds) }))
      if (!isPublicOnly) workspace.record = record
    }
    const workspace = {
      id,
      record: isPublicOnly ? undefined : table.get(id),
      get path() {
        return table.get(id).path
      },
      get sessionIds() {
        return table.get(id).sessionIds
      },
      async attachSession(session) {
        if (!isKnownSession(session)) throw new Error(`No session ${session}`)
        await updateSessionIds((ids) => [...new Set([session, ...ids])])
      },
      detachSession: (session) => updateSessionIds((ids) => ids.filter((other) => other !== session)),
      insertSessionBefore: (session, before) =>
        updateSessionIds((ids) => {
          const otherIds = ids.filter((other) => other !== session)
          return otherIds.toSpliced(before === undefined ? otherIds.length : otherIds.indexOf(before), 0, session)
        }),
    }
    return workspace
  }

  #createRegistry(document, table) {
    const headers = new Map(this.#readStoredHeaders().map((header) => [header.id, header]))
    const sessionPaths = new Map()
    const indexHeaders = async (storedHeaders) => {
      for (const header of storedHeaders) {
        headers.set(header.id, header)
        sessionPaths.set(header.id, header.cwd && existsSync(header.cwd) ? realpathSync(header.cwd) : undefined)
      }
    }
    const isKnownSession = (id) => {
      if (!headers.has(id)) for (const header of this.#listHeaders()) headers.getOrInsert(header.id, header)
      return headers.has(id)
    }
    const workspaces = new Map(
      document.global.workspaceIds.map((id) => [id, this.#createWorkspace(id, table, isKnownSession)]),
    )
    const updateGlobal = async (change) => {
      document.global = { ...document.global, ...change }
      this.#saveRegistry(document)
    }
    const removeFromGlobal = (key, id) => updateGlobal({ [key]: document.global[key].filter((other) => other !== id) })
    const registry = {
      list: () => document.global.workspaceIds.map((id) => workspaces.get(id)),
      createCanonical: async (path, title) => {
        const [id, now] = [randomUUID(), new Date().toISOString()]
        table.put(id, { path, title, sessionIds: [], createdAt: now, updatedAt: now })
        workspaces.set(id, this.#createWorkspace(id, table, isKnownSession))
        await updateGlobal({ workspaceIds: [id, ...document.global.workspaceIds] })
        return workspaces.get(id)
      },
      delete: async (id) => {
        delete document.tables.workspaces[id]
        await removeFromGlobal('workspaceIds', id)
        return workspaces.delete(id)
      },
      get archivedSessionIds() {
        return document.global.archivedSessionIds
      },
      archiveSession: async (id, ...options) => {
        this.calls.push(['archiveSession', id, ...options])
        if (!isKnownSession(id)) throw createNamedError('WorkspaceUnknownSessionError')
        await updateGlobal({
          archivedSessionIds: [...new Set([...document.global.archivedSessionIds, id])],
          pinnedSessionIds: document.global.pinnedSessionIds?.filter((other) => other !== id),
        })
      },
      unarchiveSession: (id) => {
        this.calls.push(['unarchiveSession', id])
        return removeFromGlobal('archivedSessionIds', id)
      },
      enqueueOperation: (operation) => operation(),
      requireState: () => document.global,
      setState: updateGlobal,
      headers,
      sessionPaths,
      indexHeaders,
    }
    if (this.#release !== '0.1.6') {
      Object.defineProperty(registry, 'pinnedSessionIds', { get: () => document.global.pinnedSessionIds ?? [] })
      Object.assign(registry, {
        pinSession: (id) => updateGlobal({ pinnedSessionIds: [...new Set([id, ...registry.pinnedSessionIds])] }),
        unpinSession: (id) => removeFromGlobal('pinnedSessionIds', id),
      })
    }
    if (this.#release === 'public-only') for (const member of PRIVATE_MEMBERS) delete registry[member]
    return registry
  }
}
