import { appendFileSync, cpSync, existsSync, readdirSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { afterEach, expect, onTestFinished, test, vi } from 'vitest'
import { createHome, listIssueCodes, openApplication } from './support/application.ts'
import { DAY_MS } from './support/home.ts'
import { startServer } from './support/server.ts'
import { computeSha256, extractContent } from './support/zip.ts'

const FIXTURE_DIRECTORY = join(import.meta.dirname, 'fixtures/release-0.1.0')
const WRITTEN_AT = Date.parse('2027-01-07T14:18:00Z')
const SET_ASIDE_IDS = ['misplaced', 'misplaced-discarded']

afterEach(() => void vi.useRealTimers())

function copyReleasedHome() {
  const home = createHome()
  cpSync(join(FIXTURE_DIRECTORY, 'home'), home.home.root, { recursive: true })
  const patch = readFileSync(join(FIXTURE_DIRECTORY, 'home/cordis.patch.yml'), 'utf8')
  home.writeFile('cordis.patch.yml', patch.replaceAll('/srv/example/home', home.home.root))
  return home
}

test('a home of dsh-attic 0.1.0 opens with all of its state', async () => {
  vi.setSystemTime(WRITTEN_AT)
  const home = copyReleasedHome()
  const { get, listSessions, listIds, findRow } = await openApplication(home)

  expect((await get('/status')).notices).toEqual([])
  // Only part of the `interrupted` family had moved to the trash, so recovery rolled the move back.
  expect(await listIds()).toEqual([
    'active',
    'archived',
    'exported',
    'exported-child',
    'interrupted',
    'interrupted-child',
  ])
  expect(readdirSync(join(home.home.attic, 'journal'))).toEqual([])
  expect((await listSessions()).flatMap(listIssueCodes)).toEqual([])
  expect(await findRow('archived')).toMatchObject({ archived: true, archivedAt: 1799331461907 })
  expect(await listIds({ state: 'trash' })).toEqual([...SET_ASIDE_IDS, 'trashed', 'trashed-alone', 'trashed-child'])
  expect(await get('/settings')).toMatchObject({
    settings: {
      archive: { enabled: false, days: 45 },
      trash: { enabled: false, days: 20 },
      delete: { enabled: true, days: 60 },
      intervalMinutes: 120,
      limit: 25,
    },
    lastRun: { done: { delete: 0 }, announced: 0 },
  })
  const actions = (await get('/history')).items.map(({ action }) => action)
  expect(actions).toEqual(['trash', 'trash', 'archive', 'repair', 'repair', 'repair'])
})

test('its trashed sessions are untrashed with their records, and its fixes can be undone', async () => {
  const home = copyReleasedHome()
  const { get, post, applyPlan, runAction, findRow } = await openApplication(home)
  expect(await runAction('untrash', ['trashed'])).toEqual({ trashed: 'done', 'trashed-child': 'done' })
  expect(await findRow('trashed')).toMatchObject({ archived: true, project: 'workspace-1', title: 'A trashed session' })
  expect(home.readJson('storages/session_projcache.json').tables.sessions.trashed.rows.title.val).toBe(
    'A trashed session',
  )

  const { repairs } = await get('/health')
  expect(repairs.map(({ fix }) => fix)).toEqual(['set-aside', 'set-cache-aside'])
  for (const { id, fix } of repairs)
    expect(await applyPlan(await post(`/repairs/${id}/undo`))).toEqual({ [fix]: 'done' })
  expect(existsSync(join(home.home.sessions, '--elsewhere--/misplaced/session.jsonl.zstd'))).toBe(true)
  expect(String(home.readFiles()['storages/session_projcache.json'])).toMatch(/"An active se$/)
})

test.each([
  ['with the history', () => {}],
  [
    'after the history was removed by rotation',
    (stateDirectory) => ['history.jsonl', 'history.1.jsonl'].map((name) => rmSync(join(stateDirectory, name))),
  ],
  [
    'after a no-op request to trash a set-aside log',
    (stateDirectory) => {
      const results = [{ id: 'misplaced-discarded', outcome: 'done' }]
      const entry = { version: 1, planId: 'repeated', time: WRITTEN_AT, action: 'trash', by: 'page', results }
      appendFileSync(join(stateDirectory, 'history.jsonl'), `${JSON.stringify(entry)}\n`)
    },
  ],
])('the delete policy deletes its trashed sessions and keeps its set-aside logs, %s', async (_name, changeHistory) => {
  vi.setSystemTime(WRITTEN_AT + 400 * DAY_MS)
  const home = copyReleasedHome()
  changeHistory(home.home.attic)
  const { post, listSessions } = await openApplication(home)
  expect((await post('/policies/run')).done.delete).toBe(2)
  const remainingRows = await listSessions({ state: 'trash', sort: 'title' })
  expect(remainingRows).toMatchObject(SET_ASIDE_IDS.map((id) => ({ id, setAside: true })))
})

test('its token still works, and its bridge is replaced with the user’s rows kept', async () => {
  const home = copyReleasedHome()
  const server = await startServer(['--home', home.home.root])
  onTestFinished(server.stop)
  expect(server.token).toBe('example-token-of-the-released-fixture')
  expect((await server.get('/status')).bridge).toBe('installed')
  expect(readdirSync(home.home.root).filter((name) => name.endsWith('.mjs'))).toEqual([])
  expect(String(home.readFiles()['cordis.patch.yml'])).toContain(
    '# A comment of the user.\n- id: session-query-sqlite\n',
  )
})

test('an export ZIP of dsh-attic 0.1.0 imports intact', async () => {
  const archive = readFileSync(join(FIXTURE_DIRECTORY, 'export.zip'))
  const home = createHome()
  const { post, applyPlan, downloadExport, findRow } = await openApplication(home)
  expect(await applyPlan(await post('/imports', archive))).toEqual({ exported: 'done', 'exported-child': 'done' })
  expect(extractContent(await downloadExport(['exported'], 'zip'))).toEqual(extractContent(archive))
  expect(await findRow('exported')).toMatchObject({ title: '导出的会话', subagents: 1 })
  const digest = computeSha256('figures')
  expect(String(home.readFiles()[`attachments/v1/files/${digest.slice(0, 2)}/${digest}/季度报告.pdf`])).toBe('figures')
})
