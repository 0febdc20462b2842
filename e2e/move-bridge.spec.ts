/** Moves and relinks under a running DSH 0.1.0, which keeps its registry, headers and cache records in memory. */
import { readdirSync } from 'node:fs'
import { expect } from '@playwright/test'
import { test } from './support/attic-fixtures.ts'
import { openDshPage } from './support/dsh-page.ts'
import { MODEL_ANSWER, STALL_PROMPT } from './support/fake-model.ts'
import {
  addProjects,
  createMoveClient,
  expectContinues,
  INITIAL_PROJECTS,
  renameDirectory,
} from './support/move-scenario.ts'

async function connectDsh(server, startDsh) {
  await server.post('/bridge')
  const dsh = await startDsh()
  await expect.poll(async () => (await server.get('/status')).dsh).toBe('connected')
  return dsh
}

test('DSH lists and continues sessions after each kind of move and its undo, with no restart', async ({
  home,
  startAtticServer,
  startDsh,
}) => {
  const { other, third } = await addProjects(home)
  const server = await startAtticServer()
  const { relinkProject, moveSessions, undoPlan } = createMoveClient(server)
  const dsh = await connectDsh(server, startDsh)
  expect(await dsh.listProjects()).toEqual(INITIAL_PROJECTS)
  await expectContinues(dsh, 'birch', home.projectDirectory)
  await server.runAction('trash', ['trashed'])
  // DSH keeps the logs that it has read last.
  await dsh.callRpc('session.history', { sessionId: 'oak' })
  const [renamed, created] = [renameDirectory(home, 'project', 'renamed'), home.createDirectory('new')]

  const planIds = [
    await relinkProject('workspace-1', renamed),
    await relinkProject('workspace-3', other),
    await moveSessions(['stray'], other),
    await moveSessions(['willow'], created),
  ]
  expect(await server.runAction('untrash', ['trashed'])).toEqual({ trashed: 'done' })
  const movedProjects = ['new: Willow', 'renamed: Birch, Archived, Trashed, Alder', 'other: Stray, Yew, Oak, Maple']
  expect(await dsh.listProjects()).toEqual(movedProjects)
  // At each of its own changes to a workspace, DSH drops the sessions that it has indexed with another directory.
  for (const path of [renamed, other, created]) await dsh.createSession(undefined, path)
  expect(await dsh.listProjects()).toEqual(movedProjects)
  expect((await dsh.callRpc('workspace.list')).archivedSessionIds).toEqual(['archived'])
  const directories = { birch: renamed, trashed: renamed, oak: other, stray: other, willow: created }
  for (const [id, directory] of Object.entries(directories)) await expectContinues(dsh, id, directory)

  await dsh.sendPrompt('alder', STALL_PROMPT)
  await expect.poll(() => dsh.model.stalledCount).toBe(1)
  const { skipped } = await server.createPlan('move', ['alder'], { directory: other })
  expect(skipped).toMatchObject([{ id: 'alder', code: 'running' }])
  dsh.model.resume()
  await dsh.waitUntilIdle('alder')

  home.createDirectory('project')
  for (const planId of planIds.reverse()) await undoPlan(planId)
  expect(await dsh.listProjects()).toEqual(INITIAL_PROJECTS)
  for (const [id, directory] of Object.entries({ birch: home.projectDirectory, oak: third, willow: other }))
    await expectContinues(dsh, id, directory)
  await dsh.stop()
  expect(await (await startDsh()).listProjects()).toEqual(INITIAL_PROJECTS)
})

test('DSH’s open page shows a relink and a move, and continues the session on screen after a reload', async ({
  home,
  startAtticServer,
  startDsh,
  page,
}) => {
  const { other } = await addProjects(home)
  const renamed = renameDirectory(home, 'other', 'renamed')
  const server = await startAtticServer()
  const { relinkProject, moveSessions } = createMoveClient(server)
  const dsh = await connectDsh(server, startDsh)
  const { getRow } = await openDshPage(page, dsh.url)
  const expectRows = (titles: string) =>
    expect(page.getByRole('treeitem')).toHaveText(titles.split(' ').map((title) => new RegExp(`^${title}`)))
  // The page starts a session in the missing project, which creates its directory again and drops its other sessions.
  await expect(getRow('New Session')).toBeVisible()
  expect([readdirSync(other), (await dsh.listProjects())[1]]).toEqual([[], 'other: '])
  for (const name of ['project', 'other', 'third', 'Ungrouped'])
    if ((await getRow(name).getAttribute('aria-expanded')) === 'false') await getRow(name).click()
  await getRow('Oak').click()
  await expectRows('project Birch Trashed Alder other third Oak Maple Ungrouped Stray Yew Willow')

  await relinkProject('workspace-2', renamed)
  await expectRows('project Birch Trashed Alder other Stray Yew Willow third Oak Maple')
  await moveSessions(['oak', 'maple'], renamed)
  await expectRows('project Birch Trashed Alder other Oak Maple Stray Yew Willow third')

  const atticPage = await page.context().newPage()
  await atticPage.goto(`${server.origin}/?session=oak#token=${server.token}`)
  await atticPage.locator('.detail').getByRole('button', { name: 'Move to…' }).click()
  await expect(atticPage.getByRole('dialog')).toContainText('reload that page')
  await atticPage.close()

  await page.reload()
  await getRow('Oak').click()
  await expect(page.getByText('Answer of oak')).toBeVisible()
  await page.getByRole('textbox').last().fill('After the move')
  await page.keyboard.press('Enter')
  await expect(page.getByText(MODEL_ANSWER)).toBeVisible()
  expect(JSON.stringify(dsh.model.requests)).toContain(renamed)
})
