/** A move, a relink or an undo that is applied after another change to the same sessions or projects. */
import { expect, test, vi } from 'vitest'
import { FileAdapter } from '../../../server/dsh/adapters/file-adapter.ts'
import { createHome, openApplication } from '../../support/application.ts'
import { appendEvents } from '../../support/home.ts'
import {
  createRenamedProject,
  listWorkspaces,
  moveSessions,
  planRelink,
  planUndo,
  relinkProject,
  undoMove,
} from './support.ts'

const PROJECT_ONLY_DONE = { 'workspace-1': 'done' }

/** The only session of `workspace-1` is in the trash. `workspace-2` has the directory `other`. */
async function createEmptyProject() {
  const home = createHome()
  const [first, second, other] = ['first', 'second', 'other'].map((name) => home.createDirectory(name))
  await home.addSession('trashed')
  await home.addSession('resident', { cwd: other })
  const api = await openApplication(home)
  await api.runAction('trash', ['trashed'])
  return { home, api, first, second, other }
}

async function applyRelink(api, directory: string): Promise<string> {
  const plan = await planRelink(api, directory)
  await api.applyPlan(plan)
  return plan.id
}

test('the merge of an empty project can be undone and redone', async () => {
  const { home, api, other } = await createEmptyProject()
  const readState = async () => [listWorkspaces(home), (await api.findRow('trashed', { state: 'trash' })).cwd]
  const before = await readState()
  const planId = await applyRelink(api, other)
  const after = await readState()
  const undoPlan = await planUndo(api, planId)
  expect([await api.applyPlan(undoPlan), await readState()]).toEqual([PROJECT_ONLY_DONE, before])
  expect([await undoMove(api, planId), await readState()]).toEqual([PROJECT_ONLY_DONE, before])
  expect([undoPlan.isUndone, (await planUndo(api, planId)).isUndone]).toEqual([false, true])
  expect([await undoMove(api, undoPlan.id), await readState()]).toEqual([PROJECT_ONLY_DONE, after])
})

test('an empty project that has the directory already is done', async () => {
  const { home, api } = await createEmptyProject()
  expect(await relinkProject(api, home.projectDirectory)).toEqual(PROJECT_ONLY_DONE)
})

test('the undo skips an empty project that was relinked again', async () => {
  const { home, api, first, second } = await createEmptyProject()
  const planId = await applyRelink(api, first)
  const earlierPlan = await planUndo(api, planId)
  await applyRelink(api, second)
  const workspaces = listWorkspaces(home)
  expect([await undoMove(api, planId), await api.applyPlan(earlierPlan), listWorkspaces(home)]).toEqual([
    { 'workspace-1': 'moved-since' },
    { 'workspace-1': 'moved-since' },
    workspaces,
  ])
})

test('a relink skips an empty project that has gained a session since the plan', async () => {
  const { home, api, first } = await createEmptyProject()
  const plan = await planRelink(api, first)
  await api.runAction('untrash', ['trashed'])
  const workspaces = listWorkspaces(home)
  expect([await api.applyPlan(plan), listWorkspaces(home)]).toEqual([{ 'workspace-1': 'changed' }, workspaces])
})

test('the undo restores an empty project although its new directory has gained a session', async () => {
  const { home, api, first } = await createEmptyProject()
  const planId = await applyRelink(api, first)
  await moveSessions(api, ['resident'], first)
  expect(await undoMove(api, planId)).toEqual(PROJECT_ONLY_DONE)
  await api.runAction('untrash', ['trashed'])
  expect(listWorkspaces(home)).toContainEqual(
    expect.objectContaining({ path: home.projectDirectory, sessionIds: ['trashed'] }),
  )
})

test('an earlier plan does not relink another project that has taken the old directory', async () => {
  const { home, api, first, second } = await createEmptyProject()
  const plan = await planRelink(api, first)
  await applyRelink(api, second)
  await api.runAction('trash', ['resident'])
  await relinkProject(api, home.projectDirectory, 'workspace-2')
  const workspaces = listWorkspaces(home)
  expect([await api.applyPlan(plan), listWorkspaces(home)]).toEqual([{ 'workspace-1': 'changed' }, workspaces])
})

test('a relink that skips every session leaves the project alone', async () => {
  const { home, api, first, other } = await createEmptyProject()
  const plan = await planRelink(api, first, 'workspace-2')
  await api.runAction('trash', ['resident'])
  expect([await api.applyPlan(plan), listWorkspaces(home)[1].path]).toEqual([{ resident: 'in-trash' }, other])
})

test.each(['removed', 'relinked'])('the undo of a move restores a project that was %s since', async (change) => {
  const home = createHome()
  await home.addSession('a')
  const registry = home.readRegistry()
  registry.tables.workspaces['workspace-1'].title = 'Custom'
  home.writeFile('storages/workspace.json', registry)
  const api = await openApplication(home)
  const planId = await moveSessions(api, ['a'], home.createDirectory('target'))
  if (change === 'removed') await api.applyPlan(await api.post('/projects/plans', { id: 'workspace-1' }))
  else await relinkProject(api, home.createDirectory('renamed'))
  expect(await undoMove(api, planId)).toEqual({ a: 'done' })
  expect(listWorkspaces(home)[0]).toMatchObject({ path: home.projectDirectory, title: 'Custom', sessionIds: ['a'] })
})

test('the undo keeps the created project for a session in the trash, and skips an id that did not move', async () => {
  const { home, api, first } = await createEmptyProject()
  await api.runAction('untrash', ['trashed'])
  const planId = await moveSessions(api, ['trashed', 'resident'], first)
  await api.runAction('trash', ['trashed'])
  const plan = await planUndo(api, planId, { ids: ['resident', 'unknown'] })
  expect(await api.applyPlan(plan)).toEqual({ resident: 'done', unknown: 'not-found' })
  await api.runAction('untrash', ['trashed'])
  expect(listWorkspaces(home)[0]).toMatchObject({ path: first, sessionIds: ['trashed'] })
})

test('a repeated undo keeps an empty project that a later change created', async () => {
  const { home, api, first } = await createEmptyProject()
  const planId = await moveSessions(api, ['resident'], first)
  await undoMove(api, planId)
  await applyRelink(api, first)
  const workspaces = listWorkspaces(home)
  const plan = await planUndo(api, planId)
  expect([await api.applyPlan(plan), listWorkspaces(home), plan.isUndone]).toEqual([
    { resident: 'done' },
    workspaces,
    true,
  ])
})

test('the undo of a relink that skipped a session restores the order', async () => {
  const { home, api, directory, sessions } = await createRenamedProject()
  const [plan, workspaces] = [await planRelink(api, directory), listWorkspaces(home)]
  await appendEvents(sessions.archived, (log) => log.appendTitle('Changed'))
  await api.applyPlan(plan)
  await undoMove(api, plan.id)
  expect(listWorkspaces(home)).toEqual(workspaces)
})

test('a skipped session that DSH had dropped from the project follows with the second relink', async () => {
  let dropped
  const { api, directory } = await createRenamedProject(async (home) => {
    dropped = await home.addSession('dropped', { registered: false })
  })
  const plan = await planRelink(api, directory)
  await appendEvents(dropped, (log) => log.appendTitle('Changed'))
  expect(await api.applyPlan(plan)).toMatchObject({ parent: 'done', dropped: 'changed' })
  expect(await relinkProject(api, directory)).toEqual({ dropped: 'done' })
})

test('the records of a pending relink are updated before the next change', async () => {
  const { home, api, directory } = await createRenamedProject()
  const spy = vi.spyOn(FileAdapter.prototype, 'saveWorkspaces').mockRejectedValue(new Error('No space left'))
  const { results } = await api.post(`/plans/${(await planRelink(api, directory)).id}/apply`)
  spy.mockRestore()
  expect(results[0]).toMatchObject({ outcome: 'done', pending: true })
  await api.runAction('trash', ['archived'])
  await api.runAction('untrash', ['archived'])
  expect(listWorkspaces(home)).toMatchObject([{ path: directory, sessionIds: ['pinned', 'archived', 'parent'] }])
})
