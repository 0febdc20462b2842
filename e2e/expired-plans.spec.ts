import { readFileSync, writeFileSync } from 'node:fs'
import { type AtticPage, expect, test } from './support/attic-page.ts'
import { recordRequests } from './support/requests.ts'

test.beforeEach(async ({ home, expectedErrors }) => {
  expectedErrors.push(/404.*\/apply/)
  await home.addSession('a', { title: 'Alpha' })
})

/** Deletes the plan just before the page's next apply request reaches the server. */
const expireNextPlan = ({ page, server }: AtticPage) =>
  page.route(
    '**/apply',
    async (route) => {
      const headers = { authorization: `Bearer ${server.token}` }
      await fetch(route.request().url().replace('/apply', ''), { method: 'DELETE', headers })
      await route.fallback()
    },
    { times: 1 },
  )

/** Submits the open dialog with an expired plan, and then with the renewed one. */
async function submitExpiredPlan(atticPage: AtticPage) {
  const submitButton = atticPage.dialog.locator('[type=submit]')
  await expireNextPlan(atticPage)
  await submitButton.click()
  await expect(atticPage.dialog.getByRole('alert')).toContainText('The new plan is the same')
  await submitButton.click()
  await expect(atticPage.dialog).toHaveCount(0)
}

test('an expired delete is planned again, shows what differs, and needs its phrase again', async ({
  home,
  openAtticPage,
}) => {
  await home.addSession('old', { title: 'Old helper', subagentOf: 'a' })
  await home.addSession('b', { title: 'Bravo' })
  const atticPage = await openAtticPage()
  const { page, selectionBar, dialog, submitConfirmation, server, toast } = atticPage
  await page.setViewportSize({ width: 700, height: 420 })
  await page.getByLabel('Select all that match').click()
  await selectionBar.getByRole('button', { name: 'Delete…' }).click()
  await expect(dialog).toContainText('Old helper')
  await home.addSession('new', { title: 'New helper', subagentOf: 'a' })
  await home.registerSession('b', { pinned: true })
  await expireNextPlan(atticPage)
  await submitConfirmation()
  await expect(dialog.getByRole('alert')).toContainText(/New helper.*Added.*Bravo.*No longer included/)
  await expect(dialog.getByText('The plan had expired')).toBeInViewport()
  await expect(dialog.getByRole('textbox')).toHaveValue('')
  expect(await server.listIds()).toEqual(['a', 'b', 'new', 'old'])
  await submitConfirmation()
  await expect(toast).toContainText('Deleted “Alpha” and 2 subagents')
})

test('an expired project removal is planned again', async ({ openAtticPage }) => {
  const atticPage = await openAtticPage()
  await atticPage.getNavigationLink('project').click()
  await atticPage.page.getByRole('button', { name: 'Remove project…' }).click()
  await submitExpiredPlan(atticPage)
  await expect(atticPage.toast).toContainText('Removed “project”')
})

test('an expired Health fix is planned again', async ({ home, openAtticPage }) => {
  writeFileSync(home.home.registry, readFileSync(home.home.registry, 'utf8').slice(0, -9))
  const atticPage = await openAtticPage('/health')
  await atticPage.page.getByRole('button', { name: 'Repair the registry…' }).click()
  await submitExpiredPlan(atticPage)
  await expect(atticPage.page.getByText('All is well')).toBeVisible()
})

test('an expired import is planned again', async ({ openAtticPage }) => {
  const atticPage = await openAtticPage()
  const { page, server, dialog, titles } = atticPage
  const { url } = await server.post('/exports', { ids: ['a'], format: 'zip' })
  const buffer = Buffer.from(await (await fetch(server.origin + url)).arrayBuffer())
  await server.runAction('delete', ['a'])
  await page.getByRole('button', { name: 'Import…' }).click()
  await dialog.locator('[type=file]').setInputFiles({ name: 'a.zip', mimeType: 'application/zip', buffer })
  await submitExpiredPlan(atticPage)
  await expect(titles).toHaveText(['Alpha'])
})

test('a change that needs no confirmation opens a dialog if its plan expires', async ({ openAtticPage }) => {
  const atticPage = await openAtticPage()
  await expireNextPlan(atticPage)
  await atticPage.clickRowAction('Alpha', 'Archive')
  await atticPage.dialog.getByRole('button', { name: 'Archive' }).click()
  await expect(atticPage.toast).toContainText('Archived “Alpha”')
})

test('planning again can be retried after it fails', async ({ openAtticPage, expectedErrors }) => {
  expectedErrors.push(/ERR_FAILED/)
  const atticPage = await openAtticPage('/?session=a&do=delete')
  const { page, dialog, submitConfirmation, toast } = atticPage
  await expect(dialog).toBeVisible()
  await expireNextPlan(atticPage)
  await page.route('**/api/plans', (route) => route.abort(), { times: 1 })
  await submitConfirmation()
  await dialog.getByRole('button', { name: 'Try again' }).click()
  await expect(dialog.getByRole('alert')).toContainText('The new plan is the same')
  await submitConfirmation()
  await expect(toast).toContainText('Deleted “Alpha”')
})

test('a dialog discards the plan that it replaces, and its last plan when it closes', async ({
  home,
  openAtticPage,
}) => {
  await home.addSession('child', { subagentOf: 'a' })
  const { page, clickRowAction, dialog } = await openAtticPage()
  const deleteRequests = recordRequests(page, 'DELETE', /api\/plans\//)
  await clickRowAction('Alpha', 'Delete permanently…')
  await dialog.getByLabel('This one only').check()
  await expect(dialog).toContainText('Delete 1 session permanently?')
  await page.keyboard.press('Escape')
  await expect.poll(() => new Set(deleteRequests).size).toBe(2)
})
