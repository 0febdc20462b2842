import { existsSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { join, parse } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { checkDirectoryRemoval } from '../../../server/operations/projects/project-directory.ts'
import { createHome, openApplication } from '../../support/application.ts'
import { startServer } from '../../support/server.ts'

const planRemoval = (api, trashFolder = true, id = 'workspace-1') => api.post('/projects/plans', { id, trashFolder })

test('removing a registration unregisters its sessions and keeps its directory', async () => {
  const home = createHome()
  await home.addSession('a', { archived: true })
  const api = await openApplication(home)
  const [plan, repeatedPlan, directoryPlan] = [
    await planRemoval(api, false),
    await planRemoval(api, false),
    await planRemoval(api),
  ]
  expect(plan.confirm).toBeUndefined()
  for (const registrationPlan of [plan, repeatedPlan])
    expect(await api.applyPlan(registrationPlan)).toEqual({ 'workspace-1': 'done' })
  expect(await api.applyPlan(directoryPlan)).toEqual({ 'workspace-1': 'changed' })
  expect(home.readRegistry()).toMatchObject({ global: { workspaceIds: [] }, tables: { workspaces: {} } })
  expect(await api.findRow('a')).toMatchObject({ project: 'unregistered', archived: true })
  expect(existsSync(home.projectDirectory)).toBe(true)
  for (const id of ['workspace-1', 'unregistered'])
    await expect(planRemoval(api, false, id)).rejects.toMatchObject({ status: 404 })
})

test('removing the default project keeps defaultWorkspaceId, so that DSH does not create the project again', async () => {
  const home = createHome()
  await home.addSession('a')
  const registry = home.readRegistry()
  registry.global.defaultWorkspaceId = 'workspace-1'
  home.writeFile('storages/workspace.json', registry)
  const api = await openApplication(home)
  expect(await api.applyPlan(await planRemoval(api, false))).toEqual({ 'workspace-1': 'done' })
  expect(home.readRegistry().global).toMatchObject({ workspaceIds: [], defaultWorkspaceId: 'workspace-1' })
})

test('a project whose directory is missing is flagged, and its removal requires no confirmation phrase', async () => {
  const home = createHome()
  await home.addSession('a')
  rmSync(home.projectDirectory, { recursive: true })
  const api = await openApplication(home)
  expect((await api.get('/overview')).projects).toMatchObject([{ id: 'workspace-1', missing: true }])
  await expect(api.post('/projects/reveal', { id: 'workspace-1' })).rejects.toMatchObject({ code: 'no-folder' })
  expect((await planRemoval(api)).confirm).toBeUndefined()
})

test('directory protection is evaluated on real paths', () => {
  const home = createHome('dsh/home')
  const { temporaryDirectory } = home
  const createDirectory = (name: string) => home.createDirectory(name)
  const createSymlink = (name: string, target: string) => {
    symlinkSync(target, join(temporaryDirectory, name))
    return join(temporaryDirectory, name)
  }
  const [userHome, otherProject] = [createDirectory('users/me'), createDirectory('work/other')]
  createDirectory('holds-link')
  const otherProjectPaths = [
    createSymlink('to-other', otherProject),
    createSymlink('holds-link/link', createDirectory('far')),
    createSymlink('loop', join(temporaryDirectory, 'loop')),
  ]
  const findRefusalCode = (path: string) =>
    checkDirectoryRemoval(path, home.home, otherProjectPaths, createSymlink(`me-${Math.random()}`, userHome))?.code
  const protectedPaths = [
    parse(temporaryDirectory).root,
    ...(process.platform === 'linux' ? ['/proc'] : []),
    'relative',
    home.home.root,
    createDirectory('dsh'),
    createDirectory('dsh/home/inside'),
    createSymlink('to-inside', home.home.sessions),
    createSymlink('dsh/home/out', home.projectDirectory),
    userHome,
    createDirectory('users'),
    `${home.projectDirectory}/../users/`,
    otherProject,
    createDirectory('work'),
    createSymlink('to-work', createDirectory('work')),
    createDirectory('holds-link'),
  ]
  expect(protectedPaths.filter((path) => findRefusalCode(path) !== 'protected-folder')).toEqual([])
  const removablePaths = [
    home.projectDirectory,
    createDirectory('users/me/code'),
    createDirectory('work/other/inner'),
    createDirectory('work/other-2'),
    createDirectory('dsh/home2'),
  ]
  expect(removablePaths.filter(findRefusalCode)).toEqual([])
})

test('directory protection is checked again when the plan is applied', async () => {
  const home = createHome()
  await home.addSession('a')
  const api = await openApplication(home)
  const plan = await planRemoval(api)
  await home.addSession('inner', { cwd: home.createDirectory('project/inner') })
  expect(await api.applyPlan(plan)).toEqual({ 'workspace-1': 'protected-folder' })
})

test.each([true, false])(
  'a running session prevents the removal of its directory (registered: %s)',
  async (registered) => {
    const home = createHome()
    await home.addSession('a')
    await home.addSession('busy', { registered })
    const api = await openApplication(home)
    const dshState = await api.application.dshMonitor.refreshState()
    vi.spyOn(api.application.dshMonitor, 'refreshState').mockResolvedValue(dshState)
    api.application.sessionCache.setActivity(new Map([['busy', 'running']]))
    expect((await planRemoval(api)).skipped).toMatchObject([{ code: 'running' }])
  },
)

// Only on Linux can the system's trash be redirected to a temporary directory, through XDG_DATA_HOME.
test.runIf(process.platform === 'linux')(
  'a directory moves to the system trash once its name is confirmed',
  async () => {
    const home = createHome()
    const [projectDirectory, siblingDirectory, dataHome] = [
      home.createDirectory('my [app]*'),
      home.createDirectory('my apple'),
      home.createDirectory('data'),
    ]
    await home.addSession('a', { cwd: projectDirectory })
    writeFileSync(join(projectDirectory, 'work.txt'), 'kept')
    const server = await startServer(['--home', home.home.root], {
      env: { HOME: home.createDirectory('user'), XDG_DATA_HOME: dataHome },
    })
    onTestFinished(server.stop)
    const plan = await planRemoval(server)
    expect(plan.confirm).toBe('my [app]*')
    for (const confirm of [undefined, 'my'])
      await expect(server.applyPlan({ ...plan, confirm })).rejects.toMatchObject({ code: 'not-confirmed' })
    expect(await server.applyPlan(plan)).toEqual({ 'workspace-1': 'done' })
    expect([
      existsSync(projectDirectory),
      existsSync(siblingDirectory),
      home.readRegistry().global.workspaceIds,
    ]).toEqual([false, true, []])
    const [name] = readdirSync(join(dataHome, 'Trash/files'))
    expect(readFileSync(join(dataHome, 'Trash/files', name, 'work.txt'), 'utf8')).toBe('kept')
  },
)
