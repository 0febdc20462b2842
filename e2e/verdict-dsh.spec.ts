/** What the bridge learns from the real DSH: its release, its presets and its verdict on a log. */
import { expect } from '@playwright/test'
import { installBridge } from '../server/dsh/runtime/bridge-install.ts'
import { detectDshState } from '../test/dsh/adapters/adapter-operations.ts'
import { test } from './support/attic-fixtures.ts'

/** Registers an event type, as a plugin must if DSH is to read the events that it writes. */
const NOTES_PLUGIN = `
  export async function apply(ctx) {
    const { KNOWN_SESSION_EVENT_TYPES } = await ctx.get('loader').import('@deepseek-ai/dsh-session')
    KNOWN_SESSION_EVENT_TYPES.add('notes/added')
  }`

test('a connected DSH decides, without loading a session or changing a log', async ({
  home,
  startDsh,
  startAtticServer,
}) => {
  const addEvent = (type: string) => (log) => log.appendEvent(type, {})
  const tools = [{ name: 'bash', args: {}, unanswered: true }]
  await home.addSession('registered', { build: addEvent('notes/added') })
  await home.addSession('unknown', { build: addEvent('other/added') })
  await home.addSession('call', { build: (log) => log.appendTurn({ prompt: 'Run it', steps: [{ tools }] }) })
  await home.addSession('preset', { agentPreset: 'uninstalled' })
  await home.addSession('unfinished', { build: (log) => log.appendEvent('turn/start', { turn: 2 }) })
  // With a plugin in the patch file, the files cannot tell which presets exist.
  const pluginPath = home.writeFile('notes.mjs', NOTES_PLUGIN)
  home.writeFile('cordis.patch.yml', `- insert:\n    - id: notes\n      name: ${JSON.stringify(pluginPath)}\n`)
  await installBridge(home.home)
  const readLogs = () => Object.entries(home.readFiles()).filter(([path]) => path.startsWith('sessions'))
  const logs = readLogs()

  const { get, listIds, sendJson } = await startAtticServer()
  const listProblemIds = async () => !(await get('/status')).diagnosing && listIds({ problems: true })
  await expect.poll(listProblemIds).toEqual(['call', 'registered', 'unknown'])
  await sendJson('PUT', '/settings/release', { dshVersion: '0.2.0' })

  const dsh = await startDsh()
  await expect.poll(async () => (await get('/status')).release).toMatchObject({ value: '0.1.0', source: 'bridge' })
  await expect.poll(listProblemIds).toEqual(['call', 'preset', 'unknown'])
  expect((await get('/session', { id: 'registered' })).refusedBy).toEqual(['0.1.5', '0.2.0'])

  const { connectedDsh } = await detectDshState(home)
  expect(connectedDsh.isLateFormat0).toBe(false)
  expect(await Promise.all(['call', 'unfinished', 'unknown', 'absent'].map(connectedDsh.inspectSession))).toEqual([
    { opens: true },
    { opens: true },
    { opens: false, detail: expect.stringContaining('other/added') },
    null,
  ])
  expect((await detectDshState(home)).activity.size).toBe(0)
  expect(readLogs()).toEqual(logs)

  await dsh.runTurn('registered', 'Continue')
  expect(await connectedDsh.inspectSession('registered')).toEqual({ opens: true })
  await expect.poll(listProblemIds).toEqual(['call', 'preset', 'unknown'])
  await dsh.stop()
  await expect.poll(listProblemIds).toEqual(['call', 'registered', 'unknown'])
})
