import { expect, test } from './support/attic-page.ts'

const BROWSER_CONFIGS = [
  { colorScheme: 'light', locale: 'en-US', viewport: { width: 1440, height: 900 }, lang: 'en-US' },
  { colorScheme: 'dark', locale: 'zh-CN', viewport: { width: 720, height: 900 }, lang: 'zh-CN' },
]

for (const { lang, ...config } of BROWSER_CONFIGS) {
  test.describe(`${config.colorScheme}, ${config.locale}, ${config.viewport.width} wide`, () => {
    test.use(config)

    test('no screen of the sample home has an axe violation or overflows', async ({ openAtticPage }) => {
      test.slow()
      const { page, server, goto, rows, selectionBar, dialog, findAxeViolations } = await openAtticPage('/', {
        args: ['--demo'],
      })
      const expectAccessible = async (readySelector: string) => {
        await expect(page.locator(readySelector).first()).toBeVisible()
        expect(await findAxeViolations(), page.url()).toEqual([])
        expect(
          await page.evaluate(
            `[...document.querySelectorAll('html, .page, .detail-body, .dialog-body')].filter((element) => element.scrollWidth > element.clientWidth).length`,
          ),
        ).toBe(0)
      }
      await expect(page.locator('html')).toHaveAttribute('lang', lang)
      await rows.nth(1).getByRole('checkbox').click()
      await expectAccessible('.selection-bar')
      await selectionBar.locator('.danger').click()
      await expectAccessible('.phrase')
      await page.keyboard.press('Escape')
      await expect(dialog).toHaveCount(0)
      await page.keyboard.press('?')
      await expectAccessible('.shortcuts')

      const sessions = await server.listSessions({ fold: true })
      const { id } = sessions.find(({ subagents }) => subagents)
      await server.runAction('trash', [sessions.at(-2).id])
      const readySelectorsByPath = {
        [`/?state=all&session=${id}`]: '.preview',
        [`/read?session=${id}`]: '.markdown table',
        '/?state=all&q=the': '.row mark',
        '/?q=zzzzzz': '.sessions-column .empty',
        '/?state=trash': '.row',
        '/?project=workspace-1': '.project-head',
        '/storage': '.chart',
        '/health': '.finding',
        '/history': '.apply',
        '/settings': '.snippet',
      }
      for (const [path, readySelector] of Object.entries(readySelectorsByPath))
        await goto(path).then(() => expectAccessible(readySelector))
    })
  })
}
