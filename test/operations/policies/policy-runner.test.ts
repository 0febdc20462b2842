import { appendFileSync } from 'node:fs'
import { afterEach, expect, test, vi } from 'vitest'
import { DEFAULT_SETTINGS } from '../../../server/model/policy.ts'
import { createHome, findFilesContaining, openApplication } from '../../support/application.ts'
import { appendEvents, DAY_MS } from '../../support/home.ts'

afterEach(() => void vi.useRealTimers())
const advanceClock = (ms: number) => vi.setSystemTime(Date.now() + ms)
const buildEnabledRule = (days = 30) => ({ enabled: true, days })

async function openWithPolicyHelpers(home, options = {}) {
  const api = await openApplication(home, options)
  const saveSettings = (settings: object) => api.sendJson('PUT', '/settings', { ...DEFAULT_SETTINGS, ...settings })
  const previewIds = async (policy: string, days = 30) =>
    (await api.get('/policies/preview', { policy, days })).items.map(({ id }) => id)
  async function mockDshState(changes: object) {
    const { dshMonitor, sessionCache } = api.application
    const dshState = { ...(await dshMonitor.refreshState()), ...changes }
    vi.spyOn(dshMonitor, 'refreshState').mockImplementation(async () => {
      sessionCache.setActivity(dshState.activity)
      dshMonitor.latestState = dshState
      return dshState
    })
  }
  return { ...api, saveSettings, previewIds, mockDshState, runPolicies: () => api.post('/policies/run') }
}

test('every policy is disabled by default, and settings persist across a restart', async () => {
  const home = createHome()
  await home.addSession('old', { idleDays: 999 })
  const firstApi = await openWithPolicyHelpers(home)
  const disabledRule = { enabled: false, days: 30 }
  const settings = { archive: disabledRule, trash: disabledRule, delete: disabledRule, intervalMinutes: 60, limit: 50 }
  expect(await firstApi.get('/settings')).toMatchObject({ settings, lastRun: null, nextRun: null })
  expect((await firstApi.runPolicies()).done).toEqual({ archive: 0, trash: 0, delete: 0 })
  const { commands: _, ...state } = await firstApi.saveSettings({ trash: buildEnabledRule(7) })
  await firstApi.close()
  expect(await (await openApplication(home)).get('/settings')).toMatchObject(state)
})

test.each([
  ['archive.days', 1, 3650, (days) => ({ archive: buildEnabledRule(days) })],
  ['delete.days', 1, 3650, (days) => ({ delete: { enabled: false, days } })],
  ['intervalMinutes', 15, 1440, (intervalMinutes) => ({ intervalMinutes })],
  ['limit', 1, 10_000, (limit) => ({ limit })],
])('%s must be an integer from %i to %i', async (name, minimum, maximum, buildSettings) => {
  const { saveSettings } = await openWithPolicyHelpers(createHome())
  for (const value of [minimum, maximum])
    expect((await saveSettings(buildSettings(value))).settings).toMatchObject(buildSettings(value))
  const message = `${name}: must be a whole number from ${minimum} to ${maximum}`
  for (const value of [minimum - 1, maximum + 1, minimum + 0.5, '30', null])
    await expect(saveSettings(buildSettings(value))).rejects.toMatchObject({ status: 400, message })
})

test.each([0, 'soon'])('a preview for %s days is refused with the same range message', async (days) => {
  await expect((await openWithPolicyHelpers(createHome())).previewIds('archive', days)).rejects.toThrow(
    'days: must be a whole number from 1 to 3650',
  )
})

test('enabling the delete policy or reducing its days requires the confirmation phrase', async () => {
  const { saveSettings } = await openWithPolicyHelpers(createHome())
  for (const confirm of [undefined, 'yes'])
    await expect(saveSettings({ delete: buildEnabledRule(), confirm })).rejects.toMatchObject({ code: 'not-confirmed' })
  await saveSettings({ delete: buildEnabledRule(), confirm: '自动删除' })
  await saveSettings({ delete: buildEnabledRule(31) })
  await expect(saveSettings({ delete: buildEnabledRule(30) })).rejects.toMatchObject({ code: 'not-confirmed' })
})

test('a run processes exactly the previewed sessions, and skips recent, protected and damaged families', async () => {
  const home = createHome()
  const addIdleSession = (id: string, options = {}) => home.addSession(id, { idleDays: 40, ...options })
  for (const id of ['due', 'open', 'running', 'migrating', 'scheduled', 'busy-child', 'flagged-child'])
    await addIdleSession(id)
  await addIdleSession('child', { subagentOf: 'due' })
  await addIdleSession('orphan', { subagentOf: 'gone' })
  await home.addSession('recent-child', { subagentOf: 'busy-child' })
  await home.addSession('recent', { idleDays: 29 })
  await addIdleSession('pinned', { pinned: true })
  await addIdleSession('blank', { prompt: null })
  await addIdleSession('newer', { version: 9 })
  for (const options of [{}, { subagentOf: 'flagged-child' }])
    appendFileSync((await addIdleSession(`torn-${options.subagentOf}`, options)).path, 'junk')
  home.writeFile('storages/schedule.json', { tables: { tasks: { task: { sessionId: 'scheduled' } } } })
  const { saveSettings, previewIds, runPolicies, listIds, get, mockDshState } = await openWithPolicyHelpers(home)
  await mockDshState({
    activity: new Map([
      ['open', 'open'],
      ['running', 'running'],
    ]),
    needsMigration: new Set(['migrating']),
  })

  expect(await previewIds('archive')).toEqual(['due'])
  await saveSettings({ archive: buildEnabledRule() })
  expect(await runPolicies()).toMatchObject({ done: { archive: 1 }, skipped: 0, failed: 0, left: 0 })
  expect(await listIds({ state: 'archived' })).toEqual(['child', 'due'])
  expect((await get('/history')).items).toMatchObject([{ by: 'policy', action: 'archive', counts: { done: 2 } }])
})

test('a session advances at most one stage per run: archive, trash, delete', async () => {
  const home = createHome()
  await home.addSession('a', { idleDays: 99, prompt: 'Quince' })
  await home.addSession('child', { subagentOf: 'a', idleDays: 99 })
  const { saveSettings, runPolicies, listIds } = await openWithPolicyHelpers(home)
  await saveSettings({
    archive: buildEnabledRule(),
    trash: buildEnabledRule(10),
    delete: buildEnabledRule(5),
    confirm: 'delete automatically',
  })
  const doneCounts = []
  for (const days of [0, 9, 1, 4, 1]) {
    advanceClock(days * DAY_MS + 1000)
    doneCounts.push(Object.values((await runPolicies()).done).join(''))
  }
  expect(doneCounts).toEqual(['100', '000', '010', '000', '001'])
  expect([await listIds(), await listIds({ state: 'trash' }), findFilesContaining(home, 'Quince')]).toEqual([
    [],
    [],
    [],
  ])
})

test('unarchive and untrash reset a session’s idle time', async () => {
  const home = createHome()
  for (const id of ['restored', 'put-back', 'in-dsh']) await home.addSession(id, { idleDays: 99, archived: true })
  const { runAction, previewIds } = await openWithPolicyHelpers(home)
  await runAction('unarchive', ['restored'])
  await runAction('trash', ['put-back'])
  await runAction('untrash', ['put-back'])
  const registry = home.readRegistry()
  home.writeFile('storages/workspace.json', { ...registry, global: { ...registry.global, archivedSessionIds: [] } })
  expect(await previewIds('archive')).toEqual([])
  advanceClock(31 * DAY_MS)
  expect(await previewIds('archive')).toHaveLength(3)
})

test('the trash policy selects only sessions with a known archive time', async () => {
  const home = createHome()
  for (const id of ['unknown', 'adopted']) await home.addSession(id, { idleDays: 99, archived: true })
  const usedSession = await home.addSession('used-since', { idleDays: 99, archived: true })
  await appendEvents(usedSession, (log) => log.appendTurn({ prompt: 'More', time: Date.now() - 50 * DAY_MS }))
  await home.addSession('seen', { idleDays: 99 })
  const ledgerEntry = { archivedAt: Date.now() - 60 * DAY_MS }
  home.writeFile('dsh-session-archive/archive-ledger.json', {
    version: 1,
    entries: { 'session-adopted': ledgerEntry, 'used-since': ledgerEntry },
  })
  const { previewIds } = await openWithPolicyHelpers(home)
  await home.registerSession('seen', { archived: true })
  expect(await previewIds('trash')).toEqual(['adopted'])
  advanceClock(3000 * DAY_MS)
  expect(await previewIds('trash')).toEqual(['adopted', 'seen'])
})

test('a run processes the oldest families up to the limit, and reports the remaining count', async () => {
  const home = createHome()
  for (const idleDays of [50, 90, 40, 70, 60]) await home.addSession(`idle-${idleDays}`, { idleDays })
  await home.addSession('child', { subagentOf: 'idle-90', idleDays: 90 })
  const { saveSettings, runPolicies, listIds, get } = await openWithPolicyHelpers(home)
  await saveSettings({ archive: buildEnabledRule(), limit: 2 })
  const lastRun = await runPolicies()
  expect(lastRun).toMatchObject({ done: { archive: 2 }, left: 3 })
  expect(await listIds({ state: 'archived' })).toEqual(['child', 'idle-70', 'idle-90'])
  expect(await get('/settings')).toMatchObject({ lastRun, nextRun: lastRun.time + 3_600_000 })
})

test('the server runs the policies when the interval has elapsed, and not before', async () => {
  const home = createHome()
  await home.addSession('old', { idleDays: 99 })
  const { saveSettings, application, listIds } = await openWithPolicyHelpers(home, { resident: true })
  const [dueCheckSpy, runSpy] = [
    vi.spyOn(application.policyRunner, 'runIfDue'),
    vi.spyOn(application.policyRunner, 'runPolicies'),
  ]
  await saveSettings({ archive: buildEnabledRule(), intervalMinutes: 15 })
  advanceClock(14 * 60_000)
  await expect.poll(() => dueCheckSpy.mock.calls.length, { timeout: 30_000 }).toBeGreaterThan(1)
  expect(runSpy).not.toHaveBeenCalled()
  advanceClock(60_000)
  await expect.poll(() => application.policyRunner.state.lastRun, { timeout: 30_000 }).not.toBeNull()
  expect([await listIds({ state: 'archived' }), runSpy.mock.calls.length]).toEqual([['old'], 1])
})

test('a run that a running DSH blocks reports the reason and adds no history entry', async () => {
  const home = createHome()
  await home.addSession('old', { idleDays: 99 })
  const { saveSettings, runPolicies, get, mockDshState } = await openWithPolicyHelpers(home)
  await saveSettings({ archive: buildEnabledRule() })
  await mockDshState({ status: 'running', access: { refusal: 'dsh-running' } })
  expect(await runPolicies()).toMatchObject({ done: { archive: 0 }, skipped: 1, reason: { code: 'dsh-running' } })
  expect((await get('/history')).total).toBe(0)
})

test.each([
  ['is unarchived', ({ runAction }) => runAction('unarchive', ['a'])],
  ['has its policy disabled', ({ saveSettings }) => saveSettings({})],
])('a session that %s during a run is not trashed', async (_, changeState) => {
  const home = createHome()
  await home.addSession('a')
  const api = await openWithPolicyHelpers(home)
  await api.runAction('archive', ['a'])
  await api.saveSettings({ trash: buildEnabledRule() })
  advanceClock(31 * DAY_MS)
  const dueFamilies = await api.application.policyRunner.findDue()
  expect(dueFamilies.taken).toHaveLength(1)
  vi.spyOn(api.application.policyRunner, 'findDue').mockImplementation(() => changeState(api).then(() => dueFamilies))
  await api.runPolicies()
  expect(await api.listIds()).toEqual(['a'])
})

test('a run that ends during a settings update does not overwrite the new settings', async () => {
  const home = createHome()
  const { saveSettings, application } = await openWithPolicyHelpers(home)
  await Promise.all([
    application.policyRunner.updateSettings({ ...DEFAULT_SETTINGS, limit: 7 }),
    application.policyRunner.runPolicies(),
  ])
  expect(home.readJson('attic/settings.json')).toMatchObject({ settings: { limit: 7 }, lastRun: { left: 0 } })
  expect((await saveSettings({})).lastRun).not.toBeNull()
})
