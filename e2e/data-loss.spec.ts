/** The page's exports, imports and Health fixes, where a wrong click or a silent failure would lose data. */
import { randomBytes } from 'node:crypto'
import { cpSync, existsSync, mkdirSync, readdirSync, renameSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from '@playwright/test'
import { appendEvents } from '../test/support/home.ts'
import { createZip, formatPlainLog } from '../test/support/zip.ts'
import { test } from './support/attic-fixtures.ts'

async function openScreen(page, server, path: string) {
  await page.goto(`${server.origin}${path}#token=${server.token}`)
}

test('Discard requires confirmation, also on a double-click', async ({ page, home, startAtticServer }) => {
  await home.addSession('a')
  home.writeFile('storages/session_projcache.json', '{')
  const server = await startAtticServer()
  await server.applyPlan(await server.post('/health/plans', { finding: 'cache' }))
  const countRepairs = () => readdirSync(join(home.home.attic, 'repairs')).length
  await openScreen(page, server, '/health')
  const dialog = page.getByRole('dialog', { name: 'Discard the copy for good?' })

  await page.getByRole('button', { name: /^Discard the copy/ }).dblclick()
  await expect(dialog).toBeVisible()
  await page.keyboard.press('Escape')
  await expect(dialog).toBeHidden()
  expect(countRepairs()).toBe(1)

  await page.getByRole('button', { name: /^Discard the copy/ }).click()
  await dialog.getByRole('button', { name: 'Discard the copy' }).click()
  await expect(page.getByText('Fixes that can be undone')).toBeHidden()
  expect(countRepairs()).toBe(0)
})

test('a duplicate id shows each copy’s messages, last activity and size', async ({ page, home, startAtticServer }) => {
  const session = await home.addSession('twice', { idleDays: 9 })
  const directory = join(home.home.sessions, '--elsewhere--', 'twice')
  cpSync(session.directory, directory, { recursive: true })
  await appendEvents({ ...session, path: join(directory, 'session.jsonl.zstd') }, (log) =>
    log.appendTurn({ prompt: 'Later', steps: [{ text: 'Yes' }], time: Date.now() - 2 * 86_400_000 }),
  )
  await openScreen(page, await startAtticServer(), '/health')
  await page.getByRole('button', { name: 'Set aside…' }).first().click()
  await expect(page.getByRole('dialog').locator('.copy-summary')).toHaveText([
    /^This copy4 messages · last active 2 days ago · [\d.]+ k?B/,
    /^Another copy2 messages · last active .+ · [\d.]+ k?B/,
  ])
})

test('the records of a store that may be unmounted are cleared only with the phrase', async ({
  page,
  home,
  startAtticServer,
}) => {
  await home.addSession('a', { archived: true })
  renameSync(home.home.sessions, join(home.temporaryDirectory, 'volume'))
  mkdirSync(home.home.sessions)
  await openScreen(page, await startAtticServer(), '/health')
  await page.getByRole('button', { name: 'Clear the records…' }).click()
  const dialog = page.getByRole('dialog')
  await expect(dialog).toContainText('mount it and they come back')
  await expect(dialog.getByRole('button', { name: 'Clear the records' })).toBeDisabled()
  await dialog.getByRole('textbox').fill('the logs are gone')
  await page.keyboard.press('Enter')
  await expect(page.getByText('All is well')).toBeVisible()
  expect(home.readRegistry().global.archivedSessionIds).toEqual([])
})

test('the import dialog lists what it ignores', async ({ page, home, startAtticServer }) => {
  const { log, directory } = await home.addSession('a')
  const server = await startAtticServer()
  await server.runAction('delete', ['a'])
  await openScreen(page, server, '/')
  await page
    .getByRole('button', { name: /^Import/ })
    .first()
    .click()
  const buffer = createZip({ 'session.jsonl': formatPlainLog(log), 'notes.txt': 'mine' })
  await page.locator('input[type=file]').setInputFiles({ name: 'a.zip', mimeType: 'application/zip', buffer })
  await expect(page.getByRole('dialog')).toContainText('Ignored, as not part of an export: 1 filenotes.txt')
  await page.getByRole('dialog').getByRole('button', { name: 'Import' }).click()
  await expect.poll(() => existsSync(directory)).toBe(true)
})

test.describe('an export', () => {
  async function openExportDialog(page, server) {
    await openScreen(page, server, '/')
    await page.getByRole('row').getByText('Large', { exact: true }).click()
    await page
      .getByRole('region', { name: 'Preview' })
      .getByRole('button', { name: /^Export/ })
      .click()
    return page.getByRole('dialog')
  }

  test('that is cancelled is reported, and can be restarted', async ({ page, home, startAtticServer }) => {
    const appendLargeTurns = (log) =>
      Array.from({ length: 1500 }, () => log.appendTurn({ prompt: randomBytes(30_000).toString('hex') }))
    await home.addSession('large', { title: 'Large', build: appendLargeTurns })
    const dialog = await openExportDialog(page, await startAtticServer())
    page.once('download', (download) => download.cancel())
    await dialog.getByRole('button', { name: 'Export' }).click()
    await expect(dialog.getByRole('status')).toHaveText('The download was cancelled, so nothing was exported.')
    await expect(page.getByText(/^Exported/)).toBeHidden()

    await dialog.getByRole('radio', { name: /Markdown/ }).check()
    await dialog.getByRole('button', { name: 'Export' }).click()
    await expect(page.getByText('Exported dsh-session-large.md')).toBeVisible({ timeout: 60_000 })
  })

  test('that fails shows the cause, and reports no success', async ({ page, home, startAtticServer }) => {
    await home.addSession('large', { title: 'Large' })
    await home.addSession('child', { subagentOf: 'large' })
    const server = await startAtticServer()
    const dialog = await openExportDialog(page, server)
    await page.route('**/api/exports', async (route) => {
      const response = await route.fetch()
      await server.runAction('delete', ['child'])
      await route.fulfill({ response })
    })
    await dialog.getByRole('button', { name: 'Export' }).click()
    await expect(dialog.getByRole('alert')).toHaveText('The session child was moved or deleted during the export')
    await expect(dialog.getByRole('button', { name: 'Export' })).toBeEnabled()
    await expect(page.getByText(/^Exported/)).toBeHidden()
  })
})

test('a delete names the files that may retain the text, in the dialog and in the toast', async ({
  page,
  home,
  startAtticServer,
}) => {
  await home.addSession('session-1', { title: 'Quince' })
  home.writeFile('storages/chat/outbox.json', { sessionId: 'session-1' })
  home.writeFile('storages/message_feedback.json', '{"tables":')
  await openScreen(page, await startAtticServer(), '/')
  await page.getByRole('row').getByText('Quince').click()
  await page
    .getByRole('region', { name: 'Preview' })
    .getByRole('button', { name: /^Delete/ })
    .click()
  const dialog = page.getByRole('dialog')
  await expect(dialog).toContainText('storages/chat/outbox.json')
  await expect(dialog).toContainText('storages/message_feedback.json')
  await dialog.getByRole('textbox').fill('Quince')
  await page.keyboard.press('Enter')
  await expect(page.getByText(/^Deleted .+ A damaged file may still hold its text/)).toBeVisible()
})

test('a patch file that cannot be parsed is named in a banner', async ({ page, home, startAtticServer }) => {
  await home.addSession('a')
  home.writeFile('cordis.patch.yml', '- id: session-persistence-jsonl\n  config: { root: /moved\n')
  await openScreen(page, await startAtticServer(), '/health')
  await expect(page.locator('.finding')).toContainText('cordis.patch.yml')
  await expect(page.getByText('A cordis.patch.yml cannot be parsed')).toBeVisible()
  await expect(page.getByText(/cordis\.patch\.yml: it is not valid YAML at line \d/)).toBeVisible()
})
