import { expect, test } from 'vitest'
import { listPresets } from '../../../server/dsh/config/presets.ts'
import { installBridge } from '../../../server/dsh/runtime/bridge-install.ts'
import { createHome } from '../../support/application.ts'
import {
  buildManifest,
  PATCH,
  recordDshVersion,
  WEB_BUNDLES,
  WEB_MANIFEST,
  writeConfigFiles,
} from '../../support/config-damage.ts'

test('a home with only our plugins lists the built-in presets, and the user’s as they appear', async () => {
  const home = createHome()
  await installBridge(home.home)
  home.writeFile(WEB_MANIFEST, buildManifest([...WEB_BUNDLES, 'dsh-attic-plugin']))
  const builtIn = ['standard', 'code', 'minimal', 'cordis', 'ptc']
  expect(listPresets(home.home, '0.1.0')).toEqual(builtIn)
  for (const path of ['mine/agent.cordis.yml', 'Invalid/agent.cordis.yml', 'incomplete/preset.yml'])
    home.writeFile(`.agent-presets/${path}`, '[]')
  expect(listPresets(home.home, '0.1.0')).toEqual([...builtIn, 'mine'])
})

test('a configured root counts, except in 0.1.0', () => {
  const home = createHome()
  recordDshVersion(home, '0.1.0-rc.8')
  home.writeFile('shared/team/agent.cordis.yml', '[]')
  home.writeFile(PATCH, [{ id: 'agent-presets', config: { roots: [{ path: `${home.home.root}/shared` }] } }])
  expect(listPresets(home.home, '0.1.0')).not.toContain('team')
  expect(listPresets(home.home, '0.1.5')).toContain('team')
})

test.each([
  ['another bundle', { [WEB_MANIFEST]: buildManifest([...WEB_BUNDLES, 'other']) }],
  ['an inserted plugin', { [PATCH]: '- insert: [{name: other}]' }],
  ['a root that is code', { [PATCH]: '- {id: agent-presets, config: {roots: [{path: !!js process.cwd()}]}}' }],
  ['a relative root', { [PATCH]: '- {id: agent-presets, config: {roots: [{path: presets}]}}' }],
  ['a damaged patch file', { [PATCH]: '- [' }],
  ['a damaged manifest', { [WEB_MANIFEST]: '{' }],
])('the presets are unknown with %s', (_name, files) => {
  const home = createHome()
  writeConfigFiles(home, files)
  expect(listPresets(home.home, '0.1.5')).toBeUndefined()
})
