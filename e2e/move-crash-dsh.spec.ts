/** The real DSH on what a kill leaves of a relink, before and after dsh-attic's next start. */
import { cpSync, globSync, readdirSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from '@playwright/test'
import { buildKillOptions } from '../test/faults/support/fixture.ts'
import { startServer } from '../test/support/server.ts'
import { test } from './support/dsh-fixtures.ts'
import { createMoveClient, expectContinues, renameDirectory } from './support/move-scenario.ts'

/** What DSH reads at startup. */
const serializeStartupState = (root: string) =>
  JSON.stringify([
    globSync('sessions/*/*/session*.zstd', { cwd: root }).sort(),
    ['workspace.json', 'session_projcache.json'].map((name) => readFileSync(join(root, 'storages', name), 'utf8')),
  ])

test('DSH starts after a kill at any step of a relink, and after recovery lists and continues the session', async ({
  home,
  startDsh,
}) => {
  test.setTimeout(300_000)
  const { root } = home.home
  const { log } = await home.addSession('birch', { title: 'Birch' })
  await home.addSession('child', { subagentOf: 'birch' })
  const identity = { createdAt: log.header.createdAt, cwd: log.header.cwd }
  home.writeFile('storages/session_projcache.json', {
    unit: { name: 'session_projcache', version: 3 },
    global: null,
    tables: { sessions: { birch: { identity, rows: { title: { ver: 1, seq: -1, val: 'Birch' } } } } },
  })
  const renamed = renameDirectory(home, 'project', 'renamed')
  const imageDirectory = home.createDirectory('images')
  const killOptions = { IMAGE_SOURCE: root, IMAGE_DIRECTORY: imageDirectory, KILL_ON: 'home.(sessions|storages)' }
  const server = await startServer(['--home', root], buildKillOptions(killOptions))
  await createMoveClient(server).relinkProject('workspace-1', renamed).finally(server.stop)
  // DSH's process starts in this directory.
  home.createDirectory('project')

  const images = readdirSync(imageDirectory).map((name) => join(imageDirectory, name))
  const imagesByState = new Map(images.map((image) => [serializeStartupState(image), image]))
  expect(imagesByState.size).toBeGreaterThan(5)
  for (const [state, image] of imagesByState) {
    for (const name of ['sessions', 'storages', 'attic']) {
      rmSync(join(root, name), { recursive: true })
      cpSync(join(image, name), join(root, name), { recursive: true, preserveTimestamps: true })
    }
    let dsh = await startDsh()
    expect(await dsh.listSessions(), state).toHaveLength(JSON.parse(state)[0].length)
    await dsh.stop()
    const restarted = await startServer(['--home', root])
    await restarted.get('/ready').finally(restarted.stop)
    dsh = await startDsh()
    expect(await dsh.listProjects(), state).toEqual(['renamed: Birch'])
    await expectContinues(dsh, 'birch', renamed)
    await dsh.stop()
  }
})
