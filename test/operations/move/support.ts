import { readFileSync, renameSync } from 'node:fs'
import { join } from 'node:path'
import { getRelativeSessionPath, parseLogName } from '../../../server/dsh/layout.ts'
import { listLogNames } from '../../../server/dsh/log-file.ts'
import { readHeaderBlock } from '../../../server/dsh/log-header-file.ts'
import { createHome, openApplication, writeProjectionCache } from '../../support/application.ts'
import type { TestHome } from '../../support/home.ts'

export const planRelink = (api, directory: string, id = 'workspace-1') =>
  api.post('/projects/relink', { id, directory })
export const relinkProject = async (api, directory: string, id?: string) =>
  api.applyPlan(await planRelink(api, directory, id))
export const planUndo = (api, planId: string, body = {}) => api.post(`/history/${planId}/undo`, body)
export const undoMove = async (api, planId: string) => api.applyPlan(await planUndo(api, planId))

/** Returns the id of the applied plan. */
export async function moveSessions(api, ids: string[], directory: string) {
  const plan = await api.createPlan('move', ids, { directory })
  await api.applyPlan(plan)
  return plan.id
}

/** The workspaces in DSH's order. */
export function listWorkspaces(home: TestHome) {
  const { global, tables } = home.readRegistry()
  return global.workspaceIds.map((id) => {
    const { path, title, sessionIds } = tables.workspaces[id]
    return { id, path, title, sessionIds }
  })
}

/** The `cwd` and the bytes after the header of each generation of session `id`, which must be stored under `cwd`. */
export async function readGenerations({ home }: TestHome, id: string, cwd: string | undefined) {
  const directory = join(home.sessions, getRelativeSessionPath({ id, cwd }))
  const generations = listLogNames(directory).map(async (file) => {
    const { bytes, line } = await readHeaderBlock(join(directory, file), parseLogName(file).compressed)
    return { file, cwd: JSON.parse(line).cwd, body: readFileSync(join(directory, file)).subarray(bytes.length) }
  })
  return Promise.all(generations)
}

export const readLogs = (home: TestHome) =>
  Object.fromEntries(Object.entries(home.readFiles()).filter(([path]) => /session[^/]*\.jsonl/.test(path)))

export const readCachedCwds = (home: TestHome) =>
  Object.fromEntries(
    Object.entries(home.readJson('storages/session_projcache.json').tables.sessions).map(([id, { identity }]) => [
      id,
      identity.cwd,
    ]),
  )

/** A project that lists `pinned`, `archived` and `parent`, in that order, and whose directory is now `directory`. */
export async function createRenamedProject(addSessions?: (home: TestHome) => Promise<unknown>) {
  const home = createHome()
  const sessions = {
    parent: await home.addSession('parent', { title: 'Parent' }),
    child: await home.addSession('child', { subagentOf: 'parent' }),
    archived: await home.addSession('archived', { title: 'Archived', archived: true }),
    pinned: await home.addSession('pinned', { title: 'Pinned', pinned: true }),
  }
  await addSessions?.(home)
  const records = Object.values(sessions).map(({ id, log: { header } }) => [
    id,
    { identity: { createdAt: header.createdAt, cwd: header.cwd }, rows: { title: { ver: 1, seq: 1, val: id } } },
  ])
  writeProjectionCache(home, Object.fromEntries(records))
  const directory = join(home.temporaryDirectory, 'renamed')
  renameSync(home.projectDirectory, directory)
  return { home, sessions, directory, api: await openApplication(home) }
}

export const PROJECT_DONE = { parent: 'done', child: 'done', archived: 'done', pinned: 'done' }
