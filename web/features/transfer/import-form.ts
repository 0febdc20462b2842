import { createMemo, createSignal } from 'solid-js'
import { createStore } from 'solid-js/store'
import { findMapping } from '../../../server/model/directory-map.ts'
import type { ImportOptions, ImportPlan } from '../../../server/model/import-plan.ts'
import { status } from '../../api/server-events.ts'
import { findCommonParent, joinTypedPath } from './directory-prefix.ts'

export type ImportForm = ReturnType<typeof createImportForm>

/** By the directory in the archive. It outlasts the dialog, so an accidental Escape loses no input. */
const [typedDirectories, setTypedDirectories] = createStore<Record<string, string>>({})

/** The user's choices for the apply of the current plan. */
export function createImportForm(getPlan: () => ImportPlan | undefined) {
  const [updateIds, setUpdateIds] = createSignal(new Set<string>())
  const [fieldError, setFieldError] = createSignal<{ directory: string; getText(): string }>()
  const getDirectories = () => getPlan()?.missingDirectories ?? []
  const getParent = createMemo(() => {
    const parent = findCommonParent(getDirectories())
    // A missing directory has a field of its own, which also maps the directories below it.
    return parent && !getDirectories().includes(parent.path) ? parent : undefined
  })
  // The prefix keeps a directory named `constructor` from reading a property of the prototype.
  const getTyped = (directory: string) => typedDirectories[`:${directory}`] ?? ''
  const getMappedKeys = createMemo(() =>
    [...getDirectories(), getParent()?.path ?? []].flat().filter((directory) => getTyped(directory).trim()),
  )
  const getUnmappedDirectories = createMemo(
    () =>
      getPlan()?.missingDirectoryDetails.filter(
        ({ path, requiresMapping }) => requiresMapping && !findMapping(getMappedKeys(), path),
      ) ?? [],
  )
  const getUpdates = () => getPlan()?.updatable.filter((id) => updateIds().has(id)) ?? []

  return {
    updateIds,
    setUpdateIds,
    fieldError,
    setFieldError,
    getParent,
    getTyped,
    getUpdates,
    getUnmappedDirectories,
    /** The number of included sessions that are skipped unless a directory is entered. */
    getUnmappedCount: () => getUnmappedDirectories().reduce((sum, { sessionCount }) => sum + sessionCount, 0),
    setTyped(directory: string, text: string): void {
      setTypedDirectories(`:${directory}`, text)
      if (fieldError()?.directory === directory || !getTyped(fieldError()?.directory ?? '')) setFieldError(undefined)
    },
    /** Where `directory` goes because of the field of one of its parents. */
    getInheritedPath(directory: string): string | undefined {
      const mapping = findMapping(getMappedKeys(), directory)
      if (!mapping || mapping.key === directory) return undefined
      return joinTypedPath(
        getTyped(mapping.key),
        mapping.segments,
        status()?.home.startsWith('/') === false ? '\\' : '/',
      )
    },
    getOptions: (): ImportOptions => ({
      directoryMap: Object.fromEntries(getMappedKeys().map((directory) => [directory, getTyped(directory)])),
      update: getUpdates(),
    }),
  }
}
