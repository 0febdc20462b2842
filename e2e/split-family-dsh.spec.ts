/** Verifies against the real DSH the changes to part of a family, and a repaired registry. */
import { readFileSync, writeFileSync } from 'node:fs'
import { expect } from '@playwright/test'
import { test } from './support/attic-fixtures.ts'

const getArchivedIds = async (dsh) => (await dsh.callRpc('workspace.list')).archivedSessionIds.toSorted()
const getSessionIds = async (dsh) => (await dsh.listSessions()).map(({ sessionId }) => sessionId).sort()

for (const isConnected of [false, true]) {
  test(`parts of a family are removed ${isConnected ? 'through the bridge' : 'with DSH stopped'}`, async ({
    home,
    startAtticServer,
    startDsh,
  }) => {
    await home.addSession('archived', { archived: true })
    await home.addSession('left-behind', { subagentOf: 'archived', build: (log) => log.appendLabel('Helper') })
    await home.addSession('parent')
    await home.addSession('trashed', { subagentOf: 'parent', build: (log) => log.appendLabel('Helper') })
    await home.addSession('other')
    const server = await startAtticServer()
    await server.post('/bridge')
    const connectedDsh = isConnected ? await startDsh() : undefined
    await expect.poll(async () => (await server.get('/status')).dsh).toBe(isConnected ? 'connected' : 'stopped')

    expect(await server.runAction('trash', ['archived'], { subagents: false })).toEqual({ archived: 'done' })
    await server.runAction('trash', ['trashed'])
    expect(await server.runAction('delete', ['parent'])).toEqual({ parent: 'done', trashed: 'done' })
    await connectedDsh?.stop()
    await expect.poll(async () => (await server.get('/status')).pendingCleanup).toBe(0)

    const dsh = await startDsh()
    expect([await getSessionIds(dsh), await getArchivedIds(dsh)]).toEqual([['left-behind', 'other'], ['left-behind']])
    await dsh.runTurn('other', 'Continue')
  })
}

test('DSH starts from a repaired registry with the archive flags that truncation removed', async ({
  home,
  startAtticServer,
  startDsh,
}) => {
  for (const id of ['archived', 'active']) await home.addSession(id)
  const server = await startAtticServer()
  await server.runAction('archive', ['archived'])
  writeFileSync(home.home.registry, readFileSync(home.home.registry).subarray(0, 60))
  await server.applyPlan(await server.post('/health/plans', { finding: 'registry' }))
  const dsh = await startDsh()
  expect([await getSessionIds(dsh), await getArchivedIds(dsh)]).toEqual([['active', 'archived'], ['archived']])
  await dsh.runTurn('active', 'Continue')
})
