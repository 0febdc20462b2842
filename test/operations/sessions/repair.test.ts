import {
  appendFileSync,
  chmodSync,
  cpSync,
  existsSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs'
import { dirname, join, relative } from 'node:path'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { encodeLines } from '../../../server/demo/log-builder.ts'
import { parseDshVersion } from '../../../server/operations/sessions/repair-request.ts'
import { readWorkspaceSessionIds, waitForAdapter } from '../../dsh/adapters/adapter-operations.ts'
import { createHome, openApplication, writeProjectionCache } from '../../support/application.ts'
import { listDshTitles, readEventsWithDsh, withDshStorage } from '../../support/dsh-libraries.ts'
import { getDshVerdict } from '../../support/dsh-oracle.ts'
import { FakeDsh } from '../../support/fake-dsh.ts'
import { appendEvents } from '../../support/home.ts'
import { appendUnknownEvent, applyRepair, listOriginalIds, undoRepair } from '../contract/repair-scenario.ts'

const DAMAGED = { build: appendUnknownEvent }
const listSkips = ({ skipped }) =>
  Object.fromEntries(skipped.map(({ id, code, params }) => [id, params?.cause?.code ?? code]))

test.each([true, false])('a repair keeps the session as it is listed, with compression %s', async (compressed) => {
  const home = createHome()
  await home.addSession('first', { compressed })
  const { path, directory } = await home.addSession('a', { ...DAMAGED, compressed, title: 'Kept', archived: true })
  await home.addSession('child', { ...DAMAGED, compressed, subagentOf: 'a' })
  chmodSync(path, 0o640)
  const registry = home.readRegistry()
  const api = await openApplication(home)
  expect((await getDshVerdict(directory, '0.1.0')).refusal).toContain('removed-plugin/note')

  const plan = await api.createPlan('repair', ['a'])
  expect(plan).toMatchObject({ included: ['a'], release: '0.1.0', repairs: [{ id: 'a', changesEvents: true }] })
  expect(await api.applyPlan(plan)).toEqual({ a: 'done' })
  expect(JSON.stringify((await getDshVerdict(directory, '0.1.0')).events)).toMatch(/Answer of a.*After the note/)
  expect(await api.findRow('a')).toMatchObject({ title: 'Kept', archived: true, project: 'workspace-1', issues: [] })
  expect([home.readRegistry(), statSync(path).mode & 0o777]).toEqual([registry, 0o640])
  expect(await listOriginalIds(api)).toEqual(['a'])
  expect((await api.get('/history')).items).toMatchObject([{ action: 'repair', target: 'log' }])
})

test('a session that needs nothing is done and untouched, and is listed if a later release refuses it', async () => {
  const home = createHome()
  await home.addSession('healthy')
  await home.addSession('child', { subagentOf: 'healthy' })
  const api = await openApplication(home)
  const files = home.readFiles()
  for (const options of [{}, { dshVersion: '0.2.0', preserveHomeRelease: true }]) {
    const plan = await api.createPlan('repair', ['healthy', 'child'], options)
    expect(plan.repairs).toMatchObject([{ id: 'child', changes: [], result: { refusedBy: ['0.1.5', '0.2.0'] } }])
    expect(await api.applyPlan(plan)).toEqual({ healthy: 'done', child: 'done' })
  }
  expect([home.readFiles(), await listOriginalIds(api)]).toEqual([files, []])

  await applyRepair(api, ['child'], { dshVersion: '0.1.5-rc.2' })
  expect(JSON.stringify(await readEventsWithDsh(home, 'child'))).toContain('Answer of child')
})

test('a plan reads only the logs that the cached diagnosis does not clear, and is the same as without it', async () => {
  const home = createHome()
  await home.addSession('healthy')
  await home.addSession('child', { subagentOf: 'healthy' })
  await home.addSession('refused', DAMAGED)
  await home.addSession('upgraded', { version: 3 })
  appendFileSync((await home.addSession('torn')).path, Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0x04]))
  const { application, createPlan, waitUntilDiagnosed } = await openApplication(home)
  const planAll = () =>
    createPlan('repair', ['healthy', 'child', 'refused', 'upgraded', 'torn'], { dshVersion: '0.1.0' })
  const uncachedPlan = await planAll()
  await waitUntilDiagnosed()
  const prepareRepair = vi.spyOn(application.diagnosisService, 'prepareRepair')
  expect(await planAll()).toEqual({ ...uncachedPlan, id: expect.any(String) })
  expect(prepareRepair.mock.calls.map(([{ id }]) => id)).toEqual(['refused', 'upgraded', 'torn'])
})

test('what DSH could not use after a repair is skipped with the reason', async () => {
  const home = createHome()
  const sessions = {}
  for (const id of ['trashed', 'duplicate', 'empty', 'missing', 'blocked'])
    sessions[id] = await home.addSession(id, DAMAGED)
  await home.addSession('plain', { compressed: false })
  await home.addSession('future', { version: 99 })
  await home.addSession('upgraded', { version: 3 })
  cpSync(sessions.duplicate.directory, join(home.home.sessions, '--other--/duplicate'), { recursive: true })
  writeFileSync(sessions.empty.path, '')
  rmSync(sessions.missing.directory, { recursive: true })
  renameSync(sessions.blocked.directory, `${sessions.blocked.directory}-renamed`)
  home.writeFile(relative(home.home.root, join(sessions.blocked.directory, 'notes.txt')), 'Not a log')
  const api = await openApplication(home)
  await api.runAction('trash', ['trashed'])
  const ids = [...Object.keys(sessions), 'plain', 'future', 'upgraded', 'unknown']
  const plan = await api.createPlan('repair', ids, { dshVersion: '0.1.0' })
  expect(listSkips(plan)).toEqual({
    trashed: 'in-trash',
    duplicate: 'duplicate',
    empty: expect.stringMatching(/^(repair|header|issue)\./),
    missing: 'replacement.no-log',
    blocked: 'path-taken',
    plain: 'wrong-encoding',
    future: 'issue.newer-format',
    upgraded: 'repair.newer-format',
    unknown: 'not-found',
  })
  expect([plan.included, plan.repairs]).toEqual([[], []])
})

test('a misplaced log moves to its directory, whether or not its content needs a repair', async () => {
  const home = createHome()
  const [healthy, crowded] = [await home.addSession('healthy'), await home.addSession('crowded')]
  writeFileSync(crowded.path, await encodeLines([crowded.log.headerLine, ...crowded.log.lines], true))
  const healthyBytes = readFileSync(healthy.path)
  renameSync(dirname(healthy.directory), join(home.home.sessions, '--elsewhere--'))
  const api = await openApplication(home)
  const plan = await api.createPlan('repair', ['healthy', 'crowded'])
  expect(plan.repairs.map(({ movesTo }) => join(home.home.sessions, movesTo))).toEqual([
    healthy.directory,
    crowded.directory,
  ])
  expect(await api.applyPlan(plan)).toEqual({ healthy: 'done', crowded: 'done' })
  expect([readFileSync(healthy.path), existsSync(join(home.home.sessions, '--elsewhere--'))]).toEqual([
    healthyBytes,
    false,
  ])
  expect([(await api.get('/health')).findings, await listOriginalIds(api)]).toEqual([[], ['crowded']])
  expect(await readEventsWithDsh(home, 'crowded')).not.toEqual([])
})

test('a session whose header DSH rejected returns to its project, and an unregistered one stays so', async () => {
  const home = createHome()
  await home.addSession('other')
  await home.addSession('unregistered', { ...DAMAGED, registered: false })
  const { path, log } = await home.addSession('dropped', { registered: false })
  const header = JSON.stringify({ ...JSON.parse(log.headerLine), delegationDepth: undefined })
  writeFileSync(path, await encodeLines([header, ...log.lines], true, 1))
  await applyRepair(await openApplication(home), ['dropped', 'unregistered'])
  expect(readWorkspaceSessionIds(home)).toEqual(['dropped', 'other'])
})

test('more sessions than one batch holds are repaired and undone by one plan each', async () => {
  const home = createHome()
  const ids = Array.from({ length: 12 }, (_, index) => `s${index}`)
  const paths = []
  for (const id of ids) paths.push((await home.addSession(id)).path)
  for (const path of paths) appendFileSync(path, Buffer.alloc(64))
  const originals = paths.map((path) => readFileSync(path))
  const api = await openApplication(home)
  const planId = await applyRepair(api, ids)
  expect((await api.listSessions()).flatMap(({ issues }) => issues)).toEqual([])
  expect(Object.values(await undoRepair(api, planId))).toEqual(ids.map(() => 'done'))
  expect(paths.map((path) => readFileSync(path))).toEqual(originals)
})

describe('the request', () => {
  test.each([
    ['0.1.0', ['0.1.0', '0.1.0-rc.8', '0.1.1', '0.1.2-alpha.4']],
    ['0.1.5', ['0.1.5', ' v0.1.5-rc.2 ', '0.1.6']],
    ['0.2.0', ['0.1.7', '0.2', '0.2.0', 'V0.2.3-alpha.2', '0.2.1+build.5']],
  ])('dshVersion selects the release %s', (release, versions) => {
    expect(versions.map(parseDshVersion)).toEqual(versions.map(() => release))
  })

  test('an unknown or ambiguous dshVersion, and an agent, are rejected', async () => {
    const home = createHome()
    await home.addSession('a', DAMAGED)
    const { createPlan } = await openApplication(home)
    for (const dshVersion of ['', 'latest', '0.1', '0.1.3', '0.1.50', '0.3.0', 5]) {
      const expected = { status: 400, message: expect.stringContaining('dshVersion') }
      await expect(createPlan('repair', ['a'], { dshVersion }), String(dshVersion)).rejects.toMatchObject(expected)
    }
    await expect(createPlan('repair', ['a'], { by: 'agent' })).rejects.toMatchObject({ status: 403, code: 'forbidden' })
  })
})

describe.each(['stopped', 'connected'])('DSH’s cache, with DSH %s,', (status) => {
  test('lists the title and resumes from no stale row, after a repair and after its undo', async () => {
    const home = createHome()
    const { log } = await home.addSession('a', { version: 3, title: 'Current', ...DAMAGED })
    const identity = { createdAt: log.header.createdAt, cwd: log.header.cwd }
    const rows = { title: { ver: 1, seq: 8, val: 'Stale' }, turnOutline: { ver: 1, seq: 8, val: ['Stale'] } }
    const cachePath = 'storages/session_projcache/sessions/a.json'
    const record = { identity: { ...identity, formatVersion: 3, isSeeded: false, inheritedEventCount: 0 }, rows }
    home.writeFile(cachePath, { version: 7, record })
    writeProjectionCache(home, { a: { identity, rows }, other: { identity, rows } })
    const dsh = status === 'connected' ? (await new FakeDsh(home, '0.1.6').openStorage()).start() : undefined
    onTestFinished(() => dsh?.stop())
    await waitForAdapter(home, status)
    const useStorage = (use) => (dsh ? use(dsh.storage) : withDshStorage(home, use))
    const api = await openApplication(home)
    async function expectReset() {
      const resetRows = { title: { ver: 1, seq: -1, val: 'Current' } }
      expect(home.readJson(cachePath)).toEqual({ version: 7, record: { ...record, rows: resetRows } })
      const { sessions } = home.readJson('storages/session_projcache.json').tables
      expect(sessions).toEqual({ a: { identity, rows: resetRows }, other: { identity, rows } })
      expect(await useStorage(listDshTitles)).toEqual({ a: 'Current' })
    }

    const planId = await applyRepair(api, ['a'], { dshVersion: '0.1.5' })
    await expectReset()
    await useStorage(async ({ sessionPersistence, sessionProjectionCache }) => {
      const handle = await sessionPersistence.open('a', 'read')
      const { events } = await handle.read().finally(() => handle.close())
      // A cold read writes a full record back, which the undo must reset again.
      const snapshot = sessionProjectionCache.coldSnapshot(handle.header, 0, events)
      expect(snapshot).toEqual({ asOfSeq: events.length - 1, values: { title: 'Current' } })
      await expect.poll(() => home.readJson(cachePath).record.rows.title.seq).toBe(events.length - 1)
    })
    expect(await undoRepair(api, planId)).toEqual({ a: 'done' })
    await expectReset()
  })
})

test('through the bridge, an open, pinned and scheduled session is unloaded and listed again, but not migrated', async () => {
  const home = createHome()
  const open = await home.addSession('open', { ...DAMAGED, pinned: true })
  const busy = await home.addSession('busy', DAMAGED)
  const dsh = (await new FakeDsh(home, '0.1.7').openStorage()).start()
  onTestFinished(() => dsh.stop())
  await waitForAdapter(home, 'connected')
  dsh.loadSession('open')
  dsh.activityBySession.set('open', [{ kind: 'schedule' }])
  const agent = dsh.loadSession('busy')
  const api = await openApplication(home)
  const plan = await api.createPlan('repair', ['open', 'busy'], { dshVersion: '0.1.5' })
  agent.status = 'running'
  await appendEvents(busy, (log) => log.appendTitle('Working'))
  expect(await api.applyPlan(plan)).toEqual({ open: 'done', busy: 'running' })
  await expect
    .poll(() => dsh.calls)
    .toEqual([
      ['lifecycle', 'open'],
      ['api-session/added', { sessionId: 'open' }],
    ])
  expect(home.readRegistry().global.pinnedSessionIds).toEqual(['open'])
  expect(existsSync(join(open.directory, 'session.v3.jsonl.zstd'))).toBe(false)
  expect(JSON.stringify(await readEventsWithDsh(home, 'open'))).toContain('After the note')
})

test.each([
  ['is zeroed', (log: Buffer, headerBytes: number) => log.fill(0, 0, headerBytes)],
  ['is missing', (log: Buffer, headerBytes: number) => log.subarray(headerBytes)],
])('a log whose header frame %s gets a new header, and its project back', async (_name, damage) => {
  const home = createHome()
  await home.addSession('sibling')
  const { path, directory, log } = await home.addSession('a', { title: 'Kept', registered: false })
  writeFileSync(path, damage(readFileSync(path), (await encodeLines([log.headerLine], true)).length))
  const api = await openApplication(home)
  await api.waitUntilDiagnosed()
  expect(await api.findRow('a')).toMatchObject({ refusedBy: ['0.1.0', '0.1.5', '0.2.0'], title: 'Kept' })
  expect((await getDshVerdict(directory, '0.1.0')).refusal).toBeDefined()

  expect(await api.runAction('repair', ['a'])).toEqual({ a: 'done' })
  expect(JSON.stringify((await getDshVerdict(directory, '0.1.0')).events)).toMatch(/Prompt of a.*Answer of a/)
  expect(await api.findRow('a')).toMatchObject({ title: 'Kept', project: 'workspace-1', issues: [] })
})
