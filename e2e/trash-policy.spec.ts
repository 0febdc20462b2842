import { readdirSync } from 'node:fs'
import { DEFAULT_SETTINGS } from '../server/model/policy.ts'
import { DAY_MS, type TestHome } from '../test/support/home.ts'
import { startServer } from '../test/support/server.ts'
import { expect, test } from './support/attic-page.ts'

/** Trashes each session in its own batch, enables the delete policy, and applies `manifestOverrides[id]`. */
async function prepareTrash(home: TestHome, manifestOverrides: Record<string, object>) {
  for (const id of Object.keys(manifestOverrides)) await home.addSession(id, { title: id })
  const server = await startServer(['--home', home.home.root])
  for (const id of Object.keys(manifestOverrides)) await server.runAction('trash', [id])
  const deletePolicy = { delete: { enabled: true, days: 30 }, confirm: 'delete automatically' }
  await server.sendJson('PUT', '/settings', { ...DEFAULT_SETTINGS, ...deletePolicy })
  await server.stop()
  for (const manifestName of readdirSync(`${home.home.attic}/trash`).filter((fileName) => fileName.endsWith('.json'))) {
    const manifest = home.readJson(`attic/trash/${manifestName}`)
    home.writeFile(`attic/trash/${manifestName}`, {
      ...manifest,
      ...manifestOverrides[manifest.sessions[0].records.id],
    })
  }
}

test('the trash and Settings show which sessions are due for deletion, and which are exempt', async ({
  home,
  openAtticPage,
}) => {
  const trashedAt = Date.now() - 40 * DAY_MS
  await prepareTrash(home, { Old: { trashedAt }, Recent: {}, Fixed: { trashedAt, setAside: true } })
  const { page, server, getRow, detailPane, getNavigationLink } = await openAtticPage('/?state=trash')
  await server.post('/policies/run?unattended=true')
  await expect(getRow('Old').locator('.badge')).toHaveText(['Due for deletion'])
  await expect(getRow('Fixed').locator('.badge')).toHaveText(['Set aside by Health'])
  await expect(getRow('Recent').locator('.badge')).toHaveCount(0)
  await getRow('Old').click()
  await expect(detailPane.locator('.callout')).toHaveText(/deletes it for good at its first automatic run from .*\d{4}/)
  await getRow('Fixed').click()
  await expect(detailPane.locator('.callout')).toContainText('no policy deletes it')

  await getNavigationLink('Settings').click()
  await expect(page.locator('.setting', { hasText: 'Delete from the trash' })).toContainText('at least a day later')
  await expect(page.getByText(/^Last run/)).toContainText('0 deleted. 1 marked as due for deletion')
  await page.getByRole('button', { name: 'Run now' }).click()
  await expect(page.getByText(/^Last run/)).toContainText('1 deleted. Next run')
  expect(await server.listIds({ state: 'trash' })).toEqual(['Fixed', 'Recent'])
})

test('the delete dialog names every file of another plugin that mentions the session', async ({
  home,
  openAtticPage,
}) => {
  await home.addSession('a', { title: 'Alpha' })
  const { page, clickRowAction, dialog } = await openAtticPage()
  const mentionedIn = ['storages/chat-bridge.json', 'storages/notes/index.json']
  await page.route('**/api/plans', async (route) =>
    route.fulfill({ json: { ...(await (await route.fetch()).json()), mentionedIn } }),
  )
  await clickRowAction('Alpha', 'Delete permanently…')
  await expect(dialog).toContainText('may keep message text')
  await expect(dialog.getByRole('list', { name: 'Files that are not changed' }).getByRole('listitem')).toHaveText(
    mentionedIn,
  )
})

test('the trash does not say that sessions stay while the settings cannot be loaded', async ({
  home,
  openAtticPage,
  expectedErrors,
}) => {
  expectedErrors.push(/ERR_FAILED/)
  await prepareTrash(home, { Recent: {} })
  const { page } = await openAtticPage('/?state=trash')
  const banner = page.locator('.banner', { hasText: 'Space is freed' })
  await expect(banner).toContainText('A policy deletes sessions for good after 30 days')
  await page.route('**/api/settings', (route) => route.abort())
  await page.reload()
  await expect(banner).toHaveText(/^Space is freed only when the trash is emptied\./)
})
