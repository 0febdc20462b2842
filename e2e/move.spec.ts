/** Move and relink in the page: the dialogs, the offers in the sidebar, the preview and Health, and their undo. */
import { existsSync, readFileSync, renameSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { type AtticPage, expect, test } from './support/attic-page.ts'
import { holdRequest, recordRequests } from './support/requests.ts'

const INVALID_DIRECTORY_ERROR = /400.*\/api\/(plans|projects\/relink)/

const readDirectories = async ({ server }: AtticPage) =>
  Object.fromEntries((await server.listSessions()).map(({ id, cwd }) => [id, cwd]))

test('a missing project is relinked to the typed directory, never to an earlier one, and the relink is undone', async ({
  home,
  openAtticPage,
  expectedErrors,
}) => {
  expectedErrors.push(INVALID_DIRECTORY_ERROR)
  const [oldDirectory, otherDirectory] = [home.createDirectory('shop'), home.createDirectory('other')]
  const newDirectory = join(home.temporaryDirectory, 'new shop')
  const { path } = await home.addSession('cart', { title: 'Cart', cwd: oldDirectory })
  await home.addSession('helper', { subagentOf: 'cart', cwd: oldDirectory })
  await home.addSession('tax', { title: 'Tax', cwd: oldDirectory, archived: true })
  const originalBytes = readFileSync(path)
  const atticPage = await openAtticPage('/health', { env: { HOME: home.temporaryDirectory } })
  const { page, dialog, toast, titles, getNavigationLink, findAxeViolations } = atticPage
  const [field, summary] = [dialog.getByLabel('New folder'), dialog.getByRole('status')]
  await expect(page.locator('.health-verdict')).toContainText('Nothing is wrong')

  renameSync(oldDirectory, newDirectory)
  symlinkSync(newDirectory, join(home.temporaryDirectory, 'link'))
  await expect(page.locator('.finding').first()).toContainText(/shop.*2 sessions.*Relink…/)
  await expect(page.locator('main')).not.toContainText('Nothing is wrong')
  await expect(getNavigationLink('Health')).toHaveText('Health1')
  await getNavigationLink('Active').click()
  await page.locator('.project-missing', { hasText: 'Folder missing' }).getByRole('button').dblclick()
  await expect(page.getByRole('dialog')).toHaveCount(1)
  await expect(dialog).toContainText(oldDirectory)
  // The old path is selected, so typing replaces it.
  await page.keyboard.type('~/nowhere')
  await page.keyboard.press('Enter')
  await expect(field).toHaveAccessibleDescription(/"\/.*\/nowhere" does not exist/)
  await field.fill(' "~/link/" ')
  await expect(summary).toContainText(`${newDirectory}2 sessions and 1 subagent will follow`)
  expect(await findAxeViolations()).toEqual([])
  await field.fill(otherDirectory)
  await expect(summary).toContainText(otherDirectory)

  // Enter precedes the plan of the last text, while the plan for `otherDirectory` is still pending on the server.
  await field.fill('~/new shop')
  await page.keyboard.press('Enter')
  await expect(toast).toContainText('Relinked “shop” to ~/new shop')
  expect(await readDirectories(atticPage)).toEqual({ cart: newDirectory, helper: newDirectory, tax: newDirectory })
  await expect(page.locator('.project-head')).toContainText('~/new shop')
  await expect(titles).toHaveText(['Cart'])
  await expect(page.locator('.project-missing')).toHaveCount(0)

  await page.keyboard.press('z')
  await expect(toast).toContainText('Moved 2 sessions and 1 subagent back')
  await expect(page.locator('.project-head')).toContainText(/Folder no longer exists.*Relink…/)
  expect(readFileSync(path)).toEqual(originalBytes)
  await toast.getByRole('button', { name: 'Redo' }).click()
  await expect(toast).toContainText('Relinked “shop”')

  await getNavigationLink('History').click()
  const entries = page.locator('.history-entry')
  await expect(entries).toHaveText([
    /Undo a relink.*~\/shop → ~\/new shop/,
    /Undo a relink.*~\/new shop → ~\/shop/,
    /Relink.*~\/shop → ~\/new shop/,
  ])
  expect(await findAxeViolations()).toEqual([])
  await entries.first().getByRole('button', { name: 'Undo…' }).click()
  await dialog.getByRole('button', { name: 'Undo' }).click()
  await expect(entries).toHaveCount(4)
  expect(readFileSync(path)).toEqual(originalBytes)
  await entries.last().getByRole('button', { name: 'Undo…' }).click()
  await expect(dialog.getByRole('heading')).toHaveText('This change is already undone')
  await expect(dialog.getByRole('button', { name: 'Undo' })).toHaveCount(0)

  // The old path is now a link, so the dialog starts with a plan for its target.
  symlinkSync(newDirectory, oldDirectory)
  await expect.poll(async () => JSON.stringify(await atticPage.server.get('/health'))).toContain('linkTarget')
  await atticPage.goto('/health')
  await page.locator('.finding').getByRole('button', { name: 'Relink…' }).click()
  await expect(field).toHaveValue('~/new shop')
  await expect(summary).toContainText(newDirectory)
})

test('an early submit applies nothing after an edit or for a merge, and the page follows the merge', async ({
  home,
  openAtticPage,
}) => {
  const [oldDirectory, otherDirectory] = [home.createDirectory('old'), home.createDirectory('other')]
  await home.addSession('first', { title: 'First', cwd: oldDirectory })
  await home.addSession('second', { title: 'Second' })
  const { page, dialog, toast, titles, getNavigationLink } = await openAtticPage()
  const [field, summary] = [dialog.getByLabel('New folder'), dialog.getByRole('status')]
  const applyRequests = recordRequests(page, 'POST', /\/apply$/)
  const relinkButton = page.locator('.project-head').getByRole('button', { name: 'Relink…' })
  await getNavigationLink('old').click()
  await relinkButton.click()
  await expect(field).toBeFocused()
  await page.goBack()
  await expect(dialog).toHaveCount(0)
  await page.goForward()
  await relinkButton.click()
  await page.keyboard.press('Enter')
  await expect(summary).toContainText('nothing to change')

  const planRequest = await holdRequest(page, 'POST', '**/api/projects/relink')
  await field.fill(otherDirectory)
  await page.keyboard.press('Enter')
  await planRequest.arrived
  await field.fill(`${otherDirectory}/`)
  planRequest.release()
  await expect(summary).toContainText('1 session will follow')

  await field.fill(home.projectDirectory)
  await dialog.getByRole('button', { name: 'Relink' }).click()
  await expect(summary).toContainText('“project” already has this folder, so the two projects merge')
  expect(applyRequests).toEqual([])
  const applyRequest = await holdRequest(page, 'POST', '**/apply')
  await field.press('Enter')
  await applyRequest.arrived
  for (let count = 0; count < 3; count++) await page.keyboard.press('Escape')
  await expect(dialog.getByRole('progressbar')).toBeVisible()
  applyRequest.release()
  await expect(toast).toContainText('Merged “old” into “project”')
  await expect(page.locator('.project-head h2')).toHaveText('project')
  await expect(titles).toHaveCount(2)
  expect(applyRequests).toHaveLength(1)
})

test('sessions move by key, mouse and typed directory, and an unregistered one is added to its project', async ({
  home,
  openAtticPage,
}) => {
  const [apiDirectory, webDirectory] = [home.createDirectory('rest-api'), home.createDirectory('rest-web')]
  const [freeDirectory, missingDirectory] = [home.createDirectory('rest'), join(home.temporaryDirectory, 'missing')]
  await home.addSession('api', { title: 'Api', cwd: apiDirectory })
  await home.addSession('web', { title: 'Web', cwd: webDirectory })
  const { path } = await home.addSession('one', { title: 'One' })
  await home.addSession('two', { title: 'Two' })
  await home.addSession('headless', { title: 'Headless', cwd: apiDirectory, registered: false })
  await home.addSession('lost', { title: 'Lost', cwd: missingDirectory, registered: false })
  await home.addSession('windows', { title: 'Windows', cwd: 'C:\\work\\app', registered: false })
  const atticPage = await openAtticPage('/?session=one')
  const { page, dialog, toast, detailPane, selectionBar, getRow, getNavigationLink, findAxeViolations } = atticPage
  await expect(detailPane).toContainText('Answer of one')

  // No step waits for the dialog or its plan. Outside the dialog, `r` and `e` are shortcuts.
  await page.keyboard.type('mrest-')
  await expect(dialog.getByRole('option')).toHaveText([/^rest-api/, /^rest-web/])
  await page.keyboard.press('ArrowDown')
  await page.keyboard.press('Enter')
  await expect(toast).toContainText('Moved “One” to “rest-web”')
  expect(existsSync(path)).toBe(false)
  await toast.getByRole('button', { name: 'Undo' }).click()
  await expect(toast).toContainText('Moved “One” back')
  expect(existsSync(path)).toBe(true)

  await detailPane.getByRole('button', { name: 'Move to…' }).click()
  await dialog.getByRole('option', { name: /^project/ }).click()
  await expect(dialog.getByRole('status')).toContainText('nothing to change')
  await expect(dialog.getByRole('button', { name: 'Move', exact: true })).toBeDisabled()
  expect(await findAxeViolations()).toEqual([])
  await page.keyboard.press('Escape')

  for (const title of ['One', 'Two']) await getRow(title).getByRole('checkbox').click()
  await selectionBar.getByRole('button', { name: 'Move to…' }).dblclick()
  // `freeDirectory` is a prefix of two projects' paths.
  await page.keyboard.insertText(freeDirectory)
  await dialog.getByRole('button', { name: 'Move', exact: true }).click()
  await expect(toast).toContainText(`Moved 2 sessions to ${freeDirectory}`)
  await expect(selectionBar).toHaveCount(0)

  await getRow('Windows').click()
  await expect(detailPane.locator('.directory-callout')).toContainText(/does not exist.*Move to…/)
  await expect(getRow('Windows').or(detailPane).getByRole('button', { name: 'Repair…' })).toHaveCount(0)
  await getRow('Headless').click()
  await detailPane.getByRole('button', { name: 'Add to rest-api' }).dblclick()
  await expect(toast).toContainText('“Headless” to “rest-api”')
  await page.keyboard.press('z')
  await expect(detailPane).toContainText('Add to rest-api')

  await getNavigationLink('Health').click()
  await expect(page.locator('.fault-group')).toContainText(/another operating system.*Windows.*Move to…/)
  await expect(page.getByRole('button', { name: /Repair/ })).toHaveCount(0)
  await page.locator('.finding', { hasText: 'Add to rest-api' }).getByRole('button', { name: 'Relink…' }).click()
  await expect(dialog).toContainText('Relink “rest-api”')
  await page.keyboard.press('Escape')
  await page.getByRole('button', { name: 'Add to rest-api' }).click()
  await expect(page.getByRole('button', { name: 'Add to rest-api' })).toHaveCount(0)
  expect(await findAxeViolations()).toEqual([])
  for (const directory of [missingDirectory, 'C:\\work\\app']) {
    await page
      .locator('.finding:not(.fault-group)', { hasText: directory })
      .getByRole('button', { name: 'Move to…' })
      .click()
    await dialog.getByRole('option', { name: /^rest-web/ }).click()
    await dialog.getByRole('button', { name: 'Move', exact: true }).click()
    await expect(dialog).toHaveCount(0)
  }
  await expect(page.locator('main')).toContainText('All is well')
  expect(await readDirectories(atticPage)).toEqual({
    api: apiDirectory,
    headless: apiDirectory,
    web: webDirectory,
    lost: webDirectory,
    windows: webDirectory,
    one: freeDirectory,
    two: freeDirectory,
  })
})
