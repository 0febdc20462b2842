import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createZip } from '../test/support/zip.ts'
import { expect, test } from './support/attic-page.ts'

test('a policy previews its matches before it is enabled, runs, and appears in the history', async ({
  home,
  openAtticPage,
}) => {
  await home.addSession('old', { title: 'Old one', idleDays: 20 })
  await home.addSession('new', { title: 'New one', idleDays: 2 })
  const { page, dialog, getNavigationLink, submitConfirmation, server } = await openAtticPage('/settings')
  const daysInput = page.getByLabel('Days for: Archive idle sessions')
  await daysInput.fill('0')
  await daysInput.blur()
  await expect(page.getByRole('alert')).toHaveText('Enter a whole number from 1 to 3650.')
  await page.getByRole('button', { name: '14', exact: true }).click()
  await expect(page.getByRole('button', { name: 'Would take 1 session now' })).toBeVisible()
  await expect(page.getByRole('alert')).toHaveCount(0)
  await page.getByRole('switch', { name: 'Archive idle sessions' }).click()
  await expect(dialog.getByRole('listitem')).toHaveText([/Old one/])
  await dialog.getByRole('button', { name: 'Switch on' }).click()
  await expect(page.getByRole('switch', { name: 'Archive idle sessions' })).toBeChecked()
  await page.getByRole('button', { name: 'Run now' }).click()
  await expect(page.getByText(/1 archived.*Next run/)).toBeVisible()

  await page.getByRole('switch', { name: /Delete from the trash/ }).click()
  await expect(dialog.getByRole('button', { name: 'Switch on' })).toBeDisabled()
  await submitConfirmation()
  await expect.poll(async () => (await server.get('/settings')).settings.delete.enabled).toBe(true)
  await page.getByRole('switch', { name: /Delete from the trash/ }).click()
  await expect(page.getByRole('switch', { name: /Delete from the trash/ })).not.toBeChecked()
  await getNavigationLink('History').click()
  await expect(page.locator('.apply')).toHaveText([/Archive.*Old one.*by a policy.*Done 1/])
})

test('a project can be archived in full, and removed with its directory', async ({ home, openAtticPage }) => {
  await home.addSession('a', { title: 'Alpha' })
  await home.addSession('gone', { cwd: join(home.temporaryDirectory, 'vanished') })
  const env = { HOME: home.createDirectory('user'), XDG_DATA_HOME: home.createDirectory('user/data') }
  const { page, getNavigationLink, dialog, submitConfirmation, toast, server } = await openAtticPage('/', { env })
  await expect(page.locator('.group-row', { hasText: 'vanished' })).toContainText('Folder no longer exists')
  await getNavigationLink('project').click()
  await page.getByRole('button', { name: 'Archive all…' }).click()
  await dialog.getByRole('button', { name: 'Archive' }).click()
  await expect(toast).toContainText('Archived “Alpha”')
  await expect(page.getByText('This project has nothing in Active')).toBeVisible()
  await expect(page.getByRole('button', { name: 'Archive all…' })).toBeDisabled()
  await page.getByRole('button', { name: 'Remove project…' }).click()
  // Only on Linux can the system's trash be redirected to a temporary directory.
  if (process.platform === 'linux') await dialog.getByRole('checkbox').check().then(submitConfirmation)
  else await dialog.getByRole('button', { name: 'Remove' }).click()
  await expect(toast).toContainText('Removed “project”')
  expect([existsSync(home.projectDirectory), (await server.findRow('a')).project]).toEqual([
    process.platform !== 'linux',
    'unregistered',
  ])
})

test('Storage links to filtered lists, and its suggestions open the review dialog', async ({ home, openAtticPage }) => {
  await home.addSession('old', { title: 'Old one', idleDays: 40 })
  await home.addSession('blank', { prompt: null })
  const { page, dialog, titles, toast } = await openAtticPage('/storage')
  await page.locator('.suggestion', { hasText: 'Blank sessions' }).getByRole('button').click()
  await dialog.getByRole('button', { name: 'Move to trash' }).click()
  await expect(toast).toContainText('to the trash')
  await expect(page.locator('.suggestion')).toHaveText([/The trash/])
  await page.getByRole('link', { name: /30 to 90 days ago/ }).click()
  await expect(titles).toHaveText(['Old one'])
})

test('Health reports a fatal finding, previews the fix, and undoes it', async ({ home, openAtticPage }) => {
  await home.addSession('a', { archived: true })
  const truncatedRegistry = readFileSync(home.home.registry, 'utf8').slice(0, -9)
  writeFileSync(home.home.registry, truncatedRegistry)
  const { page, dialog, toast } = await openAtticPage()
  await page.locator('.banner').getByRole('link', { name: 'Health' }).click()
  await expect(page.locator('.finding.fatal')).toContainText('workspace.json')
  await page.getByRole('button', { name: 'Repair the registry…' }).click()
  await expect(dialog).toContainText('1 archive mark')
  await dialog.getByRole('button', { name: 'Repair the registry' }).click()
  await expect(page.getByText('All is well')).toBeVisible()
  expect(home.readRegistry().global.archivedSessionIds).toEqual(['a'])
  await toast.getByRole('button', { name: 'Undo' }).click()
  await dialog.getByRole('button', { name: 'Undo' }).click()
  await expect(page.locator('.finding.fatal')).toBeVisible()
  expect(readFileSync(home.home.registry, 'utf8')).toBe(truncatedRegistry)
})

test.describe('in Chinese', () => {
  test.use({ locale: 'zh-CN' })

  test('causes and errors are translated', async ({ home, openAtticPage, expectedErrors }) => {
    expectedErrors.push(/422/)
    await home.addSession('good')
    const { directory } = await home.addSession('bad')
    writeFileSync(join(directory, 'session.jsonl.zstd'), Buffer.alloc(64))
    const { page, dialog, goto } = await openAtticPage('/health')
    await expect(page.locator('.finding.fatal')).toContainText('文件不是 zstd 数据')
    await goto('/?session=bad')
    await expect(page.locator('.row .badge.warn').first()).toHaveAttribute('title', /文件头：文件不是 zstd 数据$/)
    await expect(page.locator('.detail-body .callout.warn').first()).toHaveText(/文件头：文件不是 zstd 数据$/)
    await page.getByRole('button', { name: '导入…' }).click()
    const buffer = createZip({ 'notes.txt': 'notes' })
    await dialog.locator('[type=file]').setInputFiles({ name: 'notes.zip', mimeType: 'application/zip', buffer })
    await expect(dialog.getByRole('alert')).toHaveText('压缩包中没有会话日志。')
  })
})

test('a session is exported from its delete dialog, deleted, and imported after a preview', async ({
  home,
  openAtticPage,
  expectedErrors,
}) => {
  expectedErrors.push(/422/)
  await home.addSession('a', { title: 'Alpha' })
  await home.addSession('child', { title: 'Helper', subagentOf: 'a' })
  const { page, clickRowAction, dialog, submitConfirmation, titles, getRow } = await openAtticPage()
  await clickRowAction('Alpha', 'Delete permanently…')
  await dialog.getByRole('button', { name: 'Export first…' }).click()
  const [download] = await Promise.all([
    page.waitForEvent('download'),
    dialog.getByRole('button', { name: 'Export', exact: true }).click(),
  ])
  expect(download.suggestedFilename()).toBe('dsh-session-a.zip')
  await expect(page.getByRole('dialog')).toHaveCount(1)
  await submitConfirmation()
  await expect(titles).toHaveCount(0)

  await page.getByRole('button', { name: 'Import…' }).click()
  await dialog
    .locator('[type=file]')
    .setInputFiles({ name: 'notes.zip', mimeType: 'application/zip', buffer: Buffer.from('notes') })
  await expect(dialog.getByRole('alert')).toContainText('not a ZIP')
  await dialog.locator('[type=file]').setInputFiles(await download.path())
  await expect(dialog).toContainText(/Import 2 sessions\?.*Alpha.*Helper/)
  await dialog.getByRole('button', { name: 'Import' }).click()
  await expect(getRow('Alpha')).toContainText('1 subagent')
})
