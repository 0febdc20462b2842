/**
 * The page object and fixture for dsh-attic's page on the built server. A console error or a request to a non-loopback
 * host fails the test.
 */
import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { expect, type Page } from '@playwright/test'
import { type RunOptions, type Server, startServer } from '../../test/support/server.ts'
import { test as base } from './dsh-fixtures.ts'

const AXE_SOURCE = readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8')

function createAtticPage(page: Page, server: Server) {
  const rows = page.locator('.row')
  const getRow = (title: string) => rows.filter({ has: page.locator('.row-name').getByText(title, { exact: true }) })
  const dialog = page.getByRole('dialog').last()
  return {
    page,
    server,
    rows,
    getRow,
    dialog,
    titles: page.locator('.row-name'),
    searchBox: page.getByRole('searchbox'),
    detailPane: page.locator('.detail'),
    selectionBar: page.locator('.selection-bar'),
    toast: page.locator('.toast'),
    footer: page.getByRole('contentinfo'),
    goto: (path: string) => page.goto(server.origin + path),
    getNavigationLink: (name: string) => page.locator('.sidebar').getByRole('link', { name: new RegExp(`^${name}`) }),
    /**
     * Clicks the row's button `name`. Retries, because the buttons show only on hover and a new session can move the
     * row.
     */
    clickRowAction: (title: string, name: string) =>
      expect(async () => {
        await getRow(title).hover()
        await getRow(title).getByRole('button', { name, exact: true }).click({ timeout: 5000 })
      }).toPass({ timeout: 20_000 }),
    /** Types the phrase that the dialog asks for, and submits. */
    async submitConfirmation() {
      await dialog.getByRole('textbox').fill(await dialog.locator('.phrase strong').innerText())
      await dialog.locator('[type=submit]').click()
    },
    async findAxeViolations() {
      await page.evaluate(`Promise.all(document.getAnimations().map((animation) => animation.finished))`)
      await page.evaluate(AXE_SOURCE)
      const { violations } = await page.evaluate('axe.run({ preload: false })')
      return violations.flatMap(({ id, nodes }) =>
        nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`),
      )
    },
  }
}

export type AtticPage = ReturnType<typeof createAtticPage>

export const test = base.extend<{
  openAtticPage: (path?: string, options?: RunOptions & { args?: string[] }) => Promise<AtticPage>
  expectedErrors: RegExp[]
}>({
  expectedErrors: async ({}, use) => use([]),
  openAtticPage: async ({ home, page, expectedErrors }, use) => {
    const errors: string[] = []
    const servers: Server[] = []
    page.on(
      'console',
      (message) => message.type() === 'error' && errors.push(`${message.text()} ${message.location().url}`),
    )
    page.on('pageerror', (error) => errors.push(String(error.stack)))
    page.on(
      'request',
      (request) => /^(blob:)?http:\/\/(127\.0\.0\.1|localhost):/.test(request.url()) || errors.push(request.url()),
    )
    await use(async (path = '/', { args = ['--home', home.home.root], ...options } = {}) => {
      const server = await startServer(args, options)
      servers.push(server)
      await server.get('/ready')
      await page.goto(`${server.origin}${path}#token=${server.token}`)
      return createAtticPage(page, server)
    })
    // The page may still request a session that has just been removed.
    const tolerated = [/404.*\/api\/session/, ...expectedErrors]
    const unexpected = errors.filter((error) => !tolerated.some((pattern) => pattern.test(error)))
    await page.close()
    await Promise.all(servers.map((server) => server.kill()))
    expect([...unexpected, ...servers.flatMap(({ output }) => output.stderr || [])]).toEqual([])
  },
})

export { expect }
