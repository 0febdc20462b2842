/** MCP tools, policies and project removal, on a home shared with the real DSH. */
import { appendFileSync, existsSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from '@playwright/test'
import { DEFAULT_SETTINGS } from '../server/model/policy.ts'
import { runAtticCommand } from '../test/support/server.ts'
import { test } from './support/attic-fixtures.ts'
import { buildToolCallPrompt, STALL_PROMPT } from './support/fake-model.ts'

const getArchivedIds = async (dsh) => (await dsh.callRpc('workspace.list')).archivedSessionIds
const waitUntilConnected = ({ get }) => expect.poll(async () => (await get('/status')).dsh).toBe('connected')

test('DSH calls the MCP tools when configured with the patch from Settings', async ({
  home,
  startDsh,
  startAtticServer,
}) => {
  await home.addSession('old', { title: 'An old one' })
  const server = await startAtticServer()
  appendFileSync(join(home.home.root, 'cordis.patch.yml'), (await server.get('/settings')).commands.mcp)
  const dsh = await startDsh()
  const sessionId = await dsh.createSession()
  const callTool = async (tool: string, input: object) => {
    await dsh.runTurn(sessionId, buildToolCallPrompt(`mcp__attic__${tool}`, input))
    return JSON.parse(dsh.model.toolResults.at(-1))
  }
  expect((await callTool('archive_list', { q: 'old one' })).items).toMatchObject([{ id: 'old' }])
  expect((await callTool('archive_add', { ids: ['old'] })).results).toMatchObject([{ code: 'dsh-running' }])

  await server.post('/bridge')
  await waitUntilConnected(server)
  await server.stop()
  expect((await callTool('archive_add', { ids: ['old', sessionId] })).results).toMatchObject([
    { outcome: 'done' },
    { code: 'running' },
  ])
  expect(await getArchivedIds(dsh)).toEqual(['old'])
  expect((await callTool('archive_delete', { ids: ['old'] })).results).toMatchObject([{ outcome: 'done' }])
  expect(await (await startAtticServer()).listIds({ state: 'trash' })).toEqual(['old'])
})

test('tidy changes nothing while DSH runs without the bridge, and succeeds through the bridge', async ({
  home,
  startDsh,
  startAtticServer,
}) => {
  for (const id of ['old', 'open']) await home.addSession(id, { idleDays: 99 })
  home.writeFile('attic/settings.json', {
    version: 1,
    settings: { ...DEFAULT_SETTINGS, archive: { enabled: true, days: 30 } },
  })
  const dsh = await startDsh()
  await dsh.callRpc('session.create', { sessionId: 'open', cwd: home.projectDirectory })
  const runTidy = () => runAtticCommand(['tidy', '--home', home.home.root])
  expect(await runTidy()).toMatchObject({ code: 1, stderr: expect.stringContaining('DSH is running') })
  expect(home.readRegistry().global.archivedSessionIds).toEqual([])

  const server = await startAtticServer()
  await server.post('/bridge')
  await waitUntilConnected(server)
  expect((await runTidy()).code).toBe(0)
  expect(await getArchivedIds(dsh)).toEqual(['old'])
})

test('a project is removed through the bridge or from the files, and DSH starts without it', async ({
  home,
  startDsh,
  startAtticServer,
}) => {
  const projectDirectories = [home.createDirectory('first'), home.createDirectory('second')]
  for (const [index, cwd] of [...projectDirectories, home.projectDirectory].entries())
    await home.addSession(`session-${index + 1}`, { cwd })
  const server = await startAtticServer()
  const removeProject = async (id: string, trashFolder: boolean) =>
    (await server.applyPlan(await server.post('/projects/plans', { id, trashFolder })))[id]
  // Only on Linux can the system's trash be redirected to a temporary directory.
  const canTrash = process.platform === 'linux'
  const getWorkspacePaths = async (dsh) => (await dsh.callRpc('workspace.list')).items.map(({ path }) => path)
  expect(await removeProject('workspace-1', canTrash)).toBe('done')
  expect(existsSync(projectDirectories[0])).toBe(!canTrash)

  await server.post('/bridge')
  const dsh = await startDsh()
  await waitUntilConnected(server)
  expect(await getWorkspacePaths(dsh)).toEqual([projectDirectories[1], home.projectDirectory])
  await dsh.sendPrompt('session-2', STALL_PROMPT)
  await expect.poll(() => dsh.model.stalledCount).toBe(1)
  expect(await removeProject('workspace-2', canTrash)).toBe('running')
  dsh.model.resume()
  await dsh.waitUntilIdle('session-2')
  expect(await removeProject('workspace-2', false)).toBe('done')
  await dsh.stop()
  expect(await getWorkspacePaths(await startDsh())).toEqual([home.projectDirectory])
})
