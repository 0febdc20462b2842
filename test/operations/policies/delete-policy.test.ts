import { mkdirSync, renameSync } from 'node:fs'
import { join, relative } from 'node:path'
import { afterEach, expect, test, vi } from 'vitest'
import { DEFAULT_SETTINGS } from '../../../server/model/policy.ts'
import { buildCacheRecord, createHome, findFilesContaining, openApplication } from '../../support/application.ts'
import { appendEvents, DAY_MS } from '../../support/home.ts'
import { runAtticCommand } from '../../support/server.ts'

const HOUR_MS = DAY_MS / 24
afterEach(() => void vi.useRealTimers())
const advanceClock = (ms: number) => vi.setSystemTime(Date.now() + ms)

async function openWithPolicy(home) {
  const api = await openApplication(home)
  const setDeleteRule = (rule) =>
    api.sendJson('PUT', '/settings', { ...DEFAULT_SETTINGS, delete: rule, confirm: 'delete automatically' })
  await setDeleteRule({ enabled: true, days: 30 })
  /** Simulates one tick of the server's timer. Returns the result of the run that it starts, if any. */
  async function tickTimer() {
    const runSpy = vi.spyOn(api.application.policyRunner, 'runPolicies').mockClear()
    api.application.policyRunner.runIfDue()
    return runSpy.mock.results[0]?.value
  }
  return {
    ...api,
    setDeleteRule,
    tickTimer,
    runUnattended: () => api.post('/policies/run?unattended=true'),
    getTrashIds: () => api.listIds({ state: 'trash' }),
    getDeleteAfter: async (id: string) => (await api.findRow(id, { state: 'trash' })).deleteAfter,
  }
}

async function openWithTrashedFamily() {
  const home = createHome()
  await home.addSession('a')
  await home.addSession('child', { subagentOf: 'a' })
  const api = await openWithPolicy(home)
  await api.runAction('trash', ['a'])
  return { home, ...api }
}

test('an unattended run deletes only sessions announced at least a day earlier, and rows report deleteAfter', async () => {
  const { home, tickTimer, getDeleteAfter, close } = await openWithTrashedFamily()
  advanceClock(40 * DAY_MS)
  expect(await tickTimer()).toMatchObject({ done: { delete: 0 }, announced: 1 })
  expect([await getDeleteAfter('a'), await getDeleteAfter('child')]).toEqual([Date.now() + DAY_MS, Date.now() + DAY_MS])
  await close()

  const { runUnattended, getTrashIds } = await openWithPolicy(home)
  advanceClock(DAY_MS - 1)
  expect(await runUnattended()).toMatchObject({ done: { delete: 0 }, announced: 1 })
  advanceClock(1)
  expect(await runUnattended()).toMatchObject({ done: { delete: 1 }, announced: 0 })
  expect(await getTrashIds()).toEqual([])
})

test('a temporary clock skew of +1 year deletes nothing, and policies continue to run', async () => {
  const { tickTimer, getTrashIds, getDeleteAfter, get } = await openWithTrashedFamily()
  for (let iteration = 0; iteration < 2; iteration++) {
    advanceClock(365 * DAY_MS)
    expect(await tickTimer()).toMatchObject({ done: { delete: 0 } })
    advanceClock(-365 * DAY_MS)
    expect(await tickTimer()).toBeUndefined()
    expect((await get('/settings')).nextRun).toBe(Date.now() + HOUR_MS)
    advanceClock(2 * DAY_MS)
    expect(await tickTimer()).toMatchObject({ done: { delete: 0 }, announced: 0 })
  }
  expect([await getTrashIds(), await getDeleteAfter('a')]).toEqual([['a', 'child'], null])
})

test('a trash time in the future is replaced by the time at which it was first observed', async () => {
  const home = createHome()
  await home.addSession('a')
  const { runAction, post } = await openWithPolicy(home)
  advanceClock(365 * DAY_MS)
  await runAction('trash', ['a'])
  advanceClock(-365 * DAY_MS)
  const deletedCounts = []
  for (const days of [0, 29, 1]) {
    advanceClock(days * DAY_MS)
    deletedCounts.push((await post('/policies/run')).done.delete)
  }
  expect(deletedCounts).toEqual([0, 0, 1])
})

test('a temporary clock skew of -1 year makes no session due after the clock is corrected', async () => {
  const { runUnattended, post } = await openWithTrashedFamily()
  advanceClock(-365 * DAY_MS)
  await runUnattended()
  advanceClock(365 * DAY_MS)
  expect((await post('/policies/run')).done.delete).toBe(0)
})

test.each([
  ['the policy is disabled', ({ setDeleteRule }) => setDeleteRule({ enabled: false, days: 30 })],
  ['the policy’s days are increased', ({ setDeleteRule }) => setDeleteRule({ enabled: true, days: 90 })],
  [
    'the session is untrashed and trashed again',
    ({ runAction }) => runAction('untrash', ['a']).then(() => runAction('trash', ['a'])),
  ],
])('an announced deletion is cancelled when %s', async (_name, changeState) => {
  const api = await openWithTrashedFamily()
  advanceClock(40 * DAY_MS)
  await api.runUnattended()
  await changeState(api)
  expect(await api.getDeleteAfter('a')).toBeNull()
})

test('tidy is unattended, so on a 40-day-old copy of the home it announces and does not delete', async () => {
  vi.setSystemTime(Date.now() - 40 * DAY_MS)
  const { home, close } = await openWithTrashedFamily()
  await close()
  vi.useRealTimers()
  const runTidy = async (...args) => (await runAtticCommand(['tidy', ...args, '--home', home.home.root])).stdout
  expect(await runTidy('--dry-run')).toContain('Would announce the deletion of a')
  expect(await runTidy()).toMatch(/deleted 0\..*Due for deletion: 1\./s)
  expect(await (await openApplication(home)).listIds({ state: 'trash' })).toEqual(['a', 'child'])
})

test('the delete policy also deletes blank sessions, orphans and separately trashed subagents', async () => {
  const home = createHome()
  await home.addSession('blank', { prompt: null })
  await home.addSession('orphan', { subagentOf: 'gone' })
  await home.addSession('parent')
  await home.addSession('subagent', { subagentOf: 'parent' })
  const { runAction, post, getTrashIds, listIds } = await openWithPolicy(home)
  await runAction('trash', ['blank', 'orphan', 'subagent'])
  advanceClock(31 * DAY_MS)
  expect((await post('/policies/run')).done.delete).toBe(3)
  expect([await getTrashIds(), await listIds()]).toEqual([[], ['parent']])
})

test('a valid log that a fix set aside is never deleted, even after its undo is discarded', async () => {
  const home = createHome()
  const { directory } = await home.addSession('misplaced')
  mkdirSync(join(home.home.sessions, '--elsewhere--'))
  renameSync(directory, join(home.home.sessions, '--elsewhere--', 'misplaced'))
  // With its directory occupied, the fix sets the log aside instead of moving it.
  home.writeFile(relative(home.home.root, join(directory, 'other-file')), '')
  const firstApi = await openWithPolicy(home)
  const plan = await firstApi.post('/health/plans', { finding: (await firstApi.get('/health')).findings[0].id })
  await firstApi.applyPlan(plan)
  await firstApi.sendJson('DELETE', `/repairs/${plan.id}`)
  await firstApi.close()

  advanceClock(400 * DAY_MS)
  const { post, listSessions } = await openWithPolicy(home)
  expect((await post('/policies/run')).done.delete).toBe(0)
  expect(await listSessions({ state: 'trash' })).toMatchObject([{ id: 'misplaced', setAside: true, deleteAfter: null }])
})

test('a policy never deletes a damaged file that a fix kept', async () => {
  const home = createHome()
  for (const id of ['named', 'unnamed']) await home.addSession(id)
  home.writeFile('storages/session_projcache.json', JSON.stringify({ named: buildCacheRecord('Quince') }).slice(0, -2))
  const { runAction, post, applyPlan, get, getTrashIds } = await openWithPolicy(home)
  await applyPlan(await post('/health/plans', { finding: 'cache' }))
  await runAction('trash', ['named', 'unnamed'])
  advanceClock(31 * DAY_MS)
  await post('/policies/run')
  expect([await getTrashIds(), findFilesContaining(home, 'Quince').length]).toEqual([['named'], 1])
  expect((await get('/history')).items[0].results).toMatchObject([{ id: 'unnamed', code: 'text-may-remain' }])
})

test('a subagent’s trash time in the future does not mask its parent’s more recent trash time', async () => {
  const home = createHome()
  await home.addSession('parent')
  await home.addSession('child', { subagentOf: 'parent' })
  const { runAction, post } = await openWithPolicy(home)
  advanceClock(365 * DAY_MS)
  await runAction('trash', ['child'])
  advanceClock(-365 * DAY_MS)
  await post('/policies/run')
  advanceClock(29 * DAY_MS)
  await runAction('trash', ['parent'])
  advanceClock(2 * DAY_MS)
  expect((await post('/policies/run')).done.delete).toBe(0)
})

test('a creation time in the future does not mask recent turns', async () => {
  const home = createHome()
  const session = await home.addSession('a', { idleDays: -365 })
  const { get, syncCatalog } = await openApplication(home)
  const previewArchive = async () => (await get('/policies/preview', { policy: 'archive', days: 30 })).items
  await previewArchive()
  advanceClock(31 * DAY_MS)
  await appendEvents(session, (log) => log.appendTurn({ prompt: 'Today', time: Date.now() }))
  await syncCatalog()
  expect(await previewArchive()).toEqual([])
})

test('a run with the clock set back does not shorten the one-day grace period', async () => {
  const { runUnattended } = await openWithTrashedFamily()
  advanceClock(40 * DAY_MS)
  for (const days of [0, -2, 2]) {
    advanceClock(days * DAY_MS)
    expect(await runUnattended()).toMatchObject({ done: { delete: 0 }, announced: 1 })
  }
})

test('set-aside feedback that mentions a previously deleted session survives later deletes and a restart', async () => {
  const home = createHome()
  for (const id of ['earlier', 'kept', 'by-policy', 'by-user']) await home.addSession(id)
  home.writeFile('storages/message_feedback.json', '{"tables":{"sessions":{"earlier":{},"kept":{"note":"Quince')
  const { runAction, post, applyPlan, close } = await openWithPolicy(home)
  await runAction('delete', ['earlier'])
  await applyPlan(await post('/health/plans', { finding: 'feedback' }))
  await runAction('trash', ['by-policy'])
  advanceClock(31 * DAY_MS)
  expect((await post('/policies/run')).done.delete).toBe(1)
  await runAction('delete', ['by-user'])
  await close().then(() => openApplication(home))
  expect(findFilesContaining(home, 'Quince')).toHaveLength(1)
})
