import type { Page } from '@playwright/test'
import { DEFAULT_SETTINGS } from '../server/model/policy.ts'
import { test as base, expect } from './support/attic-page.ts'
import { holdRequest, recordRequests } from './support/requests.ts'

const DELETE_ENABLED_SETTINGS = {
  ...DEFAULT_SETTINGS,
  delete: { enabled: true, days: 30 },
  confirm: 'delete automatically',
}

function locateControls(page: Page) {
  return {
    deleteDaysInput: page.getByLabel('Days for: Delete from the trash'),
    deleteSwitch: page.getByRole('switch', { name: 'Delete from the trash' }),
    archiveDaysInput: page.getByLabel('Days for: Archive idle sessions'),
    archiveSwitch: page.getByRole('switch', { name: 'Archive idle sessions' }),
    runNowButton: page.getByRole('button', { name: 'Run now' }),
    lastRunText: page.getByText(/^Last run/),
  }
}

/** Opens Settings with a 30-day delete policy. `settingsPerRun` records the server's settings at each "Run now". */
async function openSettings(openAtticPage) {
  const atticPage = await openAtticPage('/settings')
  const { page, server } = atticPage
  const putSettings = (settings: object) => server.sendJson('PUT', '/settings', settings)
  const getSettings = async () => (await server.get('/settings')).settings
  await putSettings(DELETE_ENABLED_SETTINGS)
  const controls = locateControls(page)
  await expect(controls.deleteSwitch).toBeChecked()
  const settingsPerRun: unknown[] = []
  await page.route('**/api/policies/run', async (route) => {
    settingsPerRun.push(await getSettings())
    await route.fallback()
  })
  return { ...atticPage, ...controls, settingsPerRun, putSettings, getSettings }
}

const test = base.extend<{ settings: Awaited<ReturnType<typeof openSettings>> }>({
  settings: async ({ openAtticPage }, use) => use(await openSettings(openAtticPage)),
})

test('Run now waits for the value that was just typed to be saved', async ({ settings }) => {
  const { page, deleteDaysInput, runNowButton, lastRunText, settingsPerRun } = settings
  const saveRequest = await holdRequest(page, 'PUT', '**/api/settings')
  await deleteDaysInput.fill('365')
  await runNowButton.click()
  await saveRequest.arrived
  saveRequest.release()
  await expect(lastRunText).toBeVisible()
  expect(settingsPerRun).toMatchObject([{ delete: { enabled: true, days: 365 } }])
})

for (const label of ['Days for: Delete from the trash', 'Days for: Archive idle sessions', 'Take at most']) {
  test(`nothing runs or is enabled while "${label}" is invalid`, async ({ settings }) => {
    const { page, runNowButton, archiveSwitch, dialog, lastRunText, settingsPerRun } = settings
    const field = page.getByLabel(label)
    await field.fill('36x')
    for (const control of [runNowButton, archiveSwitch]) {
      await control.click()
      await expect(field).toBeFocused()
      await expect(page.getByRole('alert')).toContainText('Enter a whole number')
      await expect(dialog).toHaveCount(0)
    }
    await field.fill('365')
    await runNowButton.click()
    await expect(lastRunText).toBeVisible()
    expect(settingsPerRun).toHaveLength(1)
  })
}

test('a policy can be disabled while a value is invalid', async ({ settings }) => {
  const { deleteDaysInput, deleteSwitch, getSettings } = settings
  await deleteDaysInput.fill('')
  await deleteSwitch.click()
  await expect(deleteSwitch).not.toBeChecked()
  expect((await getSettings()).delete).toEqual({ enabled: false, days: 30 })
})

for (const days of [365, 7]) {
  test(`disabling a policy keeps the ${days} days that were just typed, with no phrase`, async ({ settings }) => {
    const { deleteDaysInput, deleteSwitch, dialog, getSettings } = settings
    await deleteDaysInput.fill(String(days))
    await deleteSwitch.click({ delay: 100 })
    await expect(deleteSwitch).not.toBeChecked()
    await expect(deleteDaysInput).toHaveValue(String(days))
    await expect(dialog).toHaveCount(0)
    expect((await getSettings()).delete).toEqual({ enabled: false, days })
  })
}

test('enabling a policy previews and saves the days that were just typed', async ({ settings }) => {
  const { page, archiveDaysInput, archiveSwitch, dialog, getSettings } = settings
  const saveRequest = await holdRequest(page, 'PUT', '**/api/settings')
  await archiveDaysInput.fill('365')
  await archiveSwitch.click()
  saveRequest.release()
  await expect(dialog).toContainText('365 days')
  await dialog.getByRole('button', { name: 'Switch on' }).click()
  await expect(archiveSwitch).toBeChecked()
  expect((await getSettings()).archive).toEqual({ enabled: true, days: 365 })
})

test('days typed while a switch is being saved do not re-enable the policy', async ({ settings }) => {
  const { page, deleteDaysInput, deleteSwitch, getSettings } = settings
  const saveRequest = await holdRequest(page, 'PUT', '**/api/settings')
  await deleteSwitch.click()
  await saveRequest.arrived
  await deleteDaysInput.fill('365')
  await deleteDaysInput.blur()
  saveRequest.release()
  await expect.poll(async () => (await getSettings()).delete).toEqual({ enabled: false, days: 365 })
})

test('a failed save stops Run now, and the next click saves again', async ({ settings, expectedErrors }) => {
  expectedErrors.push(/ERR_FAILED/)
  const { page, deleteDaysInput, runNowButton, lastRunText, settingsPerRun } = settings
  await page.route('**/api/settings', (route) =>
    route.request().method() === 'PUT' ? route.abort() : route.fallback(),
  )
  await deleteDaysInput.fill('365')
  await runNowButton.click()
  await expect(page.getByRole('alert')).toHaveText('Not saved. The saved value is 30.')
  await page.unroute('**/api/settings')
  await runNowButton.click()
  await expect(lastRunText).toBeVisible()
  expect(settingsPerRun).toMatchObject([{ delete: { days: 365 } }])
})

test('Run now after reducing the days runs only if the phrase is typed', async ({ settings }) => {
  const { deleteDaysInput, runNowButton, dialog, submitConfirmation, lastRunText, settingsPerRun } = settings
  await deleteDaysInput.fill('7')
  await runNowButton.click({ delay: 100 })
  await dialog.getByRole('button', { name: 'Cancel' }).click()
  await expect(deleteDaysInput).toHaveValue('30')
  await deleteDaysInput.fill('14')
  await runNowButton.click({ delay: 100 })
  await submitConfirmation()
  await expect(lastRunText).toBeVisible()
  expect(settingsPerRun).toMatchObject([{ delete: { days: 14 } }])
})

test('Run now does not run with settings that the page has not shown yet', async ({ settings }) => {
  const { page, deleteDaysInput, runNowButton, toast, putSettings } = settings
  await page.route('**/api/events', () => {})
  await page.reload()
  await expect(deleteDaysInput).toHaveValue('30')
  await putSettings({ ...DELETE_ENABLED_SETTINGS, delete: { enabled: true, days: 1 } })
  const runRequests = recordRequests(page, 'POST', /policies\/run/)
  await runNowButton.click()
  await expect(toast).toContainText('The settings have changed')
  await expect(deleteDaysInput).toHaveValue('1')
  expect(runRequests).toEqual([])
})
