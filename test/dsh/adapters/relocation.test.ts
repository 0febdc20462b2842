/** The cases of `saveWorkspaces`, `relocateRecords`, pins and listings that differ by adapter or by DSH release. */
import { existsSync, readFileSync, rmSync } from 'node:fs'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { readRegistry } from '../../../server/dsh/metadata/registry.ts'
import { readSessionRecords } from '../../../server/dsh/metadata/session-records.ts'
import { getCachePaths } from '../../../server/dsh/metadata/storage-files.ts'
import { validateStorageFile } from '../../../server/dsh/startup-checks.ts'
import { apply as applyReleasedBridge } from '../../fixtures/release-0.1.0/home/dsh-attic-bridge-752f820fa3b8.mjs'
import { createHome } from '../../support/application.ts'
import { listDshTitles, withDshStorage } from '../../support/dsh-libraries.ts'
import { FakeDsh } from '../../support/fake-dsh.ts'
import type { TestHome } from '../../support/home.ts'
import { writeCaches } from './adapter-contract.ts'
import {
  createListing,
  findHoldTargets,
  getRefusalCodes,
  readWorkspaces,
  waitForAdapter,
} from './adapter-operations.ts'

async function startAdapter(home: TestHome, release, applyBridge?) {
  if (release === 'stopped') return { adapter: await waitForAdapter(home, 'stopped') }
  const dsh = (await new FakeDsh(home, release).openStorage()).start(applyBridge)
  onTestFinished(() => dsh.stop())
  return { dsh, adapter: await waitForAdapter(home, 'connected') }
}

const createSpec = (home: TestHome, id: string) => ({ id, path: home.createDirectory(id), title: id, before: null })
const createRecords = (session, listing = {}) => ({
  id: session.id,
  archived: false,
  slot: null,
  listing: { ...createListing(session), ...listing },
})

describe('the registry file', () => {
  test.each([
    [{ isHomeEmpty: true }, ['w'], true],
    [{ isHomeEmpty: true }, [], undefined],
    [{}, ['w'], false],
  ])('with %j and the workspaces %j, a new one has initialized: %s', async (options, ids, initialized) => {
    const home = createHome()
    const { adapter } = await startAdapter(home, 'stopped')
    await adapter.saveWorkspaces(
      ids.map((id) => createSpec(home, id)),
      options,
    )
    const global = existsSync(home.home.registry) ? home.readRegistry().global : {}
    expect([global.initialized, global.workspaceIds ?? []]).toEqual([initialized, ids])
  })

  test('a workspace that DSH’s interrupted first start left out of the order is kept', async () => {
    const home = createHome()
    await home.addSession('a')
    home.writeFile('storages/workspace.json', { ...home.readRegistry(), global: null })
    const { adapter } = await startAdapter(home, 'stopped')
    expect(readRegistry(home.home).workspaceIds).toEqual(['workspace-1'])
    await adapter.saveWorkspaces([createSpec(home, 'w')], { isHomeEmpty: true })
    expect(readRegistry(home.home).workspaceIds).toEqual(['w', 'workspace-1'])
    expect(home.readRegistry().global).toEqual({ initialized: true, workspaceIds: ['w', 'workspace-1'] })
  })

  test('the workspace of a pending mutation is left to DSH, and its id, path and sessions count as free', async () => {
    const home = createHome()
    await home.addSession('a')
    const document = home.readRegistry()
    const pendingMutation = { operation: 'delete', workspaceId: 'workspace-1' }
    home.writeFile('storages/workspace.json', {
      ...document,
      global: { initialized: true, workspaceIds: [], pendingMutation },
    })
    const { adapter } = await startAdapter(home, 'stopped')
    const path = home.projectDirectory
    await adapter.saveWorkspaces([{ id: 'workspace-1', path, title: 'Again', before: null, isRelink: true }])
    await adapter.relocateRecords([{ id: 'a', cwd: path, slot: { workspaceId: 'workspace-1', path, before: null } }])
    expect(home.readRegistry()).toMatchObject({ global: { pendingMutation }, tables: document.tables })
    const { workspaces, problems } = readRegistry(home.home)
    expect([[...workspaces.values()], problems]).toMatchObject([[{ title: 'Again', sessionIds: ['a'] }], []])
  })

  test('a workspace keeps its id, except one that DSH cannot store', async () => {
    const home = createHome()
    const { adapter } = await startAdapter(home, 'stopped')
    await adapter.saveWorkspaces([createSpec(home, 'constructor'), createSpec(home, '__proto__')])
    expect(readWorkspaces(home).map(({ id }) => id)).toEqual(['constructor', expect.stringMatching(/^[\da-f-]{36}$/)])
  })
})

describe('pins', () => {
  test.each([
    ['stopped', ['a', 'b', 'kept']],
    ['0.2', ['a', 'b', 'kept']],
    ['public-only', ['a', 'b', 'kept']],
    ['0.1.6', []],
  ])('with DSH %s, restoring gives %j, and no session is both pinned and archived', async (release, expected) => {
    const home = createHome()
    for (const id of ['a', 'b', 'both']) await home.addSession(id)
    for (const id of ['kept', 'archived']) await home.addSession(id, { pinned: release !== '0.1.6' })
    const { adapter } = await startAdapter(home, release)
    const records = [
      { id: 'a', pinned: true },
      { id: 'b', pinned: true },
      { id: 'both', pinned: true, archived: true },
      { id: 'kept' },
      { id: 'archived', archived: true },
    ].map((record) => ({ archived: false, slot: null, ...record }))
    expect(getRefusalCodes(await adapter.restoreRecords(records))).toEqual({})
    const { pinnedSessionIds = [], archivedSessionIds } = home.readRegistry().global
    expect([pinnedSessionIds, archivedSessionIds]).toEqual([expected, ['both', 'archived']])
    const storedRecords = [...readSessionRecords(home.home, ['a', 'b', 'both', 'kept']).values()]
    expect(storedRecords.filter(({ pinned }) => pinned).map(({ id }) => id)).toEqual(expected)
  })
})

describe('cache records', () => {
  test.each([
    ['stopped', undefined],
    ['stopped', 'cacheRow'],
    ['stopped', 'cacheFile'],
    ['0.1.6', undefined],
  ])('with DSH %s and the cache %s, 0.1.5 lists the title of a listing in each format', async (release, cacheKind) => {
    const home = createHome()
    await home.addSession('other', { createdAt: 1 })
    if (cacheKind) writeCaches({ home, cacheKind }, ['other'], home.projectDirectory)
    const sessions = [await home.addSession('v0'), await home.addSession('v3', { version: 3 })]
    const { dsh, adapter } = await startAdapter(home, release)
    await adapter.restoreRecords(sessions.map((session) => createRecords(session)))
    const expected = { v0: 'Title of v0', v3: 'Title of v3', other: cacheKind ? 'Title of other' : null }
    if (dsh) expect(await listDshTitles(dsh.storage)).toEqual(expected)
    expect(await withDshStorage(home, listDshTitles)).toEqual(expected)
  })

  test('a listing that DSH would reject gets no record, and a damaged cache file is not replaced', async () => {
    const home = createHome()
    const session = await home.addSession('a')
    const { adapter } = await startAdapter(home, 'stopped')
    const { file } = getCachePaths(home.home)
    const invalidListings = [
      { title: '' },
      { createdAt: 1.5 },
      { createdAt: -1 },
      { isSeeded: true, inheritedEventCount: -1 },
    ]
    await adapter.restoreRecords([
      ...invalidListings.map((listing, index) => ({ ...createRecords(session, listing), id: `s${index}` })),
      ...['a/b', 'x'.repeat(300), 'a'].map((id) => ({ ...createRecords(session), id })),
    ])
    expect(Object.keys(JSON.parse(readFileSync(file, 'utf8')).tables.sessions)).toEqual(['a'])
    expect(validateStorageFile('cache', file)).toBeUndefined()
    home.writeFile('storages/session_projcache.json', '{"unit":')
    await adapter.restoreRecords([createRecords(session)])
    await adapter.relocateRecords([{ id: 'a', cwd: '/other', slot: null }])
    expect(readFileSync(file, 'utf8')).toBe('{"unit":')
  })

  test.each(['stopped', '0.2'])('with DSH %s, a relocation changes only the cwd, in both caches', async (release) => {
    const home = createHome()
    const versions = [4, 5, 7, 8]
    const ids = versions.map((version) => `v${version}`)
    for (const id of ids) await home.addSession(id)
    writeCaches({ home, cacheKind: 'cacheRow' }, ids, '/old')
    const singleFileText = JSON.stringify(home.readJson('storages/session_projcache.json'))
    const createRecord = (cwd) => ({
      identity: { createdAt: 1, cwd, isSeeded: true, inheritedEventCount: 2 },
      rows: {},
    })
    const getPath = (version) => `storages/session_projcache/sessions/v${version}.json`
    for (const version of versions) home.writeFile(getPath(version), { version, record: createRecord('/old') })
    const { adapter } = await startAdapter(home, release)
    await adapter.relocateRecords(ids.map((id) => ({ id, cwd: '/new', slot: null })))
    // DSH stamps each record that it writes with its own version.
    const expectedVersions = release === 'stopped' ? versions : [7, 7, 7, 8]
    expect(versions.map((version) => home.readJson(getPath(version)))).toEqual(
      expectedVersions.map((version) => ({ version, record: createRecord('/new') })),
    )
    expect(home.readJson('storages/session_projcache.json')).toEqual(
      JSON.parse(singleFileText.replaceAll('/old', '/new')),
    )
    await adapter.relocateRecords([{ id: 'v7', cwd: undefined, slot: null }])
    expect(home.readJson(getPath(7)).record.identity).not.toHaveProperty('cwd')
  })
})

describe('through the bridge', () => {
  test('a batch writes each workspace once, detaches before it attaches, and lists nothing', async () => {
    const home = createHome()
    const path = home.createDirectory('other')
    await home.addSession('x', { cwd: path })
    const ids = Array.from({ length: 20 }, (_, index) => `s${index}`)
    for (const id of ids) await home.addSession(id)
    const { dsh, adapter } = await startAdapter(home, '0.1.7')
    delete dsh.services.sessionController
    const table = dsh.services.storageDomain.get('workspace').table()
    const { update } = table
    const problemsByWrite = []
    table.update = (...args) => update(...args).finally(() => problemsByWrite.push(readRegistry(home.home).problems))
    const { listings } = dsh.counts
    await adapter.relocateRecords(ids.map((id) => ({ id, cwd: path, slot: { workspaceId: '', path, before: 'x' } })))
    expect([dsh.counts, problemsByWrite]).toEqual([{ listings, registryWrites: 2 }, [[], []]])
    expect(dsh.services.workspaceRegistry.sessionPaths.get('s0')).toBe(path)
  })

  test('an open session that DSH fails to load again after the hold is loaded by the relocation', async () => {
    const home = createHome()
    await home.addSession('a')
    const { dsh, adapter } = await startAdapter(home, '0.1.6')
    // The API of 0.1.0, in which only loading a session adds its row to a page.
    delete dsh.services.sessionController
    const models = vi.fn(async () => dsh.loadSession('a')).mockResolvedValueOnce({ result: { ok: false } })
    dsh.services.apiProxy = { sessions: { models } }
    dsh.loadSession('a')
    await (await adapter.acquireHold(findHoldTargets(home, [['a']]), { replacesLogs: true })).release()
    expect(dsh.loadedAgents.has('a')).toBe(false)
    for (const _ of [1, 2]) await adapter.relocateRecords([{ id: 'a', cwd: '/new', slot: null }])
    expect([dsh.loadedAgents.has('a'), models.mock.calls.length]).toEqual([true, 2])
  })

  test('a session that returns in another directory is indexed again', async () => {
    const home = createHome()
    const path = home.createDirectory('other')
    await home.addSession('x', { cwd: path })
    const { directory } = await home.addSession('a')
    const { dsh, adapter } = await startAdapter(home, '0.2')
    rmSync(directory, { recursive: true })
    await adapter.removeRecords(['a'], { permanent: true })
    await home.addSession('a', { cwd: path, registered: false })
    await adapter.restoreRecords([{ id: 'a', archived: false, slot: { workspaceId: '', path, before: null } }])
    expect(dsh.services.workspaceRegistry.sessionPaths.get('a')).toBe(path)
  })

  test.each([
    ['the bridge of dsh-attic 0.1.0', '0.2', applyReleasedBridge],
    ['a DSH without the private members', 'public-only', undefined],
  ])('%s refuses each call before any change', async (_name, release, applyBridge) => {
    const home = createHome()
    const session = await home.addSession('a')
    const { adapter } = await startAdapter(home, release, applyBridge)
    const files = home.readFiles()
    expect(adapter.canRelocate).toBe(false)
    expect((await adapter.saveWorkspaces([createSpec(home, 'w')])).code).toBe('bridge-unsupported')
    const refusals = await adapter.relocateRecords([{ id: 'a', cwd: '/new', slot: null }])
    expect(getRefusalCodes(refusals)).toEqual({ a: 'bridge-unsupported' })
    await expect(adapter.restoreRecords([{ ...createRecords(session), archived: true }])).rejects.toThrow('Quit DSH')
    expect(home.readFiles()).toEqual(files)
  })
})
