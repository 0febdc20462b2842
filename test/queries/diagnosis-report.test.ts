import { appendFileSync, rmSync, symlinkSync } from 'node:fs'
import { expect, test } from 'vitest'
import { createHome, listIssueCodes } from '../support/application.ts'
import {
  ALL_RELEASES,
  appendIgnorableEvent,
  appendUnansweredCall,
  appendUnknownEvent,
  LATER_RELEASES,
  openDiagnosedApplication,
} from '../support/diagnosis.ts'
import { writeDatabase } from '../support/sqlite.ts'
import { createLog } from '../support/sqlite-fixture.ts'
import { extractContent } from '../support/zip.ts'

const listGroups = (groups) => groups.map(({ id, sessions }) => [id, sessions.map((session) => session.id)])

test('a refusal by the home’s release is a problem, and one by a later release is only reported', async () => {
  const home = createHome()
  await home.addSession('good')
  await home.addSession('old', { build: appendUnknownEvent, idleDays: 2 })
  await home.addSession('new', { build: appendUnknownEvent, title: 'Notes' })
  await home.addSession('call', { build: appendUnansweredCall })
  await home.addSession('later', { build: appendIgnorableEvent })
  await home.addSession('child', { subagentOf: 'good' })
  await home.addSession('trashed', { build: appendUnknownEvent })
  const { get, findRow, listIds, runAction } = await openDiagnosedApplication(home)
  await runAction('trash', ['trashed'])

  expect(await listIds({ problems: true })).toEqual(['call', 'new', 'old'])
  expect(await findRow('good')).toMatchObject({ refusedBy: [], issues: [] })
  expect(await findRow('later')).toMatchObject({ refusedBy: LATER_RELEASES, issues: [] })
  expect(await findRow('new')).toMatchObject({
    refusedBy: ALL_RELEASES,
    issues: [{ code: 'refused', message: expect.stringContaining('notes/added') }],
  })
  const { findings, diagnosis } = await get('/health')
  expect(findings).toEqual([])
  expect(diagnosis).toMatchObject({ diagnosing: false, checkedCount: 6, pendingCount: 0, unchecked: [] })
  expect(listGroups(diagnosis.refused)).toEqual([
    ['unknown-event:type:notes/added', ['new', 'old']],
    ['tool-call', ['call']],
  ])
  expect(diagnosis.refused[0].sessions[0]).toMatchObject({ title: 'Notes', count: 1, waitsForUpgrade: false })
  const findLaterGroup = (groupId: string) => diagnosis.beforeUpgrade.find(({ id }) => id === groupId)
  expect(findLaterGroup('descriptor').sessions).toMatchObject([{ id: 'child', waitsForUpgrade: true }])
  expect(findLaterGroup('unknown-event:type:meter/sample').sessions).toMatchObject([
    { id: 'later', waitsForUpgrade: false },
  ])
})

test('a fault that an issue already states is not stated again, and another one is', async () => {
  const home = createHome()
  appendFileSync((await home.addSession('torn')).path, Buffer.alloc(64))
  const addGap = (log) => appendUnknownEvent(log).appendEvent('turn/start', { turn: 2 }, { seq: 99 })
  await home.addSession('both', { build: addGap })
  const { findRow, getReport } = await openDiagnosedApplication(home)
  expect(await findRow('torn')).toMatchObject({
    refusedBy: expect.arrayContaining(['0.1.0']),
    issues: [{ code: 'torn' }],
  })
  expect((await findRow('both')).issues).toMatchObject([
    { code: 'sequence' },
    { code: 'refused', message: expect.stringContaining('notes/added') },
  ])
  expect(listGroups((await getReport()).refused)).toContainEqual(['framing', ['torn']])
})

test('a migration that dropped every message is a problem, and the session is not blank', async () => {
  const home = createHome()
  const addBadRow = (log) => log.lines.unshift('not json')
  await home.addSession('a', { build: addBadRow })
  await home.addSession('a', { version: 3, prompt: null })
  const { findRow, getReport } = await openDiagnosedApplication(home)
  const row = await findRow('a')
  expect([listIssueCodes(row), row.blank]).toEqual([['loses-messages'], false])
  expect(listGroups((await getReport()).refused)).toEqual([['lost-messages', ['a']]])
})

test('a log that cannot be checked is listed with its cause, and a record without a log is not', async () => {
  const home = createHome()
  await home.addSession('newer', { version: 5 })
  const { path } = await home.addSession('link')
  rmSync(path)
  symlinkSync(home.writeFile('outside', ''), path)
  rmSync((await home.addSession('missing')).directory, { recursive: true })
  await writeDatabase(home.home, 'segments', [createLog('row')])
  const { get, getReport, diagnosedIds, isDiagnosing } = await openDiagnosedApplication(home)
  const { unchecked, checkedCount, pendingCount } = await getReport()
  expect(Object.fromEntries(unchecked.map(({ id, cause }) => [id, cause.code]))).toEqual({
    newer: 'diagnosis.newer-format',
    link: 'diagnosis.unreadable',
    row: 'diagnosis.database',
  })
  expect([checkedCount, pendingCount, diagnosedIds, await isDiagnosing()]).toEqual([0, 0, [], false])
  expect((await get('/session', { id: 'row' })).diagnosis.unchecked).toEqual({ code: 'diagnosis.database' })
})

test('a refusal changes neither the policies nor an export', async () => {
  const home = createHome()
  await home.addSession('a', { build: appendUnknownEvent, idleDays: 40 })
  const { get, findRow, downloadExport } = await openDiagnosedApplication(home)
  expect(listIssueCodes(await findRow('a'))).toEqual(['refused'])
  expect((await get('/policies/preview', { policy: 'archive', days: 30 })).items).toMatchObject([{ id: 'a' }])
  expect(Object.keys(extractContent(await downloadExport(['a'], 'zip')))).toEqual(['session.jsonl'])
})
