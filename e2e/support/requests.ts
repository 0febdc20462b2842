import type { Page } from '@playwright/test'

/** Holds the first `method` request to `url` until `release` is called. `arrived` resolves once it is held. */
export async function holdRequest(page: Page, method: string, url: string) {
  const [arrival, gate] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()]
  let isFirst = true
  await page.route(url, async (route) => {
    if (route.request().method() === method && isFirst) {
      isFirst = false
      arrival.resolve()
      await gate.promise
    }
    await route.fallback()
  })
  return { arrived: arrival.promise, release: () => gate.resolve() }
}

/** Returns a live array of the URLs of the page's `method` requests that match `pattern`. */
export function recordRequests(page: Page, method: string, pattern: RegExp): string[] {
  const urls: string[] = []
  page.on(
    'request',
    (request) => request.method() === method && pattern.test(request.url()) && urls.push(request.url()),
  )
  return urls
}
