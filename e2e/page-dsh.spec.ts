/** Runs dsh-attic's page and the real DSH on one home, and verifies every change through DSH. */
import { existsSync, renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { getRelativeSessionPath } from '../server/dsh/layout.ts'
import { installBridge } from '../server/dsh/runtime/bridge-install.ts'
import { type AtticPage, expect, test } from './support/attic-page.ts'
import { type Dsh, waitUntil } from './support/dsh.ts'
import { openDshPage } from './support/dsh-page.ts'
import { buildToolCallPrompt, STALL_PROMPT } from './support/fake-model.ts'

const buildSubagentPrompt = (prompt: string) => buildToolCallPrompt('subagent', { description: 'Helper task', prompt })

/** Returns `archived` and `registered`, by id, for each nonblank session that `dsh` lists. */
async function getDshSessionStates(dsh: Dsh) {
  const { archivedSessionIds, items } = await dsh.callRpc('workspace.list')
  const registeredIds = items.flatMap(({ sessionIds }) => sessionIds)
  const sessions = (await dsh.listSessions()).filter(({ blank }) => !blank)
  return Object.fromEntries(
    sessions.map(({ sessionId: id }) => [
      id,
      { archived: archivedSessionIds.includes(id), registered: registeredIds.includes(id) },
    ]),
  )
}

async function getAtticSessionStates({ server }: AtticPage) {
  const rows = (await server.listSessions()).filter(({ store, blank }) => store && !blank)
  const isTopLevel = ({ kind }) => kind !== 'subagent'
  return Object.fromEntries(
    rows.map((row) => [
      row.id,
      { archived: isTopLevel(row) && row.archived, registered: isTopLevel(row) && row.project !== 'unregistered' },
    ]),
  )
}

const SESSION_TITLES = ['Archived', 'Restored', 'Trashed', 'Returned', 'Deleted', 'Untouched']

async function runAllActions(
  { clickRowAction, getNavigationLink, getRow, submitConfirmation, toast }: AtticPage,
  afterAction = async (_title: string, _isVisible: boolean) => {},
) {
  const runAction = async (view: string, title: string, action: string, isVisible: boolean) => {
    await getNavigationLink(view).click()
    await clickRowAction(title, action)
    if (action.startsWith('Delete')) await submitConfirmation()
    await expect(getRow(title)).toHaveCount(0)
    await expect(toast).toBeVisible()
    await afterAction(title, isVisible)
  }
  await runAction('Active', 'Archived', 'Archive', false)
  await runAction('Active', 'Restored', 'Archive', false)
  await runAction('Archived', 'Restored', 'Restore', true)
  await runAction('Active', 'Trashed', 'Move to trash', false)
  await runAction('Active', 'Returned', 'Move to trash', false)
  await runAction('Trash', 'Returned', 'Put back', true)
  await runAction('Active', 'Deleted', 'Delete permanently…', false)
}

async function createDshSessions(startDsh) {
  const dsh = await startDsh()
  const ids: Record<string, string> = {}
  for (const title of SESSION_TITLES) ids[title] = await dsh.createSession(title)
  for (const title of ['Returned', 'Deleted']) await dsh.runTurn(ids[title], buildSubagentPrompt('Look into it'))
  await waitUntil('the subagents have ended', async () => (await dsh.listSessions()).every(({ running }) => !running))
  const history = await dsh.callRpc('session.history', { sessionId: ids.Returned })
  await dsh.stop()
  return { ids, history }
}

async function expectSameSessions(dsh: Dsh, atticPage: AtticPage, ids: Record<string, string>) {
  const dshStates = await getDshSessionStates(dsh)
  expect(dshStates).toEqual(await getAtticSessionStates(atticPage))
  expect(SESSION_TITLES.map((title) => dshStates[ids[title]]?.archived)).toEqual([
    true,
    false,
    undefined,
    false,
    undefined,
    false,
  ])
  expect(Object.keys(dshStates)).toHaveLength(5)
}

test('with DSH stopped: after every action, DSH starts and lists the same sessions as dsh-attic', async ({
  startDsh,
  openAtticPage,
  context,
}) => {
  test.slow()
  const { ids, history } = await createDshSessions(startDsh)
  const atticPage = await openAtticPage()
  await expect(atticPage.getRow('Deleted')).toContainText('1 subagent')
  expect((await atticPage.server.listSessions()).flatMap(({ issues }) => issues)).toEqual([])
  await runAllActions(atticPage)

  const dsh = await startDsh()
  await expectSameSessions(dsh, atticPage, ids)
  const { events } = await dsh.callRpc('session.history', { sessionId: ids.Returned })
  expect(events.slice(0, history.events.length)).toEqual(history.events)
  const dshPage = await openDshPage(await context.newPage(), dsh.url)
  for (const title of ['Restored', 'Returned', 'Untouched']) await expect(dshPage.getRow(title)).toBeVisible()
  for (const title of ['Archived', 'Trashed', 'Deleted']) await expect(dshPage.getRow(title)).toHaveCount(0)
})

test('while DSH runs without the bridge changes are refused, and one click connects', async ({
  home,
  startDsh,
  openAtticPage,
}) => {
  const dsh = await startDsh()
  const id = await dsh.createSession('Alpha')
  const { page, clickRowAction, dialog, footer, getRow, getNavigationLink } = await openAtticPage()
  await expect(footer).toContainText('DSH is running, not connected')
  await clickRowAction('Alpha', 'Archive')
  await expect(dialog).toContainText('DSH is running. Connect to it, or quit it')
  expect(home.readRegistry().global.archivedSessionIds).toEqual([])
  await dialog.getByRole('button', { name: 'Connect' }).click()
  await dialog.getByRole('button', { name: 'Archive' }).click()
  await expect(footer).toContainText('Connected to DSH')
  await expect(getRow('Alpha')).toHaveCount(0)

  // Creating a session makes DSH overwrite its registry from memory.
  const otherId = await dsh.createSession('Bravo')
  expect(home.readRegistry().global.archivedSessionIds).toEqual([id])
  await expect(getRow('Bravo')).toContainText('Open in DSH')
  await dsh.callRpc('workspace.archiveSession', { sessionId: otherId })
  await getNavigationLink('Archived').click()
  await expect(getRow('Bravo')).toContainText('archived just now')

  await getNavigationLink('Health').click()
  await expect(page.getByText('The connected DSH reports this release')).toBeVisible()
  await expect(page.getByRole('combobox', { name: 'Your DSH release' })).toHaveCount(0)
})

test('through the bridge: every action appears in DSH’s page immediately, and persists across a restart', async ({
  home,
  startDsh,
  openAtticPage,
  context,
}) => {
  test.slow()
  const { ids } = await createDshSessions(startDsh)
  await installBridge(home.home)
  const dsh = await startDsh()
  const atticPage = await openAtticPage()
  await expect(atticPage.footer).toContainText('Connected to DSH')
  const dshPage = await openDshPage(await context.newPage(), dsh.url)
  await dshPage.showAllSessions()
  // DSH's page creates a session on load. Its row would shift the other rows if it appeared during a click.
  await expect(atticPage.getRow('Untitled session')).toContainText('Open in DSH')
  await runAllActions(atticPage, (title, isVisible) => expect(dshPage.getRow(title)).toHaveCount(Number(isVisible)))
  await expectSameSessions(dsh, atticPage, ids)
  await expect(atticPage.footer).toContainText(/\d+ pending cleanup/)

  await dsh.stop()
  await expect(atticPage.footer).not.toContainText('pending cleanup')
  expect(home.readRegistry().global.archivedSessionIds).toEqual([ids.Archived])
  await expectSameSessions(await startDsh(), atticPage, ids)
})

test('a session that is open in DSH is archived and then deleted in one step, and does not reappear', async ({
  home,
  startDsh,
  openAtticPage,
  context,
}) => {
  await installBridge(home.home)
  const dsh = await startDsh()
  const id = await dsh.createSession('Alpha')
  await dsh.createSession('Bravo')
  const atticPage = await openAtticPage()
  const dshPage = await openDshPage(await context.newPage(), dsh.url)
  await dshPage.getRow('Alpha').click()
  await atticPage.clickRowAction('Alpha', 'Delete permanently…')
  await expect(atticPage.dialog).toContainText('It is open in DSH')
  await atticPage.dialog.getByLabel('Archive it, then delete').check()
  await atticPage.submitConfirmation()
  await expect(atticPage.toast).toContainText('Deleted “Alpha”')
  await expect(dshPage.getRow('Alpha')).toHaveCount(0)
  expect(await getDshSessionStates(dsh)).not.toHaveProperty([id])
  await dsh.stop()
  expect(await getDshSessionStates(await startDsh())).not.toHaveProperty([id])
  expect(Object.entries(home.readFiles()).filter(([path, content]) => (path + content).includes(id))).toEqual([])
})

test('a stalled turn and the family of a running subagent are protected, and keep running', async ({
  home,
  startDsh,
  openAtticPage,
}) => {
  await installBridge(home.home)
  const dsh = await startDsh()
  const [stalledId, parentId] = [await dsh.createSession('Stalled'), await dsh.createSession('Parent')]
  await dsh.sendPrompt(stalledId, STALL_PROMPT)
  await dsh.sendPrompt(parentId, buildSubagentPrompt(STALL_PROMPT))
  await waitUntil('both wait for the model', () => dsh.model.stalledCount === 2)
  const { getRow, clickRowAction, dialog, server } = await openAtticPage()
  await expect(getRow('Stalled')).toContainText('Running')
  await clickRowAction('Stalled', 'Move to trash')
  await expect(dialog).toContainText('It is running in DSH')
  for (const action of ['archive', 'trash', 'delete']) {
    const plan = await server.createPlan(action, [stalledId, parentId], { archiveOpen: true })
    expect([plan.included, plan.skipped.length]).toEqual([[], 3])
  }
  dsh.model.resume()
  await dsh.waitUntilIdle(stalledId)
  await expect(getRow('Stalled')).toContainText('Open in DSH')
  await expect
    .poll(async () => (await server.get(`/sessions/${stalledId}/messages`)).items.at(-1).role)
    .toBe('assistant')
})

test('the delete dialog names tool output that DSH spilled, only for the session that has some', async ({
  home,
  startDsh,
  openAtticPage,
}) => {
  await home.addSession('quiet', { title: 'Quiet' })
  const dsh = await startDsh()
  writeFileSync(join(home.projectDirectory, 'long.txt'), `needle ${'x'.repeat(900)}\n`.repeat(200))
  const spilledId = await dsh.createSession(buildToolCallPrompt('grep', { pattern: 'needle' }))
  await dsh.stop()
  const { page, server, clickRowAction, dialog } = await openAtticPage('/', {
    env: { TMPDIR: home.createDirectory('tmp') },
  })
  await clickRowAction((await server.findRow(spilledId)).title, 'Delete permanently…')
  await expect(dialog).toContainText('Large tool output stays')
  await page.keyboard.press('Escape')
  await clickRowAction('Quiet', 'Delete permanently…')
  await expect(dialog).toContainText('This frees')
  await expect(dialog).not.toContainText('tool output')
})

test('after a record with a partially written log is deleted, DSH starts and lists the same sessions', async ({
  home,
  startDsh,
  openAtticPage,
}) => {
  const firstDsh = await startDsh()
  const [deadId, keptId] = [await firstDsh.createSession('Dead'), await firstDsh.createSession('Kept')]
  await firstDsh.stop()
  const sessionDirectory = join(home.home.sessions, getRelativeSessionPath({ id: deadId, cwd: home.projectDirectory }))
  renameSync(
    join(sessionDirectory, 'session.jsonl.zstd'),
    join(sessionDirectory, 'session.jsonl.zstd.0123456789ab.tmp'),
  )
  const atticPage = await openAtticPage()
  await expect(atticPage.getRow('Dead')).toContainText('Data missing')
  await atticPage.clickRowAction('Dead', 'Delete permanently…')
  await atticPage.submitConfirmation()
  await expect(atticPage.toast).toBeVisible()
  expect(existsSync(sessionDirectory)).toBe(false)

  const dsh = await startDsh()
  const { items } = await dsh.callRpc('workspace.list')
  expect(items.flatMap(({ sessionIds }) => sessionIds)).toEqual([keptId])
  expect(await getDshSessionStates(dsh)).toEqual(await getAtticSessionStates(atticPage))
})
