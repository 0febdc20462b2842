import { linkSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { createHome, openApplication } from '../support/application.ts'
import { DAY_MS } from '../support/home.ts'

test('totals are consistent, and each bar and suggestion selects exactly its sessions', async () => {
  const home = createHome()
  await home.addSession('new', { answer: Array.from({ length: 2000 }, (_, index) => index ** 3).join() })
  await home.addSession('child', { subagentOf: 'new', idleDays: 40 })
  await home.addSession('old', { idleDays: 400, archived: true, cwd: home.createDirectory('other') })
  await home.addSession('blank', { prompt: null, idleDays: 7 })
  await home.addSession('pinned-blank', { prompt: null, pinned: true })
  await home.addSession('orphan', { subagentOf: 'gone', idleDays: 100 })
  await home.addSession('trashed')
  const superseded = await home.addSession('migrated')
  await home.addSession('migrated', { version: 4 })
  home.writeFile('dsh-session-archive/archive-ledger.json', {
    version: 1,
    entries: { old: { archivedAt: Date.now() - 91 * DAY_MS } },
  })
  linkSync(home.writeFile('attachments/v1/file-objects/ab/abc', '12345'), join(home.home.attachments, 'second-name'))
  home.writeFile('cache/attachments/x', '123')
  const { get, runAction, listSessions, createPlan } = await openApplication(home)
  await runAction('trash', ['trashed'])

  const report = await get('/storage')
  const sumBy = (rows, getValue) => rows.reduce((total, row) => total + getValue(row), 0)
  const getUsedBytes = ({ active, archived }) => active + archived
  const totalBytes = sumBy(await listSessions(), ({ bytes }) => bytes)
  expect([getUsedBytes(report.total), sumBy(report.projects, getUsedBytes), sumBy(report.ages, getUsedBytes)]).toEqual([
    totalBytes,
    totalBytes,
    totalBytes,
  ])
  expect(report.ages.map(({ count }) => count)).toEqual([3, 1, 0, 1, 1])
  const bars = [
    ...report.ages.map((bar) => [bar, { idle: bar.idle, idleUnder: bar.idleUnder ?? '' }]),
    ...report.projects.map((bar) => [bar, { project: bar.id }]),
  ]
  for (const [bar, filter] of bars) {
    const rows = await listSessions({ ...filter, fold: true })
    expect([rows.length, sumBy(rows, ({ familyBytes }) => familyBytes)]).toEqual([bar.count, getUsedBytes(bar)])
  }
  expect(report.largest[0].id).toBe('new')
  expect(report.other).toMatchObject({ superseded: statSync(superseded.path).size, attachments: 5, caches: 3 })
  expect(report.suggestions.map(({ code, request }) => [code, request.action, request.ids])).toEqual([
    ['blank', 'trash', ['blank']],
    ['orphans', 'trash', ['orphan']],
    ['long-archived', 'trash', ['old']],
    ['trash', 'delete', ['trashed']],
  ])
  for (const { request, bytes } of report.suggestions)
    expect(await createPlan(request.action, request.ids, request)).toMatchObject({ bytes, skipped: [] })
})

test('no subagent is reported as an orphan while a store cannot be read', async () => {
  const home = createHome()
  await home.addSession('child', { subagentOf: 'elsewhere' })
  home.writeFile('sessions/sessions.sqlite', 'not a database')
  expect((await (await openApplication(home)).get('/storage')).suggestions).toEqual([])
})

test('sessions archived at an unknown time are suggested after 90 idle days', async () => {
  const home = createHome()
  await home.addSession('idle', { archived: true, idleDays: 91 })
  await home.addSession('recent', { archived: true, idleDays: 89 })
  await home.addSession('just-archived', { idleDays: 91 })
  const { get, runAction } = await openApplication(home)
  await runAction('archive', ['just-archived'])
  expect((await get('/storage')).suggestions).toMatchObject([{ code: 'archived-idle', request: { ids: ['idle'] } }])
})
