/** The agent presets that DSH resolves in a home. Where releases differ, the list errs towards including an id. */
import { isAbsolute, join } from 'node:path'
import { expandTilde } from '../../filesystem/paths.ts'
import type { DshRelease } from '../../model/diagnosis.ts'
import { asArray, asRecord, asString } from '../../model/json.ts'
import type { Home } from '../home.ts'
import { type FileTracker, memoizeByTrackedFiles } from './file-tracker.ts'
import { BRIDGE_ROW_ID } from './patch-editor.ts'
import { parsePatchRows } from './patch-parser.ts'
import {
  getBundles,
  listProfiles,
  MANIFEST_FILE,
  PATCH_FILE,
  readInstalledVersion,
  TEMPLATE_BUNDLES,
} from './profiles.ts'

const FIRST_RELEASE_PRESETS = ['standard', 'code', 'minimal', 'cordis']
/** Later releases call `code` `ptc`, and their migration renames it in a log. */
const BUILT_IN_PRESETS = [...FIRST_RELEASE_PRESETS, 'ptc']
const PRESET_ID_PATTERN = /^[a-z0-9][a-z0-9-]*$/
/** The packages that are known to add no presets besides `BUILT_IN_PRESETS`. */
const KNOWN_PACKAGES = new Set<unknown>([
  ...[...TEMPLATE_BUNDLES.values()].flat(),
  '@deepseek-ai/dsh-mcp-client',
  'dsh-attic-plugin',
])

/** Returns the rows of every patch file, or undefined if one cannot be parsed. */
function readRows(files: FileTracker, directories: string[]): Record<string, unknown>[] | undefined {
  const rows: unknown[] = []
  for (const directory of directories) {
    const content = files.readFile(join(directory, PATCH_FILE))
    if (content && 'errorCode' in content) return undefined
    try {
      rows.push(...parsePatchRows(content?.bytes.toString() ?? ''))
    } catch {
      return undefined
    }
  }
  return rows.map(asRecord)
}

/** Returns the preset roots that `row` configures. An element is undefined if its path depends on code or on the cwd. */
function listRoots({ id, config }: Record<string, unknown>): (string | undefined)[] {
  if (id !== 'agent-presets') return []
  const { __jsExpr: expression, roots = [] } = asRecord(config)
  if (expression !== undefined || !Array.isArray(roots)) return [undefined]
  return roots.map((root) => {
    const path = expandTilde(asString(asRecord(root).path) ?? '')
    return isAbsolute(path) ? path : undefined
  })
}

/** Returns undefined if `root` exists but cannot be inspected. */
function scanRoot(files: FileTracker, root: string): string[] | undefined {
  if (!files.isMissing(root) && !files.statPath(root)?.isDirectory()) return undefined
  return files
    .listDirectory(root)
    .filter((name) => PRESET_ID_PATTERN.test(name) && !files.isMissing(join(root, name, 'agent.cordis.yml')))
}

/**
 * Returns the ids of the presets that `release` resolves in `home`, or undefined if a plugin, a `!!js` value or a
 * damaged file may add others. The result is the same array until a file that it depends on changes.
 */
export const listPresets = memoizeByTrackedFiles((files, home: Home, release: DshRelease): string[] | undefined => {
  const directories = listProfiles(files, home).map(({ directory }) => directory)
  const hasOnlyKnownBundles = (manifestPath: string) => {
    const bundles = files.isMissing(manifestPath) ? [] : getBundles(files.readJson(manifestPath))
    return Array.isArray(bundles) && bundles.every((name) => KNOWN_PACKAGES.has(name))
  }
  const rows = readRows(files, [home.root, ...directories])
  if (!rows || !directories.every((directory) => hasOnlyKnownBundles(join(directory, MANIFEST_FILE)))) return undefined
  const insertedEntries = rows.flatMap(({ insert }) => asArray(insert)).map(asRecord)
  if (insertedEntries.some(({ id, name }) => id !== BRIDGE_ROW_ID && !KNOWN_PACKAGES.has(name))) return undefined
  // From 0.1.7 each preset is a row, and an override can change its id.
  if (release === '0.2.0' && rows.some(({ id }) => asString(id)?.startsWith('preset-'))) return undefined

  // The launcher of 0.1.0 replaces the configured roots with its own.
  const isFirstRelease = release === '0.1.0' && readInstalledVersion(files, home) === '0.1.0'
  const roots = [join(home.root, '.agent-presets'), ...(isFirstRelease ? [] : rows.flatMap(listRoots))]
  const idsByRoot = roots.map((root) => (root === undefined ? undefined : scanRoot(files, root)))
  if (!idsByRoot.every((ids) => ids !== undefined)) return undefined
  return [...new Set([...(isFirstRelease ? FIRST_RELEASE_PRESETS : BUILT_IN_PRESETS), ...idsByRoot.flat()])]
})
