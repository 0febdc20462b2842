/** The archive has a session that the home has too. */
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import type { LogBuilder } from '../../../server/demo/log-builder.ts'
import { createHome, findFilesContaining, openApplication } from '../../support/application.ts'
import { createLogZip, downloadBackup, importArchive } from '../../support/backup.ts'
import { readEventsWithDsh } from '../../support/dsh-libraries.ts'
import { appendEvents } from '../../support/home.ts'
import { writeAttachment } from '../../support/zip.ts'

type Build = (log: LogBuilder) => unknown
const createTurn = (prompt: string) => (log: LogBuilder) => log.appendTurn({ prompt, steps: [{ text: 'Yes' }] })
const appendNothing = () => {}
/** What DSH 0.1.0 appends when it opens a session. */
function openSession(log: LogBuilder) {
  log.appendEvent('session/end-seed', {})
  log.appendEvent('permission/preset', { preset: 'workspace-write' })
  log.appendEvent('sandbox/mode', { mode: 'workspace-write' })
  log.appendEvent('approval/policy', { policy: 'ask' })
}
/** Longer than a frame, and so than one chunk of the comparison. */
const appendLongTurn = createTurn('Long '.repeat(60_000))

/** Adds to `home` the session that `createLogZip` makes, in the home's own directory. */
const addHomeCopy = (home, id: string, build: Build, options = {}) =>
  home.addSession(id, { createdAt: 1, answer: 'Yes', title: `Title ${id}`, build, ...options })

test('each relation between the two logs is named, and only a continuation can be updated', async () => {
  const cases: Record<string, [home: Build, archive: Build, relation: string]> = {
    same: [appendLongTurn, appendLongTurn, 'identical'],
    opened: [openSession, appendNothing, 'identical'],
    ahead: [createTurn('Home'), openSession, 'home-continues'],
    behind: [openSession, appendLongTurn, 'archive-continues'],
    forked: [createTurn('Home'), createTurn('Away'), 'diverged'],
    renamed: [(log) => log.appendTitle('Mine'), createTurn('Away'), 'diverged'],
    restricted: [(log) => log.appendEvent('sandbox/mode', { mode: 'read-only' }), createTurn('Away'), 'diverged'],
    migrated: [createTurn('Home'), appendNothing, 'home-continues'],
  }
  const home = createHome()
  for (const [id, [build]] of Object.entries(cases))
    await addHomeCopy(home, id, build, { version: id === 'migrated' ? 3 : 0 })
  const api = await openApplication(home)
  const files = home.readFiles()
  const archive = createLogZip(...Object.entries(cases).map(([id, [, build]]) => ({ id, build })))
  const { plan, results } = await importArchive(api, archive)
  expect(plan.sessions.map(({ id, relation }) => [id, relation, results[id].code])).toEqual(
    Object.entries(cases).map(([id, [, , relation]]) => [id, relation, 'id-taken']),
  )
  expect(results.forked.reason).toContain('have diverged')
  expect([plan.included, plan.updatable, home.readFiles()]).toEqual([[], ['behind'], files])
  await expect(importArchive(api, archive, { update: ['forked'] })).rejects.toMatchObject({
    status: 400,
    params: { id: 'forked' },
  })
})

test.each([true, false])(
  'an update keeps the home’s directory, and can be undone (compressed: %s)',
  async (compressed) => {
    const home = createHome()
    const { path } = await addHomeCopy(home, 'a', openSession, { compressed })
    const api = await openApplication(home)
    const readLog = () => home.readFiles()[path.slice(home.home.root.length + 1)]
    const originalLog = readLog()
    const cwd = 'Q:\\elsewhere'
    const archive = createLogZip(
      { id: 'a', cwd, build: createTurn('Medlar') },
      { id: 'child', cwd, origin: 'subagent', parentSession: 'a' },
    )
    const { plan, results } = await importArchive(api, archive, { update: ['a'] })
    expect([plan.missingDirectories, results]).toEqual([
      [],
      { a: { outcome: 'done', isUpdated: true }, child: { outcome: 'done' } },
    ])
    expect(await api.listSessions()).toMatchObject(Array(2).fill({ cwd: home.projectDirectory, issues: [] }))
    expect(await api.searchSessions('Medlar')).toMatchObject([{ sessionId: 'a' }])
    expect((await importArchive(api, archive, { update: ['a'] })).plan.updatable).toEqual([])

    expect(await api.applyPlan(await api.post(`/history/${plan.id}/undo`))).toEqual({ a: 'done' })
    expect(readLog()).toEqual(originalLog)
    await importArchive(api, archive, { update: true })
    if (compressed) expect(JSON.stringify(await readEventsWithDsh(home, 'a'))).toContain('Medlar')
  },
)

test('a session that is continued after the plan is not updated, and a delete removes its staged copy', async () => {
  const home = createHome()
  const session = await addHomeCopy(home, 'a', appendNothing, { compressed: false })
  const { post, runAction } = await openApplication(home)
  const archive = createLogZip({ id: 'a', build: createTurn('Medlar') })
  const [plan, _pendingPlan] = [await post('/imports', archive), await post('/imports', archive)]
  await appendEvents(session, createTurn('Home'))
  const files = home.readFiles()
  expect((await post(`/plans/${plan.id}/apply`, { update: true })).results).toMatchObject([
    { outcome: 'skipped', code: 'id-taken', params: { cause: { code: 'import.diverged' } } },
  ])
  expect(home.readFiles()).toMatchObject(files)
  expect(findFilesContaining(home, 'Medlar')).toHaveLength(1)
  await runAction('delete', ['a'])
  expect(findFilesContaining(home, 'Medlar')).toEqual([])
})

test('a repaired or damaged log in the home is not reported as behind or diverged', async () => {
  const home = createHome()
  const damaged = await home.addSession('damaged', { compressed: false })
  appendFileSync((await home.addSession('repaired', { compressed: false })).path, '{}\n{}\n')
  const api = await openApplication(home)
  const archive = await downloadBackup(api)
  expect(await api.runAction('repair', ['repaired'])).toEqual({ repaired: 'done' })
  writeFileSync(damaged.path, readFileSync(damaged.path, 'utf8').replace('{"type":"user/message"', '\0\0'))
  await api.syncCatalog()
  const { plan, results } = await importArchive(api, archive, { update: true })
  expect(plan.sessions.map(({ relation }) => relation)).toEqual([undefined, 'identical'])
  expect(results.damaged).toMatchObject({ code: 'id-taken', params: { cause: { code: 'import.home-damaged' } } })
})

test('a pending plan keeps no attachment of a session that it skips', async () => {
  const home = createHome()
  const file = writeAttachment(home, 'file', 'Medlar', 'notes.txt')
  await home.addSession('skipped', { build: (log) => log.appendTurn({ prompt: [file] }) })
  await home.addSession('incoming')
  const api = await openApplication(home)
  const archive = await downloadBackup(api)
  await api.runAction('delete', ['incoming'])
  const plan = await api.post('/imports', archive)
  expect(findFilesContaining(home, 'Medlar')).toEqual([expect.stringMatching(/^attachments/)])
  expect(await api.applyPlan(plan)).toEqual({ incoming: 'done', skipped: 'id-taken' })
})
