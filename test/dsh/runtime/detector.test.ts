import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { cpSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { dirname, join } from 'node:path'
import { beforeEach, describe, expect, onTestFinished, test } from 'vitest'
import { DshDetector } from '../../../server/dsh/runtime/detector.ts'
import { FakeDsh } from '../../support/fake-dsh.ts'
import { TestHome } from '../../support/home.ts'
import {
  detectDshState,
  findHoldTargets,
  getRefusalCodes,
  readArchivedIds,
  waitForAdapter,
} from '../adapters/adapter-operations.ts'

let home: TestHome
beforeEach(async () => {
  home = new TestHome('.dsh')
  await home.addSession('a')
  // Runs last: without `/proc`, a process whose home has been removed counts as running on every home.
  onTestFinished(() => home.remove())
})

const detectStatus = async () => (await detectDshState(home)).status

describe.skipIf(process.platform === 'win32')('detection by process', () => {
  /** Spawns an idle process with DSH's command line. Returns a function that stops it. */
  async function spawnFakeDshProcess(env, args = ['web']) {
    const script = join(home.createDirectory('bin'), 'dsh')
    writeFileSync(script, 'console.log(); process.stdin.resume()')
    const child = spawn(process.execPath, [script, ...args], { env })
    const exited = once(child, 'close')
    const stop = async () => void (await Promise.all([child.kill(), exited]))
    onTestFinished(stop)
    await once(child.stdout, 'data')
    return stop
  }

  test('a DSH on this home blocks changes, and each start and exit changes the epoch', async () => {
    const before = await detectDshState(home)
    const stop = await spawnFakeDshProcess({ DSH_HOME: home.home.root })
    const whileRunning = await detectDshState(home)
    expect(whileRunning).toMatchObject({ status: 'running', access: { refusal: 'dsh-running' } })
    expect((await detectDshState(home)).epoch).toBe(whileRunning.epoch)
    await stop()
    const after = await detectDshState(home)
    expect([before.status, after.status]).toEqual(['stopped', 'stopped'])
    expect([before.epoch, after.epoch]).not.toContain(whileRunning.epoch)
  })

  test('the home is resolved through HOME and through a symlink', async () => {
    symlinkSync(home.temporaryDirectory, join(home.temporaryDirectory, 'link'))
    await spawnFakeDshProcess({ HOME: join(home.temporaryDirectory, 'link') })
    expect(await detectStatus()).toBe('running')
  })

  test('a DSH on another home, and one that only manages plugins, are ignored', async () => {
    await spawnFakeDshProcess({ HOME: home.temporaryDirectory, DSH_HOME: home.createDirectory('other') })
    await spawnFakeDshProcess({ HOME: dirname(home.createDirectory('another-user/.dsh')) })
    if (process.platform === 'linux') await spawnFakeDshProcess({ HOME: home.createDirectory('nobody') })
    await spawnFakeDshProcess({ DSH_HOME: home.home.root }, ['plugin', 'add'])
    expect(await detectStatus()).toBe('stopped')
  })

  test('an adapter refuses every change if DSH started after it was created', async () => {
    const adapter = await waitForAdapter(home, 'stopped')
    const before = home.readFiles()
    await spawnFakeDshProcess({ DSH_HOME: home.home.root })
    const expectedRefusals = { a: 'dsh-changed' }
    expect(getRefusalCodes(await adapter.setArchived(['a'], true))).toEqual(expectedRefusals)
    expect(getRefusalCodes((await adapter.acquireHold(findHoldTargets(home, [['a']]))).refused)).toEqual(
      expectedRefusals,
    )
    expect(getRefusalCodes(await adapter.restoreRecords([{ id: 'a', archived: true, slot: null }]))).toEqual(
      expectedRefusals,
    )
    expect(await adapter.removeWorkspace('workspace-1')).toMatchObject({ code: 'dsh-changed' })
    expect(await adapter.removeRecords(['a'], { permanent: true })).toEqual(['a'])
    expect(home.readFiles()).toEqual(before)
  })
})

describe('with incomplete process information', () => {
  const detectStatusFrom = async (processes, details = {}, parentPids = {}) => {
    const table = { processes, getParentPid: (pid) => parentPids[pid], readDetails: async () => details }
    return (await new DshDetector(home.home, async () => table).detectState()).status
  }
  const webProcess = { pid: 1_000_001, argv: ['node', '/bin/dsh', 'web'] }

  test('an unreadable process table counts as running', async () => {
    const dshState = await new DshDetector(home.home, () => Promise.reject(new Error('Denied'))).detectState()
    expect(dshState).toMatchObject({ status: 'running', access: { refusal: 'dsh-running' } })
  })

  test('a DSH whose home is unknown counts as running, unless its user cannot write to this home', async () => {
    expect(await detectStatusFrom([webProcess])).toBe('running')
    expect(await detectStatusFrom([webProcess], { uid: 0 })).toBe('running')
    if (process.platform !== 'win32') expect(await detectStatusFrom([webProcess], { uid: 54_321 })).toBe('stopped')
  })

  test('a DSH whose home does not resolve counts as running, unless its user cannot write to this home', async () => {
    const env = { DSH_HOME: join(home.temporaryDirectory, 'absent') }
    expect(await detectStatusFrom([webProcess], { env })).toBe('running')
    expect(await detectStatusFrom([webProcess], { env: { DSH_HOME: home.home.registry } })).toBe('running')
    if (process.platform !== 'win32') expect(await detectStatusFrom([webProcess], { env, uid: 54_321 })).toBe('stopped')
  })

  test('the shim of a bridged DSH is ignored, but a second DSH counts as running', async () => {
    const dsh = new FakeDsh(home, '0.2').start()
    onTestFinished(() => dsh.stop())
    await waitForAdapter(home, 'connected')
    const shimProcess = { pid: webProcess.pid, argv: ['dsh', 'web'] }
    expect(await detectStatusFrom([shimProcess], {}, { [process.pid]: shimProcess.pid })).toBe('connected')
    expect(await detectStatusFrom([shimProcess])).toBe('running')
    expect(await detectStatusFrom([webProcess], {}, { [process.pid]: webProcess.pid })).toBe('running')
  })
})

describe('discovery files', () => {
  async function startTcpServer(onConnection) {
    const server = createServer(onConnection).listen(0, '127.0.0.1')
    onTestFinished(() => void server.close())
    await once(server, 'listening')
    return server.address().port
  }
  const writeDiscoveryRecord = (name, overrides) =>
    home.writeFile(`attic/bridges/${name}.json`, {
      protocol: 1,
      home: home.home.root,
      pid: process.pid,
      token: 't',
      ...overrides,
    })

  test('stale and corrupt files are ignored', async () => {
    const unresponsivePort = await startTcpServer(() => {})
    writeDiscoveryRecord('dead', { pid: spawnSync(process.execPath, ['-v']).pid, port: unresponsivePort })
    utimesSync(writeDiscoveryRecord('before-boot', { port: unresponsivePort }), 1, 1)
    writeDiscoveryRecord('reused', {
      port: await startTcpServer((socket) => socket.resume().end('HTTP/1.1 400 Bad Request\r\n')),
    })
    home.writeFile('attic/bridges/torn.json', '{"pid')
    await (await waitForAdapter(home, 'stopped')).setArchived(['a'], true)
    expect(readArchivedIds(home)).toEqual(['a'])
  })

  test('a copy of a home never connects to the DSH that serves the original', async () => {
    const dsh = new FakeDsh(home, '0.2').start()
    onTestFinished(() => dsh.stop())
    await waitForAdapter(home, 'connected')
    const copiedHome = new TestHome()
    onTestFinished(() => copiedHome.remove())
    cpSync(home.home.root, copiedHome.home.root, { recursive: true })
    await (await waitForAdapter(copiedHome, 'stopped')).setArchived(['a'], true)
    expect([readArchivedIds(copiedHome), readArchivedIds(home)]).toEqual([['a'], []])
  })

  test.each([
    ['does not respond', 1],
    ['has another protocol version', 0],
  ])('a bridge that %s counts as running', async (_condition, protocol) => {
    writeDiscoveryRecord('there', { protocol, port: await startTcpServer((socket) => socket.resume()) })
    expect(await detectStatus()).toBe('running')
  })
})
