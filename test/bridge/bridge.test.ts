import { once } from 'node:events'
import { readdirSync, rmSync, statSync } from 'node:fs'
import { connect } from 'node:net'
import { join } from 'node:path'
import { afterEach, beforeEach, describe, expect, test } from 'vitest'
import {
  callBridge,
  isConnectionClosedError,
  openBridgeRequest,
  readDiscoveryRecords,
} from '../../server/dsh/runtime/bridge-client.ts'
import { bundleBridge } from '../../server/dsh/runtime/bridge-source.ts'
import {
  detectDshState,
  findHoldTargets,
  getRefusalCodes,
  readArchivedIds,
  readWorkspaceSessionIds,
  trashFamilies,
  waitForAdapter,
} from '../dsh/adapters/adapter-operations.ts'
import { openWithDshLease } from '../support/dsh-libraries.ts'
import { FakeDsh } from '../support/fake-dsh.ts'
import { TestHome } from '../support/home.ts'

const SUBAGENT_HEADER = { origin: 'subagent', parentSession: 'old' }
let home: TestHome
let dsh: FakeDsh

beforeEach(async () => {
  home = new TestHome()
  await home.addSession('new')
  await home.addSession('old', { archived: true })
  await home.addSession('child', { subagentOf: 'old' })
})
afterEach(async () => {
  await dsh?.stop()
  home.remove()
})

async function startDsh(release, configureDsh = (_dsh: FakeDsh) => {}) {
  dsh = await new FakeDsh(home, release).openStorage()
  configureDsh(dsh)
  dsh.start()
  return waitForAdapter(home, 'connected')
}
const detectActivity = async () => Object.fromEntries((await detectDshState(home)).activity)

describe('busy sessions', () => {
  test.each([
    ['0.1.6', 'a turn', (agent) => Object.assign(agent, { status: 'running' })],
    ['0.1.6', 'a waiting prompt', (agent) => Object.assign(agent.inbox, { hasPending: true })],
    ['0.1.6', 'maintenance', (agent) => Object.assign(agent.phase, { kind: 'maintenance' })],
    ['0.1.6', 'a job', () => dsh.jobs.push({ status: 'stopping', ownerSession: 'child' })],
    ['0.1.7', 'a job', () => dsh.activityBySession.set('child', [{ kind: 'job' }])],
    ['0.2', 'work of an unknown kind', () => dsh.activityBySession.set('child', [{ kind: 'novel' }])],
    ['0.2', 'a check that throws', () => dsh.activityBySession.set('child', new Error('Broken'))],
  ])('in %s, %s in a subagent makes the family busy', async (release, _activity, startActivity) => {
    const adapter = await startDsh(release)
    dsh.loadSession('old')
    startActivity(dsh.loadSession('child', SUBAGENT_HEADER))
    expect(await detectActivity()).toEqual({ old: 'running', child: 'running' })
    expect((await trashFamilies(home, adapter, [['old']])).refused).toEqual({ old: 'running' })
    expect((await trashFamilies(home, adapter, [['old', 'child']])).refused).toEqual({
      old: 'running',
      child: 'running',
    })
    expect([...dsh.loadedAgents.keys()]).toEqual(['old', 'child'])
  })

  test('finished jobs, and those that no session owns, make no session busy', async () => {
    await startDsh('0.1.6')
    dsh.loadSession('old')
    dsh.jobs.push({ status: 'running' }, { status: 'completed', ownerSession: 'old' })
    expect(await detectActivity()).toEqual({ old: 'open' })
  })

  test('scheduled and pinned sessions are neither archived nor held', async () => {
    await home.addSession('pin', { pinned: true })
    const adapter = await startDsh('0.1.7')
    dsh.activityBySession.set('new', [{ kind: 'schedule' }])
    const expectedRefusals = { new: 'scheduled', pin: 'pinned' }
    expect(getRefusalCodes(await adapter.setArchived(['new', 'pin'], true))).toEqual(expectedRefusals)
    expect((await trashFamilies(home, adapter, [['new'], ['pin']])).refused).toEqual(expectedRefusals)
    expect(readArchivedIds(home)).toEqual(['old'])
  })

  test('a turn that starts while the log is flushed is not cancelled', async () => {
    const adapter = await startDsh('0.2')
    const agent = dsh.loadSession('old')
    dsh.services.sessions.flush = async () => Object.assign(agent, { status: 'running' })
    expect((await trashFamilies(home, adapter, [['old']])).refused).toEqual({ old: 'running' })
    expect(dsh.loadedAgents.has('old')).toBe(true)
  })
})

describe('holds', () => {
  test('an open session is refused until it is archived', async () => {
    const adapter = await startDsh('0.1.6')
    dsh.loadSession('new')
    expect((await trashFamilies(home, adapter, [['new']])).refused).toEqual({ new: 'open' })
    await adapter.setArchived(['new'], true)
    expect(await trashFamilies(home, adapter, [['new']])).toMatchObject({ refused: {}, pending: [] })
    expect(await detectActivity()).toEqual({})
  })

  test('a family is released children first, each scope before its lifecycle', async () => {
    const adapter = await startDsh('0.2')
    dsh.loadSession('old')
    dsh.loadSession('child', SUBAGENT_HEADER)
    await trashFamilies(home, adapter, [['old', 'child']])
    expect(dsh.calls.slice(0, 4).join(' ')).toBe('scope,child lifecycle,child scope,old lifecycle,old')
  })

  test('a session that cannot be released is refused until DSH restarts', async () => {
    const adapter = await startDsh('public-only')
    dsh.loadSession('old')
    expect((await trashFamilies(home, adapter, [['old']])).refused).toEqual({ old: 'needs-restart' })
    expect(await adapter.removeRecords(['old'], { permanent: true })).toEqual(['old'])
    expect(readWorkspaceSessionIds(home)).toContain('old')
  })

  test('DSH cannot load a held session, and can once the hold is released', async () => {
    const hold = await (await startDsh('0.2')).acquireHold(findHoldTargets(home, [['new']]))
    expect(() => dsh.loadSession('new')).toThrow('changing this session')
    await hold.release()
    expect(dsh.loadSession('new').status).toBe('idle')
  })

  test('the bridge acquires the write lease for a client that cannot', async () => {
    await startDsh('0.2')
    const closeSession = await openWithDshLease(home, 'new')
    const input = { families: [['new'], ['old']], stored: ['new', 'old'], lease: true }
    const { value, close } = await openBridgeRequest(readDiscoveryRecords(home.home)[0], 'hold', input)
    await closeSession()
    expect([value, await openWithDshLease(home, 'old')]).toEqual([[['new', { code: 'in-use' }]], undefined])
    await close()
    await expect.poll(async () => (await openWithDshLease(home, 'old'))?.().then(() => 'opened')).toBe('opened')
  })
})

describe('later releases', () => {
  test('archiving uses the public API, without stopActivity', async () => {
    const adapter = await startDsh('0.1.7')
    expect(getRefusalCodes(await adapter.setArchived(['new', 'nobody'], true))).toEqual({ nobody: 'not-found' })
    await adapter.setArchived(['old'], false)
    expect(dsh.calls).toEqual([
      ['archiveSession', 'new'],
      ['unarchiveSession', 'old'],
    ])
  })

  test('open pages are notified of a removal and a restore, and neither counts as archiving', async () => {
    const { restoreFamilies } = await trashFamilies(home, await startDsh('0.2'), [['old']])
    await restoreFamilies()
    expect(dsh.calls).toEqual([
      ['api-session/removed', 'old'],
      ['api-session/added', { sessionId: 'old' }],
    ])
  })

  test('a release without unarchiveSession is refused', async () => {
    const adapter = await startDsh('public-only', ({ services }) => delete services.workspaceRegistry.unarchiveSession)
    expect(getRefusalCodes(await adapter.setArchived(['old'], false))).toEqual({ old: 'unsupported-dsh' })
  })

  test('worktree removal and pending migrations are reported, from one listing', async () => {
    let retainOnArchive = false
    await startDsh('0.2', ({ services, outdatedIds }) => {
      outdatedIds.add('old')
      services.worktrees = { cleanupOf() {}, config: { retainOnArchive: { get: () => retainOnArchive } } }
    })
    await expect
      .poll(() => detectDshState(home))
      .toMatchObject({ removesWorktrees: true, needsMigration: new Set(['old']) })
    retainOnArchive = true
    expect((await detectDshState(home)).removesWorktrees).toBe(false)
    expect(dsh.counts.listings).toBe(1)
  })

  test('removing a batch writes the registry twice, and lists nothing', async () => {
    const ids = Array.from({ length: 50 }, (_, index) => `s${index}`)
    for (const id of ids) await home.addSession(id, { archived: true })
    const adapter = await startDsh('0.2')
    const { listings } = dsh.counts
    await trashFamilies(
      home,
      adapter,
      ids.map((id) => [id]),
    )
    expect(dsh.counts).toEqual({ listings, registryWrites: 2 })
  })
})

describe('as a plugin in DSH’s process', () => {
  test('the bundle imports only Node built-ins, prints nothing and requires no service', async () => {
    const code = await bundleBridge()
    const imports = [...code.matchAll(/^import .* from "(.*)"/gm)].map(([, specifier]) => specifier)
    expect(new Set(imports.map((specifier) => specifier.split(':')[0]))).toEqual(new Set(['node']))
    expect(code).not.toMatch(/console\.|process\.stdout/)
    expect(code).toMatch(/^export \{ apply, name \}/m)
  })

  test('the discovery file is private, is recreated if deleted, and is removed on shutdown', async () => {
    await startDsh('0.2')
    const discoveryDirectory = join(home.home.attic, 'bridges')
    if (process.platform !== 'win32')
      expect(statSync(join(discoveryDirectory, readdirSync(discoveryDirectory)[0])).mode & 0o777).toBe(0o600)
    rmSync(home.home.attic, { recursive: true })
    await waitForAdapter(home, 'connected')
    await dsh.stop()
    expect(readdirSync(discoveryDirectory)).toEqual([])
  })

  test('a caller without the token is disconnected', async () => {
    await startDsh('0.2')
    const [bridge] = readDiscoveryRecords(home.home)
    const wrongTokenBridge = { ...bridge, token: '0'.repeat(bridge.token.length) }
    await expect(callBridge(wrongTokenBridge, 'setArchived', { ids: ['new'], archived: true })).rejects.toSatisfy(
      isConnectionClosedError,
    )
    expect(readArchivedIds(home)).toEqual(['old'])
  })

  test('a bad request or a failing service gets an error, and the bridge keeps serving', async () => {
    const adapter = await startDsh('0.2')
    const [bridge] = readDiscoveryRecords(home.home)
    const socket = connect(bridge.port, '127.0.0.1')
    socket.write(`${bridge.token}\nnot JSON\n`)
    expect(JSON.parse(String(await once(socket, 'data')))).toHaveProperty('error')
    socket.resetAndDestroy()
    await expect(callBridge(bridge, 'toString', null)).rejects.toThrow('no call')
    await expect(callBridge(bridge, 'hold', null)).rejects.toThrow()
    dsh.services.workspaceRegistry.delete = () => Promise.reject(new Error('The disk is full'))
    await expect(adapter.removeWorkspace('workspace-1')).rejects.toThrow('The disk is full')
    expect(getRefusalCodes(await adapter.setArchived(['new'], true))).toEqual({})
  })

  test('a DSH whose registry is still initializing counts as running', async () => {
    await startDsh('0.2')
    dsh.services.workspaceRegistry = undefined
    dsh.services.loader = { entries: () => [{ options: { name: '@deepseek-ai/dsh-workspace' } }] }
    expect(await detectDshState(home)).toMatchObject({ status: 'running', access: { refusal: 'dsh-running' } })
  })
})
