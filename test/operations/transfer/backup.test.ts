import { randomBytes } from 'node:crypto'
import { appendFileSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { encodeLines } from '../../../server/demo/log-builder.ts'
import { MANIFEST_NAME, MANIFEST_VERSION, parseManifest } from '../../../server/operations/transfer/manifest.ts'
import { createHome, openApplication } from '../../support/application.ts'
import { appendEvents } from '../../support/home.ts'
import { DATABASE_KINDS, writeDatabase } from '../../support/sqlite.ts'
import { appendTextTurn, createLog } from '../../support/sqlite-fixture.ts'
import { computeSha256, extractZip, formatPlainLog, writeAttachment } from '../../support/zip.ts'

async function downloadPrepared({ request, get }, { id, url }) {
  const response = await request(url)
  const files = extractZip(Buffer.from(await response.arrayBuffer()))
  const readLog = (sessionId: string) => String(files[`dsh-session-${sessionId}/session.jsonl`])
  return {
    response,
    files,
    readLog,
    manifest: parseManifest(files[MANIFEST_NAME]),
    outcome: await get(`/exports/${id}`),
  }
}

const downloadZip = async (api, request: object) => downloadPrepared(api, await api.post('/exports', request))
const listIds = (items) => items.map(({ id }) => id).sort()

/** The registry orders its projects differently from its table, and one of them is empty. */
async function createMixedHome() {
  const home = createHome()
  const otherDirectory = home.createDirectory('secret-directory')
  const image = writeAttachment(home, 'image', 'pixels')
  await home.addSession('old', { title: 'Old one', pinned: true, build: (log) => log.appendTurn({ prompt: [image] }) })
  await home.addSession('archived')
  await home.addSession('child', { subagentOf: 'archived' })
  await home.addSession('blank', { prompt: null, pinned: true })
  await home.addSession('trashed')
  await home.addSession('secret', { cwd: otherDirectory, title: 'secret title', archived: true })
  await home.addSession('orphan', { subagentOf: 'gone' })
  await home.addSession('unregistered', { registered: false })
  await home.registerSession('dead')
  const registry = home.readRegistry()
  const [mainId, otherId] = Object.keys(registry.tables.workspaces)
  const { workspaces } = registry.tables
  Object.assign(workspaces[mainId], {
    title: '主 "app"/x',
    sessionIds: ['archived', 'dead', 'old', 'trashed', 'blank'],
  })
  workspaces.empty = { ...workspaces[mainId], path: home.createDirectory('empty'), title: 'Empty', sessionIds: [] }
  registry.global.workspaceIds = ['empty', otherId, mainId]
  home.writeFile('storages/workspace.json', registry)
  const api = await openApplication(home)
  await api.runAction('archive', ['archived'])
  await api.runAction('trash', ['trashed'])
  return { home, api, mainId, otherId, workspaces }
}

describe('the scope', () => {
  test('of a whole home is every live session, with its records and a checksum for each file', async () => {
    const { home, api, mainId, otherId, workspaces } = await createMixedHome()
    const filesBefore = home.readFiles()
    const events = []
    api.application.events.on('event', (event) => event.type === 'progress' && events.push(event))
    const prepared = await api.post('/exports', { all: true })
    const omitted = [
      { kind: 'trash', count: 1 },
      { kind: 'data-missing', count: 1, ids: ['dead'] },
    ]
    expect(prepared).toMatchObject({
      total: 7,
      projects: 3,
      omitted,
      name: expect.stringMatching(/^dsh-backup-\d{4}-\d\d-\d\d\.zip$/),
    })

    const { files, manifest, outcome } = await downloadPrepared(api, prepared)
    expect(manifest).toMatchObject({ scope: 'home', omitted })
    expect(outcome).toMatchObject({ state: 'finished', gaps: 0, omitted })
    expect(manifest.projects).toEqual(
      Object.entries({ empty: [], [otherId]: ['secret'], [mainId]: ['archived', 'old', 'blank'] }).map(
        ([id, sessionIds]) => {
          const { title, path, createdAt } = workspaces[id]
          return { id, title, path, createdAt, sessionIds }
        },
      ),
    )
    const { archivedAt } = await api.findRow('archived')
    expect(archivedAt).toBeGreaterThan(0)
    expect(Object.fromEntries(manifest.sessions.map((session) => [session.id, session]))).toMatchObject({
      old: { title: 'Old one', pinned: true, pinIndex: 1, archived: false, log: 'dsh-session-old/session.jsonl' },
      blank: { title: null, pinned: true, pinIndex: 0 },
      archived: { archived: true, archivedAt, pinned: false },
      child: { archived: false, archivedAt: null, log: 'dsh-session-archived/subagents/child/session.jsonl' },
      secret: { archived: true, archivedAt: null },
      orphan: { log: 'dsh-session-orphan/session.jsonl' },
      unregistered: { log: 'dsh-session-unregistered/session.jsonl' },
    })
    const { [MANIFEST_NAME]: _, ...otherFiles } = files
    expect(manifest.files).toEqual(
      Object.entries(otherFiles).map(([path, bytes]) => ({ path, bytes: bytes.length, sha256: computeSha256(bytes) })),
    )
    expect(manifest.files).toHaveLength(8)
    expect(events.at(-1)).toMatchObject({ planId: prepared.id, done: prepared.bytes, total: prepared.bytes })
    expect(home.readFiles()).toEqual(filesBefore)

    const markdown = await (
      await api.request((await api.post('/exports', { all: true, format: 'markdown' })).url)
    ).text()
    expect(markdown).toMatch(/^\*\*Not in this file:\*\* trash \(1\), data-missing \(1\)\..*Answer of unregistered/s)
  })

  test('of a project or of chosen sessions names nothing outside it', async () => {
    const { api, mainId, otherId } = await createMixedHome()
    const project = await downloadZip(api, { project: mainId })
    expect(listIds(project.manifest.sessions)).toEqual(['archived', 'blank', 'child', 'old'])
    expect(project.response.headers.get('content-disposition')).toMatch(
      /filename="dsh-backup-_-app-x-[\d-]+\.zip"; filename\*=UTF-8''dsh-backup-%E4%B8%BB-app-x-/,
    )
    expect(Object.values(project.files).join()).not.toMatch(new RegExp(`secret|Empty|unregistered|${otherId}`))
    expect((await downloadZip(api, { project: otherId })).manifest.omitted).toEqual([])
    await expect(downloadZip(api, { project: 'empty' })).rejects.toMatchObject({ code: 'data-missing' })
    const unregistered = (await downloadZip(api, { project: 'unregistered' })).manifest
    expect([listIds(unregistered.sessions), unregistered.projects]).toEqual([['orphan', 'unregistered'], []])

    const chosen = await downloadZip(api, { ids: ['old', 'trashed'] })
    expect(chosen.manifest).toMatchObject({
      scope: 'sessions',
      projects: [{ id: mainId, sessionIds: ['trashed', 'old'] }],
      sessions: [{ id: 'old', pinIndex: 0 }, { id: 'trashed' }],
      omitted: [],
    })
    expect(String(chosen.files[MANIFEST_NAME])).not.toMatch(/secret|Empty|unregistered|dead|blank|child/)
  })

  test('includes the sessions in a database, as logs', async () => {
    const home = createHome()
    const log = appendTextTurn(createLog('stored', { version: 0 }), 'In a database')
    await writeDatabase(home.home, DATABASE_KINDS[0], [log])
    await home.registerSession('stored', { archived: true })
    const { manifest, readLog } = await downloadZip(await openApplication(home), { all: true })
    expect(manifest).toMatchObject({ sessions: [{ title: 'In a database', archived: true }], omitted: [] })
    expect(readLog('stored').trim().split('\n')).toHaveLength(log.lines.length + 1)
  })

  test('must be one, and exist', async () => {
    const { post } = await openApplication(createHome())
    for (const request of [{}, { all: true, project: 'a' }, { all: true, ids: ['a'] }])
      await expect(post('/exports', request)).rejects.toMatchObject({
        status: 400,
        messageCode: 'export.ambiguous-scope',
      })
    await expect(post('/exports', { project: 'other' })).rejects.toMatchObject({ status: 404 })
    await expect(post('/exports', { all: true })).rejects.toMatchObject({ messageCode: 'export.nothing-to-back-up' })
  })
})

describe('during the download', () => {
  test('a trashed session is still backed up, and a deleted one is listed as omitted', async () => {
    const home = createHome()
    const trashed = await home.addSession('trashed')
    for (const id of ['deleted', 'kept']) await home.addSession(id)
    const api = await openApplication(home)
    const prepared = await api.post('/exports', { all: true })
    await api.runAction('trash', ['trashed'])
    await api.runAction('delete', ['deleted'])
    const { manifest, readLog, outcome } = await downloadPrepared(api, prepared)
    expect(readLog('trashed')).toBe(formatPlainLog(trashed.log))
    expect(manifest.projects[0].sessionIds).toEqual(['kept', 'trashed'])
    const omitted = [{ kind: 'removed', count: 1, ids: ['deleted'] }]
    expect([manifest.omitted, outcome.omitted]).toEqual([omitted, omitted])
  })

  test('a relink, even one still being applied, changes nothing in the backup', async () => {
    const home = createHome()
    const ids = Array.from({ length: 12 }, (_, index) => `session-${index}`)
    for (const id of ids) await home.addSession(id)
    await home.addSession('child', { subagentOf: 'session-0' })
    const api = await openApplication(home)
    const { files: expectedFiles, manifest } = await downloadZip(api, { all: true })
    const exports = [await api.post('/exports', { all: true }), await api.post('/exports', { all: true })]
    const plan = await api.post('/projects/relink', { id: 'workspace-1', directory: home.createDirectory('renamed') })
    const [results, concurrent] = await Promise.all([api.applyPlan(plan), downloadPrepared(api, exports[0])])
    expect(new Set(Object.values(results))).toEqual(new Set(['done']))
    for (const backup of [concurrent, await downloadPrepared(api, exports[1])]) {
      expect({ ...backup.files, [MANIFEST_NAME]: '' }).toEqual({ ...expectedFiles, [MANIFEST_NAME]: '' })
      expect(backup.manifest).toEqual({ ...manifest, createdAt: expect.any(Number) })
    }
  })

  test('an append in progress is no damage', async () => {
    const home = createHome()
    const session = await home.addSession('a')
    const api = await openApplication(home)
    const prepared = await api.post('/exports', { all: true })
    await appendEvents(session, (log) => {
      for (let turn = 0; turn < 100; turn++) log.appendTurn({ prompt: randomBytes(30_000).toString('hex') })
    })
    const expectedLog = formatPlainLog(session.log)
    const frame = await encodeLines(session.log.appendTitle('Later').lines.slice(-1), true)
    appendFileSync(session.path, frame.subarray(0, 12))
    // The first progress event follows the opening of the log.
    api.application.events.on('event', function finishAppend({ type }) {
      if (type !== 'progress') return
      appendFileSync(session.path, frame.subarray(12))
      api.application.events.off('event', finishAppend)
    })
    const { files, readLog, outcome } = await downloadPrepared(api, prepared)
    expect([Object.keys(files).length, outcome.gaps]).toEqual([2, 0])
    expect(computeSha256(readLog('a'))).toBe(computeSha256(expectedLog))
  })

  test('a cancelled export stops, and its ticket is invalidated', async () => {
    const home = createHome()
    for (const id of ['a', 'b']) await home.addSession(id)
    const { post, request, sendJson } = await openApplication(home)
    const [unused, started] = [await post('/exports', { all: true }), await post('/exports', { all: true })]
    const response = await request(started.url)
    for (const { id } of [unused, started])
      expect(await sendJson('DELETE', `/exports/${id}`)).toEqual({ state: 'cancelled' })
    expect((await request(unused.url)).status).toBe(404)
    await expect(response.arrayBuffer()).rejects.toThrow('aborted')
    await expect(sendJson('DELETE', '/exports/other')).rejects.toMatchObject({ status: 404 })
  })
})

test('a backup omits only the damaged parts, and the manifest lists them', async () => {
  const home = createHome()
  await home.addSession('intact')
  writeFileSync((await home.addSession('zeros')).path, Buffer.alloc(64))
  const linked = await home.addSession('linked')
  const outsidePath = home.writeFile('../outside', readFileSync(linked.path))
  rmSync(linked.path)
  symlinkSync(outsidePath, linked.path)
  home.writeFile('storages/workspace.json', '{')
  const { manifest } = await downloadZip(await openApplication(home), { all: true })
  expect(manifest.files.map(({ path }) => path).sort()).toEqual([
    'dsh-session-intact/session.jsonl',
    'dsh-session-zeros/damaged/zeros/session.jsonl.zstd.original',
  ])
  expect(manifest.sessions.find(({ id }) => id === 'zeros').log).toBe(null)
  expect(Object.fromEntries(manifest.omitted.map(({ kind, ids }) => [kind, ids]))).toStrictEqual({
    'registry-unreadable': undefined,
    unreadable: ['linked'],
    damaged: ['zeros'],
  })
})

test.each(['row', 'page'])(
  'a damaged %s of a database is listed, and the other sessions are backed up',
  async (part) => {
    const home = createHome()
    await home.addSession('intact')
    const database = await writeDatabase(home.home, 'official', [
      appendTextTurn(createLog('stored', { version: 0 }), 'Hi'),
    ])
    if (part === 'row') database.exec(`UPDATE events SET data = '{' WHERE type = 'step/end'`)
    else {
      const [pageNumber] = database.queryColumn(`SELECT rootpage FROM sqlite_master WHERE name = 'events'`)
      const [pageBytes] = database.queryColumn('PRAGMA page_size')
      writeFileSync(
        database.file,
        readFileSync(database.file).fill(0xff, (pageNumber - 1) * pageBytes, pageNumber * pageBytes),
      )
    }
    const { manifest, readLog } = await downloadZip(await openApplication(home), { all: true })
    expect(manifest.omitted).toEqual([{ kind: 'damaged', count: 1, ids: ['stored'] }])
    expect(readLog('intact')).toContain('Answer of intact')
  },
)

test('a manifest may gain fields, and a newer or invalid one is refused by name', () => {
  const session = { id: 'a', title: null, archived: false, archivedAt: null, pinned: false, log: null }
  const manifest = { createdAt: 1, scope: 'home', projects: [], sessions: [session], files: [], omitted: [] }
  const parseWith = (fields: object) =>
    parseManifest(Buffer.from(JSON.stringify({ version: 1, ...manifest, ...fields })))
  expect(parseWith({ sessions: [{ ...session, kept: true }] })).toEqual(manifest)
  expect(() => parseWith({ version: MANIFEST_VERSION + 1 })).toThrow(`has version ${MANIFEST_VERSION + 1}`)
  for (const fields of [{ version: undefined }, { files: [{}] }])
    expect(() => parseWith(fields)).toThrow('not a valid manifest')
})
