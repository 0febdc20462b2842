/** Checks a profile's `package.json`, and the bundles that it lists. */

import { join } from 'node:path'
import type { DshRelease } from '../../model/diagnosis.ts'
import { isObject, parseJsonObject } from '../../model/json.ts'
import { createMessage } from '../../model/messages/message.ts'
import type { Home } from '../home.ts'
import { type ConfigFault, createReadFault, findEncodingFault, getLineNumber, type LocatedCause } from './fault.ts'
import type { FileTracker } from './file-tracker.ts'
import { findJsonErrorOffset } from './json-error.ts'
import { salvageManifest, serializeManifest } from './manifest-salvage.ts'
import { type PatchFile, readPatchFile } from './patch-check.ts'
import {
  findBundle,
  getBundles,
  isDshPackage,
  listBundlePatches,
  MANIFEST_FILE,
  type Profile,
  TEMPLATE_BUNDLES,
} from './profiles.ts'

const CODE = 'manifest-invalid'

function parseManifest(
  text: string,
  { name }: Profile,
): { manifest: Record<string, unknown>; bundles: string[] } | LocatedCause {
  const manifest = parseJsonObject(text)
  if (!isObject(manifest)) {
    const line = manifest ? 1 : getLineNumber(text, findJsonErrorOffset(text))
    const cause = text.startsWith('\uFEFF') ? createMessage('config.byte-order-mark') : undefined
    return findEncodingFault(text) ?? { line, cause: cause ?? createMessage('config.invalid-json', { line }) }
  }
  const bundles = getBundles(manifest) ?? []
  // A custom profile may get all its entries from its patch file. `dsh web` without bundles never opens its port.
  const isUsable = Array.isArray(bundles) && (bundles.length > 0 || !TEMPLATE_BUNDLES.has(name))
  if (isUsable && bundles.every((bundle) => typeof bundle === 'string')) return { manifest, bundles }
  const line = getLineNumber(text, Math.max(0, text.indexOf('"bundles"')))
  return { line, cause: createMessage('config.invalid-bundles', { line }) }
}

/** Returns undefined unless the bundle `name` is installed and all its patch files load. */
function readBundle(files: FileTracker, home: Home, profile: Profile, name: string): PatchFile[] | undefined {
  const directory = findBundle(files, home, profile, name)
  const patches = (directory ? listBundlePatches(files, directory) : []).map((file) => readPatchFile(files, file))
  return patches.length && patches.every((patch) => patch !== undefined && 'rows' in patch) ? patches : undefined
}

/** `bundlePatches` are those that could be read, in DSH's order. */
export function checkManifest(files: FileTracker, home: Home, profile: Profile, release: DshRelease) {
  const file = join(profile.directory, MANIFEST_FILE)
  const content = files.readFile(file)
  if (content && 'errorCode' in content) return { faults: [createReadFault(CODE, file, content.errorCode)] }
  const original = content?.bytes ?? serializeManifest({}, TEMPLATE_BUNDLES.get(profile.name) ?? [])
  const text = original.toString()
  const result = parseManifest(text, profile)
  if (!('manifest' in result))
    return { faults: [{ code: CODE, file, ...result, edit: salvageManifest(files, home, profile, original) } as const] }

  // Releases from 0.1.7 skip a bundle that fails, and no longer update the links to their own. The desktop app also
  // resolves bundles from its installation, which the home does not record.
  if (release === '0.2.0' || profile.name === 'desktop') return { faults: [] }
  const { manifest, bundles } = result
  const faults: ConfigFault[] = []
  const bundlePatches = bundles.flatMap((plugin) => {
    const patches = readBundle(files, home, profile, plugin)
    if (patches || isDshPackage(plugin)) return patches ?? []
    const line = getLineNumber(text, Math.max(0, text.indexOf(JSON.stringify(plugin), text.indexOf('"bundles"'))))
    const otherBundles = bundles.filter((name) => name !== plugin)
    const changes = [createMessage('config.removes-bundle', { plugin })]
    const edit = { original, content: serializeManifest(manifest, otherBundles), changes }
    faults.push({
      code: 'plugin-missing',
      file,
      line,
      cause: createMessage('config.bundle-unusable', { line, plugin }),
      edit,
    })
    return []
  })
  return { faults, bundlePatches }
}
