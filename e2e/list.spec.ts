import { chmodSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Route } from '@playwright/test'
import { writeLog } from '../server/demo/home-builder.ts'
import { LogBuilder } from '../server/demo/log-builder.ts'
import { appendEvents } from '../test/support/home.ts'
import { startServer } from '../test/support/server.ts'
import { expect, test } from './support/attic-page.ts'

async function addFourSessions(home, options = {}) {
  for (const [idleDays, title] of ['Alpha', 'Bravo', 'Charlie', 'Delta'].entries())
    await home.addSession(`id-${idleDays}`, { title, idleDays: idleDays * 20, ...options })
}

test('without the token the page asks for its link, and with it bookmarks work', async ({
  home,
  openAtticPage,
  browser,
}) => {
  await addFourSessions(home)
  const { page, server } = await openAtticPage()
  await expect(page).toHaveURL(`${server.origin}/`)
  const unauthenticatedPage = await browser.newPage()
  await unauthenticatedPage.goto(`${server.origin}/?q=bravo`)
  await expect(unauthenticatedPage.getByText('This page needs its link')).toBeVisible()
  await unauthenticatedPage.getByRole('textbox').fill(server.link.slice(0, -1))
  await unauthenticatedPage.keyboard.press('Enter')
  await expect(unauthenticatedPage.getByRole('alert')).toContainText('That link does not open')
  await unauthenticatedPage.getByRole('textbox').fill(server.link)
  await unauthenticatedPage.keyboard.press('Enter')
  await expect(unauthenticatedPage.locator('.row-name')).toHaveText(['Bravo'])
  await unauthenticatedPage.goto(`${server.origin.replace('127.0.0.1', 'localhost')}/?q=delta`)
  await expect(unauthenticatedPage.locator('.row-name')).toHaveText(['Delta'])
  expect(await unauthenticatedPage.context().cookies()).toEqual([])
  await unauthenticatedPage.close()
})

test('the view and the open session are stored in the URL, for reload and Back', async ({ home, openAtticPage }) => {
  await addFourSessions(home)
  const { page, titles, getRow, detailPane, searchBox } = await openAtticPage()
  await page.getByLabel('Idle').selectOption('Idle 30+ days')
  await page.getByLabel('Sort').selectOption('Title')
  await page.getByRole('button', { name: 'Reverse the order' }).click()
  await page.getByLabel('Layout').selectOption('Flat')
  await getRow('Charlie').click()
  await page.reload()
  await expect(titles).toHaveText(['Delta', 'Charlie'])
  await expect(getRow('Delta')).toContainText('project')
  await expect(detailPane.getByRole('heading')).toHaveText('Charlie')
  await searchBox.pressSequentially('id-3')
  await expect(titles).toHaveText(['Delta'])
  await expect(page.locator('.list-total')).toContainText('1 session ·')
  await page.goBack()
  await expect(searchBox).toHaveValue('')
  for (let step = 0; step < 5; step++) await page.goBack()
  await expect(titles).toHaveText(['Alpha', 'Bravo', 'Charlie', 'Delta'])
})

test('groups have counts that agree with the sidebar, and subagents fold under their parent', async ({
  home,
  openAtticPage,
}) => {
  await addFourSessions(home)
  await home.addSession('child', { title: 'Helper', subagentOf: 'id-1' })
  await home.addSession('loose', { title: 'Loose', registered: false })
  const { page, titles, getRow, getNavigationLink } = await openAtticPage()
  await expect(page.locator('.group-row')).toContainText([/project.*4 sessions/, /Unregistered.*1 session/])
  await expect(getNavigationLink('Active')).toContainText('5')
  await getRow('Bravo').getByRole('button', { name: '1 subagent' }).click()
  await expect(titles).toHaveText(['Alpha', 'Bravo', 'Helper', 'Charlie', 'Delta', 'Loose'])
  await page.getByRole('button', { name: 'project', exact: true }).click()
  await expect(titles).toHaveText(['Loose'])
  await getNavigationLink('project').click()
  await expect(page.getByRole('button', { name: 'Archive all…' })).toBeVisible()
  await expect(titles).toHaveCount(5)
})

test('a selection supports ranges, persists across filters and counts its hidden rows', async ({
  home,
  openAtticPage,
}) => {
  await addFourSessions(home)
  const { page, getRow, selectionBar, searchBox } = await openAtticPage()
  await getRow('Alpha').getByRole('checkbox').click()
  await getRow('Charlie')
    .getByRole('checkbox')
    .click({ modifiers: ['Shift'] })
  await expect(selectionBar).toContainText('3 selected')
  await expect(page.getByLabel('Select project')).toBeChecked({ indeterminate: true })
  await searchBox.fill('bravo')
  await expect(selectionBar).toContainText('3 selected · 2 hidden by filters')
  await selectionBar.getByRole('button', { name: '2 hidden by filters' }).click()
  await searchBox.fill('')
  await expect(page.getByRole('row', { selected: true })).toHaveText([/Bravo/])
  await page.getByLabel('Select all that match').click()
  await expect(selectionBar).toContainText('4 selected')
})

test('selecting a group under a search deletes only the match', async ({ home, openAtticPage }) => {
  await addFourSessions(home, { archived: true })
  const { page, selectionBar, submitConfirmation, server, toast } = await openAtticPage(
    '/?state=archived&sort=activity&q=bravo',
  )
  await page.getByLabel('Select project').click()
  await selectionBar.getByRole('button', { name: 'Delete…' }).click()
  await submitConfirmation()
  await expect(toast).toContainText('Deleted “Bravo”')
  expect(await server.listIds()).toEqual(['id-0', 'id-2', 'id-3'])
})

test('everything can be done from the keyboard', async ({ home, openAtticPage }) => {
  await addFourSessions(home)
  const { page, titles, detailPane, selectionBar, dialog, toast } = await openAtticPage()
  const pressKeys = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key)
  }
  await expect(titles).toHaveCount(4)
  await pressKeys('?')
  await expect(dialog).toContainText('Select all that match')
  await pressKeys('Escape', 'j', 'ArrowDown')
  await expect(detailPane.getByRole('heading')).toHaveText('Bravo')
  await pressKeys('e')
  await expect(detailPane.getByRole('heading')).toHaveText('Charlie')
  await pressKeys('z')
  await expect(titles).toHaveCount(4)
  await pressKeys('Home', 'Shift+ArrowDown')
  await expect(selectionBar).toContainText('2 selected')
  await pressKeys('Delete')
  await expect(toast).toContainText('Moved 2 sessions to the trash')
  await pressKeys('4')
  await expect(titles).toHaveText(['Alpha', 'Bravo'])
  await pressKeys('Control+a')
  await expect(selectionBar).toContainText('2 selected')
  await pressKeys('Escape', '1', '/', 'd', 'e', 'l')
  await expect(titles).toHaveText(['Delta'])
  await pressKeys('Enter')
  await expect(detailPane.getByRole('heading')).toHaveText('Delta')
  await pressKeys('Enter')
  await expect(page.getByRole('heading', { level: 1 })).toHaveText('Delta')
  await pressKeys('Escape')
  await expect(titles).toHaveText(['Delta'])
})

test('after keyboard navigation, Enter and Space act on the cursor row, not the last clicked control', async ({
  home,
  openAtticPage,
}) => {
  await addFourSessions(home)
  const { page, getNavigationLink, getRow, selectionBar, detailPane } = await openAtticPage()
  await getRow('Delta').getByRole('checkbox').click()
  for (const key of ['j', 'Space']) await page.keyboard.press(key)
  await expect(selectionBar).toContainText('2 selected')
  await getNavigationLink('Active').click()
  await page.keyboard.press('End')
  await expect(detailPane.getByRole('heading')).toHaveText('Delta')
  await page.keyboard.press('Enter')
  await expect(page.getByRole('heading', { level: 1 })).toHaveText('Delta')
})

test('a held key archives one session, and the next in its project opens although the groups are reordered', async ({
  home,
  openAtticPage,
}) => {
  await addFourSessions(home)
  await home.addSession('other', { title: 'Other', idleDays: 5, cwd: home.createDirectory('second') })
  const { page, getRow, titles, detailPane } = await openAtticPage()
  await getRow('Alpha').click()
  await page.keyboard.down('e')
  await expect(detailPane.getByRole('heading')).toHaveText('Bravo')
  await page.keyboard.down('e')
  await page.keyboard.press('j')
  await expect(detailPane.getByRole('heading')).toHaveText('Charlie')
  await page.reload()
  await expect(titles).toHaveText(['Other', 'Bravo', 'Charlie', 'Delta'])
})

test('a long list renders only the visible rows, and scrolls to its last row', async ({ home, openAtticPage }) => {
  for (let index = 0; index < 600; index++) {
    const log = new LogBuilder({ version: 4, id: `s${index}`, createdAt: Date.now() - index * 1e6, cwd: '/p' })
    await writeLog(home.home, log.appendTurn({ prompt: `Number ${index}` }))
  }
  const { page, rows, getRow, selectionBar, goto } = await openAtticPage()
  await getRow('Number 2').getByRole('checkbox').click()
  await page.keyboard.press('End')
  await expect(getRow('Number 599')).toBeInViewport()
  expect(await rows.count()).toBeLessThan(40)
  await expect(page.locator('.group-row')).toBeInViewport()
  await getRow('Number 598')
    .getByRole('checkbox')
    .click({ modifiers: ['Shift'] })
  await expect(selectionBar).toContainText('597 selected')
  await goto('/?session=s400')
  await expect(getRow('Number 400')).toBeInViewport()
  await page.keyboard.press('j')
  await expect(page).toHaveURL(/session=s401/)
})

test('new and changed sessions appear without a refresh', async ({ home, openAtticPage }) => {
  const { page, titles } = await openAtticPage()
  await expect(page.getByText('No active sessions')).toBeVisible()
  const session = await home.addSession('a', { title: 'First title' })
  await expect(titles).toHaveText(['First title'])
  await appendEvents(session, (log) => log.appendTitle('Second title'))
  await expect(titles).toHaveText(['Second title'])
})

test('a change is not lost between the first list and the opening of the event stream', async ({
  home,
  openAtticPage,
}) => {
  await home.addSession('a', { title: 'Alpha' })
  const { page, server, footer, goto } = await openAtticPage()
  await expect(footer).toContainText('DSH is not running')
  const interceptFirstRequest = (url: string) =>
    new Promise<Route>((resolve) => {
      let requestCount = 0
      page.route(url, (route) => (requestCount++ ? route.continue() : resolve(route)))
    })
  const [streamRoute, listRoute] = [
    interceptFirstRequest('**/api/events'),
    interceptFirstRequest('**/api/sessions?state=archived*'),
  ]
  await goto('/?state=archived')
  const response = await (await listRoute).fetch()
  await server.runAction('archive', ['a'])
  // Lets the server emit the change's last event while the event stream is still disconnected.
  await page.waitForTimeout(1500)
  await (await streamRoute).continue()
  await expect(footer).toContainText('DSH is not running')
  await (await listRoute).fulfill({ response })
  await expect(page.locator('.row')).toContainText('archived just now')
})

test('the page reports an unreachable server, and reconnects when it restarts', async ({
  home,
  openAtticPage,
  expectedErrors,
}) => {
  expectedErrors.push(/ERR_|Unable to preload|dynamically imported/)
  await addFourSessions(home)
  const { page, server, footer, titles, getRow, detailPane } = await openAtticPage()
  await expect(footer).toContainText('DSH is not running')
  await server.kill()
  await expect(footer).toContainText('dsh-attic is not answering')
  await getRow('Alpha').click()
  await home.addSession('new', { title: 'Echo' })
  const restartedServer = await startServer(['--home', home.home.root, '--port', new URL(server.origin).port])
  await expect(titles).toHaveCount(5)
  await expect(detailPane.getByRole('heading')).toHaveText('Alpha')
  await expect(page.locator('.banner')).toHaveCount(0)
  await restartedServer.kill()
})

test('a project’s directory opens in the file manager', async ({ home, openAtticPage }) => {
  test.skip(process.platform !== 'linux', 'The opener can be replaced through BROWSER only on Linux')
  await addFourSessions(home)
  const outputPath = join(home.temporaryDirectory, 'opened')
  const openerPath = join(home.createDirectory('bin'), 'opener')
  writeFileSync(outputPath, '')
  writeFileSync(openerPath, `#!/bin/sh\nprintf %s "$1" > '${outputPath}'\n`)
  chmodSync(openerPath, 0o755)
  const { page } = await openAtticPage('/', {
    env: { BROWSER: openerPath, XDG_CURRENT_DESKTOP: 'X-Generic', DISPLAY: undefined, WAYLAND_DISPLAY: undefined },
  })
  await page.getByRole('button', { name: 'Open the folder' }).click()
  await expect.poll(() => readFileSync(outputPath, 'utf8')).toBe(home.projectDirectory)
})
