import { spawnSync } from 'node:child_process'
import { Client } from '@modelcontextprotocol/client'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
import { expect, onTestFinished, test } from 'vitest'
import { waitForAdapter } from '../dsh/adapters/adapter-operations.ts'
import { createHome } from '../support/application.ts'
import { ALL_RELEASES, appendUnknownEvent, openDiagnosedApplication } from '../support/diagnosis.ts'
import { FakeDsh } from '../support/fake-dsh.ts'
import { MAIN_SCRIPT_PATH, startServer } from '../support/server.ts'

async function connectMcpClient({ home }) {
  const client = new Client({ name: 'test', version: '1' })
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [MAIN_SCRIPT_PATH, 'mcp', '--home', home.root] }),
  )
  onTestFinished(() => client.close())
  const callTool = async (name: string, input = {}) => {
    const { content, isError } = await client.callTool({ name, arguments: input })
    if (isError) throw new Error(content[0].text)
    return JSON.parse(content[0].text)
  }
  const listIds = async (input = {}) => (await callTool('archive_list', input)).items.map(({ id }) => id)
  return { client, callTool, listIds }
}

async function startTestServer({ home }) {
  const server = await startServer(['--home', home.root])
  onTestFinished(server.stop)
  return server
}

test.each(['up', 'down'])('an agent lists, searches and changes sessions with the server %s', async (serverState) => {
  const home = createHome()
  await home.addSession('new', { title: 'Fresh', answer: 'A quince' })
  await home.addSession('old', { idleDays: 40 })
  await home.addSession('child', { subagentOf: 'old', idleDays: 40 })
  await home.addSession('pinned', { pinned: true, idleDays: 1 })
  const server = serverState === 'up' ? await startTestServer(home) : undefined
  const { callTool, listIds } = await connectMcpClient(home)

  const lists = await Promise.all(
    [{}, { idle: 30 }, { q: 'fresh' }, { kind: 'subagent' }, { problems: true }, { limit: 1, order: 'asc' }].map(
      listIds,
    ),
  )
  expect(lists).toEqual([['new', 'pinned', 'old'], ['old'], ['new'], ['child'], [], ['old']])
  expect((await callTool('archive_search', { q: 'quin' })).items).toMatchObject([
    { sessionId: 'new', snippet: 'A quince' },
  ])
  expect((await callTool('archive_add', { ids: ['new', 'pinned', 'other'] })).results).toMatchObject([
    { id: 'new', outcome: 'done' },
    { id: 'pinned', code: 'pinned' },
    { id: 'other', code: 'not-found' },
  ])
  expect(await listIds({ state: 'archived' })).toEqual(['new'])
  await callTool('archive_remove', { ids: ['new'] })
  expect(home.readRegistry().global.archivedSessionIds).toEqual([])
  for (const extraInput of [{}, { action: 'delete', fromTrash: true, confirm: 'old' }])
    await callTool('archive_delete', { ids: ['old'], ...extraInput })

  const httpClient = server ?? (await startTestServer(home))
  expect(await httpClient.listIds({ state: 'trash' })).toEqual(['child', 'old'])
  expect(await listIds({ state: 'trash' })).toEqual(['old'])
  expect(new Set((await httpClient.get('/history')).items.map(({ by }) => by))).toEqual(new Set(['agent']))
  await expect(httpClient.createPlan('delete', ['old'], { by: 'agent' })).rejects.toMatchObject({
    code: 'agent-delete',
  })
})

test('there are five tools, and invalid input is an error that names the field', async () => {
  const { client, callTool } = await connectMcpClient(createHome())
  const { tools } = await client.listTools()
  expect(tools.map(({ name, inputSchema }) => [name, inputSchema.required])).toEqual([
    ['archive_list', undefined],
    ['archive_search', ['q']],
    ['archive_add', ['ids']],
    ['archive_remove', ['ids']],
    ['archive_delete', ['ids']],
  ])
  await expect(callTool('archive_delete', { ids: [] })).rejects.toThrow('ids')
  await expect(callTool('archive_list', { limit: 5000 })).rejects.toThrow('limit')
})

test('the process responds to pending requests, and exits when stdin closes', () => {
  const input = `${JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'archive_list', arguments: {} } })}\n`
  const { status, stdout } = spawnSync(process.execPath, [MAIN_SCRIPT_PATH, 'mcp', '--home', createHome().home.root], {
    input,
    timeout: 30_000,
  })
  expect([status, JSON.parse(stdout).result.content[0].text]).toEqual([0, '{"total":0,"items":[]}'])
})

test.each(['up', 'down'])('an agent sees what DSH has open, with the server %s and no page', async (serverState) => {
  const home = createHome()
  await home.addSession('a')
  if (serverState === 'up') await startTestServer(home)
  const dsh = new FakeDsh(home, '0.2').start()
  onTestFinished(() => dsh.stop())
  dsh.loadSession('a')
  await waitForAdapter(home, 'connected')
  expect((await (await connectMcpClient(home)).callTool('archive_list')).items).toMatchObject([{ id: 'a', open: true }])
})

test('a list names the releases that refuse a session, from the verdicts that the server cached', async () => {
  const home = createHome()
  await home.addSession('good', { idleDays: 1 })
  await home.addSession('bad', { build: appendUnknownEvent })
  await (await openDiagnosedApplication(home)).close()
  const { items } = await (await connectMcpClient(home)).callTool('archive_list')
  expect(items.map(({ refusedBy }) => refusedBy)).toEqual([ALL_RELEASES, undefined])
})
