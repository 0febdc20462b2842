import { appendFileSync, rmSync } from 'node:fs'
import { dirname } from 'node:path'
import { expect, test } from 'vitest'
import { createHome, openApplication } from '../../support/application.ts'

test.each(['trash', 'delete'])('a schedule protects its session from %s until it has ended', async (action) => {
  const home = createHome()
  const statuses = ['active', 'paused', 'unknown-status', 'inactive', 'ended']
  for (const id of statuses) await home.addSession(id)
  const tasks = Object.fromEntries(statuses.map((status) => [status, { target: { sessionId: status }, status }]))
  home.writeFile('storages/schedule.json', { tables: { tasks } })
  expect(await (await openApplication(home)).runAction(action, statuses)).toEqual({
    active: 'scheduled',
    paused: 'scheduled',
    'unknown-status': 'scheduled',
    inactive: 'done',
    ended: 'done',
  })
})

test('a schedule file with no table of tasks protects every session that it names', async () => {
  const home = createHome()
  for (const id of ['a', 'b']) await home.addSession(id)
  home.writeFile('storages/schedule.json', { tables: { automations: { 1: { target: { sessionId: 'a' } } } } })
  expect(await (await openApplication(home)).runAction('trash', ['a', 'b'])).toEqual({ a: 'scheduled', b: 'done' })
})

test('nothing is changed while the schedule file cannot be read, and changes resume once it can', async () => {
  const home = createHome()
  await home.addSession('a')
  appendFileSync((await home.addSession('torn')).path, Buffer.alloc(64))
  // A directory fails to read for every user, including root.
  const path = dirname(home.writeFile('storages/schedule.json/entry', ''))
  const { runAction, createPlan, get, post } = await openApplication(home)
  for (const action of ['archive', 'trash', 'delete'])
    expect((await createPlan(action, ['a'])).skipped).toMatchObject([{ code: 'schedules-unreadable', detail: path }])
  const [finding] = (await get('/health')).findings
  expect((await post('/health/plans', { finding: finding.id })).skipped).toMatchObject([
    { code: 'schedules-unreadable' },
  ])
  expect((await get('/status')).notices).toMatchObject([{ code: 'schedules-unreadable', detail: path }])
  rmSync(path, { recursive: true })
  expect(await runAction('trash', ['a'])).toEqual({ a: 'done' })
})
