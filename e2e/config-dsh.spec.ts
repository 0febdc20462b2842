/** Verifies against the real DSH that the faults in its configuration files stop it, and that it starts after the fix. */
import { chmodSync, mkdirSync, renameSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { expect } from '@playwright/test'
import { listPresets } from '../server/dsh/config/presets.ts'
import {
  buildManifest,
  CREDENTIALS,
  PATCH,
  PLUGIN_SOURCE,
  SETTINGS,
  WEB_BUNDLES,
  WEB_MANIFEST,
  WEB_PATCH,
  writeConfigFiles,
} from '../test/support/config-damage.ts'
import { test } from './support/attic-fixtures.ts'

const PLUGIN_FILES = { 'profiles/web/plugin.mjs': PLUGIN_SOURCE }

/** Each is applied to the home that the previous fix left, so the last start covers every fixed file that remains. */
const DAMAGE: [file: string, content: string, code: string, dshError: string][] = [
  [WEB_MANIFEST, buildManifest([...WEB_BUNDLES, 'missing']).slice(0, -20), 'manifest-invalid', 'JSON'],
  [WEB_PATCH, '# Only a comment\n', 'patch-invalid', 'top-level YAML array'],
  [SETTINGS, 'locale:\n  preference: zh\n  other: "cut', 'settings-invalid', 'settings-file'],
  [
    PATCH,
    `- insert:\n  - name: ./plugin.mjs\n  - name: ${pathToFileURL('/missing/plugin.mjs')}\n`,
    'plugin-missing',
    'Cannot find module',
  ],
]

test('each damaged file stops DSH, which starts once they are fixed', async ({ home, startDsh, startAtticServer }) => {
  writeConfigFiles(home, PLUGIN_FILES)
  const { get, post, applyPlan } = await startAtticServer()
  for (const [file, content, code, dshError] of DAMAGE) {
    const path = home.writeFile(file, content)
    await expect(startDsh()).rejects.toThrow(dshError)
    const { findings } = await get('/health')
    expect(findings).toMatchObject([{ code, file: path, fatal: true, fix: 'edit-config' }])
    expect(Object.values(await applyPlan(await post('/health/plans', { finding: findings[0].id })))).toEqual(['done'])
  }

  const credentialsPath = home.writeFile(CREDENTIALS, 'API_KEY: value\n')
  chmodSync(credentialsPath, 0o644)
  await expect(startDsh()).rejects.toThrow('readable beyond its owner')
  expect((await get('/health')).findings).toMatchObject([{ code: 'credentials-invalid', fatal: true }])
  chmodSync(credentialsPath, 0o600)

  expect(await (await startDsh()).listSessions()).toEqual([])
  expect((await get('/health')).findings).toEqual([])
})

test('an id that a bundle of DSH has, and a directory for a file, stop DSH until they are fixed', async ({
  home,
  startDsh,
  startAtticServer,
}) => {
  writeConfigFiles(home, { ...PLUGIN_FILES, [PATCH]: '- insert: [{id: settings, name: ./plugin.mjs}]\n' })
  mkdirSync(join(home.home.root, SETTINGS))
  await expect(startDsh()).rejects.toThrow('duplicate loader entry id')
  const { get, post, applyPlan } = await startAtticServer()
  const { findings } = await get('/health')
  expect(findings.map(({ fix }) => fix)).toEqual(['edit-config', 'set-config-aside'])
  for (const { id } of findings) await applyPlan(await post('/health/plans', { finding: id }))
  expect(await (await startDsh()).listSessions()).toEqual([])
})

test('files that DSH tolerates have no findings', async ({ home, startDsh, startAtticServer }) => {
  writeConfigFiles(home, {
    ...PLUGIN_FILES,
    [SETTINGS]: 'llm-deepseek: 5\npermission: {defaultPreset: unknown}\nother: !!js code\n',
    [CREDENTIALS]: '# None\n',
    [PATCH]: [
      '- insert:',
      '- {}',
      '- {id: unknown, insert: [{name: ./missing.mjs}]}',
      '- insert:',
      '  - {name: ./plugin.mjs}',
      '  - {name: ./missing.mjs, disabled: true}',
      '  - {name: ./missing.mjs, disabled: !!js 1 > 0}',
      '  - {id: nameless, disabled: true}',
      '  - {id: overridden, name: ./missing.mjs}',
      '  - {name: "cordis:group", group: true, disabled: true, config: [{name: ./missing.mjs}]}',
      '- {id: overridden, disabled: true}',
    ].join('\n'),
  })
  expect(await (await startDsh()).listSessions()).toEqual([])
  expect((await (await startAtticServer()).get('/health')).findings).toEqual([])
})

test('DSH continues a log that was moved to its directory, and has the presets that we list', async ({
  home,
  startDsh,
  startAtticServer,
}) => {
  const { directory } = await home.addSession('moved')
  renameSync(directory, `${directory}-renamed`)
  home.writeFile('.agent-presets/mine/agent.cordis.yml', '[]')
  const { get, post, applyPlan } = await startAtticServer()
  const [{ id }] = (await get('/health')).findings
  expect(await applyPlan(await post('/health/plans', { finding: id }))).toEqual({ moved: 'done' })

  const dsh = await startDsh()
  await dsh.runTurn('moved', 'Continue')
  const { events } = await dsh.callRpc('session.history', { sessionId: 'moved' })
  expect(events.filter(({ event }) => event.type === 'assistant/message')).toHaveLength(2)
  const { presets } = await dsh.callRpc('agentPreset.list')
  expect(listPresets(home.home, '0.1.0').toSorted()).toEqual(presets.map((preset) => preset.id).sort())
})
