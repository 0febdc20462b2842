import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { zstdCompressSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { getRelativeSessionPath } from '../../../server/dsh/layout.ts'
import { readHeaderBlock } from '../../../server/dsh/log-header-file.ts'
import { createHome, openApplication } from '../../support/application.ts'
import { appendEvents } from '../../support/home.ts'
import { describeOperationContract } from '../contract/operation-contract.ts'
import { applyRepair, damageLog, undoRepair } from '../contract/repair-scenario.ts'
import {
  createRenamedProject,
  listWorkspaces,
  moveSessions,
  PROJECT_DONE,
  planRelink,
  planUndo,
  readCachedCwds,
  readGenerations,
  readLogs,
  undoMove,
} from './support.ts'

const locateMovedLog = ({ home }, session, cwd: string) => ({
  ...session,
  path: join(home.sessions, getRelativeSessionPath({ id: session.id, cwd }), 'session.jsonl.zstd'),
})

describeOperationContract('the undo of a move', {
  action: 'undo-move',
  expectedIds: ['parent', 'child'],
  protections: ['running'],
  takesHold: true,
  async prepare({ home, api }) {
    const directory = home.createDirectory('target')
    return { planId: await moveSessions(api, ['parent'], directory), directory }
  },
  createPlan: (api, { planId }) => planUndo(api, planId),
  changeTarget: ({ home, sessions }, { directory }) =>
    appendEvents(locateMovedLog(home, sessions.parent, directory), (log) => log.appendTitle('Renamed')),
})

test.each([false, true])(
  'restores every byte and record after a relink, and redoes it (merged: %s)',
  async (isMerged) => {
    const { home, api, directory, sessions } = await createRenamedProject(async (home) => {
      if (isMerged) await home.addSession('newer', { cwd: `${home.temporaryDirectory}/renamed` })
    })
    // Another encoder's frame, which encoding the header again would not reproduce.
    const { path } = sessions.parent
    const { bytes, line } = await readHeaderBlock(path, true)
    writeFileSync(
      path,
      Buffer.concat([zstdCompressSync(line.replace(',', ', ')), readFileSync(path).subarray(bytes.length)]),
    )
    const readState = () => [readLogs(home), listWorkspaces(home), readCachedCwds(home), home.readRegistry().global]
    const before = readState()
    const plan = await planRelink(api, directory)
    await api.applyPlan(plan)
    const after = readState()

    const undoPlan = await planUndo(api, plan.id)
    expect([await api.applyPlan(undoPlan), readState()]).toEqual([PROJECT_DONE, before])
    expect((await api.get('/history')).items[0]).toMatchObject({
      action: 'undo-move',
      directory: home.projectDirectory,
    })
    expect([await undoMove(api, plan.id), readState()]).toEqual([PROJECT_DONE, before])
    expect([await undoMove(api, undoPlan.id), readState()]).toEqual([PROJECT_DONE, after])
  },
)

test('returns sessions to their own projects and positions, and removes the project that the move created', async () => {
  const home = createHome()
  for (const id of ['c', 'b', 'a']) await home.addSession(id)
  await home.addSession('elsewhere', { cwd: home.createDirectory('elsewhere') })
  await home.addSession('stray', { registered: false })
  const api = await openApplication(home)
  const before = [readLogs(home), listWorkspaces(home)]
  const planId = await moveSessions(api, ['b', 'c', 'elsewhere', 'stray'], home.createDirectory('target'))
  expect(await undoMove(api, planId)).toEqual({ b: 'done', c: 'done', elsewhere: 'done', stray: 'done' })
  expect([readLogs(home), listWorkspaces(home)]).toEqual(before)

  const adoptionId = await moveSessions(api, ['stray'], home.projectDirectory)
  expect([await undoMove(api, adoptionId), listWorkspaces(home)]).toEqual([{ stray: 'done' }, before[1]])
})

test('keeps what was appended since, takes a later subagent, and leaves a later session its project', async () => {
  const { home, api, directory, sessions } = await createRenamedProject()
  const plan = await planRelink(api, directory)
  await api.applyPlan(plan)
  await appendEvents(locateMovedLog(home, sessions.parent, directory), (log) => log.appendTurn({ prompt: 'Later' }))
  const [{ body }] = await readGenerations(home, 'parent', directory)
  const registry = home.readRegistry()
  await home.addSession('later-child', { cwd: directory, subagentOf: 'parent' })
  await home.addSession('later', { cwd: directory })
  registry.tables.workspaces['workspace-1'].sessionIds.unshift('later')
  home.writeFile('storages/workspace.json', registry)

  expect(await undoMove(api, plan.id)).toEqual({ ...PROJECT_DONE, 'later-child': 'done' })
  expect(await readGenerations(home, 'parent', home.projectDirectory)).toMatchObject([{ body }])
  expect(await readGenerations(home, 'later-child', home.projectDirectory)).toHaveLength(1)
  expect(listWorkspaces(home)).toMatchObject([
    { id: 'workspace-1', path: directory, sessionIds: ['later'] },
    { path: home.projectDirectory, title: 'project', sessionIds: ['pinned', 'archived', 'parent'] },
  ])
})

test('skips a session that was moved again, trashed or deleted', async () => {
  const home = createHome()
  const ids = ['moved', 'trashed', 'deleted', 'unchanged']
  for (const id of ids) await home.addSession(id)
  const api = await openApplication(home)
  const planId = await moveSessions(api, ids, home.createDirectory('first'))
  await moveSessions(api, ['moved'], home.createDirectory('second'))
  await api.runAction('trash', ['trashed'])
  await api.runAction('delete', ['deleted'])
  expect(await undoMove(api, planId)).toEqual({
    moved: 'moved-since',
    trashed: 'in-trash',
    deleted: 'not-found',
    unchanged: 'done',
  })
})

test('sessions trashed before or after a relink return to the old directory once it is undone', async () => {
  const { home, api, directory } = await createRenamedProject()
  const logs = await readGenerations(home, 'parent', home.projectDirectory)
  await api.runAction('trash', ['archived'])
  const plan = await planRelink(api, directory)
  await api.applyPlan(plan)
  await api.runAction('trash', ['parent'])
  expect(await undoMove(api, plan.id)).toEqual({ pinned: 'done' })
  await api.runAction('untrash', ['archived', 'parent'])
  expect(await readGenerations(home, 'parent', home.projectDirectory)).toEqual(logs)
  const [{ path, sessionIds }, ...otherWorkspaces] = listWorkspaces(home)
  expect([path, sessionIds.sort(), otherWorkspaces]).toEqual([
    home.projectDirectory,
    ['archived', 'parent', 'pinned'],
    [],
  ])
})

test('a repair can be undone once a later move has been', async () => {
  const home = createHome()
  await damageLog(await home.addSession('a'))
  const original = readLogs(home)
  const api = await openApplication(home)
  const repairId = await applyRepair(api, ['a'])
  const planId = await moveSessions(api, ['a'], home.createDirectory('target'))
  expect(await undoRepair(api, repairId)).toEqual({ a: 'moved-since' })
  await undoMove(api, planId)
  expect([await undoRepair(api, repairId), readLogs(home)]).toEqual([{ a: 'done' }, original])
})

test('keeps the order of a session that was put back after a merge', async () => {
  const { home, api, directory } = await createRenamedProject((home) =>
    home.addSession('newer', { cwd: `${home.temporaryDirectory}/renamed` }),
  )
  const workspaces = listWorkspaces(home)
  await api.runAction('trash', ['archived'])
  const plan = await planRelink(api, directory)
  await api.applyPlan(plan)
  await api.runAction('untrash', ['archived'])
  expect([await undoMove(api, plan.id), listWorkspaces(home)]).toEqual([PROJECT_DONE, workspaces])
})

test("a blank session, which DSH's page creates in any project that it shows, does not keep the new project", async () => {
  const home = createHome()
  await home.addSession('a')
  const api = await openApplication(home)
  const [workspaces, directory] = [listWorkspaces(home), home.createDirectory('target')]
  const planId = await moveSessions(api, ['a'], directory)
  const registry = home.readRegistry()
  await home.addSession('blank', { cwd: directory, prompt: null })
  registry.tables.workspaces[registry.global.workspaceIds[0]].sessionIds.unshift('blank')
  home.writeFile('storages/workspace.json', registry)
  await api.syncCatalog()
  expect([await undoMove(api, planId), listWorkspaces(home)]).toEqual([{ a: 'done' }, workspaces])
})
