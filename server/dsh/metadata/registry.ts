/** Reads `workspace.json` tolerantly, and writes it only in a state that passes DSH's startup validation. */
import { z } from 'zod'
import { writeJson } from '../../filesystem/durable-write.ts'
import { readText } from '../../filesystem/read.ts'
import { CodedError, describeError, getErrorMessage } from '../../model/error.ts'
import { type CodedMessage, createMessage } from '../../model/messages/message.ts'
import { describeSchemaIssue } from '../../model/schema-issue.ts'
import type { Home } from '../home.ts'

export const REGISTRY_VERSION = 2

const idListSchema = z.array(z.string())
export const workspaceSchema = z.object({
  path: z.string(),
  title: z.string(),
  sessionIds: idListSchema,
  createdAt: z.string(),
  updatedAt: z.string(),
})
const globalSchema = z.object({
  initialized: z.boolean(),
  workspaceIds: idListSchema,
  archivedSessionIds: idListSchema.optional(),
  pinnedSessionIds: idListSchema.optional(),
  defaultWorkspaceId: z.string().nullish(),
  pendingMutation: z.object({ operation: z.enum(['create', 'delete']), workspaceId: z.string() }).optional(),
})
const documentSchema = z.object({
  unit: z.object({ name: z.literal('workspace'), version: z.literal(REGISTRY_VERSION) }),
  global: globalSchema.nullish(),
  tables: z.object({ workspaces: z.record(z.string(), workspaceSchema).optional() }),
})

export type Workspace = z.infer<typeof workspaceSchema>
export type RegistryDocument = z.infer<typeof documentSchema>

export interface Registry {
  workspaces: Map<string, Workspace>
  /** The keys of `workspaces`, in the order of DSH's list. */
  workspaceIds: string[]
  archived: Set<string>
  pinned: Set<string>
  /** The errors that would prevent DSH from starting. If there are any, the other fields may be incomplete. */
  problems: CodedMessage[]
}

/** DSH deletes the workspace of `pendingMutation` before it validates or changes the registry. */
const listWorkspaces = ({ global, tables }: RegistryDocument) =>
  new Map(Object.entries(tables.workspaces ?? {}).filter(([id]) => id !== global?.pendingMutation?.workspaceId))

/** Returns the conflicts that DSH's startup validation rejects. */
function findConflicts(document: RegistryDocument): CodedMessage[] {
  const { global } = document
  const conflicts: CodedMessage[] = []
  const pendingWorkspaceId = global?.pendingMutation?.workspaceId
  const workspaces = listWorkspaces(document)
  const orderedIds = new Set<string>()
  for (const id of global?.workspaceIds ?? []) {
    if (orderedIds.has(id)) conflicts.push(createMessage('registry.duplicate-order', { id }))
    else if (id === pendingWorkspaceId) conflicts.push(createMessage('registry.pending-in-order', { id }))
    else if (!workspaces.has(id)) conflicts.push(createMessage('registry.missing-record', { id }))
    orderedIds.add(id)
  }
  const titlesByPath = new Map<string, string>()
  const titlesBySessionId = new Map<string, string>()
  for (const [id, { path, title, sessionIds }] of workspaces) {
    if (global?.initialized && !orderedIds.has(id)) conflicts.push(createMessage('registry.missing-order', { title }))
    const otherTitle = titlesByPath.get(path)
    if (otherTitle !== undefined) conflicts.push(createMessage('registry.duplicate-path', { otherTitle, title, path }))
    titlesByPath.set(path, title)
    for (const sessionId of sessionIds) {
      const ownerTitle = titlesBySessionId.get(sessionId)
      if (ownerTitle !== undefined)
        conflicts.push(createMessage('registry.duplicate-session', { id: sessionId, otherTitle: ownerTitle, title }))
      titlesBySessionId.set(sessionId, title)
    }
  }
  return conflicts
}

/** `document` is the parsed JSON and not the schema's output, so an edit preserves unknown fields and key order. */
export function parseRegistry(text: string): { document?: RegistryDocument; problems: CodedMessage[] } {
  let json: unknown
  try {
    json = JSON.parse(text)
  } catch (error) {
    return { problems: [createMessage('file.json-syntax', { text: getErrorMessage(error) })] }
  }
  const { error } = documentSchema.safeParse(json, { reportInput: true })
  if (error) return { problems: error.issues.map((issue) => describeSchemaIssue(issue)) }
  return { document: json as RegistryDocument, problems: findConflicts(json as RegistryDocument) }
}

function loadRegistry(home: Home): ReturnType<typeof parseRegistry> {
  try {
    const text = readText(home.registry)
    if (text !== undefined) return parseRegistry(text)
  } catch (error) {
    return { problems: [describeError(error)] }
  }
  // Only DSH's web and desktop profiles create the file. DSH's first start treats this document like a missing file.
  return {
    document: { unit: { name: 'workspace', version: REGISTRY_VERSION }, global: null, tables: {} },
    problems: [],
  }
}

export function readRegistry(home: Home): Registry {
  const { document, problems } = loadRegistry(home)
  const workspaces = document ? listWorkspaces(document) : new Map<string, Workspace>()
  const orderedIds = new Set([...(document?.global?.workspaceIds ?? []), ...workspaces.keys()])
  return {
    workspaces,
    workspaceIds: [...orderedIds].filter((id) => workspaces.has(id)),
    archived: new Set(document?.global?.archivedSessionIds),
    pinned: new Set(document?.global?.pinnedSessionIds),
    problems,
  }
}

export type RegistryGlobal = z.infer<typeof globalSchema>
/** `workspaces` lacks the workspace of `global.pendingMutation`, which is left for DSH to delete. */
type RegistryEdit = (global: RegistryGlobal, workspaces: Map<string, Workspace>) => void

/** Requires that no DSH process has the registry loaded. Writes nothing if `edit` changes nothing. */
export async function editRegistry(home: Home, edit: RegistryEdit): Promise<void> {
  const { document, problems } = loadRegistry(home)
  if (!document || problems.length) throw new CodedError(problems[0] as CodedMessage)
  document.global ??= { initialized: false, workspaceIds: [] }
  document.tables.workspaces ??= {}
  const workspaces = listWorkspaces(document)
  const pendingEntries = Object.entries(document.tables.workspaces).filter(([id]) => !workspaces.has(id))
  const serializeDocument = () => {
    document.tables.workspaces = Object.fromEntries([...workspaces, ...pendingEntries])
    return JSON.stringify(document)
  }
  const originalJson = serializeDocument()
  edit(document.global, workspaces)
  if (serializeDocument() === originalJson) return
  const [conflict] = findConflicts(document)
  if (conflict) throw new CodedError(conflict)
  await writeJson(home.registry, document)
}
