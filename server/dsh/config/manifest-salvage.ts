/** Rewrites a profile's damaged `package.json` from what can be read of it, and from the profile's other files. */

import { join } from 'node:path'
import { parseDocument } from 'yaml'
import { asArray, asRecord, asString, isObject, parseJsonObject } from '../../model/json.ts'
import { createMessage } from '../../model/messages/message.ts'
import type { Home } from '../home.ts'
import { type ConfigEdit, transcodeUtf16 } from './fault.ts'
import type { FileTracker } from './file-tracker.ts'
import { findBundle, getBundles, isDshPackage, listBundlePatches, type Profile, TEMPLATE_BUNDLES } from './profiles.ts'

/** JSON is YAML, and the `yaml` package returns what it could parse around an error. */
function parsePartially(text: string): Record<string, unknown> {
  try {
    const value: unknown = parseDocument(text, { logLevel: 'silent', uniqueKeys: false }).toJS()
    return isObject(value) ? value : {}
  } catch {
    return {}
  }
}

/** pnpm would remove a package that the new manifest omits, so the dependencies in its lockfile are restored. */
function readLockedDependencies(files: FileTracker, { directory }: Profile): [string, unknown][] {
  const content = files.readFile(join(directory, 'pnpm-lock.yaml'))
  const { importers } = parsePartially(content && 'bytes' in content ? content.bytes.toString() : '')
  const { dependencies } = asRecord(asRecord(importers)['.'])
  return Object.entries(asRecord(dependencies)).map(([name, locked]) => [name, asRecord(locked).specifier])
}

/** Returns `manifest` with `bundles`, in DSH's JSON style. */
export function serializeManifest(manifest: Record<string, unknown>, bundles: unknown[]): Buffer {
  const getMapping = (value: unknown) => (isObject(value) ? value : {})
  const dsh = getMapping(manifest.dsh)
  const edited = { ...manifest, dsh: { ...dsh, profile: { ...getMapping(dsh.profile), bundles } } }
  return Buffer.from(`${JSON.stringify(edited, null, 2)}\n`)
}

/** Returns undefined if the profile's own bundles cannot be determined. */
export function salvageManifest(
  files: FileTracker,
  home: Home,
  profile: Profile,
  original: Buffer,
): ConfigEdit | undefined {
  const text = (transcodeUtf16(original) ?? original).toString().replace(/^\uFEFF|\0/g, '')
  const parsed = parseJsonObject(text)
  const listedBundles = getBundles(parsed)
  if (Array.isArray(listedBundles) && listedBundles.length && listedBundles.every((name) => typeof name === 'string'))
    return { original, content: Buffer.from(text), changes: [createMessage('config.converts-plain-utf8')] }

  // A line that ends inside a string was cut off, so its value is wrong.
  const wholeText = text.replace(/^(?:[^"\n]|"(?:[^"\\\n]|\\.)*")*"(?:[^"\\\n]|\\.?)*$/gm, (line) =>
    line.slice(0, line.lastIndexOf('"')),
  )
  const fields = Object.entries(isObject(parsed) ? parsed : parsePartially(wholeText))
  const manifest = Object.fromEntries(fields.filter(([, value]) => value !== null))
  const dependencies = Object.fromEntries(
    [...Object.entries(asRecord(manifest.dependencies)), ...readLockedDependencies(files, profile)].filter(
      ([, specifier]) => asString(specifier),
    ),
  )
  const readBundles = asArray(getBundles(manifest)).flatMap((name) => asString(name) ?? [])
  const isBundle = (name: string) => {
    const directory = findBundle(files, home, profile, name)
    return directory !== undefined && listBundlePatches(files, directory).length > 0
  }
  // A list that was read to its end omits a dependency on purpose.
  const isListComplete = readBundles.length > 0 && /"bundles"\s*:\s*\[[^\]]*\]/.test(text)
  const templateBundles = TEMPLATE_BUNDLES.get(profile.name)
  if (!isListComplete && !templateBundles) return undefined
  const candidates = isListComplete
    ? readBundles
    : [...(templateBundles ?? []), ...readBundles, ...Object.keys(dependencies).filter(isBundle)]
  const bundles = [...new Set(candidates)].filter((name) => isListComplete || isDshPackage(name) || isBundle(name))
  return {
    original,
    content: serializeManifest(
      { name: `dsh-profile-${profile.name}`, private: true, ...manifest, dependencies },
      bundles,
    ),
    changes: [createMessage('config.rewrites-manifest', { ids: bundles })],
  }
}
