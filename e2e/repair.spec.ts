/** Diagnosis and repair in the page: the list, the preview, the reader, Health and the repair dialog. */
import { appendFileSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { setTimeout } from 'node:timers/promises'
import type { Route } from '@playwright/test'
import { encodeLines } from '../server/demo/log-builder.ts'
import { appendEvents } from '../test/support/home.ts'
import { findRow, writeDamagedSession } from '../test/support/logs/damage-case.ts'
import { expect, test } from './support/attic-page.ts'

const appendPluginEvent = (log) => log.appendEvent('acme/note', { text: 'x' })
/** DSH 0.1.0 opens this event, and later releases refuse to migrate it. */
const appendIgnorableEvent = (log) => log.appendEvent('acme/hint', { text: 'x' }, { ignorable: true })

/** Appends a step with two calls that have an empty id, followed by their two results. */
function appendCallsWithoutIds(log) {
  const firstIndex = log.lines.length
  const tools = ['first', 'second'].map((name) => ({ name, args: {}, result: `Result of ${name}` }))
  log.appendTurn({ prompt: 'Run both', steps: [{ tools }] })
  const events = log.lines.splice(firstIndex).map((line) => JSON.parse(line.replaceAll(/"call-\d+-\d+"/g, '""')))
  const resultIndex = events.findIndex(({ type }) => type === 'tool/result')
  events.splice(resultIndex, 2, events[resultIndex + 1], events[resultIndex])
  for (const { type, data, surfaceOp } of events) log.appendEvent(type, data, { surfaceOp })
}

test('one session is repaired from its row, the keyboard or the reader, and Undo restores its bytes', async ({
  home,
  openAtticPage,
}) => {
  const { path } = await home.addSession('plugin', { title: 'Plugin', build: appendPluginEvent })
  await home.addSession('later', { title: 'Later', build: appendIgnorableEvent })
  await home.addSession('calls', { title: 'Calls', build: appendCallsWithoutIds })
  const originalBytes = readFileSync(path)
  const { page, getRow, dialog, toast, detailPane, selectionBar, goto, getNavigationLink, findAxeViolations } =
    await openAtticPage('/?session=later')
  await expect(getRow('Plugin')).toContainText(/DSH refuses it.*acme\/note/)
  await expect(detailPane.locator('.later-fault')).toContainText(/0\.1\.5.*acme\/hint/)
  await expect(getRow('Later').or(detailPane).locator('.warn, button:has-text("Repair")')).toHaveCount(0)
  await expect(getNavigationLink('Health')).toHaveText('Health2')

  await getRow('Later').getByRole('checkbox').click()
  await expect(selectionBar).not.toContainText('Repair')
  await getRow('Plugin').getByRole('checkbox').click()
  await expect(selectionBar).toContainText('Repair…')
  await page.keyboard.press('Escape')

  await getRow('Plugin').getByRole('button', { name: 'Repair…' }).dblclick()
  await expect(dialog).toContainText(/Repair “Plugin”\?.*acme\/note.*original is kept/)
  await expect(page.getByRole('dialog')).toHaveCount(1)
  expect(readFileSync(path)).toEqual(originalBytes)
  // The undo key must work as soon as the toast shows, even if a refetch is slow.
  await page.route('**/api/health', (route) => setTimeout(500).then(() => route.continue()))
  await page.keyboard.press('Enter')
  await expect(toast).toContainText('Repaired “Plugin”')
  await expect(getRow('Plugin').locator('.warn, .row-repair')).toHaveCount(0)
  await page.keyboard.press('z')
  await expect(toast).toContainText('Undid the repair of “Plugin”')
  await page.unrouteAll({ behavior: 'wait' })
  expect(readFileSync(path)).toEqual(originalBytes)

  await getRow('Plugin').locator('.row-name').click()
  await expect(detailPane.getByRole('button', { name: 'Repair…' })).toBeVisible()
  expect(await findAxeViolations()).toEqual([])
  await page.keyboard.press('r')
  await expect(dialog).toContainText('Repair “Plugin”?')

  await goto('/read?session=calls')
  const expectPairedResults = async () => {
    for (const name of ['first', 'second']) {
      const call = page.locator('.fold', { has: page.locator('.tool-name', { hasText: name }) })
      await call.locator('summary').click()
      await expect(call.locator('.tool-result pre')).toHaveText(`Result of ${name}`)
    }
  }
  await expectPairedResults()
  await page.getByRole('button', { name: 'Repair…' }).click()
  await dialog.getByRole('button', { name: 'Repair', exact: true }).click()
  await expect(page.locator('.problems, .fold[open], dialog')).toHaveCount(0)
  await expectPairedResults()
  await getNavigationLink('History').click()
  await expect(page.locator('.apply-name')).toHaveText(['Repair', 'Undo a repair', 'Repair'])
})

test('Health lists each fault once, repairs all, and keeps the originals until they are discarded', async ({
  home,
  openAtticPage,
}) => {
  for (let index = 0; index < 6; index++) await home.addSession(`plugin-${index}`, { build: appendPluginEvent })
  const crowded = await home.addSession('crowded', { title: 'Crowded' })
  writeFileSync(crowded.path, await encodeLines([crowded.log.headerLine, ...crowded.log.lines], true))
  appendFileSync((await home.addSession('torn', { title: 'Torn' })).path, Buffer.alloc(64))
  const { page, dialog, toast, detailPane, getNavigationLink, findAxeViolations } = await openAtticPage('/health')
  const group = page.locator('.fault-group', { hasText: 'acme' }).first()
  await expect(page.locator('.repair-all')).toContainText('8 sessions need repair')
  await expect(getNavigationLink('Health')).toHaveText('Health8')
  for (const name of ['Crowded', 'Torn']) await expect(page.getByRole('link', { name })).toHaveCount(1)
  await expect(page.locator('.fault-group', { hasText: 'acme' })).toHaveCount(1)
  await expect(page.locator('.finding.fatal').getByRole('button')).toHaveText(['Repair…', 'Set aside…'])

  await group.getByRole('button', { name: 'Show 3 more' }).click()
  await group.getByRole('link').last().click()
  await expect(detailPane.locator('.problems')).toContainText('acme/note')
  await page.goBack()
  await expect(group.getByRole('link')).toHaveCount(6)

  await page.locator('.repair-all').getByRole('button').click()
  await expect(dialog.locator('.repair-changes li', { hasText: 'acme/note' }).first()).toContainText('6 sessions')
  await dialog.getByText('Changes by session').click()
  await expect(dialog.locator('.plan-list li')).toHaveCount(8)
  expect(await findAxeViolations()).toEqual([])
  await dialog.getByRole('button', { name: 'Repair', exact: true }).click()
  await expect(toast).toContainText('Repaired 8 sessions')
  await expect(getNavigationLink('Health')).toHaveText('Health')

  await page.locator('.kept-originals').getByRole('button', { name: 'Undo…' }).click()
  await dialog.getByRole('button', { name: 'Undo', exact: true }).click()
  await expect(group).toContainText('6 sessions')
  await group.getByRole('button', { name: 'Repair all 6…' }).click()
  await dialog.getByRole('button', { name: 'Repair', exact: true }).click()
  await page.locator('.kept-originals').getByRole('button', { name: 'Discard…' }).click()
  await dialog.getByRole('button', { name: 'Discard', exact: true }).click()
  await expect(page.locator('.kept-originals, dialog')).toHaveCount(0)
})

test('Before you upgrade repairs what it can, says what must wait, and follows the chosen release', async ({
  home,
  openAtticPage,
}) => {
  await home.addSession('later', { title: 'Later', build: appendIgnorableEvent })
  await home.addSession('child', { title: 'Child', subagentOf: 'later' })
  const { page, dialog, getNavigationLink } = await openAtticPage('/health')
  const section = page.locator('.section', { hasText: 'Before you upgrade' })
  await expect(section.locator('.fault-group', { hasText: 'Child' })).toContainText('After the upgrade')
  await expect(getNavigationLink('Health')).toHaveText('Health')
  await expect(page.getByText('All is well')).toHaveCount(0)
  await section.getByRole('button', { name: 'Repair all…' }).click()
  await expect(dialog).toContainText(/Repair “Later”\?.*DSH 0\.2\.0.*will no longer see.*acme\/hint/)
  await dialog.getByRole('button', { name: 'Repair', exact: true }).click()
  await expect(section).toContainText('There is nothing to do yet')
  await expect(section.getByRole('button')).toHaveCount(0)

  await section.getByRole('link', { name: 'Child' }).click()
  await expect(page.locator('.later-fault')).toBeVisible()
  await page.keyboard.press('r')
  await dialog.getByRole('combobox').selectOption('DSH 0.1.5')
  await expect(dialog).toContainText(/Nothing can be repaired yet.*has to wait for the upgrade/)
  await dialog.getByRole('checkbox').uncheck()
  await expect(dialog.getByRole('alert')).toContainText('will not work in your DSH 0.1.0')
  await page.keyboard.press('Escape')

  await getNavigationLink('Health').click()
  const releaseSelect = page.getByRole('combobox', { name: 'Your DSH release' })
  await releaseSelect.selectOption('DSH 0.1.5')
  await expect(page.locator('.repair-all')).toContainText('1 session needs repair')
  await page.reload()
  await expect(page.getByText('You chose this release.')).toBeVisible()
  await releaseSelect.selectOption('Automatic (0.1.0)')
  await expect(section).toContainText('Child')
})

test('Health does not report that all is well while a session is unchecked', async ({ home, openAtticPage }) => {
  await home.addSession('future', { title: 'Future', version: 99 })
  const { page, detailPane } = await openAtticPage('/health')
  await expect(page.getByText('some sessions could not be checked')).toBeVisible()
  await expect(page.getByText('All is well')).toHaveCount(0)
  await page.locator('.section', { hasText: 'Not checked' }).getByRole('link').click()
  await expect(detailPane).toContainText('Not checked')
  await expect(detailPane.getByRole('button', { name: 'Repair…' })).toHaveCount(0)
})

test('the dialog keeps its progress in view, and reports a skipped repair although the other session is done', async ({
  home,
  openAtticPage,
}) => {
  const session = await home.addSession('plugin', { title: 'Plugin', build: appendPluginEvent })
  await home.addSession('valid', { title: 'Valid' })
  const { page, getRow, dialog, selectionBar } = await openAtticPage()
  for (const title of ['Plugin', 'Valid']) await getRow(title).getByRole('checkbox').click()
  await selectionBar.getByRole('button', { name: 'Repair…' }).click()
  await expect(dialog).toContainText('1 other session stays as it is')
  await appendEvents(session, appendPluginEvent)
  await page.setViewportSize({ width: 700, height: 400 })
  const applyRoute = Promise.withResolvers<Route>()
  await page.route('**/apply', applyRoute.resolve)
  await dialog.getByRole('button', { name: 'Repair', exact: true }).click()
  await expect(dialog.getByRole('progressbar')).toBeInViewport()
  await (await applyRoute.promise).continue()
  await expect(dialog).toContainText(/Skipped 1.*Plugin/)
})

test('planning shows its progress, and Cancel aborts its request', async ({ home, openAtticPage }) => {
  for (const id of ['a', 'b', 'c']) await home.addSession(id, { build: appendPluginEvent })
  const { page, dialog } = await openAtticPage('/health')
  await expect(page.locator('.repair-all')).toContainText('3 sessions')
  // The server plans, and its response is never delivered.
  await page.route('**/api/plans', (route) => route.fetch())
  await page.locator('.repair-all').getByRole('button').click()
  await expect(dialog).toContainText('2 / 3')
  const failedRequest = page.waitForEvent('requestfailed', (request) => request.url().endsWith('/api/plans'))
  await dialog.getByRole('button', { name: 'Cancel' }).click()
  await failedRequest
})

test('a log that loses messages is listed once, and the dialog states the limits of Undo', async ({
  home,
  openAtticPage,
}) => {
  await writeDamagedSession(
    home.home,
    { id: 'gap', cwd: home.projectDirectory, version: 2 },
    {
      plan: { turns: [{}, { toolCount: 1 }], endsAfter: 'assistant/message' },
      damage: (log) => log.rows.splice(log.rows.indexOf(findRow(log, 'step/start', 1)), 1),
    },
  )
  const { directory } = await home.addSession('misplaced', { version: 3 })
  renameSync(directory, `${directory}-copy`)
  const { page, dialog } = await openAtticPage('/health')
  await expect(page.locator('.fault-group')).toContainText('silently drop')
  await expect(page.getByRole('link', { name: 'Generated title' })).toHaveCount(1)
  await page.locator('.repair-all').getByRole('button').click()
  await expect(dialog).toContainText(/only until DSH next opens the session.*does not move a log back/)
})
