import { mkdirSync, renameSync, rmSync } from 'node:fs'
import { expect, test } from 'vitest'
import { buildCacheRecord, createHome, openApplication, writeProjectionCache } from '../../support/application.ts'

/** Replaces `sessions/` with an empty mount point. Returns a function that restores the original directory. */
function unmountSessions({ home: { sessions } }) {
  renameSync(sessions, `${sessions}-volume`)
  mkdirSync(`${sessions}/lost+found`, { recursive: true })
  return () => {
    rmSync(sessions, { recursive: true })
    renameSync(`${sessions}-volume`, sessions)
  }
}

async function openUnmounted() {
  const home = createHome()
  for (const id of ['a', 'b', 'trashed']) await home.addSession(id, { archived: id === 'a' })
  const api = await openApplication(home)
  await api.runAction('trash', ['trashed'])
  const remountSessions = unmountSessions(home)
  await api.syncCatalog()
  return { home, remountSessions, ...api }
}

test('an empty sessions root is reported as unmounted, and operations are refused until it is remounted', async () => {
  const { home, remountSessions, get, listIds, runAction, syncCatalog } = await openUnmounted()
  const before = home.readRegistry()
  expect((await get('/status')).notices).toEqual([
    { code: 'store-unmounted', detail: home.home.sessions, params: { path: home.home.sessions } },
  ])
  expect((await get('/health')).findings).toMatchObject([{ code: 'store-unmounted', details: ['b', 'a'] }])
  expect([await listIds(), await runAction('delete', ['a']), await runAction('untrash', ['trashed'])]).toEqual([
    [],
    { a: 'store-unavailable' },
    { trashed: 'store-unmounted' },
  ])
  remountSessions()
  await syncCatalog()
  expect([(await get('/status')).notices, await listIds(), home.readRegistry()]).toEqual([[], ['a', 'b'], before])
})

test('clearing the records of an unmounted store requires the confirmation phrase', async () => {
  const { home, get, post, runAction } = await openUnmounted()
  const { id } = await post('/health/plans', { finding: 'store-unmounted' })
  await expect(post(`/plans/${id}/apply`)).rejects.toMatchObject({ code: 'not-confirmed' })
  await post(`/plans/${id}/apply`, { confirm: 'The logs are gone' })
  expect([home.readRegistry().global.archivedSessionIds, (await get('/status')).notices]).toEqual([[], []])
  expect(await runAction('untrash', ['trashed'])).toEqual({ trashed: 'done' })
})

test('a plan to clear dead records clears nothing once the store may be unmounted', async () => {
  const home = createHome()
  await home.addSession('a')
  await home.registerSession('dead')
  const { post, applyPlan } = await openApplication(home)
  const plan = await post('/health/plans', { finding: 'dead-records' })
  const before = home.readRegistry()
  unmountSessions(home)
  expect([await applyPlan(plan), home.readRegistry()]).toEqual([{ 'clear-records': 'changed' }, before])
})

test('a root that dsh-attic emptied is not reported as unmounted, even after a restart', async () => {
  const home = createHome()
  await home.addSession('last')
  await home.registerSession('never-written')
  const firstApi = await openApplication(home)
  await firstApi.runAction('trash', ['last'])
  await firstApi.close()
  const { get, runAction, syncCatalog } = await openApplication(home)
  expect([(await get('/status')).notices, await runAction('untrash', ['last'])]).toEqual([[], { last: 'done' }])
  unmountSessions(home)
  await syncCatalog()
  expect((await get('/status')).notices).toMatchObject([{ code: 'store-unmounted' }])
})

test('a new session in the mount point does not remove the confirmation requirement, and a remount does', async () => {
  const { home, remountSessions, get, post, syncCatalog } = await openUnmounted()
  await get('/status')
  await home.addSession('new')
  await syncCatalog()
  expect((await post('/health/plans', { finding: 'store-unmounted' })).confirm).toBe('the logs are gone')
  remountSessions()
  await syncCatalog()
  expect((await get('/health')).findings).toMatchObject([{ code: 'dead-records', details: ['new'] }])
})

test('a root that dsh-attic emptied is reported as unmounted if DSH has since cached a new session’s title', async () => {
  const home = createHome()
  await home.addSession('last')
  const firstApi = await openApplication(home)
  await firstApi.runAction('delete', ['last'])
  await firstApi.close()
  writeProjectionCache(home, { later: buildCacheRecord('Later', Date.now() + 1) })
  expect((await (await openApplication(home)).get('/status')).notices).toMatchObject([{ code: 'store-unmounted' }])
})
