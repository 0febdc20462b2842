/** Finds the faults in a home's configuration files that stop DSH, as the given release would. */
import { join } from 'node:path'
import type { DshRelease } from '../../model/diagnosis.ts'
import type { HomeRelease } from '../../model/diagnosis-report.ts'
import { asRecord } from '../../model/json.ts'
import type { Home } from '../home.ts'
import { checkCredentials } from './credentials-check.ts'
import { checkEntries } from './entry-check.ts'
import type { ConfigFault } from './fault.ts'
import { memoizeByTrackedFiles } from './file-tracker.ts'
import { checkManifest } from './manifest-check.ts'
import { type PatchFile, readPatchFile } from './patch-check.ts'
import { inferRelease, listProfiles, PATCH_FILE, readInstalledVersion } from './profiles.ts'
import { checkSettings } from './settings-check.ts'

export interface HomeConfigFault extends ConfigFault {
  /** It is stable while the fault exists. */
  id: string
  /** It stops `web`, `desktop`, or every profile that the home has. */
  isFatal: boolean
  /** The profiles that it affects, unless it affects any profile. */
  profiles?: string[]
}

const MAIN_PROFILES = ['web', 'desktop']

/** Whether `patches` disable the entry `id`, or make it read another file. */
const isRedirected = (patches: PatchFile[], id: string) =>
  patches
    .flatMap(({ rows }) => rows.filter((row) => row.id === id))
    .some(({ disabled, config }) => disabled || ['path', 'dshHome', '__jsExpr'].some((key) => key in asRecord(config)))

const listFaults = memoizeByTrackedFiles((files, home: Home, knownRelease: DshRelease | null): HomeConfigFault[] => {
  const release = knownRelease ?? inferRelease(files, home)
  const installedVersion = readInstalledVersion(files, home)
  const isFirstRelease = release === '0.1.0' && installedVersion === '0.1.0'
  const homePatch = readPatchFile(files, join(home.root, PATCH_FILE))
  const settingsFault = checkSettings(files, join(home.root, 'settings.yaml'), release)
  const credentialsFault = checkCredentials(files, join(home.root, '.credentials.yaml'), { release, isFirstRelease })

  const profiles = listProfiles(files, home)
  const occurrences = profiles.flatMap((profile) => {
    const patchResults = [readPatchFile(files, join(profile.directory, PATCH_FILE)), homePatch]
    const userPatches = patchResults.filter((result) => result !== undefined && 'rows' in result)
    const { faults: manifestFaults, bundlePatches = [] } = checkManifest(files, home, profile, release)
    const patches = [...bundlePatches, ...userPatches]
    const faults: (ConfigFault | undefined)[] = [
      ...patchResults.filter((result) => result !== undefined && 'cause' in result),
      ...manifestFaults,
      ...checkEntries(bundlePatches, userPatches, { files, profile, release, installedVersion }),
      isRedirected(patches, 'settings') ? undefined : settingsFault,
      isRedirected(patches, 'credentials') ? undefined : credentialsFault,
    ]
    return faults.flatMap((fault) => (fault ? { fault, profile } : []))
  })

  // Two faults of one profile can share a line, in a flow list. The second is reported once the first is fixed.
  const occurrencesById = Map.groupBy(occurrences, ({ fault }) => `${fault.code}:${fault.file}:${fault.line ?? 0}`)
  return [...occurrencesById].flatMap(([id, group]) => {
    const fault = group[0]?.fault
    if (!fault) return []
    const names = [...new Set(group.map(({ profile }) => profile.name))]
    const affectsAll = names.length === profiles.length
    const isShared = group.every(({ profile }) => !fault.file.startsWith(profile.directory))
    return {
      ...fault,
      id,
      isFatal: !fault.isTolerated && (affectsAll || names.some((name) => MAIN_PROFILES.includes(name))),
      profiles: isShared && affectsAll ? undefined : names,
      // Removing a row from the home's patch file would also remove it from the profiles in which it works.
      edit: fault.file === homePatch?.file && !affectsAll ? undefined : fault.edit,
    }
  })
})

/** The result is the same array until a file that it depends on changes. Checking that costs a `stat` call for each. */
export const listConfigFaults = (home: Home, { value, source }: Pick<HomeRelease, 'value' | 'source'>) =>
  listFaults(home, source === 'default' ? null : value)
