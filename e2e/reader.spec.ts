import { expect, test } from './support/attic-page.ts'

const appendTurns = (log, turnCount = 400) => {
  for (let index = 0; index < turnCount; index++)
    log.appendTurn({
      prompt: `Question ${index}`,
      steps: [
        { tools: [{ name: 'bash', args: { command: `echo ${index}` }, result: `${index}` }] },
        { text: index === 321 ? 'The 鉴权 pelican' : `Answer ${index}\n\n${'- point\n'.repeat(index % 7)}` },
      ],
    })
}

test('the preview shows six messages and the tools called', async ({ home, openAtticPage }) => {
  await home.addSession('a', { title: 'Long', prompt: null, build: (log) => appendTurns(log, 10) })
  const { detailPane } = await openAtticPage('/?session=a')
  await expect(detailPane.locator('.prompt-text, .markdown')).toHaveCount(6)
  await expect(detailPane.locator('.fold')).toHaveText(['bashecho 0', 'bashecho 1', 'bashecho 2'])
  await expect(detailPane).toContainText(/bash.×10/)
  await expect(detailPane.getByRole('link', { name: 'Read all 20 messages' })).toBeVisible()
})

test('the preview truncates a long sequence of tool calls, so that the answer is visible', async ({
  home,
  openAtticPage,
}) => {
  const tools = Array.from({ length: 40 }, (_, index) => ({
    name: 'bash',
    args: { command: `echo ${index}` },
    result: '',
  }))
  await home.addSession('a', {
    prompt: null,
    build: (log) => log.appendTurn({ prompt: 'Go', steps: [{ tools }, { text: 'Finished' }] }),
  })
  const { page, detailPane } = await openAtticPage('/?session=a')
  await expect(detailPane.getByText('Finished')).toBeInViewport()
  await detailPane.getByRole('link', { name: 'More steps' }).click()
  await expect(page.locator('.target')).toContainText('echo 4')
})

test('a search shows a highlighted snippet that jumps to its message', async ({ home, openAtticPage }) => {
  await home.addSession('a', { title: 'Long', archived: true, prompt: null, build: appendTurns })
  const { page, searchBox, getRow } = await openAtticPage()
  await searchBox.fill('pelic 权')
  await page.getByRole('link', { name: '1 more match in All' }).click()
  await expect(getRow('Long').locator('mark')).toHaveText(['权', 'pelican'])
  await getRow('Long').getByRole('link').click()
  await expect(page.locator('.target')).toContainText('pelican')
  await expect(page.locator('.target')).toBeInViewport()
  expect(await page.locator('.entry').count()).toBeLessThan(40)
  await expect(page.locator('.outline [aria-current]')).toHaveText('Question 321')
})

test('the outline and each message’s link scroll to their message', async ({ home, openAtticPage }) => {
  await home.addSession('a', { title: 'Long', prompt: null, build: appendTurns })
  const { page } = await openAtticPage('/read?session=a')
  await page.locator('.outline').getByRole('link', { name: 'Question 15', exact: true }).click()
  await expect(page.locator('.target')).toContainText('Question 15')
  await expect(page.locator('.target')).toBeInViewport()
  const answer = page.locator('.entry', { hasText: 'Answer 15' })
  await answer.getByRole('link', { name: 'Link to this message' }).click()
  await page.reload()
  await expect(answer).toBeInViewport()
  await page.keyboard.press('End')
  await expect(page.getByText('Answer 399')).toBeInViewport()
})

test('an outline link focuses the transcript, and scrolls to its prompt on a second click', async ({
  home,
  openAtticPage,
}) => {
  await home.addSession('a', { prompt: null, build: appendTurns })
  const { page } = await openAtticPage('/read?session=a')
  const link = page.locator('.outline').getByRole('link', { name: 'Question 9', exact: true })
  await link.click()
  await expect(page.locator('.target')).toBeInViewport()
  await expect(page.locator('.transcript')).toBeFocused()
  await page.keyboard.press('Home')
  await expect(page.locator('.target')).not.toBeInViewport()
  await link.click()
  await expect(page.locator('.target')).toBeInViewport()
})

test('code is highlighted, context, reasoning and tool calls are collapsed, and a long output loads on request', async ({
  home,
  openAtticPage,
}) => {
  const tools = [{ name: 'bash', args: { command: 'make' }, result: `${'x '.repeat(10_000)}THE END`, error: true }]
  const parent = await home.addSession('a', {
    title: 'Parent',
    prompt: null,
    build: (log) =>
      log.appendTurn({
        context: 'Injected words',
        prompt: 'Go',
        steps: [{ reasoning: 'Private thought', tools }, { text: '```js\nconst a = 1\n```' }],
      }),
  })
  await home.addSession('b', { title: 'Offshoot', forkOf: parent.log })
  const { page } = await openAtticPage('/read?session=a')
  const transcript = page.getByRole('region', { name: 'Transcript' })
  await expect(transcript.locator('.hljs-keyword')).toHaveText('const')
  await expect(transcript).not.toContainText(/Injected words|Private thought/)
  for (const summary of await transcript.locator('summary').all()) await summary.click()
  await expect(transcript).toContainText(/Injected words.*Private thought.*Failed/s)
  await expect(transcript).not.toContainText('THE END')
  await transcript.getByRole('button', { name: /^Show all/ }).click()
  await expect(transcript).toContainText('THE END')
  await page.getByRole('link', { name: 'Offshoot' }).click()
  await expect(transcript).toContainText('Everything above came from')
})

test('nothing in a log can run or cause a request', async ({ home, openAtticPage }) => {
  const markup = '<img src="http://127.0.0.1:9/x" onerror="window.ran=1"><script>window.ran=1</script>'
  const answer = `${markup}\n\n![pixel](http://127.0.0.1:9/pixel.png) [run](javascript:window.ran=1) [inside](/settings)\n\n|a|\n|-:|\n|b|\n\n\`\`\`"><img src=x>\ncode\n\`\`\``
  await home.addSession('..', { title: markup, prompt: markup, answer, cwd: `/work/${markup.slice(0, 12)}` })
  const { page, titles, detailPane, searchBox, clickRowAction, dialog } = await openAtticPage()
  const requests = []
  page.on('request', (request) => request.url().includes(':9/') && requests.push(request.url()))
  await searchBox.fill('onerror')
  await expect(titles).toHaveText([markup])
  await titles.click()
  await expect(detailPane.locator('.markdown').last()).toContainText(markup)
  await expect(detailPane.locator('.markdown a[href]')).toHaveText(['pixel'])
  await clickRowAction(markup, 'Delete permanently…')
  await expect(dialog).toContainText(markup)
  expect([await page.locator('main img, dialog img').count(), await page.evaluate('window.ran'), requests]).toEqual([
    0,
    undefined,
    [],
  ])
})

test('a prompt is shown exactly as typed, in the preview and the reader', async ({ home, openAtticPage }) => {
  const prompt = `Fix __init__ and a*b*c in C:\\new\\_x\n\n[warn]: x\n    # indented  &amp; <b>\n${'w'.repeat(400)}`
  await home.addSession('a', { title: 'Alpha', prompt })
  const { page, goto } = await openAtticPage('/?session=a')
  const promptText = page.locator('.prompt-text')
  await expect.poll(() => promptText.innerText()).toBe(prompt)
  await goto('/read?session=a&q=indented&at=0')
  await expect.poll(() => promptText.innerText()).toBe(prompt)
  expect(await promptText.evaluate((element) => element.scrollWidth - element.clientWidth)).toBe(0)
  expect(await page.evaluate(`[...CSS.highlights.get('found')].map(String)`)).toEqual(['indented'])
})

test('a prompt that has a source names it as its author', async ({ home, openAtticPage }) => {
  await home.addSession('a', { title: 'Alpha', build: (log) => log.appendTurn({ prompt: 'Nightly report' }) })
  const { page, getRow } = await openAtticPage()
  await page.route('**/api/session/preview*', async (route) => {
    const { items } = await (await route.fetch()).json()
    const addSource = (item) => (item.text === 'Nightly report' ? { ...item, source: 'schedule' } : item)
    await route.fulfill({ json: { items: items.map(addSource) } })
  })
  await getRow('Alpha').click()
  await expect(page.locator('.prompt .speaker')).toHaveText(['You', 'schedule'])
})
