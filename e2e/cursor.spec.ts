import { writeLog } from '../server/demo/home-builder.ts'
import { LogBuilder } from '../server/demo/log-builder.ts'
import { expect, test } from './support/attic-page.ts'

test.beforeEach(async ({ home }) => {
  await home.addSession('a', { title: 'Alpha', idleDays: 1 })
  await home.addSession('b', { title: 'Bravo', idleDays: 2 })
  await home.addSession('child', { title: 'Helper', subagentOf: 'b', idleDays: 2 })
  await home.addSession('c', { title: 'Charlie', idleDays: 3, cwd: home.createDirectory('second') })
})

test('E archives the previewed session after its group is collapsed', async ({ openAtticPage }) => {
  const { page, getRow, titles, toast } = await openAtticPage()
  await getRow('Alpha').click()
  await page.getByRole('button', { name: 'project', exact: true }).click()
  await expect(titles).toHaveText(['Charlie'])
  await page.keyboard.press('e')
  await expect(toast).toContainText('Archived “Alpha”')
})

test('Delete trashes the previewed subagent after its link is followed', async ({ openAtticPage }) => {
  const { page, getRow, detailPane, toast } = await openAtticPage()
  await getRow('Bravo').click()
  await detailPane.getByRole('link', { name: 'Helper' }).click()
  await expect(detailPane.getByRole('heading')).toHaveText('Helper')
  await page.keyboard.press('Delete')
  await expect(toast).toContainText('Moved “Helper” to the trash')
})

test('the cursor stays on its session through sorting, Back and reload', async ({ openAtticPage }) => {
  const { page, getRow, titles, detailPane, toast } = await openAtticPage()
  const cursorRow = page.locator('.row.cursor')
  await getRow('Alpha').click()
  await page.getByRole('button', { name: 'Reverse the order' }).click()
  await expect(titles).toHaveText(['Charlie', 'Bravo', 'Alpha'])
  await expect(cursorRow).toContainText('Alpha')
  await page.keyboard.press('k')
  await expect(detailPane.getByRole('heading')).toHaveText('Bravo')
  await page.goBack()
  await expect(cursorRow).toContainText('Alpha')
  await page.reload()
  await expect(cursorRow).toContainText('Alpha')
  await page.keyboard.press('e')
  await expect(toast).toContainText('Archived “Alpha”')
})

test('E acts on the previewed session after another client removes its row', async ({ openAtticPage }) => {
  const { page, getRow, detailPane, server, toast } = await openAtticPage()
  await getRow('Alpha').click()
  await server.runAction('archive', ['a'])
  await expect(getRow('Alpha')).toHaveCount(0)
  await expect(detailPane.getByRole('button', { name: 'Restore' })).toBeVisible()
  await page.keyboard.press('e')
  await expect(toast).toContainText('Restored “Alpha”')
})

test('shortcuts apply to the previewed session after sorting moves it out of the loaded rows', async ({
  home,
  openAtticPage,
}) => {
  for (let index = 0; index < 150; index++) {
    const log = new LogBuilder({ version: 4, id: `s${index}`, createdAt: Date.now() - (index + 1) * 1e5, cwd: '/p' })
    await writeLog(home.home, log.appendTurn({ prompt: `Number ${index}` }))
  }
  const { page, getRow, titles, detailPane, toast } = await openAtticPage('/?state=all&flat')
  await getRow('Number 1').click()
  await page.getByRole('button', { name: 'Reverse the order' }).click()
  await expect(titles.first()).toHaveText('Charlie')
  await page.keyboard.press('e')
  await expect(toast).toContainText('Archived “Number 1”')
  await expect(detailPane.getByRole('heading')).toHaveText('Number 1')
  await page.keyboard.press('k')
  await expect(detailPane.getByRole('heading')).toHaveText('Number 2')
})

test.describe('at 700 px', () => {
  test.use({ viewport: { width: 700, height: 800 } })

  test('an open preview follows the cursor', async ({ openAtticPage }) => {
    const { page, getRow, detailPane, toast } = await openAtticPage()
    await getRow('Alpha').click()
    await page.keyboard.press('j')
    await expect(detailPane.getByRole('heading')).toHaveText('Bravo')
    await page.keyboard.press('e')
    await expect(toast).toContainText('Archived “Bravo”')
  })

  test('with no preview, the cursor stays on its session when a new one is listed', async ({ home, openAtticPage }) => {
    const { page, titles, toast } = await openAtticPage()
    await expect(titles).toHaveCount(3)
    await page.keyboard.press('j')
    await home.addSession('new', { title: 'Newest' })
    await expect(titles).toHaveText(['Newest', 'Alpha', 'Bravo', 'Charlie'])
    await page.keyboard.press('Delete')
    await expect(toast).toContainText('Moved “Alpha”')
    await expect(page.locator('.row.cursor')).toContainText('Bravo')
  })
})
