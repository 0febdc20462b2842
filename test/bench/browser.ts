/** The `browser` part. Durations are measured inside Chromium, up to the frame that renders the result. */
import { gzipSync } from 'node:zlib'
import { chromium } from '@playwright/test'
import { findChromium } from '../../e2e/support/browser.ts'
import { computeMedian, type HomeCopy, measureMedian } from './measure.ts'

/** Defines `waitForFrame` in the page, which resolves with the time of the first frame where `predicate` is true. */
const INIT_SCRIPT = `window.waitForFrame = (predicate) => new Promise((resolve) => {
  const poll = () => (predicate() ? resolve(performance.now()) : requestAnimationFrame(poll))
  poll()
})
window.firstRowsTime = waitForFrame(() => document.querySelector('.row-name'))`

export async function benchmarkBrowser(copy: HomeCopy) {
  const server = await copy.startServer()
  await server.get('/ready', { diagnosis: true })
  const browser = await chromium.launch({ executablePath: findChromium() })
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } })
  await page.addInitScript(INIT_SCRIPT)
  const scriptBodies = []
  page.on('response', (response) => response.url().endsWith('.js') && scriptBodies.push(response.body()))
  await page.goto(server.link)
  await page.evaluate('firstRowsTime')
  const scriptKilobytes = (await Promise.all(scriptBodies)).reduce((sum, body) => sum + gzipSync(body).length, 0) / 1000
  page.removeAllListeners('response')

  const navigationMs = await measureMedian(7, () =>
    page.goto(`${server.origin}/?state=all`).then(() => page.evaluate('firstRowsTime')),
  )
  const measureAction = (actionSource: string, conditionSource: string) =>
    page.evaluate(
      `{ const startTime = performance.now(); ${actionSource}; waitForFrame(() => ${conditionSource}).then((now) => now - startTime) }`,
    )
  const selectAllMs = await measureMedian(5, async () => {
    await page.reload()
    await page.evaluate('firstRowsTime')
    await page.waitForTimeout(300)
    return measureAction(
      `document.querySelector('.filter-bar > input').click()`,
      `document.querySelector('.selection-bar')`,
    )
  })
  await page.keyboard.press('Escape')

  const frameDurations = await page.evaluate(`(async () => {
    const times = []
    for (let frame = 0; frame < 300; frame++) {
      document.querySelector('.list').scrollTop += 40
      times.push(await new Promise(requestAnimationFrame))
    }
    return times.slice(1).map((time, frame) => time - times[frame]).sort((a, b) => a - b)
  })()`)

  const keystrokeDurations = []
  for (const query of ['function', 'error case', 'build']) {
    for (let length = 1; length <= query.length; length++) {
      const queryLiteral = JSON.stringify(query.slice(0, length))
      const inputSource = `const input = document.querySelector('[type=search]'); input.value = ${queryLiteral}; input.dispatchEvent(new InputEvent('input', { bubbles: true }))`
      keystrokeDurations.push(
        await measureAction(
          inputSource,
          `new URLSearchParams(location.search).get('q') === ${queryLiteral} && !document.querySelector('[aria-busy=true]')`,
        ),
      )
      await page.waitForTimeout(100)
    }
  }
  await browser.close()
  await server.stop()
  return {
    'Navigation to rows': navigationMs,
    'A keystroke to its results': computeMedian(keystrokeDurations),
    'The slowest keystroke': Math.max(...keystrokeDurations),
    'Select all': selectAllMs,
    'A frame while scrolling, 95th percentile': frameDurations[Math.floor(frameDurations.length * 0.95)],
    'First screen’s JavaScript, gzipped (kB)': scriptKilobytes,
  }
}
