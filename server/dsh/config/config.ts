/** Reads DSH's storage configuration from the home's patch files. Never evaluates `!!js` expressions. */

import { join, resolve } from 'node:path'
import { expandTilde } from '../../filesystem/paths.ts'
import { isSameDirectory, readDirectory, readText } from '../../filesystem/read.ts'
import { describeError, getErrorCode } from '../../model/error.ts'
import { asArray, asRecord, asString } from '../../model/json.ts'
import { type CodedMessage, createMessage } from '../../model/messages/message.ts'
import { type Home, hasCustomSessionsRoot } from '../home.ts'
import { PATCH_FILE } from './profiles.ts'

const PLUGIN_IDS = {
  logs: 'session-persistence-jsonl',
  jsonStorage: 'storage-json',
  storageRouting: 'storage-domain',
  search: 'session-query-sqlite',
}
/** Matches the only supported `!!js` expression, `dshHomePath('...')`, which DSH's default rows use for paths. */
const HOME_PATH_PATTERN = /^\s*dshHomePath\(\s*(['"`])([\w./-]+)\1\s*\)\s*$/
const UNEVALUATED_EXPRESSION = Symbol('code')
/** Matches a YAML escape sequence, which can hide a plugin id from a substring search. */
const CHARACTER_ESCAPE_PATTERN = /\\([xuU][\dA-Fa-f]{2}|[\r\n])/

type PatchRow = Record<string, unknown>

/** A plugin instance in a profile, after patches are applied. */
interface PluginEntry {
  name: unknown
  config: PatchRow
  disabled?: unknown
}

export interface DshConfig {
  /** Whether logs are compressed. Undefined if no patch file sets `compression`, or if profiles conflict. */
  compressed?: boolean
  /** A profile stores logs outside `home.sessions`, so a record without a log there may belong to a live session. */
  hasExternalLogs?: boolean
  /** The sessions root that the home's patch file sets for all profiles, if it differs from `home.sessions`. */
  logsMovedTo?: string
  /** A profile disables JSONL logs, so it stores its sessions in a database. */
  logsDisabled?: boolean
  /** A profile uses a registry other than `home.registry`. */
  hasExternalRegistry?: boolean
  /** A profile stores DSH's own search index in a file. */
  hasSearchIndex?: boolean
  /** A `file.fault` for each patch file that could not be read or parsed. The other fields omit its rows. */
  parseErrors?: CodedMessage[]
}

const getPackageName = (id: string) => `@deepseek-ai/dsh-${id}`
const describeReadError = (path: string, error: unknown) =>
  createMessage('file.fault', { path, cause: createMessage('file.unreadable', { errorCode: getErrorCode(error) }) })

/** Returns the rows of the patch file in `directory`. On failure, appends to `parseErrors` and returns no rows. */
async function readPatchRows(directory: string, parseErrors: CodedMessage[]): Promise<PatchRow[]> {
  const path = join(directory, PATCH_FILE)
  let source: string
  try {
    source = readText(path) ?? ''
  } catch (error) {
    parseErrors.push(describeReadError(path, error))
    return []
  }
  // Importing the parser slows startup, so it is skipped for a file that cannot contain any of `PLUGIN_IDS`.
  const mentionsPlugin = Object.values(PLUGIN_IDS).some((id) => source.includes(id))
  if (!mentionsPlugin && !source.includes('\0') && !CHARACTER_ESCAPE_PATTERN.test(source)) return []
  const { parsePatchRows } = await import('./patch-parser.ts')
  try {
    return parsePatchRows(source).map(asRecord)
  } catch (error) {
    parseErrors.push(createMessage('file.fault', { path, cause: describeError(error) }))
    return []
  }
}

/** Replaces a `!!js` value with the path that it names, or with `UNEVALUATED_EXPRESSION`. */
function resolveExpression(home: Home, value: unknown): unknown {
  const code = asString(asRecord(value).__jsExpr)
  if (code === undefined) return value
  const relativePath = HOME_PATH_PATTERN.exec(code)?.[2]
  return relativePath ? join(home.root, relativePath) : UNEVALUATED_EXPRESSION
}

function resolveConfig(home: Home, config: unknown): PatchRow {
  if (resolveExpression(home, config) === UNEVALUATED_EXPRESSION)
    return { root: UNEVALUATED_EXPRESSION, routes: UNEVALUATED_EXPRESSION, path: UNEVALUATED_EXPRESSION }
  return Object.fromEntries(
    Object.entries(asRecord(config)).map(([key, value]) => [key, resolveExpression(home, value)]),
  )
}

/** Applies `rows` in order to DSH's default entries for `PLUGIN_IDS`, matching rows to entries as DSH does. */
function applyPatchRows(home: Home, rows: PatchRow[]): PluginEntry[] {
  const entriesById = new Map<unknown, PluginEntry>(
    Object.values(PLUGIN_IDS).map((id) => [id, { name: getPackageName(id), config: {} }]),
  )
  const insertedRows = new Set<PatchRow>()
  const insertEntries = (inserted: unknown) => {
    for (const row of asArray(inserted).map(asRecord)) {
      // A YAML alias can make a group contain itself.
      if (insertedRows.has(row)) continue
      insertedRows.add(row)
      const name = row.name ?? entriesById.get(row.id)?.name
      entriesById.set(row.id ?? row, { name, config: resolveConfig(home, row.config), disabled: row.disabled })
      if (row.group) insertEntries(row.config)
    }
  }
  for (const row of rows) {
    const entry = entriesById.get(row.id)
    if (row.insert) insertEntries(row.insert)
    else if (entry && (!row.name || row.name === entry.name)) {
      Object.assign(entry.config, resolveConfig(home, row.config))
      if ('disabled' in row) entry.disabled = row.disabled
    }
  }
  return [...entriesById.values()]
}

function resolvesToDirectory(root: unknown, directory: string): boolean {
  if (typeof root !== 'string') return false
  try {
    return resolve(expandTilde(root)) === directory || isSameDirectory(expandTilde(root), directory)
  } catch {
    // Treats a `root` that cannot be compared as a different directory, which is the safe default.
    return false
  }
}

function listProfileDirectories(home: Home, parseErrors: CodedMessage[]): string[] {
  const directory = join(home.root, 'profiles')
  try {
    return readDirectory(directory).map(({ name }) => join(directory, name))
  } catch (error) {
    parseErrors.push(describeReadError(directory, error))
    return []
  }
}

/** Returns the instances of the plugin whose default id is `id`, including disabled ones, whose data may remain. */
const findEntries = (entries: PluginEntry[], id: string) => entries.filter(({ name }) => name === getPackageName(id))

export async function readDshConfig(home: Home): Promise<DshConfig> {
  const parseErrors: CodedMessage[] = []
  const homeRows = await readPatchRows(home.root, parseErrors)
  const profileRows = await Promise.all(
    listProfileDirectories(home, parseErrors).map((directory) => readPatchRows(directory, parseErrors)),
  )
  const homeEntries = applyPatchRows(home, homeRows)
  // DSH applies the home's patch after the profile's.
  const profiles = [homeEntries, ...profileRows.map((rows) => applyPatchRows(home, [...rows, ...homeRows]))]
  const listValues = (id: string, selectValue: (config: PatchRow) => unknown) =>
    findEntries(profiles.flat(), id).flatMap(({ config }) => selectValue(config) ?? [])
  const selectBackend = ({ routes, backend }: PatchRow) =>
    routes === UNEVALUATED_EXPRESSION ? UNEVALUATED_EXPRESSION : (asRecord(routes).workspace ?? backend)

  const [encoding, conflictingEncoding] = new Set(
    listValues(PLUGIN_IDS.logs, ({ compression }) => asString(compression)),
  )
  const sharedRoot = asString(
    findEntries(homeEntries, PLUGIN_IDS.logs).findLast(({ disabled }) => !disabled)?.config.root,
  )
  return {
    compressed: encoding && !conflictingEncoding ? encoding !== 'none' : undefined,
    hasExternalLogs: listValues(PLUGIN_IDS.logs, ({ root }) => root).some((root) =>
      root === UNEVALUATED_EXPRESSION ? !hasCustomSessionsRoot(home) : !resolvesToDirectory(root, home.sessions),
    ),
    logsMovedTo: resolvesToDirectory(sharedRoot, home.sessions) ? undefined : sharedRoot,
    logsDisabled: profiles.some((entries) => findEntries(entries, PLUGIN_IDS.logs).every(({ disabled }) => disabled)),
    hasExternalRegistry:
      listValues(PLUGIN_IDS.jsonStorage, ({ root }) => root).some(
        (root) => !resolvesToDirectory(root, home.storages),
      ) || listValues(PLUGIN_IDS.storageRouting, selectBackend).some((backend) => backend !== 'json'),
    hasSearchIndex: listValues(PLUGIN_IDS.search, ({ path }) => path).some((path) => path !== ':memory:'),
    parseErrors: parseErrors.length ? parseErrors : undefined,
  }
}
