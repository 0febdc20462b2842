/** The `changing` part: operations, transfers, reports and commands. An operation's time covers plan and apply. */
import { appendFileSync, globSync } from 'node:fs'
import { join } from 'node:path'
import { Client } from '@modelcontextprotocol/client'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
import { startDsh } from '../../e2e/support/dsh.ts'
import { encodeLines } from '../../server/demo/log-builder.ts'
import { installBridge, uninstallBridge } from '../../server/dsh/runtime/bridge-install.ts'
import { MAIN_SCRIPT_PATH, runAtticCommand, type Server } from '../support/server.ts'
import { assertAllDone, type HomeCopy, measureDuration, measureMedianDuration, waitUntil } from './measure.ts'

async function runActionOrThrow(server: Server, action: string, ids: string[], options = {}) {
  assertAllDone(action, await server.runAction(action, ids, options))
}

async function measureBatches(server: Server, labelSuffix: string) {
  const ids = (await server.listSessions({ state: 'active', kind: 'session' })).map(({ id }) => id)
  const durations = {}
  for (const [action, label] of Object.entries({
    archive: 'Archive',
    unarchive: 'Restore',
    trash: 'Trash',
    untrash: 'Put back',
  })) {
    durations[`${label} up to 1,000${labelSuffix}`] = await measureDuration(() => runActionOrThrow(server, action, ids))
  }
  durations[`Archive or restore one${labelSuffix}`] = await measureMedianDuration(10, (runIndex) =>
    runActionOrThrow(server, runIndex % 2 ? 'unarchive' : 'archive', [ids[0]]),
  )
  durations[`Trash or put back one${labelSuffix}`] = await measureMedianDuration(10, (runIndex) =>
    runActionOrThrow(server, runIndex % 2 ? 'untrash' : 'trash', [ids[0]]),
  )
  return durations
}

async function measureMcpList(copy: HomeCopy) {
  const client = new Client({ name: 'bench', version: '0' })
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [MAIN_SCRIPT_PATH, 'mcp', ...copy.args] }),
  )
  return measureMedianDuration(5, () => client.callTool({ name: 'archive_list', arguments: {} })).finally(() =>
    client.close(),
  )
}

async function measureTransfers(copy: HomeCopy, server: Server) {
  const ids = [copy.largestId]
  let zip: Buffer
  return {
    'Export the largest as Markdown': await measureDuration(() => server.downloadExport(ids, 'markdown')),
    'Export it as a ZIP': await measureDuration(async () => (zip = await server.downloadExport(ids, 'zip'))),
    'Delete it': await measureDuration(() => runActionOrThrow(server, 'delete', ids)),
    'Import it': await measureDuration(async () => server.applyPlan(await server.sendJson('POST', '/imports', zip))),
  }
}

/** The descriptor of every subagent needs a repair for 0.1.5. The largest log gets a line that is not an event. */
async function measureRepairs({ testHome, largestId }: HomeCopy, server: Server) {
  const subagentIds = await server.listIds({ kind: 'subagent', limit: 100 })
  const repairMs = await measureDuration(() => runActionOrThrow(server, 'repair', subagentIds, { dshVersion: '0.1.5' }))
  const [{ planId }] = (await server.get('/originals')).items
  const undoMs = await measureDuration(async () => server.applyPlan(await server.post(`/history/${planId}/undo`)))
  const [path] = globSync(join(testHome.home.sessions, '*', largestId, '*.zstd'))
  appendFileSync(path, await encodeLines(['not an event'], true))
  return {
    'Repair up to 100 subagents for 0.1.5': repairMs,
    'Undo that repair': undoMs,
    'Repair the largest': await measureDuration(() => runActionOrThrow(server, 'repair', [largestId])),
  }
}

export async function benchmarkOperations(copy: HomeCopy) {
  const server = await copy.startServer()
  await server.get('/ready', { diagnosis: true })
  const { settings } = await server.get('/settings')
  await server.sendJson('PUT', '/settings', { ...settings, archive: { enabled: true, days: 30 } })
  const measureGet = (path: string, query = {}) => measureMedianDuration(7, () => server.get(path, query))
  const measureTidy = () => measureMedianDuration(3, () => runAtticCommand(['tidy', '--dry-run', ...copy.args]))
  const durations = {
    ...(await measureBatches(server, '')),
    'Policy preview': await measureGet('/policies/preview', { policy: 'archive', days: 30 }),
    Storage: await measureGet('/storage'),
    Health: await measureGet('/health'),
    History: await measureGet('/history'),
    'Sidebar counts': await measureGet('/overview'),
    'tidy --dry-run, server up': await measureTidy(),
    'MCP archive_list, server up': await measureMcpList(copy),
  }
  await installBridge(copy.testHome.home)
  const dsh = await startDsh(copy.testHome)
  await waitUntil(async () => (await server.get('/status')).dsh === 'connected')
  Object.assign(durations, await measureBatches(server, ', through the bridge'))
  await dsh.stop()
  await uninstallBridge(copy.testHome.home)
  const [{ id }] = await server.listSessions({ sort: 'size', order: 'asc', kind: 'session', limit: 1 })
  Object.assign(durations, await measureTransfers(copy, server))
  await server.get('/ready')
  durations['Delete a small one'] = await measureDuration(() => runActionOrThrow(server, 'delete', [id]))
  Object.assign(durations, await measureRepairs(copy, server))
  await server.stop()
  return {
    ...durations,
    'tidy --dry-run, server down': await measureTidy(),
    'MCP archive_list, server down': await measureMcpList(copy),
  }
}
