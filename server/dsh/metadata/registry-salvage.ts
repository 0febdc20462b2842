/** Rebuilds a valid registry from one that prevents DSH from starting, preserving all readable data. */

import { asRecord, asString } from '../../model/json.ts'
import { getBaseName } from '../../model/text.ts'
import { REGISTRY_VERSION, type RegistryDocument, type Workspace } from './registry.ts'

const JSON_STRING_PATTERN = String.raw`"(?:[^"\\\n]|\\.)*"`

const INTACT_ARCHIVE_LIST = /"archivedSessionIds"\s*:\s*\[[^\0[\]{}]*\]/

function tryParseJson(json: string): unknown {
  try {
    return JSON.parse(json)
  } catch {
    // Invalid JSON is the expected input, and the finding reports it.
    return undefined
  }
}

const toRecord = (value: unknown) => (Array.isArray(value) ? {} : asRecord(value))

/**
 * Returns the complete strings of every array named `key`. A merge conflict or duplicate key produces several arrays.
 */
function extractListValues(key: string, source: string): unknown[] {
  const lists = source.matchAll(
    new RegExp(String.raw`"${key}"\s*:\s*\[((?:${JSON_STRING_PATTERN}(?!\s*:)|[^\]"]+)*)`, 'g'),
  )
  return [...lists].flatMap(([, body = '']) =>
    (body.match(new RegExp(JSON_STRING_PATTERN, 'g')) ?? []).map(tryParseJson),
  )
}

/** Extracts the complete workspace records from a `source` that is not valid JSON, such as a truncated file. */
function parseFragments(source: string) {
  const records = source.matchAll(
    new RegExp(String.raw`(${JSON_STRING_PATTERN})\s*:\s*(\{(?:${JSON_STRING_PATTERN}|[^{}"])*\})`, 'g'),
  )
  const workspaces = [...records].map(([, id = '', body = '']) => [
    tryParseJson(id),
    tryParseJson(body) ?? tryParseJson(body.replace(/,(\s*[\]}])/g, '$1')),
  ])
  return {
    global: { workspaceIds: extractListValues('workspaceIds', source) },
    tables: { workspaces: Object.fromEntries(workspaces) },
  }
}

/** Returns the ids in `value`, which may be an array, a single id, or an object keyed by id. */
function extractIds(value: unknown): string[] {
  if (typeof value === 'string') return [value]
  return Array.isArray(value) ? [...new Set(value.flatMap(extractIds))] : Object.keys(asRecord(value))
}

/** `lastArchivedIds` are merged in unless the file's own `archivedSessionIds` is intact, and so more recent. */
export function salvageRegistry(bytes: Buffer, lastArchivedIds: string[] = []): RegistryDocument {
  // Windows editors may save with a byte order mark or as UTF-16, and DSH supports neither.
  const source = new TextDecoder({ 255: 'utf-16le', 254: 'utf-16be' }[bytes[0] ?? 0]).decode(bytes)
  const parsedDocument = toRecord(tryParseJson(source))
  const isParseable = 'tables' in parsedDocument || 'global' in parsedDocument
  const document = isParseable ? parsedDocument : parseFragments(source)
  const {
    pendingMutation: _pendingMutation,
    pinnedSessionIds,
    defaultWorkspaceId,
    ...global
  } = toRecord(document.global)
  const fallbackArchivedIds = INTACT_ARCHIVE_LIST.test(source) ? [] : lastArchivedIds
  const archivedIds = extractIds([
    global.archivedSessionIds,
    extractListValues('archivedSessionIds', source),
    fallbackArchivedIds,
  ])
  const pinnedIds = extractIds([pinnedSessionIds, extractListValues('pinnedSessionIds', source)])
  const tables = toRecord(document.tables)
  const records = new Map(Object.entries(asRecord(tables.workspaces)))
  const now = new Date().toISOString()

  const workspaces = new Map<string, Workspace>()
  const workspacesByPath = new Map<string, Workspace>()
  const attachedIds = new Set<string>()
  let hasDataLoss = !isParseable
  for (const id of new Set([...extractIds(global.workspaceIds), ...records.keys()])) {
    const storedRecord = toRecord(records.get(id))
    const path = asString(storedRecord.path)
    hasDataLoss ||= !path || !Array.isArray(storedRecord.sessionIds)
    if (!path) continue
    const timestamps = {
      createdAt: asString(storedRecord.createdAt) ?? now,
      updatedAt: asString(storedRecord.updatedAt) ?? now,
    }
    const workspace = workspacesByPath.get(path) ?? {
      ...storedRecord,
      path,
      title: asString(storedRecord.title) ?? getBaseName(path),
      sessionIds: [],
      ...timestamps,
    }
    if (!workspacesByPath.has(path)) workspaces.set(id, workspace)
    workspacesByPath.set(path, workspace)
    for (const sessionId of extractIds(storedRecord.sessionIds))
      if (!attachedIds.has(sessionId) && attachedIds.add(sessionId)) workspace.sessionIds.push(sessionId)
  }

  return {
    ...document,
    unit: { name: 'workspace', version: REGISTRY_VERSION },
    global: {
      ...global,
      // If `initialized` is false, DSH registers every stored session again, which recovers the lost entries.
      initialized: global.initialized === true && !hasDataLoss,
      workspaceIds: [...workspaces.keys()],
      archivedSessionIds: archivedIds,
      ...(pinnedIds.length > 0 && { pinnedSessionIds: pinnedIds }),
      // DSH keeps the id of a default project that was removed, so that it does not create that project again.
      ...(typeof defaultWorkspaceId === 'string' && { defaultWorkspaceId }),
    },
    tables: { ...tables, workspaces: Object.fromEntries(workspaces) },
  }
}
