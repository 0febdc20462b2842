import { appendFileSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import type { Page } from '@playwright/test'
import { encodeLines, LogBuilder } from '../server/demo/log-builder.ts'
import { readDirectory } from '../server/filesystem/read.ts'
import { getIncomingDirectory } from '../server/operations/transfer/incoming-directory.ts'
import { MANIFEST_NAME } from '../server/operations/transfer/manifest.ts'
import { createZip, extractZip, formatPlainLog } from '../test/support/zip.ts'
import { type AtticPage, expect, test } from './support/attic-page.ts'
import { recordRequests } from './support/requests.ts'

/** Delays the page's next request to `url` until the returned function is called. */
async function holdRequest(page: Page, url: string) {
  const { promise, resolve } = Promise.withResolvers<void>()
  await page.route(url, (route) => promise.then(() => route.fallback()), { times: 1 })
  return resolve
}

async function chooseArchive({ page, dialog }: AtticPage, buffer: Buffer) {
  await page.getByRole('button', { name: 'Import…' }).click()
  await dialog.locator('[type=file]').setInputFiles({ name: 'backup.zip', mimeType: 'application/zip', buffer })
}

const createLog = (id: string, cwd: string) =>
  new LogBuilder({ version: 0, id, createdAt: 1000, cwd }).appendTurn({ prompt: `Prompt of ${id}` })

const createArchive = (...logs: LogBuilder[]) =>
  createZip(Object.fromEntries(logs.map((log) => [`${log.header.id}/session.jsonl`, formatPlainLog(log)])))

const listDirectories = async ({ server }: AtticPage) =>
  Object.fromEntries((await server.listSessions()).map(({ id, cwd }) => [id, cwd]))

test('one click backs up the home or a project, and says what is left out', async ({ home, openAtticPage }) => {
  await home.addSession('a', { archived: true })
  await home.addSession('other', { cwd: home.createDirectory('数据') })
  await home.addSession('trashed')
  await home.registerSession('dead')
  const atticPage = await openAtticPage()
  const { page, server, dialog, toast, goto, findAxeViolations } = atticPage
  await server.runAction('trash', ['trashed'])
  const requests = recordRequests(page, 'POST', /api\/exports/)
  const backUpButton = page.locator('.sidebar').getByRole('button', { name: 'Back up everything' })
  const readSessionIds = async (download) =>
    JSON.parse(String(extractZip(readFileSync(await download.path()))[MANIFEST_NAME])).sessions.map(({ id }) => id)

  const [download] = await Promise.all([page.waitForEvent('download'), backUpButton.dblclick()])
  await expect(dialog.getByRole('status')).toContainText(download.suggestedFilename())
  await expect(dialog).toContainText(/2 sessions and 2 projects.*1 session has no log.*the trash \(1 session\)/)
  expect([(await readSessionIds(download)).sort(), requests.length]).toEqual([['a', 'other'], 1])
  expect(await findAxeViolations()).toEqual([])
  await page.keyboard.press('Enter')
  await expect(backUpButton).toBeFocused()

  await holdRequest(page, '**/api/exports')
  await backUpButton.click()
  await dialog.getByRole('button', { name: 'Cancel' }).click()
  await expect(dialog.getByRole('status')).toHaveText('The backup was cancelled, so nothing was saved.')

  // A backup continues without its dialog, and a second click shows the same one.
  const releaseRequest = await holdRequest(page, '**/api/exports')
  await dialog.getByRole('button', { name: 'Try again' }).click()
  await page.keyboard.press('Escape')
  await backUpButton.click()
  await dialog.getByRole('button', { name: 'Continue in the background' }).click()
  releaseRequest()
  await expect(toast).toContainText(/Backed up to dsh-backup-.*1 session has no log/)
  expect(requests).toHaveLength(3)

  await goto('/?project=workspace-2')
  const [projectDownload] = await Promise.all([
    page.waitForEvent('download'),
    page.getByRole('button', { name: 'Back up', exact: true }).click(),
  ])
  expect(projectDownload.suggestedFilename()).toMatch(/^dsh-backup-数据-/)
  expect(await readSessionIds(projectDownload)).toEqual(['other'])

  await goto('/')
  await chooseArchive(atticPage, readFileSync(await download.path()))
  await expect(dialog.getByRole('list', { name: 'What the backup lacks' })).toHaveText(/^1 session has no log/)
})

test('an import asks where each directory is, and a wrong answer loses nothing', async ({
  home,
  openAtticPage,
  expectedErrors,
}) => {
  expectedErrors.push(/400.*\/apply/)
  const [appDirectory, notesDirectory] = [home.createDirectory('code/app'), home.createDirectory('notes')]
  const atticPage = await openAtticPage()
  const { page, dialog, findAxeViolations } = atticPage
  const uploads = recordRequests(page, 'POST', /api\/imports/)
  const archive = createArchive(
    createLog('app', 'C:\\work\\app'),
    createLog('gone', 'c:\\Work\\gone'),
    createLog('docs', 'C:\\work\\docs'),
    createLog('drive', 'D:\\x'),
  )
  await chooseArchive(atticPage, archive)
  const [parentField, appField, docsField] = [/All at once/, 'C:\\work\\app', 'C:\\work\\docs'].map((label) =>
    dialog.getByLabel(label),
  )
  await expect(parentField).toBeFocused()
  await expect(dialog).toContainText('4 sessions will be skipped')
  await page.keyboard.press('Enter')
  await expect(dialog.locator(':focus')).toHaveAccessibleDescription(/^Enter where this folder is/)

  await parentField.fill(`"${dirname(appDirectory)}/" `)
  await expect(appField).toHaveAttribute('placeholder', appDirectory)
  await docsField.fill(`${notesDirectory}-typo`)
  await dialog.getByRole('button', { name: 'Import' }).dblclick()
  await expect(docsField).toHaveAccessibleDescription(`The directory "${notesDirectory}-typo" does not exist.`)
  await expect(docsField).toBeFocused()
  await expect(dialog).toContainText('1 session will be skipped')
  expect(await findAxeViolations()).toEqual([])

  await docsField.fill(notesDirectory)
  await page.keyboard.press('Enter')
  await expect(dialog).toContainText(/Imported 3 sessions.*1 session is in a folder that does not exist.*Skipped 1/)
  expect(await listDirectories(atticPage)).toEqual({
    app: appDirectory,
    gone: join(dirname(appDirectory), 'gone'),
    docs: notesDirectory,
  })
  expect([uploads.length, await findAxeViolations()]).toEqual([1, []])

  await dialog.getByRole('button', { name: 'Import the rest…' }).click()
  await expect(dialog).toContainText(/Import 1 session\?.*3 sessions are already here/)
  await dialog.getByLabel('D:\\x').fill(notesDirectory)
  await page.keyboard.press('Escape')
  await chooseArchive(atticPage, archive)
  await expect(dialog.getByLabel('D:\\x')).toHaveValue(notesDirectory)
  await page.keyboard.press('Enter')
  await expect(atticPage.toast).toHaveText('Imported 1 session')
})

test('an import offers to update what the backup continues, keeps what diverged, and offers the repair', async ({
  home,
  openAtticPage,
  expectedErrors,
}) => {
  expectedErrors.push(/ERR_FAILED/)
  const sessions = []
  for (const id of ['first', 'second', 'diverged', 'same']) sessions.push(await home.addSession(id))
  const [first, second, diverged] = sessions
  for (const { log } of [first, second]) log.appendTitle(`Later ${log.header.id}`)
  const broken = createLog('broken', home.projectDirectory).appendTurn({ prompt: 'Second' })
  broken.lines.splice(1, 0, broken.lines[0])
  diverged.log.appendTitle('There')
  const archive = createArchive(...sessions.map(({ log }) => log), broken)
  diverged.log.lines.push(diverged.log.lines.pop().replace('There', 'Here'))
  appendFileSync(diverged.path, await encodeLines(diverged.log.lines.slice(-1), true))
  const atticPage = await openAtticPage()
  const { dialog, titles, toast, findAxeViolations } = atticPage

  await chooseArchive(atticPage, archive)
  await expect(dialog).toContainText(/Update 2 sessions.*1 session has diverged.*1 session is already here/)
  await dialog.getByRole('checkbox', { name: 'Later first' }).check()
  await expect(dialog.getByRole('checkbox', { name: /^Update 2/ })).toBeChecked({ indeterminate: true })
  expect(await findAxeViolations()).toEqual([])
  // The server applies the plan, and the browser drops the request.
  await atticPage.page.route('**/apply', (route) => route.fetch().then(() => route.abort()), { times: 1 })
  await dialog.getByRole('button', { name: 'Import' }).click()
  await expect(dialog).toContainText('Imported 1 session, and updated 1')
  await dialog.getByRole('button', { name: 'Repair…' }).click()
  await dialog.getByRole('button', { name: 'Repair', exact: true }).click()
  await expect(toast).toContainText('Repaired')
  await expect(dialog).toHaveCount(0)
  const expectedTitles = ['Here', 'Later first', 'Prompt of broken', 'Prompt of same', 'Prompt of second']
  await expect.poll(async () => (await titles.allInnerTexts()).sort()).toEqual(expectedTitles)
})

test('cancelling an import at any step, or reloading, leaves nothing behind', async ({
  home,
  openAtticPage,
  expectedErrors,
}) => {
  expectedErrors.push(/404.*\/apply/)
  const atticPage = await openAtticPage()
  const { page, server, dialog, findAxeViolations } = atticPage
  const archive = createArchive(createLog('a', home.projectDirectory))
  const countStagedUploads = () => readDirectory(getIncomingDirectory(home.home)).length

  await holdRequest(page, '**/api/imports?*')
  await chooseArchive(atticPage, archive)
  await expect(dialog.getByRole('progressbar', { name: 'Uploading…' })).toBeVisible()
  expect(await findAxeViolations()).toEqual([])
  await Promise.all([page.waitForEvent('requestfailed'), page.keyboard.press('Enter')])

  const releaseApply = await holdRequest(page, '**/apply')
  await chooseArchive(atticPage, archive)
  await dialog.getByRole('button', { name: 'Import' }).click()
  await page.keyboard.press('Escape')
  await dialog.getByRole('button', { name: 'Cancel' }).click()
  await expect.poll(countStagedUploads).toBe(0)
  releaseApply()
  await expect(dialog).toHaveCount(0)

  await page.unrouteAll({ behavior: 'ignoreErrors' })
  await chooseArchive(atticPage, archive)
  await expect(dialog).toContainText('Import 1 session?')
  expect(countStagedUploads()).toBe(1)
  await page.reload()
  await expect.poll(countStagedUploads).toBe(0)
  expect(await server.listIds()).toEqual([])
})
