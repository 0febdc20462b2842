/** Moves and relinks with DSH stopped, and then starts the real DSH on the result. */
import { readdirSync } from 'node:fs'
import { dirname } from 'node:path'
import { expect } from '@playwright/test'
import { listDshTitles, readEventsWithDsh, withDshStorage } from '../test/support/dsh-libraries.ts'
import { test } from './support/attic-fixtures.ts'
import {
  addProjects,
  createMoveClient,
  expectContinues,
  INITIAL_PROJECTS,
  renameDirectory,
} from './support/move-scenario.ts'

test('DSH lists and continues sessions after a relink, a merge, a move and an adoption, and after their undo', async ({
  home,
  startAtticServer,
  startDsh,
}) => {
  const { other, third } = await addProjects(home)
  const server = await startAtticServer()
  const { relinkProject, moveSessions, undoPlan } = createMoveClient(server)
  await server.runAction('trash', ['trashed'])
  const renamed = renameDirectory(home, 'project', 'renamed')
  const findProject = async (id: string) => (await server.get('/overview')).projects.find((each) => each.id === id)
  await expect.poll(async () => (await findProject('workspace-1')).missing).toBe(true)

  const planIds = [
    await relinkProject('workspace-1', renamed),
    await relinkProject('workspace-3', other),
    await moveSessions(['stray'], other),
    await moveSessions(['willow'], home.createDirectory('new')),
  ]
  expect(await findProject('workspace-1')).toMatchObject({ missing: false, path: renamed })
  expect(await server.runAction('untrash', ['trashed'])).toEqual({ trashed: 'done' })
  // DSH's process starts in this directory.
  home.createDirectory('project')
  let dsh = await startDsh()
  expect(await dsh.listProjects()).toEqual([
    'new: Willow',
    'renamed: Birch, Archived, Trashed, Alder',
    'other: Stray, Yew, Oak, Maple',
  ])
  expect((await dsh.callRpc('workspace.list')).archivedSessionIds).toEqual(['archived'])
  expect(await dsh.listSessions()).toContainEqual(
    expect.objectContaining({ sessionId: 'child', parentSessionId: 'birch', cwd: renamed }),
  )
  const directories = {
    birch: renamed,
    trashed: renamed,
    oak: other,
    stray: other,
    willow: home.createDirectory('new'),
  }
  for (const [id, directory] of Object.entries(directories)) await expectContinues(dsh, id, directory)
  await dsh.stop()

  for (const planId of planIds.reverse()) await undoPlan(planId)
  dsh = await startDsh()
  expect(await dsh.listProjects()).toEqual(INITIAL_PROJECTS)
  for (const [id, directory] of Object.entries({ birch: home.projectDirectory, oak: third, willow: other })) {
    expect(JSON.stringify(await dsh.callRpc('session.history', { sessionId: id }))).toContain(`Continue ${id}`)
    await expectContinues(dsh, id, directory)
  }
})

test('0.1.5 opens and titles a moved session that has several generations', async ({ home, startAtticServer }) => {
  const { log } = await home.addSession('a', { title: 'Alder' })
  const events = await readEventsWithDsh(home, 'a')
  const identity = { formatVersion: 3, createdAt: log.header.createdAt, cwd: log.header.cwd }
  const record = { identity, rows: { title: { ver: 1, seq: 0, val: 'Alder' } } }
  home.writeFile('storages/session_projcache/sessions/a.json', { version: 7, record })
  const { moveSessions, undoPlan } = createMoveClient(await startAtticServer())
  async function expectOpensIn(cwd: string) {
    const [{ header }] = await withDshStorage(home, (context) => context.sessionPersistence.list())
    expect([header.cwd, await withDshStorage(home, listDshTitles)]).toEqual([cwd, { a: 'Alder' }])
    expect(await readEventsWithDsh(home, 'a')).toEqual(events)
    const logPaths = readdirSync(home.home.sessions, { recursive: true, encoding: 'utf8' }).filter((path) =>
      path.endsWith('.zstd'),
    )
    expect([logPaths.length, new Set(logPaths.map(dirname)).size]).toEqual([2, 1])
  }
  const planId = await moveSessions(['a'], home.createDirectory('other'))
  await expectOpensIn(home.createDirectory('other'))
  await undoPlan(planId)
  await expectOpensIn(home.projectDirectory)
})
