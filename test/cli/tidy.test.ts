import { execFileSync } from 'node:child_process'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { LogBuilder } from '../../server/demo/log-builder.ts'
import { DEFAULT_SETTINGS } from '../../server/model/policy.ts'
import { createHome } from '../support/application.ts'
import { runAtticCommand, startServer } from '../support/server.ts'
import { writeDatabase } from '../support/sqlite.ts'

const ARCHIVE_SETTINGS = { ...DEFAULT_SETTINGS, archive: { enabled: true, days: 30 } }

test('tidy reports that no policy is enabled', async () => {
  const result = await runAtticCommand(['tidy', '--home', createHome().home.root])
  expect(result).toMatchObject({ code: 0, stdout: expect.stringContaining('No policy is switched on') })
})

test.each(['up', 'down'])(
  'tidy previews and runs with the server %s, using the cron command from the settings API',
  async (serverState) => {
    const home = createHome("it's 100% home")
    await home.addSession('old', { idleDays: 99, title: 'Old one' })
    await home.addSession('older', { idleDays: 100, title: 'Older one' })
    const homeArgs = ['--home', home.home.root]
    const server = await startServer(homeArgs)
    onTestFinished(server.stop)
    const { commands } = await server.sendJson('PUT', '/settings', { ...ARCHIVE_SETTINGS, limit: 1 })
    if (serverState === 'down') await server.stop()

    const before = home.readFiles()
    expect(await runAtticCommand(['tidy', '--dry-run', ...homeArgs])).toEqual({
      code: 0,
      stdout: 'Would archive older  Older one\n1 due, 1 more left for later runs. Nothing was changed.\n',
      stderr: '',
    })
    expect(home.readFiles()).toEqual(before)
    const shellCommand = commands.cron.replace('0 * * * * ', '').replaceAll('\\%', '%')
    expect(
      execFileSync('/bin/sh', ['-c', shellCommand], {
        env: { PATH: '/usr/bin:/bin', HOME: home.createDirectory('user') },
      }).toString(),
    ).toBe('Archived 1, moved to the trash 0, deleted 0. Skipped 0, failed 0, left for later runs 1.\n')
    expect(home.readRegistry().global.archivedSessionIds).toEqual(['older'])
    expect(home.readJson('attic/settings.json').lastRun).toMatchObject({ left: 1 })
  },
)

test('tidy uses the database given by --store', async () => {
  const home = createHome()
  const log = new LogBuilder({ version: 0, id: 'old', createdAt: 1 }).appendTurn({ prompt: 'Quince' })
  const { file } = await writeDatabase(home.home, 'official', [log], join(home.temporaryDirectory, 'my.db'))
  home.writeFile('attic/settings.json', { version: 1, settings: ARCHIVE_SETTINGS })
  expect((await runAtticCommand(['tidy', '--home', home.home.root, '--store', file])).code).toBe(0)
  expect(home.readRegistry().global.archivedSessionIds).toEqual(['old'])
})

test('tidy fails while the registry cannot be read', async () => {
  const home = createHome()
  await home.addSession('old', { idleDays: 99 })
  home.writeFile('attic/settings.json', {
    version: 1,
    settings: ARCHIVE_SETTINGS,
  })
  home.writeFile('storages/workspace.json', '{')
  const result = await runAtticCommand(['tidy', '--home', home.home.root])
  expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining('Health can repair it') })
})
