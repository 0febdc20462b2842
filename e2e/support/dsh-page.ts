/** The page object for DSH's web page. */
import type { Page } from '@playwright/test'

export async function openDshPage(page: Page, url: string) {
  // A new home's first visit shows a notice.
  await page.addLocatorHandler(page.getByRole('button', { name: /^(Continue|继续)$/ }), (button) => button.click())
  await page.goto(url)
  return {
    getRow: (title: string) => page.getByRole('treeitem', { name: title }),
    /** DSH lists only five sessions of a project until this button is clicked. */
    showAllSessions: () => page.getByRole('button', { name: /more/i }).first().click(),
  }
}
