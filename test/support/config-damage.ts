/** Helpers for the tests of DSH's configuration files. */
import { chmodSync } from 'node:fs'
import type { TestHome } from './home.ts'

export const PATCH = 'cordis.patch.yml'
export const WEB_PATCH = 'profiles/web/cordis.patch.yml'
export const WEB_MANIFEST = 'profiles/web/package.json'
export const SETTINGS = 'settings.yaml'
export const CREDENTIALS = '.credentials.yaml'
export const WEB_BUNDLES = ['@deepseek-ai/dsh-base', '@deepseek-ai/dsh-web-app']
export const PLUGIN_SOURCE = 'export function apply() {}\n'

export const buildManifest = (bundles: unknown = WEB_BUNDLES, dependencies = {}) =>
  `${JSON.stringify({ name: 'dsh-profile-web', private: true, dependencies, dsh: { profile: { bundles } } }, null, 2)}\n`

/** Writes `files`, by path relative to the home, with the mode that DSH requires of its credentials. */
export function writeConfigFiles(home: TestHome, files: Record<string, unknown>) {
  for (const [path, content] of Object.entries(files)) chmodSync(home.writeFile(path, content), 0o600)
}

/** Records `version` as that of the DSH that last started in `home`. */
export const recordDshVersion = (home: TestHome, version: string) =>
  home.writeFile('profiles/node_modules/@deepseek-ai/dsh/package.json', { version })
