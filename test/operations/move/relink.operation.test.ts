import { mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { createHome, findFilesContaining, openApplication } from '../../support/application.ts'
import { appendEvents } from '../../support/home.ts'
import { describeOperationContract } from '../contract/operation-contract.ts'
import {
  createRenamedProject,
  listWorkspaces,
  PROJECT_DONE,
  planRelink,
  readCachedCwds,
  readGenerations,
  relinkProject,
} from './support.ts'

describeOperationContract('relink', {
  action: 'relink',
  expectedIds: ['parent', 'child'],
  protections: ['running'],
  takesHold: true,
  async prepare({ home, api }) {
    await api.runAction('delete', ['other'])
    return home.createDirectory('renamed')
  },
  createPlan: planRelink,
  changeTarget: ({ sessions }) => appendEvents(sessions.parent, (log) => log.appendTitle('Renamed')),
})

test("keeps the project's id, title and order, and each session's title, archive state and pin", async () => {
  const { home, api, directory } = await createRenamedProject()
  const { global } = home.readRegistry()
  const rows = await api.listSessions({ state: 'all' })
  const plan = await planRelink(api, directory)
  expect(plan).toMatchObject({ directory, previousDirectory: home.projectDirectory, project: null, trashed: 0 })
  expect(await api.applyPlan(plan)).toEqual(PROJECT_DONE)
  expect(listWorkspaces(home)).toEqual([
    { id: 'workspace-1', path: directory, title: 'project', sessionIds: ['pinned', 'archived', 'parent'] },
  ])
  expect(home.readRegistry().global).toEqual(global)
  expect(new Set(Object.values(readCachedCwds(home)))).toEqual(new Set([directory]))
  const omitSizes = ({ bytes: _bytes, familyBytes: _familyBytes, ...row }) => row
  await api.syncCatalog()
  expect((await api.listSessions({ state: 'all' })).map(omitSizes)).toEqual(
    rows.map((row) => ({ ...omitSizes(row), cwd: directory })),
  )
  expect(await relinkProject(api, directory)).toEqual(PROJECT_DONE)
})

test('merges into the project that has the directory, with the sessions that DSH dropped', async () => {
  const { home, api, directory } = await createRenamedProject(async (home) => {
    await home.addSession('dropped', { registered: false })
    await home.addSession('newer', { cwd: `${home.temporaryDirectory}/renamed` })
  })
  const plan = await planRelink(api, directory)
  expect(plan.project).toEqual({ id: 'workspace-2', title: 'renamed' })
  expect(await api.applyPlan(plan)).toEqual({ ...PROJECT_DONE, dropped: 'done' })
  expect(listWorkspaces(home)).toMatchObject([
    { id: 'workspace-2', sessionIds: ['newer', 'pinned', 'archived', 'parent', 'dropped'] },
  ])
})

test('a skipped session keeps the old project, which a second relink merges', async () => {
  const { home, api, directory, sessions } = await createRenamedProject()
  const plan = await planRelink(api, directory)
  await appendEvents(sessions.archived, (log) => log.appendTitle('Changed'))
  expect(await api.applyPlan(plan)).toEqual({ ...PROJECT_DONE, archived: 'changed' })
  expect(listWorkspaces(home)).toMatchObject([
    { path: directory, title: 'project', sessionIds: ['pinned', 'parent'] },
    { id: 'workspace-1', path: home.projectDirectory, sessionIds: ['archived'] },
  ])
  expect(await relinkProject(api, directory)).toEqual({ archived: 'done' })
  expect(listWorkspaces(home)).toMatchObject([{ path: directory, sessionIds: ['pinned', 'parent', 'archived'] }])
})

test('leaves the project alone if no session can move', async () => {
  const home = createHome()
  writeFileSync((await home.addSession('a')).path, '')
  const api = await openApplication(home)
  const files = home.readFiles()
  expect([await relinkProject(api, home.createDirectory('renamed')), home.readFiles()]).toEqual([
    { a: 'not-movable' },
    files,
  ])
})

test.each([false, true])('a session in the trash follows when it is put back (merged: %s)', async (isMerged) => {
  const { home, api, directory } = await createRenamedProject(async (home) => {
    if (isMerged) await home.addSession('newer', { cwd: `${home.temporaryDirectory}/renamed` })
  })
  const before = await readGenerations(home, 'child', home.projectDirectory)
  await api.runAction('trash', ['parent'])
  const plan = await planRelink(api, directory)
  expect([plan.trashed, await api.applyPlan(plan)]).toEqual([2, { archived: 'done', pinned: 'done' }])
  const [{ id: project }] = listWorkspaces(home)
  await api.close()

  const restarted = await openApplication(home)
  expect(await restarted.findRow('parent', { state: 'trash' })).toMatchObject({ project, cwd: directory })
  expect(await restarted.runAction('untrash', ['parent'])).toEqual({ parent: 'done', child: 'done' })
  expect(await restarted.findRow('parent')).toMatchObject({ project, cwd: directory, issues: [] })
  expect(await readGenerations(home, 'child', directory)).toEqual([{ ...before[0], cwd: directory }])
  expect(readCachedCwds(home)).toMatchObject({ parent: directory, child: directory })
  expect(home.readJson('attic/ledger.json').relinkedTo).toEqual([])
})

test('a project with no session but in the trash follows two relinks', async () => {
  const home = createHome()
  await home.addSession('a')
  const api = await openApplication(home)
  await api.runAction('trash', ['a'])
  const directories = ['first', 'second'].map((name) => home.createDirectory(name))
  for (const directory of directories) expect(await relinkProject(api, directory)).toEqual({ 'workspace-1': 'done' })
  expect(await api.runAction('untrash', ['a'])).toEqual({ a: 'done' })
  expect(listWorkspaces(home)).toMatchObject([{ id: 'workspace-1', path: directories[1], sessionIds: ['a'] }])
})

test('a delete afterwards leaves none of the text', async () => {
  const { home, api, directory } = await createRenamedProject((home) =>
    home.addSession('secret', { title: 'Quincewort' }),
  )
  await relinkProject(api, directory)
  expect(await api.runAction('delete', ['secret'])).toEqual({ secret: 'done' })
  expect(findFilesContaining(home, 'Quincewort')).toEqual([])
  expect(Object.keys(home.readFiles({ includeState: true })).filter((path) => path.includes('secret'))).toEqual([])
})

test('refuses an unknown project, a missing directory, and a home whose sessions are out of sight', async () => {
  const { home, api, directory } = await createRenamedProject()
  for (const id of ['unknown', 'unregistered'])
    await expect(planRelink(api, directory, id)).rejects.toMatchObject({ status: 404 })
  await expect(planRelink(api, home.projectDirectory)).rejects.toMatchObject({ status: 400 })
  rmSync(home.home.sessions, { recursive: true })
  mkdirSync(home.home.sessions)
  await expect(planRelink(api, directory)).rejects.toMatchObject({ messageCode: 'move.store-unmounted' })
})
