/** Makes backups and imports them, for both Vitest and Playwright. */
import { LogBuilder } from '../../server/demo/log-builder.ts'
import { formatLogName } from '../../server/dsh/layout.ts'
import { readRegistry } from '../../server/dsh/metadata/registry.ts'
import type { SessionOptions, TestHome } from './home.ts'
import { createZip, formatPlainLog } from './zip.ts'

export async function downloadBackup({ post, request }) {
  return Buffer.from(await (await request((await post('/exports', { all: true })).url)).arrayBuffer())
}

/** A ZIP without a manifest. Each session has one turn and a title. */
export function createLogZip(...sessions: (SessionOptions & { id: string })[]) {
  const entries = sessions.map(({ build, ...header }) => {
    const log = new LogBuilder({ version: 0, createdAt: 1, cwd: '/p', ...header })
    if (header.origin === 'subagent') log.appendLabel()
    log.appendTurn({ prompt: `Prompt of ${header.id}`, steps: [{ text: 'Yes' }] }).appendTitle(`Title ${header.id}`)
    build?.(log)
    return [`${header.id}/${formatLogName({ version: log.header.version, compressed: false })}`, formatPlainLog(log)]
  })
  return createZip(Object.fromEntries(entries))
}

/** `results` are by id. */
export async function importArchive({ post }, archive: Buffer, options = {}) {
  const plan = await post('/imports', archive)
  const { results } = await post(`/plans/${plan.id}/apply`, options)
  return { plan, results: Object.fromEntries(results.map(({ id, ...result }) => [id, result])) }
}

/** What a backup must preserve outside the logs. */
export async function readRestoredState(home: TestHome, { syncCatalog, listSessions }) {
  await syncCatalog()
  const { workspaceIds, workspaces, pinned, problems } = readRegistry(home.home)
  const sessions = (await listSessions()).map(({ id, title, cwd, archived, archivedAt, issues }) => [
    id,
    { title, cwd, archived, archivedAt, issues },
  ])
  const projects = workspaceIds
    .map((id) => workspaces.get(id))
    .map(({ path, title, sessionIds }) => ({ path, title, sessionIds }))
  return { problems, projects, pinnedIds: [...pinned], sessions: Object.fromEntries(sessions) }
}
