import { expect, test } from './support/attic-page.ts'

test.beforeEach(({ home }) => home.addSession('a', { title: 'Alpha' }))

test('only a failed request is reported as an unreachable server', async ({ openAtticPage, expectedErrors }) => {
  expectedErrors.push(/ERR_FAILED/)
  const { page, clickRowAction, toast } = await openAtticPage()
  await page.route('**/api/plans', (route) => route.fulfill({ json: {} }), { times: 1 })
  await clickRowAction('Alpha', 'Archive')
  await expect(toast).toContainText('Cannot read properties of undefined')
  await page.route('**/api/plans', (route) => route.abort(), { times: 1 })
  await clickRowAction('Alpha', 'Archive')
  await expect(toast).toContainText('dsh-attic is not answering')
})

test('a link with a wrong token does not sign the browser out', async ({ openAtticPage, expectedErrors }) => {
  expectedErrors.push(/401/)
  const { page, server, titles, clickRowAction, toast } = await openAtticPage()
  await expect(titles).toHaveText(['Alpha'])
  const otherTab = await page.context().newPage()
  await otherTab.goto(`${server.origin}/#token=wrong`)
  await expect(otherTab.locator('.row-name')).toHaveText(['Alpha'])
  await otherTab.close()
  await Promise.all([
    page.waitForResponse((response) => response.status() === 401),
    page.goto(`${server.origin}/#token=wrong`),
  ])
  await clickRowAction('Alpha', 'Archive')
  await expect(toast).toContainText('Archived “Alpha”')
  expect(await page.evaluate(`localStorage.getItem('attic.token')`)).toBe(server.token)
})

test('a link with the valid token replaces a stale stored token', async ({ openAtticPage, expectedErrors }) => {
  expectedErrors.push(/401/)
  const { page, server, titles } = await openAtticPage()
  await expect(titles).toHaveText(['Alpha'])
  // As the page unloads, since a response that the page still awaits would store its own token again.
  await page.evaluate(`addEventListener('pagehide', () => localStorage.setItem('attic.token', 'outdated'))`)
  await page.reload()
  await expect(page.getByRole('main')).toContainText('npm start')
  await page.goto(server.link)
  await expect(titles).toHaveText(['Alpha'])
  await page.reload()
  await expect(titles).toHaveText(['Alpha'])
})
