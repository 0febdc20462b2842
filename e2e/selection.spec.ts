import { expect, test } from './support/attic-page.ts'

test.beforeEach(async ({ home }) => {
  await home.addSession('a', { title: 'Alpha', idleDays: 1 })
  await home.addSession('b', { title: 'Bravo', idleDays: 2 })
  await home.addSession('child', { title: 'Helper', subagentOf: 'b', idleDays: 2 })
})

for (const key of ['Delete', 'e']) {
  test(`${key} requires confirmation before it changes a selection that the filters hide`, async ({
    openAtticPage,
  }) => {
    const { page, getRow, searchBox, titles, dialog, toast } = await openAtticPage()
    await getRow('Alpha').getByRole('checkbox').click()
    await searchBox.fill('bravo')
    await expect(titles).toHaveText(['Bravo'])
    await searchBox.blur()
    await page.keyboard.press(key)
    await expect(dialog).toContainText('1 selected session is hidden by the filters')
    await expect(dialog.getByRole('listitem')).toHaveText([/Alpha.*Hidden by filters/])
    await dialog.locator('[type=submit]').click()
    await expect(toast).toContainText('“Alpha”')
  })
}

test('a selection drops sessions that were removed', async ({ openAtticPage }) => {
  const { page, getRow, selectionBar, server, titles } = await openAtticPage()
  await page.getByLabel('Select all that match').click()
  await expect(selectionBar).toContainText('2 selected')
  await server.runAction('trash', ['a'])
  await expect(selectionBar).toContainText(/^1 selected · \d/)
  await server.runAction('untrash', ['a'])
  await expect(titles).toHaveCount(2)
  await expect(getRow('Alpha').getByRole('checkbox')).not.toBeChecked()
})

test('a selection counts a subagent’s bytes once', async ({ openAtticPage }) => {
  const { getRow, selectionBar } = await openAtticPage()
  await getRow('Bravo').getByRole('button', { name: '1 subagent' }).click()
  const familySize = await getRow('Bravo').locator('.row-size > span').textContent()
  for (const title of ['Helper', 'Bravo']) await getRow(title).getByRole('checkbox').click()
  await expect(selectionBar.locator('.number')).toHaveText(`2 selected · ${familySize}`)
})

test('an unselected subagent is not trashed without a dialog', async ({ openAtticPage }) => {
  const { page, getRow, dialog, toast, server } = await openAtticPage()
  await getRow('Bravo').getByRole('button', { name: '1 subagent' }).click()
  await expect(getRow('Helper')).toBeVisible()
  await getRow('Bravo').getByRole('checkbox').click()
  await page.keyboard.press('Delete')
  await expect(dialog.getByRole('listitem')).toHaveText([/Bravo/, /Helper.*Not selected/])
  await dialog.getByLabel('This one only').check()
  await dialog.getByRole('button', { name: 'Move to trash' }).click()
  await expect(toast).toContainText('Moved “Bravo” to the trash')
  await toast.getByRole('button', { name: 'Undo' }).click()
  await toast.getByRole('button', { name: 'Redo' }).click()
  await expect(toast).toContainText('Moved “Bravo” to the trash')
  expect(await server.listIds()).toEqual(['a', 'child'])
})

test('a subagent that was deselected and then collapsed still opens the dialog', async ({ openAtticPage }) => {
  const { getRow, selectionBar, dialog } = await openAtticPage()
  const subagentToggle = getRow('Bravo').getByRole('button', { name: '1 subagent' })
  await subagentToggle.click()
  for (const title of ['Bravo', 'Helper', 'Helper']) await getRow(title).getByRole('checkbox').click()
  await subagentToggle.click()
  await expect(getRow('Helper')).toHaveCount(0)
  await selectionBar.getByRole('button', { name: 'Move to trash' }).click()
  await expect(dialog).toContainText('1 subagent that is not selected goes with its parent')
})

test('Undo and Redo keep the choice to exclude subagents', async ({ openAtticPage }) => {
  const { page, getNavigationLink, dialog, toast, server } = await openAtticPage()
  await getNavigationLink('project').click()
  await page.getByRole('button', { name: /Move all to/ }).click()
  await dialog.getByLabel('These only').check()
  await dialog.getByRole('button', { name: 'Move to trash' }).click()
  await toast.getByRole('button', { name: 'Undo' }).click()
  await toast.getByRole('button', { name: 'Redo' }).click()
  await expect(toast).toContainText('Moved 2 sessions to the trash')
  expect(await server.listIds()).toEqual(['child'])
})

test('Undo leaves in the trash a subagent that was there before', async ({ openAtticPage }) => {
  const { clickRowAction, toast, server } = await openAtticPage()
  await server.runAction('trash', ['child'])
  await clickRowAction('Bravo', 'Move to trash')
  await toast.getByRole('button', { name: 'Undo' }).click()
  await expect(toast).toContainText('Put back')
  expect(await server.listIds()).toEqual(['a', 'b'])
})

test('Delete requires confirmation before it trashes a selection in a collapsed group', async ({ openAtticPage }) => {
  const { page, getRow, titles, dialog, server } = await openAtticPage()
  await getRow('Alpha').getByRole('checkbox').click()
  await page.getByRole('button', { name: 'project', expanded: true }).click()
  await expect(titles).toHaveCount(0)
  await page.keyboard.press('Delete')
  await expect(dialog).toContainText('Alpha')
  expect(await server.listIds({ state: 'trash' })).toEqual([])
})
