/** Connecting, upgrading and disconnecting the bridge never prevent the real DSH from starting. */
import fs from 'node:fs'
import { dirname, join } from 'node:path'
import { expect } from '@playwright/test'
import { readDiscoveryRecords } from '../server/dsh/runtime/bridge-client.ts'
import { installBridge, uninstallBridge, upgradeBridge } from '../server/dsh/runtime/bridge-install.ts'
import { detectDshState, waitForAdapter } from '../test/dsh/adapters/adapter-operations.ts'
import { setFilesystemHooks } from '../test/faults/support/intercept.mjs'
import { TestHome } from '../test/support/home.ts'
import { installRootBridge } from '../test/support/root-bridge.ts'
import { runAtticCommand } from '../test/support/server.ts'
import { runHeadless, waitUntil } from './support/dsh.ts'
import { test } from './support/dsh-fixtures.ts'
import { MODEL_ANSWER, STALL_PROMPT } from './support/fake-model.ts'

const PATCH_FILE = 'cordis.patch.yml'
const USER_PATCH = '\uFEFF# Mine\r\n- id: session-telemetry-otel\r\n  disabled: !!js 1 < 2\r\n'

/** Returns [path, content] for the patch file, the bridge's files in both locations, and temporary files. */
const readBridgeFiles = ({ home }: TestHome): [string, string][] =>
  fs
    .globSync([PATCH_FILE, 'dsh-attic-bridge-*', '.attic-*', 'dsh-attic-bridge/{*,.*}'], { cwd: home.root })
    .sort()
    .map((name) => [name, fs.readFileSync(join(home.root, name), 'utf8')])

/** Returns the distinct `readBridgeFiles` snapshots before each write, rename and removal of `change`, and after it. */
async function recordSnapshots(home: TestHome, change: () => Promise<void>) {
  const snapshots = new Set<string>()
  const takeSnapshot = () => snapshots.add(JSON.stringify(readBridgeFiles(home)))
  setFilesystemHooks({ before: takeSnapshot })
  await change().finally(() => setFilesystemHooks())
  return [...takeSnapshot()].map((snapshot) => JSON.parse(snapshot))
}

test('a running DSH is connected, upgraded and disconnected without interrupting its turn', async ({
  home,
  startDsh,
}) => {
  const dsh = await startDsh()
  const id = await dsh.createSession()
  await dsh.sendPrompt(id, STALL_PROMPT)
  await waitUntil('the turn stalls', () => dsh.model.stalledCount)
  const { epoch, ...initialState } = await detectDshState(home)
  expect(initialState).toMatchObject({ status: 'running', bridge: 'absent' })

  const expectedState = { status: 'connected', epoch, activity: new Map([[id, 'running']]) }
  await installRootBridge(home)
  await expect.poll(() => detectDshState(home)).toMatchObject({ ...expectedState, bridge: 'outdated' })
  const [outdatedDiscoveryRecord] = readDiscoveryRecords(home.home)
  expect(await runAtticCommand(['tidy', '--home', home.home.root])).toMatchObject({ code: 0, stderr: '' })
  expect(readDiscoveryRecords(home.home).map(({ token }) => token === outdatedDiscoveryRecord.token)).toEqual([false])
  expect(readBridgeFiles(home).map(([name]) => dirname(name))).toEqual(['.', 'dsh-attic-bridge', 'dsh-attic-bridge'])
  expect(await detectDshState(home)).toMatchObject({ ...expectedState, bridge: 'installed' })
  await uninstallBridge(home.home)
  await expect.poll(() => detectDshState(home)).toMatchObject({ status: 'running', bridge: 'absent' })

  dsh.model.resume()
  await dsh.waitUntilIdle(id)
  expect(JSON.stringify(await dsh.callRpc('session.history', { sessionId: id }))).toContain(MODEL_ANSWER)
  expect(dsh.output).toEqual({ stdout: `dsh web: ${dsh.url}\n`, stderr: '' })
})

for (const [name, prepare, change] of [
  ['connecting', async () => {}, installBridge],
  ['upgrading', installRootBridge, upgradeBridge],
  ['disconnecting', ({ home }) => installBridge(home), uninstallBridge],
]) {
  test(`DSH starts after a kill at any step of ${name}`, async ({ home, startDsh }) => {
    test.slow()
    home.writeFile(PATCH_FILE, USER_PATCH)
    await prepare(home)
    const snapshots = await recordSnapshots(home, () => change(home.home))
    expect(snapshots.length).toBeGreaterThan(3)
    for (const snapshot of snapshots) {
      for (const [file] of readBridgeFiles(home)) fs.rmSync(join(home.home.root, file))
      for (const [file, content] of snapshot) home.writeFile(file, content)
      const dsh = await startDsh()
      expect(await dsh.listSessions()).toEqual([])
      await dsh.kill()
    }
  })
}

test('the bridge needs neither the checkout nor attic/, and DSH starts without the bridge’s files', async ({
  home,
  startDsh,
}) => {
  home.writeFile(PATCH_FILE, '[]')
  await installBridge(home.home)
  expect(JSON.stringify(readBridgeFiles(home))).not.toContain(process.cwd())
  const dsh = await startDsh()
  await waitForAdapter(home, 'connected')
  await dsh.stop()
  fs.rmSync(home.home.attic, { recursive: true })
  expect(await runHeadless(home, 'Hello')).toBe(`${MODEL_ANSWER}\n`)

  for (const [name] of readBridgeFiles(home)) if (name !== PATCH_FILE) fs.rmSync(join(home.home.root, name))
  await startDsh()
  expect(await detectDshState(home)).toMatchObject({ status: 'running', bridge: 'outdated' })
})

test('a copy of a connected home announces its DSH in the copy', async ({ home, startDsh }) => {
  const originalHome = new TestHome()
  await installBridge(originalHome.home)
  for (const [name, content] of readBridgeFiles(originalHome)) home.writeFile(name, content)
  await startDsh()
  await waitForAdapter(home, 'connected')
  expect((await detectDshState(originalHome)).status).toBe('stopped')
  originalHome.remove()
})
