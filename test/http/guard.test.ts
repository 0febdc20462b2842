import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { createHome, HOST, openApplication, TOKEN } from '../support/application.ts'

test.each([
  [200, {}],
  [200, { remoteAddress: '::1' }],
  [200, { remoteAddress: '::ffff:127.0.0.1' }],
  [200, { headers: { host: 'localhost:3180' } }],
  [200, { headers: { origin: `http://${HOST}`, 'sec-fetch-site': 'same-origin' } }],
  [200, { headers: { 'x-forwarded-for': '203.0.113.9', 'x-forwarded-host': 'example.test' } }],
  [403, { remoteAddress: '203.0.113.9', headers: { 'x-forwarded-for': '127.0.0.1' } }],
  [403, { headers: { host: 'example.test:3180', 'x-forwarded-host': HOST } }],
  [403, { headers: { host: '127.0.0.1.example.test' } }],
  [403, { headers: { host: 'localhost:3180@example.test' } }],
  [403, { headers: { origin: 'http://127.0.0.1:3080' } }],
  [403, { headers: { origin: 'http://localhost:3180' } }],
  [403, { headers: { origin: `https://${HOST}` } }],
  [403, { headers: { origin: 'null' } }],
  [403, { headers: { 'sec-fetch-site': 'same-site' } }],
  [401, { headers: { authorization: '' } }],
  [401, { headers: { authorization: `Bearer ${TOKEN}x` } }],
  [401, { headers: { authorization: TOKEN } }],
  [401, { headers: { authorization: '', cookie: `token=${TOKEN}` } }],
])('the API responds with %i to %j', async (expectedStatus, init) => {
  const response = await (await openApplication(createHome())).request('/api/sessions', init)
  expect(response.status).toBe(expectedStatus)
  if (expectedStatus !== 200)
    expect(await response.json()).toEqual({
      error: { code: expect.any(String), message: expect.any(String), messageCode: expect.any(String) },
    })
})

test('the page needs no token, has one canonical origin and a strict CSP, and sets no cookie', async () => {
  const home = createHome()
  writeFileSync(join(home.createDirectory('page'), 'index.html'), 'shell')
  const { request } = await openApplication(home)
  for (const path of ['/', '/health']) {
    const response = await request(path, { headers: { authorization: '' } })
    expect([await response.text(), response.headers.get('set-cookie')]).toEqual(['shell', null])
    expect(response.headers.get('content-security-policy')).toMatch(/^default-src 'none'(?!.*unsafe)/)
  }
  const redirect = await request('/storage?a=1', { headers: { host: 'localhost:3180' } })
  expect(redirect.headers.get('location')).toBe(`http://${HOST}/storage?a=1`)
  expect((await request('/', { headers: { host: 'example.test' } })).status).toBe(403)
  expect((await request('/assets/..%2Findex.html')).status).toBe(404)
})

test('invalid input gets an error that names the parameter', async () => {
  const { get, post, request } = await openApplication(createHome())
  expect((await get('/sessions', { state: '', q: '', sort: '', offset: '', limit: 1000 })).total).toBe(0)
  for (const query of [
    { limit: 1001 },
    { offset: -1 },
    { state: 'gone' },
    { sort: 'x' },
    { idle: 'soon' },
    { q: 'x'.repeat(501) },
  ]) {
    await expect(get('/sessions', query)).rejects.toMatchObject({
      status: 400,
      message: expect.stringContaining(Object.keys(query)[0]),
    })
  }
  await expect(post('/plans', { action: 'burn', ids: [] })).rejects.toMatchObject({
    status: 400,
    message: expect.stringContaining('action'),
  })
  await expect(post('/plans', { action: 'delete', ids: ['a'], by: 'agent' })).rejects.toMatchObject({ status: 403 })
  await expect(post('/plans/unknown/apply')).rejects.toMatchObject({ status: 404, code: 'no-plan' })
  await expect(get('/sessions/unknown/messages')).rejects.toMatchObject({ status: 404 })
  await expect(get('/nothing')).rejects.toMatchObject({ status: 404 })
  await expect(get('/image', { id: 'sha256:../../x', type: 'image/png' })).rejects.toMatchObject({ status: 404 })
  await expect(get('/image', { id: `sha256:${'0'.repeat(64)}`, type: 'image/svg+xml' })).rejects.toMatchObject({
    status: 400,
  })
  expect((await request('/api/plans', { method: 'POST', body: '{' })).status).toBe(400)
  expect((await request('/api/plans', { method: 'POST', body: Buffer.alloc(2 ** 24 + 1) })).status).toBe(413)
})

test('the event stream opens with the status, and then reports progress and changes', async () => {
  const home = createHome()
  await home.addSession('a')
  const { request, runAction } = await openApplication(home)
  const reader = (await request('/api/events')).body.pipeThrough(new TextDecoderStream()).getReader()
  expect((await reader.read()).value).toContain('"dsh":"stopped"')
  await runAction('archive', ['a'])
  let text = ''
  while (!text.includes('event: change')) text += (await reader.read()).value
  expect(text).toContain('"done":1,"total":1,"results":[{"id":"a","outcome":"done"}]')
  await reader.cancel()
})
