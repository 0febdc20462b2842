import { existsSync } from 'node:fs'
import { appendEvents } from '../test/support/home.ts'
import { expect, test } from './support/attic-page.ts'

test('archive, restore and trash can each be undone', async ({ home, openAtticPage }) => {
  await home.addSession('a', { title: 'Alpha' })
  const { clickRowAction, toast, titles, getNavigationLink, getRow } = await openAtticPage()
  const clickUndo = () => toast.getByRole('button', { name: 'Undo' }).click()
  await clickRowAction('Alpha', 'Archive')
  await expect(titles).toHaveCount(0)
  await clickUndo()
  await clickRowAction('Alpha', 'Archive')
  await getNavigationLink('Archived').click()
  await expect(getRow('Alpha')).toContainText('archived just now')
  await clickRowAction('Alpha', 'Restore')
  await expect(titles).toHaveCount(0)
  await clickUndo()
  await clickRowAction('Alpha', 'Move to trash')
  await expect(getNavigationLink('Trash')).toContainText('1')
  await clickUndo()
  await expect(titles).toHaveText(['Alpha'])
  expect(home.readRegistry().global.archivedSessionIds).toEqual(['a'])
})

test('Z undoes one change after another, and an undo can be redone', async ({ home, openAtticPage }) => {
  await home.addSession('a', { title: 'Alpha', idleDays: 1 })
  await home.addSession('b', { title: 'Bravo', idleDays: 2 })
  const { page, clickRowAction, toast, titles } = await openAtticPage()
  await clickRowAction('Alpha', 'Archive')
  await expect(toast).toContainText('Archived')
  await clickRowAction('Bravo', 'Move to trash')
  for (const expectedText of ['Moved “Bravo”', 'Put back “Bravo”']) {
    await expect(toast).toContainText(expectedText)
    await page.keyboard.press('z')
  }
  await expect(titles).toHaveText(['Alpha', 'Bravo'])
  await toast.getByRole('button', { name: 'Redo' }).click()
  await expect(titles).toHaveText(['Bravo'])
})

test('undoing a batch does not restore sessions that were already archived', async ({ home, openAtticPage }) => {
  await home.addSession('old', { archived: true })
  await home.addSession('new')
  const { page, selectionBar, toast } = await openAtticPage('/?state=all')
  await page.getByLabel('Select all that match').click()
  await selectionBar.getByRole('button', { name: 'Archive' }).click()
  await toast.getByRole('button', { name: 'Undo' }).click()
  await expect(toast).toContainText('Restored')
  expect(home.readRegistry().global.archivedSessionIds).toEqual(['old'])
})

test('the toast counts subagents separately from the selected rows', async ({ home, openAtticPage }) => {
  await home.addSession('a', { title: 'Alpha' })
  await home.addSession('child', { subagentOf: 'a' })
  const { clickRowAction, toast } = await openAtticPage()
  await clickRowAction('Alpha', 'Move to trash')
  await expect(toast).toContainText('Moved “Alpha” and 1 subagent to the trash')
})

test('trashed sessions can be previewed and put back, and the trash can be emptied', async ({
  home,
  openAtticPage,
}) => {
  await home.addSession('a', { title: 'Alpha' })
  await home.addSession('b', { title: 'Bravo' })
  const { page, server, getNavigationLink, getRow, detailPane, clickRowAction, submitConfirmation } =
    await openAtticPage()
  await server.runAction('trash', ['a', 'b'])
  await getNavigationLink('Trash').click()
  await expect(page.getByText('Space is freed only when the trash is emptied')).toBeVisible()
  await getRow('Bravo').click()
  await expect(detailPane).toContainText('Answer of b')
  await clickRowAction('Alpha', 'Put back')
  await expect(getRow('Alpha')).toHaveCount(0)
  await page.getByRole('button', { name: 'Empty the trash…' }).click()
  await submitConfirmation()
  await expect(page.getByText('The trash is empty')).toBeVisible()
  expect(await server.listIds()).toEqual(['a'])
})

test('the trash warns when a policy deletes from it', async ({ home, openAtticPage }) => {
  await home.addSession('a')
  const { page, server, getNavigationLink, submitConfirmation } = await openAtticPage('/settings')
  await server.runAction('trash', ['a'])
  await page.getByRole('switch', { name: 'Delete from the trash' }).click()
  await submitConfirmation()
  await getNavigationLink('Trash').click()
  await expect(page.getByText('A policy deletes sessions for good after 30 days')).toBeVisible()
})

test('the delete dialog lists deleted, retained and skipped sessions, and can exclude subagents', async ({
  home,
  openAtticPage,
}) => {
  const parent = await home.addSession('parent', { title: 'Parent' })
  const child = await home.addSession('child', { title: 'Child', subagentOf: 'parent' })
  await home.addSession('fork', { title: 'Offshoot', forkOf: parent.log })
  await home.addSession('pinned', { title: 'Keeper', pinned: true })
  const { getRow, selectionBar, dialog, toast } = await openAtticPage()
  for (const title of ['Parent', 'Keeper']) await getRow(title).getByRole('checkbox').click()
  await selectionBar.getByRole('button', { name: 'Delete…' }).click()
  await expect(dialog).toContainText(
    /Delete 1 session and 1 subagent permanently\?.*This frees \d.*With 1 subagent.*Parent.*Child.*Forks stay.*Offshoot.*Keeper.*It is pinned in DSH/,
  )
  await dialog.getByLabel('This one only').check()
  await expect(dialog).toContainText('Delete 1 session permanently?')
  await dialog.getByRole('textbox').fill('Paren')
  await expect(dialog.getByRole('button', { name: 'Delete permanently' })).toBeDisabled()
  await dialog.getByRole('textbox').fill('project')
  await dialog.getByRole('textbox').press('Enter')
  await expect(toast).toContainText('Deleted “Parent”')
  expect([existsSync(parent.directory), existsSync(child.directory)]).toEqual([false, true])
})

test('a large deletion needs an acknowledgement, shows each outcome, and retries the skipped sessions', async ({
  home,
  openAtticPage,
}) => {
  const sessions = []
  for (let index = 0; index < 50; index++)
    sessions.push(await home.addSession(`s${index}`, { title: `Session ${index}` }))
  const { page, selectionBar, dialog, submitConfirmation, server } = await openAtticPage()
  await page.getByLabel('Select all that match').click()
  await selectionBar.getByRole('button', { name: 'Delete…' }).click()
  await dialog.getByRole('textbox').fill('delete 50 sessions')
  const submitButton = dialog.getByRole('button', { name: 'Delete permanently' })
  await expect(submitButton).toBeDisabled()
  await appendEvents(sessions[7], (log) => log.appendTurn({ prompt: 'One more thing' }))
  await dialog.getByLabel('I understand').check()
  await submitButton.click()
  await expect(dialog).toContainText(/Done 49.*Skipped 1.*Session 7.*It changed after the plan was made/)
  await dialog.getByRole('button', { name: 'Retry the 1 not done' }).click()
  await expect(dialog).toContainText('Delete 1 session permanently?')
  await submitConfirmation()
  await expect(dialog).toHaveCount(0)
  expect(await server.listIds()).toEqual([])
})

test('the dialog ignores Enter and Escape during IME composition', async ({ home, openAtticPage }) => {
  await home.addSession('a', { title: '重构' })
  const { page, dialog, server } = await openAtticPage('/?state=all&session=a&do=delete')
  const cdpSession = await page.context().newCDPSession(page)
  await expect(dialog.getByRole('textbox')).toBeFocused()
  for (const key of ['Enter', 'Escape']) {
    await cdpSession.send('Input.imeSetComposition', { text: '重构', selectionStart: 2, selectionEnd: 2 })
    await page.keyboard.press(key)
    await expect(dialog).toBeVisible()
    await dialog.getByRole('textbox').fill('')
  }
  expect(await server.listIds()).toEqual(['a'])
  await expect(page).not.toHaveURL(/do=/)
  await page.keyboard.press('Escape')
  await expect(dialog).toHaveCount(0)
})

test('a click does not act on a session that moved under the pointer between mousedown and mouseup', async ({
  home,
  openAtticPage,
}) => {
  await home.addSession('a', { title: 'Alpha', idleDays: 1 })
  const { page, getRow, titles, clickRowAction, toast, server } = await openAtticPage()
  await getRow('Alpha').hover()
  await getRow('Alpha').getByRole('button', { name: 'Move to trash' }).hover()
  await page.mouse.down()
  await home.addSession('b', { title: 'Bravo' })
  await expect(titles).toHaveText(['Bravo', 'Alpha'])
  await page.mouse.up()
  await clickRowAction('Alpha', 'Archive')
  await expect(toast).toContainText('Archived “Alpha”')
  expect(await server.listIds()).toEqual(['a', 'b'])
})

test('a change in one tab updates a second tab', async ({ home, openAtticPage }) => {
  await home.addSession('a', { title: 'Alpha' })
  const { page, server, clickRowAction } = await openAtticPage()
  const otherTab = await page.context().newPage()
  await otherTab.goto(`${server.origin}/?state=archived`)
  await clickRowAction('Alpha', 'Archive')
  await expect(otherTab.locator('.row-name')).toHaveText(['Alpha'])
})
