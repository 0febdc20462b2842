/** The plugin's button in the real DSH's sidebar. */
import { once } from 'node:events'
import { cpSync, rmSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { expect } from '@playwright/test'
import { runDsh } from './support/dsh.ts'
import { test as base } from './support/dsh-fixtures.ts'
import { REPOSITORY_ROOT } from './support/dsh-install.ts'
import { openDshPage } from './support/dsh-page.ts'

const test = base.extend<{ url: string }>({
  url: async ({ home, startDsh }, use) => {
    // DSH copies a `file:` source. It links a bare path, and would then fail to start once dsh-attic is uninstalled.
    const sourceDirectory = home.createDirectory('plugin')
    cpSync(join(REPOSITORY_ROOT, 'plugin'), sourceDirectory, { recursive: true })
    await runDsh(home, ['plugin', '--profile', 'web', 'add', `file:${sourceDirectory}`])
    rmSync(sourceDirectory, { recursive: true })
    await use((await startDsh()).url)
  },
})

test('the sidebar button shows the start command, and opens the page once the server runs', async ({
  home,
  url,
  page,
}) => {
  const errors = []
  page.on('pageerror', (error) => errors.push(error))
  await openDshPage(page, url)
  const sidebarButton = page.getByRole('button', { name: 'Attic' })
  await sidebarButton.click()
  const dialog = page.getByRole('dialog', { name: 'Attic is not running' })
  await expect(dialog.getByRole('code')).toHaveText('dsh-attic')

  const server = createServer((_request, response) => response.end('Our page'))
    .listen(0, '127.0.0.1')
    .unref()
  await once(server, 'listening')
  const { port } = server.address()
  home.writeFile('attic/owner.json', { pid: process.pid, port })
  home.writeFile('attic/token', 'private')
  const [openedPage] = await Promise.all([
    page.context().waitForEvent('page'),
    dialog.getByRole('button', { name: 'Try again' }).click(),
  ])
  await expect(openedPage).toHaveURL(`http://127.0.0.1:${port}/`)
  await expect(dialog).toBeHidden()
  expect(await (await fetch(`${url}/dsh-attic/port`)).json()).toEqual({ port })

  // The owner file stays, as it does after a crash.
  server.close().closeAllConnections()
  await page.getByRole('button', { name: 'Collapse sidebar' }).click()
  await sidebarButton.click()
  await expect(dialog).toBeVisible()
  expect(errors).toEqual([])
})

test.describe('in Chinese', () => {
  test.use({ locale: 'zh-CN' })

  test('the sidebar button uses DSH’s language', async ({ url, page }) => {
    await openDshPage(page, url)
    await page.getByRole('button', { name: 'Attic' }).click()
    await expect(page.getByRole('dialog', { name: 'Attic 未运行' })).toBeVisible()
  })
})
