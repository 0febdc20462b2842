import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { CREDENTIALS, WEB_PATCH, writeConfigFiles } from '../test/support/config-damage.ts'
import { expect, test } from './support/attic-page.ts'

test('Health shows configuration files as they become damaged, and fixes one after saying how', async ({
  home,
  openAtticPage,
}) => {
  await home.addSession('a')
  const { page, dialog, toast, findAxeViolations } = await openAtticPage('/health')
  await expect(page.getByText('All is well')).toBeVisible()
  const patch = '- id: a\n- id: b\n  key: "SECRET\n'
  writeConfigFiles(home, { [WEB_PATCH]: patch, [CREDENTIALS]: 'KEY: "SECRET' })

  const credentialsItem = page.getByRole('listitem').filter({ hasText: CREDENTIALS })
  await expect(credentialsItem).toContainText(/Line 1 is not valid YAML.*Correct it in an editor/)
  await expect(credentialsItem.getByRole('button')).toHaveCount(0)
  await expect(page.getByText('only when it is started with the profile web')).toBeVisible()
  await page.getByRole('button', { name: 'Repair the file' }).click()
  await expect(dialog).toContainText('Lines 2 to 3 become comments')
  await expect(page.locator('body')).not.toContainText('SECRET')
  expect(await findAxeViolations()).toEqual([])
  await dialog.locator('[type=submit]').click()

  await toast.getByRole('button', { name: 'Undo' }).click()
  await dialog.locator('[type=submit]').click()
  await expect(page.getByRole('button', { name: 'Repair the file' })).toBeVisible()
  expect(readFileSync(join(home.home.root, WEB_PATCH), 'utf8')).toBe(patch)
})
