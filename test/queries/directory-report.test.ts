import { renameSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { DirectoryMonitor } from '../../server/catalog/directory-monitor.ts'
import { readSessionDirectory } from '../../server/queries/directory-report.ts'
import { createHome, openApplication } from '../support/application.ts'

const EMPTY_REPORT = { missingProjects: [], adoptable: [], missingDirectories: [], unchecked: [] }

async function openProject(options = {}) {
  const home = createHome()
  await home.addSession('active')
  await home.addSession('archived', { archived: true })
  await home.addSession('child', { subagentOf: 'active' })
  const api = await openApplication(home, options)
  const getReport = async () => (await api.get('/health')).directories
  const isMissing = async () => (await api.get('/overview')).projects[0].missing
  const project = { id: 'workspace-1', title: 'project', path: home.projectDirectory }
  return { ...api, home, project, renamedPath: `${project.path}-renamed`, getReport, isMissing }
}

test('a project is missing while its path is absent, a file or a link, which is no fatal finding', async () => {
  const { project, renamedPath, getReport, isMissing, get } = await openProject()
  expect([await isMissing(), await getReport()]).toEqual([false, EMPTY_REPORT])

  renameSync(project.path, renamedPath)
  expect(await isMissing()).toBe(true)
  expect(await getReport()).toEqual({ ...EMPTY_REPORT, missingProjects: [{ ...project, count: 2 }] })
  expect((await get('/health')).findings).toEqual([])
  expect((await get('/session', { id: 'active' })).directory).toEqual({ missing: true, project: null })

  writeFileSync(project.path, '')
  expect(await isMissing()).toBe(true)

  symlinkSync(renamedPath, `${project.path}-link`)
  renameSync(`${project.path}-link`, project.path)
  expect(await isMissing()).toBe(true)
  expect((await getReport()).missingProjects).toEqual([{ ...project, count: 2, linkTarget: renamedPath }])
})

test('a directory that cannot be checked is reported as such, and not as missing', async () => {
  const { project, renamedPath, getReport, isMissing } = await openProject()
  renameSync(project.path, renamedPath)
  symlinkSync(project.path, project.path)
  expect([await isMissing(), await getReport()]).toEqual([null, { ...EMPTY_REPORT, unchecked: [project.path] }])
})

test('an open page gets a change event when a directory is renamed, and when it is renamed back', async () => {
  const { application, project, renamedPath, isMissing } = await openProject({ resident: true })
  expect(await isMissing()).toBe(false)
  const statusesAtChange: string[] = []
  application.events.on('event', ({ type }) => {
    if (type === 'change') statusesAtChange.push(application.directoryMonitor.getState(project.path).status)
  })
  renameSync(project.path, renamedPath)
  await expect.poll(() => statusesAtChange.at(-1), { timeout: 20_000 }).toBe('missing')
  renameSync(renamedPath, project.path)
  await expect.poll(() => statusesAtChange.at(-1), { timeout: 20_000 }).toBe('present')
})

test('unregistered sessions are grouped by the project that has their directory, or by their missing directory', async () => {
  const { home, project, getReport, syncCatalog, get, runAction } = await openProject()
  const [link, absentPath] = ['link', 'absent'].map((name) => join(home.temporaryDirectory, name))
  symlinkSync(project.path, link)
  for (const [id, options] of Object.entries({
    older: { idleDays: 2 },
    linked: { cwd: link, idleDays: 1 },
    'older-child': { subagentOf: 'older' },
    lost: { cwd: absentPath, archived: true, idleDays: 1 },
    trashed: { cwd: absentPath },
    windows: { cwd: 'C:\\work\\app' },
    elsewhere: { cwd: home.createDirectory('no-project') },
    'no-cwd': { cwd: undefined },
  }))
    await home.addSession(id, { ...options, registered: false })
  await syncCatalog()
  await runAction('trash', ['trashed'])

  const { missingDirectories, ...report } = await getReport()
  expect(report).toEqual({ missingProjects: [], adoptable: [{ ...project, ids: ['linked', 'older'] }], unchecked: [] })
  expect(missingDirectories).toEqual([
    { path: 'C:\\work\\app', ids: ['windows'] },
    { path: absentPath, ids: ['lost'] },
  ])
  expect((await get('/session', { id: 'linked' })).directory).toEqual({ missing: false, project })
  expect((await get('/session', { id: 'active' })).directory).toEqual({ missing: false, project: null })

  await runAction('move', ['linked', 'older', 'windows', 'lost'], { directory: project.path })
  expect(await getReport()).toEqual(EMPTY_REPORT)
})

test.each([
  { checkMs: 500, expected: true },
  { checkMs: 5000, expected: null },
])('a first check that takes $checkMs ms gives missing: $expected, and delays no later request', async (scenario) => {
  vi.useFakeTimers()
  onTestFinished(() => void vi.useRealTimers())
  const monitor = new DirectoryMonitor(
    () => {},
    () => new Promise((resolve) => setTimeout(resolve, scenario.checkMs, { status: 'missing' })),
  )
  for (const elapsedMs of [1000, 100]) {
    const directory = readSessionDirectory({ cwd: '/mnt/project' }, { projects: new Map() }, monitor)
    await vi.advanceTimersByTimeAsync(elapsedMs)
    expect(await directory).toEqual({ missing: scenario.expected, project: null })
  }
})
