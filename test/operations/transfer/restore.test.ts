/** A backup is restored with everything that its manifest lists. */
import { rmSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { DiagnosisService } from '../../../server/catalog/diagnosis/diagnosis-service.ts'
import { KEEP_ALIVE } from '../../../server/http/slow-json.ts'
import { createError, readResponseBody } from '../../../server/model/error.ts'
import { IMPORT_BATCH_LIMITS } from '../../../server/operations/transfer/import-apply.ts'
import { MANIFEST_NAME } from '../../../server/operations/transfer/manifest.ts'
import { createHome, openApplication } from '../../support/application.ts'
import { createLogZip, downloadBackup, importArchive, readRestoredState } from '../../support/backup.ts'
import { computeSha256, createZip, extractZip, writeAttachment } from '../../support/zip.ts'

function overrideUntilFinished<Limits extends object>(limits: Limits, overrides: Partial<Limits>) {
  const defaults = { ...limits }
  onTestFinished(() => void Object.assign(limits, defaults))
  Object.assign(limits, overrides)
}

async function createBackup() {
  const home = createHome()
  const [cwd, emptyDirectory] = [home.createDirectory('second'), home.createDirectory('empty')]
  const file = writeAttachment(home, 'file', 'figures', 'report.pdf')
  for (const id of ['a', 'b', 'c']) await home.addSession(id, { title: `Title ${id}`, pinned: id !== 'b' })
  await home.addSession('child', { subagentOf: 'a', version: 4 })
  await home.addSession('d', { cwd, version: 4, title: 'Title d', build: (log) => log.appendTurn({ prompt: [file] }) })
  await home.addSession('unregistered', { registered: false })
  const registry = home.readRegistry()
  const { workspaces } = registry.tables
  Object.assign(workspaces['workspace-1'], { title: 'Renamed', sessionIds: ['b', 'c', 'a'] })
  workspaces.empty = { ...workspaces['workspace-2'], path: emptyDirectory, title: 'Empty', sessionIds: [] }
  Object.assign(registry.global, {
    workspaceIds: ['workspace-2', 'empty', 'workspace-1'],
    pinnedSessionIds: ['a', 'c'],
  })
  home.writeFile('storages/workspace.json', registry)
  const api = await openApplication(home)
  await api.runAction('archive', ['b'])
  return { home, api, archive: await downloadBackup(api) }
}

test.each([1000, 1])(
  'a new home gets the projects, order, archive state and pins (batches of %i)',
  async (maxCount) => {
    overrideUntilFinished(IMPORT_BATCH_LIMITS, { maxCount })
    const source = await createBackup()
    const home = createHome()
    const api = await openApplication(home)
    const { plan, results } = await importArchive(api, source.archive)
    expect(plan).toMatchObject({ missingDirectories: [], damagedFiles: [], backup: { createdAt: expect.any(Number) } })
    expect(plan.projects.map(({ title }) => title)).toEqual(['second', 'Empty', 'Renamed'])
    expect(results).toEqual(Object.fromEntries(plan.included.map((id) => [id, { outcome: 'done' }])))
    const state = await readRestoredState(home, api)
    expect(state).toEqual(await readRestoredState(source.home, source.api))
    expect(state.sessions.b.archivedAt).toBeGreaterThan(0)
    expect(home.readJson('storages/session_projcache.json').tables.sessions.a.rows.title.val).toBe('Title a')

    const files = home.readFiles()
    const repeated = await importArchive(api, source.archive, { update: true })
    expect(repeated.plan.sessions.map(({ relation }) => relation)).toEqual(Array(6).fill('identical'))
    expect([repeated.plan.included, repeated.plan.projects, home.readFiles()]).toEqual([[], [], files])
  },
)

test('sessions merge into the project that has their directory, at their positions', async () => {
  const { home, api, archive } = await createBackup()
  await home.addSession('new')
  const registry = home.readRegistry()
  Object.assign(registry.tables.workspaces['workspace-1'], { title: 'Mine', sessionIds: ['new', 'b', 'c', 'a'] })
  registry.global.pinnedSessionIds = []
  home.writeFile('storages/workspace.json', registry)
  await api.runAction('delete', ['a', 'b'])
  await importArchive(api, archive)
  expect((await readRestoredState(home, api)).projects[1]).toEqual({
    path: home.projectDirectory,
    title: 'Mine',
    sessionIds: ['new', 'b', 'c', 'a'],
  })
})

test.each(['damaged', 'absent'])('a backup made with the registry %s is grouped by directory', async (condition) => {
  const source = createHome()
  for (const id of ['a', 'b']) await source.addSession(id)
  const firstRun = await openApplication(source)
  await firstRun.runAction('archive', ['b'])
  await firstRun.close()
  const registryPath = source.writeFile('storages/workspace.json', '{"unit":')
  const isDamaged = condition === 'damaged'
  if (!isDamaged) rmSync(registryPath)
  const home = createHome()
  const api = await openApplication(home)
  const { plan } = await importArchive(api, await downloadBackup(await openApplication(source)))
  expect(plan.backup.omitted).toEqual(isDamaged ? [{ kind: 'registry-unreadable' }] : [])
  const { projects, sessions } = await readRestoredState(home, api)
  expect(projects).toEqual([{ path: source.projectDirectory, title: 'project', sessionIds: ['b', 'a'] }])
  expect([sessions.a.archived, sessions.b.archived]).toEqual([false, isDamaged])
})

test('a ZIP without a manifest gives its session a title, and a project at the real path', async () => {
  const home = createHome()
  const cwd = join(home.temporaryDirectory, 'link')
  symlinkSync(home.projectDirectory, cwd, 'junction')
  const api = await openApplication(home)
  await importArchive(api, createLogZip({ id: 'a', cwd }))
  expect((await readRestoredState(home, api)).projects).toEqual([
    { path: home.projectDirectory, title: 'project', sessionIds: ['a'] },
  ])
  expect(home.readJson('storages/session_projcache.json').tables.sessions.a).toMatchObject({
    identity: { cwd },
    rows: { title: { val: 'Title a' } },
  })
})

test('a damaged or missing file skips only its session', async () => {
  const files = extractZip((await createBackup()).archive)
  const findName = (part: string) => Object.keys(files).find((name) => name.includes(part))
  const [editedName, removedName, cutName, attachmentName] = [
    'b/session',
    'c/session',
    'unregistered/',
    'report.pdf',
  ].map(findName)
  files[editedName] = Buffer.from(String(files[editedName]).replace('Answer', 'Edited'))
  files[cutName] = files[cutName].subarray(0, 20)
  delete files[removedName]
  for (const attachment of [{ [attachmentName]: 'other' }, {}]) {
    delete files[attachmentName]
    const home = createHome()
    const api = await openApplication(home)
    const { plan, results } = await importArchive(api, createZip({ ...files, ...attachment }))
    expect(plan.damagedFiles.sort()).toEqual([editedName, removedName, cutName, attachmentName].sort())
    expect(results).toMatchObject({
      b: { code: 'archive-damaged', reason: expect.stringContaining(`"${editedName}" does not match its checksum`) },
      c: { code: 'archive-damaged', reason: expect.stringContaining(`lists "${removedName}"`) },
      d: { code: 'archive-damaged', reason: expect.stringContaining(attachmentName) },
      unregistered: { code: 'not-importable' },
    })
    expect(await api.listIds()).toEqual(['a', 'child'])
    expect(Object.keys(home.readFiles()).join()).not.toContain(computeSha256('figures'))
  }
})

test('a backup that was extracted, saved with CRLF and repacked in a directory is restored whole', async () => {
  const source = await createBackup()
  const entries = Object.entries(extractZip(source.archive)).map(([name, content]) => [
    `My backup/${name.replace(/(^|\/)b\//, '$1renamed/')}`,
    /\.jsonl?$/.test(name) ? `\ufeff${String(content).replaceAll('\n', '\r\n')}` : content,
  ])
  const archive = createZip({ ...Object.fromEntries(entries), [`__MACOSX/My backup/._${MANIFEST_NAME}`]: 'x' })
  const home = createHome()
  const api = await openApplication(home)
  expect((await importArchive(api, archive)).plan).toMatchObject({ damagedFiles: [], ignored: [], skipped: [] })
  expect(await readRestoredState(home, api)).toEqual(await readRestoredState(source.home, source.api))
})

test('a log in a format that the home’s DSH cannot read is skipped, naming both', async () => {
  const home = createHome()
  await home.addSession('own')
  const archive = createLogZip({ id: 'a', version: 4 }, { id: 'b', version: 5 }, { id: 'c' })
  expect((await importArchive(await openApplication(home), archive)).results).toMatchObject({
    a: { code: 'newer-format', reason: expect.stringContaining('format 4, and DSH 0.1.0 reads up to format 0') },
    b: { code: 'newer-format', reason: expect.stringContaining('format 5') },
    c: { outcome: 'done' },
  })
})

test('an earlier import does not decide which formats a new home accepts', async () => {
  const api = await openApplication(createHome())
  await importArchive(api, createLogZip({ id: 'old' }))
  expect((await api.get('/status')).release.value).toBe('0.1.0')
  expect((await importArchive(api, createLogZip({ id: 'new', version: 4 }))).results.new.outcome).toBe('done')
})

test('a session that the diagnosis flags needs a repair, and the home can change during the diagnosis', async () => {
  const home = createHome()
  await home.addSession('own')
  const api = await openApplication(home)
  const { waitUntilDiagnosed } = DiagnosisService.prototype
  vi.spyOn(api.application.diagnosisService, 'waitUntilDiagnosed').mockImplementationOnce(async function (entries) {
    await api.runAction('archive', ['own'])
    return waitUntilDiagnosed.call(this, entries)
  })
  const cwd = home.projectDirectory
  const archive = createLogZip(
    { id: 'a', cwd, build: (log) => log.appendEvent('plugin/unknown', {}) },
    { id: 'b', cwd },
  )
  expect((await importArchive(api, archive)).results).toEqual({
    a: { outcome: 'done', needsRepair: true },
    b: { outcome: 'done' },
  })
  expect((await api.findRow('own')).archived).toBe(true)
})

test('withdrawing the plan cancels its apply after the current batch, and a repeat imports the rest', async () => {
  overrideUntilFinished(IMPORT_BATCH_LIMITS, { maxCount: 1 })
  const home = createHome()
  const api = await openApplication(home)
  const archive = createLogZip(...['a', 'b'].map((id) => ({ id, cwd: home.projectDirectory })))
  const plan = await api.post('/imports', archive)
  api.application.events.on(
    'event',
    ({ results }) => results?.length && api.application.operationRunner.withdrawPlan(plan.id),
  )
  expect((await api.post(`/plans/${plan.id}/apply`)).results).toMatchObject([
    { id: 'a', outcome: 'done', isUnchecked: true },
    { id: 'b', outcome: 'skipped', code: 'cancelled' },
  ])
  expect(await api.applyPlan(await api.post('/imports', archive))).toEqual({ a: 'id-taken', b: 'done' })
})

test.each(['upload', 'unpack', 'check'])(
  'planning reports its %s phase, and stops if it is aborted then',
  async (phase) => {
    const home = createHome()
    const { application, request } = await openApplication(home)
    const files = Object.keys(home.readFiles({ includeState: true }))
    const controller = new AbortController()
    application.events.on('event', (event) => event.planId === 'mine' && event.phase === phase && controller.abort())
    const body = createLogZip({ id: 'a' }, { id: 'b' })
    const response = await request('/api/imports?progressId=mine', { method: 'POST', body, signal: controller.signal })
    expect((await response.json()).error.messageCode).toBe('import.cancelled')
    expect(Object.keys(home.readFiles({ includeState: true }))).toEqual(files)
  },
)

test('a slow apply sends white space before its results, so that no client times out', async () => {
  overrideUntilFinished(KEEP_ALIVE, { intervalMs: 1 })
  const { post, request, application } = await openApplication(createHome())
  const { id } = await post('/imports', createLogZip({ id: 'a' }))
  const { promise: mutexReleased, resolve: releaseMutex } = Promise.withResolvers<void>()
  void application.runExclusive(() => mutexReleased)
  const response = await request(`/api/plans/${id}/apply`, { method: 'POST' })
  releaseMutex()
  const text = await response.text()
  expect([text[0], JSON.parse(text)]).toMatchObject([' ', { results: [{ id: 'a', outcome: 'done' }] }])
})

test('a slow planning that fails sends its error after the white space', async () => {
  overrideUntilFinished(KEEP_ALIVE, { intervalMs: 1 })
  const { request, application } = await openApplication(createHome())
  const { promise: homeState, reject: failPlanning } = Promise.withResolvers<never>()
  homeState.catch(() => {})
  vi.spyOn(application.stateReader, 'readState').mockReturnValue(homeState)
  const response = await request('/api/imports', { method: 'POST', body: createLogZip({ id: 'a' }) })
  failPlanning(createError('import.no-logs'))
  await expect(readResponseBody(Promise.resolve(response))).rejects.toMatchObject({ code: 'bad-archive', status: 200 })
})
