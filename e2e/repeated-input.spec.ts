import type { Locator } from '@playwright/test'
import { expect, test } from './support/attic-page.ts'
import { holdRequest, recordRequests } from './support/requests.ts'

test.beforeEach(async ({ home }) => {
  await home.addSession('a', { title: 'Alpha', idleDays: 1 })
  await home.addSession('b', { title: 'Bravo', idleDays: 2 })
  await home.addSession('c', { title: 'Charlie', idleDays: 3, cwd: home.createDirectory('second') })
})

/** Double-clicks `control`, and sends the second click only once `waitForUpdate` has resolved. */
async function doubleClickAcrossUpdate(control: Locator, waitForUpdate: () => Promise<unknown>) {
  const { mouse } = control.page()
  await control.click()
  await waitForUpdate()
  await mouse.down({ clickCount: 2 })
  await mouse.up({ clickCount: 2 })
}

test('a double-click on a row’s button changes one session', async ({ openAtticPage }) => {
  const { page, getRow, titles, clickRowAction, toast } = await openAtticPage()
  const planRequests = recordRequests(page, 'POST', /api\/plans$/)
  await getRow('Alpha').hover()
  await doubleClickAcrossUpdate(getRow('Alpha').getByRole('button', { name: 'Move to trash' }), async () => {
    await expect(toast).toContainText('Moved “Alpha”')
    await getRow('Bravo').getByRole('button', { name: 'Move to trash' }).hover()
  })
  await clickRowAction('Charlie', 'Archive')
  await expect(toast).toContainText('Archived “Charlie”')
  await expect(titles).toHaveText(['Bravo'])
  expect(planRequests).toHaveLength(2)
})

test('a double-click on the preview’s button, or on Undo, makes one change', async ({ openAtticPage }) => {
  const { page, getRow, detailPane, toast, titles, clickRowAction } = await openAtticPage()
  const planRequests = recordRequests(page, 'POST', /api\/plans$/)
  await getRow('Alpha').click()
  await doubleClickAcrossUpdate(detailPane.getByRole('button', { name: 'Archive' }), () =>
    expect(detailPane.getByRole('heading')).toHaveText('Bravo'),
  )
  await expect(toast).toContainText('Archived “Alpha”')
  await doubleClickAcrossUpdate(toast.getByRole('button', { name: 'Undo' }), () =>
    toast.getByRole('button', { name: 'Redo' }).hover(),
  )
  await clickRowAction('Charlie', 'Move to trash')
  await expect(toast).toContainText('Moved “Charlie”')
  await expect(titles).toHaveText(['Alpha', 'Bravo'])
  expect(planRequests).toHaveLength(3)
})

test('neither a double-click nor a held Enter confirms the dialog that it opened', async ({ home, openAtticPage }) => {
  await home.addSession('blank', { prompt: null })
  const { page, dialog } = await openAtticPage('/storage')
  const applyRequests = recordRequests(page, 'POST', /apply$/)
  const reviewButton = page.locator('.suggestion', { hasText: 'Blank sessions' }).getByRole('button')
  const submitButton = dialog.getByRole('button', { name: 'Move to trash' })
  await doubleClickAcrossUpdate(reviewButton, () => submitButton.hover())
  await dialog.getByRole('button', { name: 'Cancel' }).click()
  await reviewButton.focus()
  await page.keyboard.down('Enter')
  await expect(submitButton).toBeFocused()
  await page.keyboard.down('Enter')
  await dialog.getByRole('button', { name: 'Cancel' }).click()
  expect(applyRequests).toEqual([])
})

test('a double-click on a group collapses it once', async ({ openAtticPage }) => {
  const { page, titles } = await openAtticPage()
  const groupButton = page.getByRole('button', { name: 'project', exact: true })
  await doubleClickAcrossUpdate(groupButton, () => expect(titles).toHaveText(['Charlie']))
  await expect(groupButton).toHaveAttribute('aria-expanded', 'false')
})

test('a key pressed again while its change is in flight keeps that change undoable', async ({ openAtticPage }) => {
  const { page, getRow, toast, titles } = await openAtticPage()
  const planRequests = recordRequests(page, 'POST', /api\/plans$/)
  const applyRequest = await holdRequest(page, 'POST', '**/apply')
  await getRow('Alpha').click()
  await page.keyboard.press('e')
  await applyRequest.arrived
  await page.keyboard.press('e')
  applyRequest.release()
  await toast.getByRole('button', { name: 'Undo' }).click()
  await expect(toast).toContainText('Restored “Alpha”')
  await expect(titles).toHaveCount(3)
  expect(planRequests).toHaveLength(2)
})

test('mousedown on one session’s preview and mouseup on the next is not a click', async ({ openAtticPage }) => {
  const { page, getRow, detailPane, clickRowAction, toast } = await openAtticPage()
  const planRequests = recordRequests(page, 'POST', /api\/plans$/)
  await getRow('Alpha').click()
  await detailPane.getByRole('button', { name: 'Move to trash' }).hover()
  await page.mouse.down()
  await page.keyboard.press('j')
  await expect(detailPane.getByRole('heading')).toHaveText('Bravo')
  await page.mouse.up()
  await clickRowAction('Charlie', 'Archive')
  await expect(toast).toContainText('Archived “Charlie”')
  expect(planRequests).toHaveLength(1)
})
