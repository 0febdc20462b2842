/** Types of the DSH services that the bridge uses. Optional members are private or missing from some release. */
import { REGISTRY_CLOSED } from './protocol.ts'

export interface Header {
  id: string
  cwd?: string
  origin?: string
  parentSession?: string
}

export interface Session {
  id: string
  header: Header
}

export interface Agent {
  status: string
  inbox?: { hasPending: boolean }
  phase?: { kind: string }
}

export interface WorkspaceRecord {
  path: string
  sessionIds: string[]
  createdAt: string
  updatedAt: string
}

export interface Workspace {
  id: string
  path: string
  sessionIds: readonly string[]
  attachSession(id: string): Promise<void>
  detachSession(id: string): Promise<void>
  insertSessionBefore(id: string, before?: string): Promise<void>
  record?: WorkspaceRecord
}

export interface RegistryState {
  workspaceIds: string[]
  archivedSessionIds: string[]
  pinnedSessionIds?: string[]
}

export interface Registry {
  list(): Workspace[]
  delete(id: string): Promise<boolean>
  archivedSessionIds: readonly string[]
  archiveSession(id: string): Promise<void>
  unarchiveSession?(id: string): Promise<void>
  pinnedSessionIds?: readonly string[]
  pinSession?(id: string): Promise<void>
  unpinSession?(id: string): Promise<void>
  enqueueOperation?(operation: () => Promise<void>): Promise<void>
  requireState?(): RegistryState
  setState?(state: RegistryState): Promise<void>
  headers?: Map<string, Header>
  /** The real path of each indexed header's `cwd`. A workspace lists only the sessions that have its path here. */
  sessionPaths?: Map<string, string>
  indexHeaders?(headers: Header[]): Promise<void>
  /** Must run inside `enqueueOperation`. Unlike `create`, it does not require that `path` exists. */
  createCanonical?(path: string, title: string): Promise<Workspace>
}

export interface Table<Value = unknown> {
  get(key: string): Value | undefined
  put(key: string, value: Value): Promise<void>
  update(key: string, updateValue: (value: Value) => Value): Promise<Value>
  delete(key: string): Promise<unknown>
  records?: Map<string, Value>
  host?: {
    enqueue?(job: () => Promise<void>): Promise<void>
    unit?: {
      descriptor?: { version: number; compatibleVersions?: number[]; layout?: string }
      state?: { tables?: Map<string, Map<string, Value>> }
      publish?(): Promise<void>
    }
  }
}

export interface Services {
  workspaceRegistry: Registry
  sessions: { get(id: string): Session | undefined; list(): Session[]; flush(session: Session): Promise<unknown> }
  agents: { get(id: string): Agent | undefined }
  jobs: { list(caller: Agent): { status: string; ownerSession?: string }[] }
  sessionPersistence: {
    /** Returns headers up to DSH 0.1.2, and snapshots that contain a `header` in later releases. */
    list(): Promise<(Header | { header: Header; formatStatus?: string })[]>
    inspect?(id: string): Promise<unknown>
    stat?(id: string): Promise<unknown>
    readFrom?(id: string, seq: number): Promise<unknown>
    open?(id: string, access: 'read' | 'write'): Promise<{ read?(): Promise<unknown>; close(): Promise<void> }>
  }
  agentPresets: { list?(): Promise<{ id: string }[]> }
  sessionProjections: {
    snapshot?(session: Session): { asOfSeq: number; values: { title?: unknown } }
    listeners?: Iterable<(session: Session, key: string, value: unknown, seq: number) => void>
  }
  storageDomain: { get(name: string): { table<Value>(name: string): Table<Value> } | undefined }
  /** The API of 0.1.0 and 0.1.1. */
  apiProxy: { sessions?: { models?(request: { rpcId: string; payload: { sessionId: string } }): Promise<unknown> } }
  /** The API from 0.1.2. */
  sessionController: { list(request: object, signal: AbortSignal): Promise<{ items: { sessionId: string }[] }> }
  worktrees: { cleanupOf?: unknown; config?: { retainOnArchive?: { get?(): boolean } } }
  loader: { await?(): Promise<void>; entries?(): Iterable<{ disabled?: boolean; options: { name?: string } }> }
  dshHomePath(): string
}

export interface Context {
  get<Name extends keyof Services>(name: Name): Services[Name] | undefined
  effect(start: () => () => void): unknown
  on(event: string, listener: (session: Session) => void, options: { prepend?: true; global: true }): unknown
  emit(event: string, value: unknown): void
  waterfall(event: string, request: object, getDefault: () => Promise<never[]>): Promise<{ kind: string }[]>
  registry?: { values(): Iterable<{ fibers?: Iterable<{ _disposables?: Iterable<unknown> }> }> }
}

export const createRegistryClosedError = () =>
  Object.assign(new Error('DSH has closed its workspace registry'), { code: REGISTRY_CLOSED })

/** Throws `REGISTRY_CLOSED` if the registry is unavailable, as it is while DSH shuts down or reloads. */
export function getRegistry(ctx: Context): Registry {
  const registry = ctx.get('workspaceRegistry')
  if (!registry) throw createRegistryClosedError()
  return registry
}

export const isSessionLoaded = (ctx: Context, id: string) =>
  Boolean(ctx.get('sessions')?.get(id) ?? ctx.get('agents')?.get(id))

export function toErrorRefusal(error: unknown) {
  const { code } = Object(error)
  const detail = error instanceof Error ? error.message : String(error)
  return { code: 'error', detail, errorCode: typeof code === 'string' ? code : undefined } as const
}
