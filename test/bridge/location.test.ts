/** Checks the installed bridge against DSH 0.1.5's own plugin loader and plugin inventory. */
import { rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { expect, onTestFinished, test } from 'vitest'
import { readDiscoveryRecords } from '../../server/dsh/runtime/bridge-client.ts'
import { installBridge, uninstallBridge, upgradeBridge } from '../../server/dsh/runtime/bridge-install.ts'
import { createHome } from '../support/application.ts'
import { importDshBoot, importDshPackage } from '../support/dsh-libraries.ts'
import type { TestHome } from '../support/home.ts'
import { installRootBridge } from '../support/root-bridge.ts'

/** Creates a home below an unrelated `package.json` that has a name and no version. */
function createHomeBelowManifest() {
  const home = createHome('.dsh')
  writeFileSync(join(home.temporaryDirectory, 'package.json'), '{"name": "dotfiles"}')
  return home
}

/** Loads the home's patch rows. Returns a function that lists the plugin packages, as each model request does. */
async function loadPlugins({ home }: TestHome) {
  const [{ Context }, loader, inventory] = await Promise.all(
    ['cordis', 'cordis-plugin-loader', 'dsh-plugin-package-inventory-deepseek'].map((name) =>
      importDshPackage('0.1.5-storage', name),
    ),
  )
  const context = new Context()
  onTestFinished(() => context.fiber.dispose())
  let extension
  context.provide('agents', {})
  context.provide('deepseekLlmApiExtensions', {
    register(_field, registeredExtension) {
      extension = registeredExtension
    },
  })
  await context.plugin(loader.default, { baseUrl: `${pathToFileURL(home.root).href}/` })
  await context.plugin(inventory, {})
  const patches = (await importDshBoot()).loadOptionalPatches('dsh', join(home.root, 'cordis.patch.yml'))
  for (const entry of patches.flatMap(({ insert }) => insert)) await context.loader.create(entry)
  await context.loader.await()
  return async () => (await extension.prepare({})).value.packages
}

test('a bridge in the root of the home fails every model request until it is upgraded', async () => {
  const home = createHomeBelowManifest()
  await installRootBridge(home)
  await expect((await loadPlugins(home))()).rejects.toThrow('must declare non-empty name and version')
  await upgradeBridge(home.home)
  expect(await (await loadPlugins(home))()).toEqual([])
})

test('the bridge fails no model request, adds nothing to one, and derives the home from its own path', async () => {
  const home = createHomeBelowManifest()
  await installBridge(home.home)
  const listPackages = await loadPlugins(home)
  await expect.poll(() => readDiscoveryRecords(home.home)).toMatchObject([{ home: home.home.root }])
  expect(await listPackages()).toEqual([])
})

test.each([
  ['its package.json is deleted', ({ root }) => rmSync(join(root, 'dsh-attic-bridge/package.json'))],
  ['it is disconnected', uninstallBridge],
])('a DSH that has loaded the bridge fails no model request after %s', async (_change, applyChange) => {
  const home = createHomeBelowManifest()
  await installBridge(home.home)
  const listPackages = await loadPlugins(home)
  await applyChange(home.home)
  expect(await listPackages()).toEqual([])
})
