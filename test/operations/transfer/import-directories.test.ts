/** An archive from another machine is imported into the directories that the user names. */
import { join } from 'node:path'
import { expect, test, vi } from 'vitest'
import { findMapping } from '../../../server/model/directory-map.ts'
import { createHome, openApplication } from '../../support/application.ts'
import { createLogZip, downloadBackup, importArchive, readRestoredState } from '../../support/backup.ts'
import { readEventsWithDsh } from '../../support/dsh-libraries.ts'
import { extractZip } from '../../support/zip.ts'

const isWindows = process.platform === 'win32'

test.each([
  [['C:\\work'], 'C:\\work\\app\\src', ['app', 'src']],
  [['c:/WORK/'], 'C:\\work\\App', ['App']],
  [['C:\\', 'C:\\work\\app', 'C:'], 'C:/work/app/src', ['src']],
  [['//server/share'], '\\\\server\\share\\app', ['app']],
  [['\\home\\a'], '/home/a/app', ['app']],
  [['/'], '/home/back\\slash', ['home', 'back\\slash']],
  [['/home/a/'], '/home/a', []],
  [['/home/A', '/home/a/ap', '', 'home', 'C:\\home'], '/home/a/app', undefined],
  [['/', 'D:\\work', 'C:\\wo'], 'C:\\work', undefined],
])('the keys %j leave of %s the segments %j', (keys, directory, segments) => {
  expect(findMapping(keys, directory)?.segments).toEqual(segments)
})

async function createWindowsBackup() {
  const home = createHome()
  await home.addSession('app', { cwd: 'C:\\work\\app', title: 'App' })
  await home.addSession('child', { cwd: 'C:\\work\\app', subagentOf: 'app' })
  await home.addSession('site', { cwd: 'C:\\work\\site' })
  await home.addSession('uncloned', { cwd: 'C:\\work\\uncloned' })
  await home.addSession('notes', { cwd: 'D:\\notes' })
  return downloadBackup(await openApplication(home))
}

test.skipIf(isWindows)('a Windows backup is mapped by its longest key, and only the headers change', async () => {
  const archive = await createWindowsBackup()
  const home = createHome()
  const [parent, app, site] = ['code', 'code/app', 'other site'].map((name) => home.createDirectory(name))
  const api = await openApplication(home)
  const options = { directoryMap: { 'c:/work': `${parent}/ `, 'C:\\work\\site': `"${site}"`, 'D:\\notes': '' } }
  const { plan, results } = await importArchive(api, archive, options)
  expect(plan.missingDirectories).toEqual(['C:\\work\\app', 'C:\\work\\site', 'C:\\work\\uncloned', 'D:\\notes'])
  expect(plan.missingDirectoryDetails[0]).toEqual({
    path: 'C:\\work\\app',
    title: 'app',
    sessionCount: 2,
    requiresMapping: true,
  })
  expect(results).toEqual({
    app: { outcome: 'done' },
    child: { outcome: 'done' },
    site: { outcome: 'done' },
    uncloned: { outcome: 'done', isDirectoryMissing: true },
    notes: expect.objectContaining({ outcome: 'skipped', code: 'unmapped-directory', detail: 'D:\\notes' }),
  })
  const { projects, sessions } = await readRestoredState(home, api)
  expect(projects).toEqual([
    { path: app, title: 'app', sessionIds: ['app'] },
    { path: site, title: 'site', sessionIds: ['site'] },
    { path: join(parent, 'uncloned'), title: 'uncloned', sessionIds: ['uncloned'] },
  ])
  expect(sessions.child).toMatchObject({ cwd: app, issues: [] })
  expect(home.readJson('storages/session_projcache.json').tables.sessions.app.identity.cwd).toBe(app)
  const [before, after] = [archive, await downloadBackup(api)].map((each) =>
    String(extractZip(each)['app/session.jsonl']),
  )
  expect(after).toBe(before.replace(JSON.stringify('C:\\work\\app'), JSON.stringify(app)))

  const files = home.readFiles()
  expect((await importArchive(api, archive, options)).results.app.reason).toContain('the two copies are the same')
  expect(home.readFiles()).toEqual(files)
  expect(JSON.stringify(await readEventsWithDsh(home, 'app'))).toContain('Answer of app')
})

test('a bad map names its directory, and the plan can still be applied', async () => {
  const home = createHome()
  const { post, findRow } = await openApplication(home)
  const { id } = await post('/imports', createLogZip({ id: 'a', cwd: 'Q:\\work\\app' }))
  const applyWithMap = (directoryMap: object) => post(`/plans/${id}/apply`, { directoryMap })
  for (const [directory, value, message] of [
    ['Q:\\work', join(home.temporaryDirectory, 'typo'), 'typo" does not exist'],
    ['Q:\\work\\app', 'app', 'not a full path'],
    ['Q:\\work\\app', home.home.sessions, 'stores its data'],
    ['Q:\\other', home.projectDirectory, 'neither a missing directory'],
  ])
    await expect(applyWithMap({ [directory]: value })).rejects.toMatchObject({
      status: 400,
      params: { directory },
      message: expect.stringContaining(message),
    })
  expect(home.readFiles()).toEqual({})
  await applyWithMap({ 'Q:\\work\\app': home.projectDirectory })
  expect((await findRow('a')).cwd).toBe(home.projectDirectory)
})

test('a session whose absolute directory is missing is imported without a mapping, and can be relinked', async () => {
  const source = createHome()
  const cwd = join(source.temporaryDirectory, 'gone')
  await source.addSession('a', { cwd })
  const home = createHome()
  const api = await openApplication(home)
  const archive = await downloadBackup(await openApplication(source))
  const { plan, results } = await importArchive(api, archive)
  expect(plan.missingDirectoryDetails).toMatchObject([{ path: cwd, requiresMapping: false }])
  expect(results).toEqual({ a: { outcome: 'done', isDirectoryMissing: true } })
  const relink = await api.post('/projects/relink', {
    id: (await api.findRow('a')).project,
    directory: home.projectDirectory,
  })
  expect(await api.applyPlan(relink)).toMatchObject({ a: 'done' })

  const files = home.readFiles()
  expect((await importArchive(api, archive)).plan).toMatchObject({
    missingDirectories: [],
    sessions: [{ relation: 'identical' }],
  })
  expect(home.readFiles()).toEqual(files)
})

test('a map for a directory that exists is refused, and not ignored', async () => {
  const home = createHome()
  const api = await openApplication(home)
  const cwd = home.projectDirectory
  const archive = createLogZip({ id: 'a', cwd })
  const options = { directoryMap: { [cwd]: home.createDirectory('other') } }
  await expect(importArchive(api, archive, options)).rejects.toMatchObject({
    status: 400,
    messageCode: 'import.existing-directory',
    params: { directory: cwd },
  })
  expect((await importArchive(api, archive, { directoryMap: { [cwd]: cwd } })).results.a).toEqual({ outcome: 'done' })
  expect((await importArchive(api, archive, options)).results.a.code).toBe('id-taken')
})

test('a directory that does not respond is missing, and the apply checks it again', async () => {
  const home = createHome()
  const { application, post, findRow } = await openApplication(home)
  const getState = vi.spyOn(application.directoryMonitor, 'getState').mockReturnValue({ status: 'unchecked' })
  const plan = await post('/imports', createLogZip({ id: 'a', cwd: home.projectDirectory }))
  expect(plan.missingDirectories).toEqual([home.projectDirectory])
  getState.mockRestore()
  expect((await post(`/plans/${plan.id}/apply`)).results).toEqual([{ id: 'a', outcome: 'done' }])
  expect((await findRow('a')).project).not.toBe('unregistered')
})
