/** Applies a profile's patch files in DSH's order, and finds the entries that DSH cannot load. */

import { isBuiltin } from 'node:module'
import { dirname, isAbsolute, resolve, sep } from 'node:path'
import { fileURLToPath, pathToFileURL } from 'node:url'
import type { DshRelease } from '../../model/diagnosis.ts'
import type { ConfigFindingCode } from '../../model/health.ts'
import { isObject } from '../../model/json.ts'
import { type CodedMessage, createMessage } from '../../model/messages/message.ts'
import { type EntryPath, removeEntry } from './entry-removal.ts'
import type { ConfigFault } from './fault.ts'
import type { FileTracker } from './file-tracker.ts'
import { findPatchLine, type PatchFile } from './patch-check.ts'
import { findPackage, isDshPackage, type Profile } from './profiles.ts'

export interface EntryContext {
  files: FileTracker
  profile: Profile
  release: DshRelease
  installedVersion?: string
}

interface Origin {
  patch: PatchFile
  path: EntryPath
}

interface Entry extends Origin {
  /** Undefined if the item is not a mapping. */
  options?: Record<string, unknown>
  children: Entry[]
}

type DescribeCause = (line: number) => CodedMessage

/** Each fault costs several parses of its file. Further ones are reported as these are fixed. */
const MAX_FAULT_COUNT = 20
const GROUP_PLUGINS: unknown[] = ['cordis:group', '@deepseek-ai/cordis-plugin-group']

/** Returns the top-level entries, and the rows whose `insert` is not a list. */
function composeEntries(patches: PatchFile[]): { entries: Entry[]; invalidRows: Origin[] } {
  const [entries, invalidRows]: [Entry[], Origin[]] = [[], []]
  const entriesById = new Map<unknown, Entry>()
  // `ancestors` stops at a YAML alias that makes a group contain itself.
  const createEntries = (items: unknown, { patch, path }: Origin, ancestors: unknown[] = []): Entry[] =>
    (Array.isArray(items) && !ancestors.includes(items) ? items : []).map((item, index) => {
      const options = isObject(item) ? { ...item } : undefined
      const entry: Entry = { patch, path: [...path, index], options, children: [] }
      if (options?.id) entriesById.set(options.id, entry)
      if (options?.group)
        entry.children = createEntries(options.config, { patch, path: [...entry.path, 'config'] }, [
          ...ancestors,
          items,
        ])
      return entry
    })
  for (const patch of patches) {
    for (const [index, { id, insert, name, ...overrides }] of patch.rows.entries()) {
      const target = entriesById.get(id)
      if (insert) {
        const siblings = id ? target?.options?.group && target.children : entries
        if (!Array.isArray(siblings)) continue
        if (!Array.isArray(insert)) invalidRows.push({ patch, path: [index] })
        else if (target?.options && !Array.isArray(target.options.config)) target.options.config = []
        siblings.push(...createEntries(insert, { patch, path: [index, 'insert'] }))
      } else if (target?.options && (!name || name === target.options.name)) {
        Object.assign(target.options, overrides)
        if (target.options.group && 'config' in overrides)
          target.children = createEntries(overrides.config, { patch, path: [index, 'config'] })
      }
    }
  }
  return { entries, invalidRows }
}

/** Returns the files that the path or `file:` URL `name` may refer to. There are two if the release is uncertain. */
function resolvePluginFiles(name: string, { file }: PatchFile, context: EntryContext): string[] {
  const { profile, release, installedVersion = '0.1.0' } = context
  const isUrl = name.startsWith('file:')
  // Later releases resolve a path against its patch file. 0.1.0 imports it as a URL, relative to the profile.
  const besidePatch = isUrl ? [] : [resolve(dirname(file), name)]
  if (!isUrl && (release !== '0.1.0' || (isAbsolute(name) && process.platform === 'win32'))) return besidePatch
  try {
    const besideProfile = fileURLToPath(new URL(name, pathToFileURL(profile.directory + sep)))
    return installedVersion === '0.1.0' ? [besideProfile] : [besideProfile, ...besidePatch]
  } catch {
    // A URL that has no path on this platform cannot be imported either.
    return [name.replace(/[?#].*/s, '')]
  }
}

function findMissingPlugin(name: string, patch: PatchFile, context: EntryContext): DescribeCause | undefined {
  const { files, profile, release } = context
  if (/^(file:|\.\.?\/)/.test(name) || isAbsolute(name)) {
    const paths = resolvePluginFiles(name, patch, context)
    const isMissing = paths.every((path) => files.isMissing(path) || files.statPath(path)?.isDirectory())
    return isMissing
      ? (line) => createMessage('config.plugin-file-missing', { line, path: paths[0] ?? name })
      : undefined
  }
  const plugin = /^(@[\w.-]+\/)?[\w.-]+(?=\/|$)/.exec(name)?.[0]
  // The desktop app and releases from 0.1.7 also resolve packages from places that the home does not record.
  if (!plugin || isDshPackage(name) || isBuiltin(name) || release === '0.2.0' || profile.name === 'desktop')
    return undefined
  return findPackage(files, profile.directory, plugin)
    ? undefined
    : (line) => createMessage('config.plugin-package-missing', { line, plugin })
}

/** Reports only the entries of `userPatches`, which DSH applies after `bundlePatches`. */
export function checkEntries(bundlePatches: PatchFile[], userPatches: PatchFile[], context: EntryContext) {
  const faults: ConfigFault[] = []
  // From 0.1.7 an entry that fails to load is only a warning, but a malformed list still stops the start.
  const toleratesEntries = context.release === '0.2.0'
  const reportFault = (
    { patch, path }: Origin,
    code: ConfigFindingCode,
    isTolerated: boolean,
    describeCause: DescribeCause | undefined,
  ) => {
    if (!describeCause || !userPatches.includes(patch) || faults.length >= MAX_FAULT_COUNT) return
    const line = findPatchLine(patch.text, path)
    faults.push({
      code,
      file: patch.file,
      line,
      cause: describeCause(line),
      isTolerated,
      edit: removeEntry(patch, path),
    })
  }
  const describeInvalidEntry = (line: number) => createMessage('config.invalid-entry', { line })

  const checkList = (entries: Entry[], isParentDisabled: boolean) => {
    const seenIds = new Set<unknown>()
    for (const entry of entries) {
      const { id, name, group, config, disabled } = entry.options ?? {}
      // A `!!js` value counts as disabled, since it is not evaluated. DSH loads a group even if it is disabled.
      const isDisabled = isParentDisabled || Boolean(disabled)
      if (!entry.options) reportFault(entry, 'patch-invalid', false, describeInvalidEntry)
      else if (id && seenIds.has(id))
        reportFault(entry, 'patch-invalid', toleratesEntries, (line) => createMessage('config.repeated-id', { line }))
      else if (isDisabled && !group) seenIds.add(id)
      else if (typeof name !== 'string' || !name || (GROUP_PLUGINS.includes(name) && !Array.isArray(config)))
        reportFault(entry, 'patch-invalid', toleratesEntries, describeInvalidEntry)
      else {
        seenIds.add(id)
        if (userPatches.includes(entry.patch))
          reportFault(entry, 'plugin-missing', toleratesEntries, findMissingPlugin(name, entry.patch, context))
        if (GROUP_PLUGINS.includes(name)) checkList(entry.children, isDisabled)
      }
    }
  }
  const { entries, invalidRows } = composeEntries([...bundlePatches, ...userPatches])
  for (const row of invalidRows)
    reportFault(row, 'patch-invalid', false, (line) => createMessage('config.invalid-insert', { line }))
  checkList(entries, false)
  return faults
}
