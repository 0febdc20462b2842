/** The profiles of a home, and the packages that DSH resolves for them. */
import { realpathSync } from 'node:fs'
import { dirname, join } from 'node:path'
import type { DshRelease } from '../../model/diagnosis.ts'
import { asRecord, asString } from '../../model/json.ts'
import type { Home } from '../home.ts'
import type { FileTracker } from './file-tracker.ts'

export const PATCH_FILE = 'cordis.patch.yml'
export const MANIFEST_FILE = 'package.json'
const BASE_BUNDLE = '@deepseek-ai/dsh-base'
/** The bundles of the profiles that DSH creates when their manifest is missing. */
export const TEMPLATE_BUNDLES = new Map([
  ['web', [BASE_BUNDLE, '@deepseek-ai/dsh-web-app']],
  ['headless', [BASE_BUNDLE, '@deepseek-ai/dsh-headless']],
])

export interface Profile {
  name: string
  directory: string
}

/** DSH's own packages resolve from its installation, whose location the home may not record. */
export const isDshPackage = (name: string) => name.startsWith('@deepseek-ai/')

/** Returns the profiles that DSH can be started with. For a home without any, returns `web`, which DSH would create. */
export function listProfiles(files: FileTracker, home: Home): Profile[] {
  const createProfile = (name: string) => ({ name, directory: join(home.root, 'profiles', name) })
  const profiles = files
    .listDirectory(join(home.root, 'profiles'))
    .filter((name) => name !== 'node_modules')
    .map(createProfile)
    .filter(({ name, directory }) => TEMPLATE_BUNDLES.has(name) || !files.isMissing(join(directory, MANIFEST_FILE)))
  return profiles.length ? profiles : [createProfile('web')]
}

/** Releases before 0.1.7 link their installation here at each start. */
const getInstallationLink = (home: Home) => join(home.root, 'profiles', 'node_modules', '@deepseek-ai', 'dsh')

/**
 * Returns the version of the DSH that last started in `home`, without its prerelease suffix. The `DshRelease` 0.1.0 also
 * stands for 0.1.1 and 0.1.2, which write the same logs but differ in their configuration.
 */
export function readInstalledVersion(files: FileTracker, home: Home): string | undefined {
  const { version } = asRecord(files.readJson(join(getInstallationLink(home), MANIFEST_FILE)))
  return asString(version)?.split('-')[0]
}

/**
 * Returns the release that the profiles suggest, for a home whose sessions show none. If DSH has never started there,
 * it is the one that tolerates least, so that no fault is called harmless without evidence.
 */
export function inferRelease(files: FileTracker, home: Home): DshRelease {
  const version = readInstalledVersion(files, home)
  if (version) return /^0\.1\.[0-2]$/.test(version) ? '0.1.0' : /^0\.1\.[3-6]$/.test(version) ? '0.1.5' : '0.2.0'
  // Each start writes the profile's `cordis.yml`. A link whose installation is gone is still in the listing.
  const hasStarted = listProfiles(files, home).some(({ directory }) => !files.isMissing(join(directory, 'cordis.yml')))
  return hasStarted && !files.listDirectory(dirname(getInstallationLink(home))).length ? '0.2.0' : '0.1.0'
}

/** Returns the directory of `packageName` in the `node_modules` of `directory` or of its nearest ancestor. */
export function findPackage(files: FileTracker, directory: string, packageName: string): string | undefined {
  const candidate = join(directory, 'node_modules', packageName)
  if (!files.isMissing(candidate)) return candidate
  return dirname(directory) === directory ? undefined : findPackage(files, dirname(directory), packageName)
}

/** DSH resolves a bundle from its installation first, and then from the profile. */
export function findBundle(files: FileTracker, home: Home, { directory }: Profile, name: string): string | undefined {
  const link = getInstallationLink(home)
  return (files.statPath(link) && findPackage(files, realpathSync(link), name)) ?? findPackage(files, directory, name)
}

/** Returns `dsh.profile.bundles` of a parsed manifest, unvalidated. */
export const getBundles = (manifest: unknown): unknown => asRecord(asRecord(asRecord(manifest).dsh).profile).bundles

/** Returns the paths of the patch files that the package in `directory` declares. Empty if it is not a bundle. */
export function listBundlePatches(files: FileTracker, directory: string): string[] {
  const { dsh } = asRecord(files.readJson(join(directory, MANIFEST_FILE)))
  return [asRecord(asRecord(dsh).bundle).patch]
    .flat()
    .flatMap((path) => (typeof path === 'string' ? join(directory, path) : []))
}
