/** Repairs sessions under a running DSH 0.1.0, which has no lease and remembers the logs that it has read. */
import { readFileSync, writeFileSync } from 'node:fs'
import { expect } from '@playwright/test'
import { encodeLines } from '../server/demo/log-builder.ts'
import { appendUnknownEvent, applyRepair, undoRepair } from '../test/operations/contract/repair-scenario.ts'
import { appendEvents } from '../test/support/home.ts'
import { test } from './support/attic-fixtures.ts'
import { openDshPage } from './support/dsh-page.ts'

const findItem = async (dsh, id: string) => (await dsh.listSessions()).find(({ sessionId }) => sessionId === id)
const readHistory = async (dsh, sessionId: string) =>
  JSON.stringify(await dsh.callRpc('session.history', { sessionId }))
/** 0.1.0 opens this, and 0.1.5 does not. Its repair renumbers the later events. */
const appendIgnorableEvent = (log) =>
  log.appendEvent('removed-plugin/note', {}, { ignorable: true }).appendTurn({ prompt: 'After the note' })

test('sessions that DSH has refused, read or loaded continue after a repair, with no restart', async ({
  home,
  startAtticServer,
  startDsh,
  page,
}) => {
  const refused = await home.addSession('refused', { title: 'Refused quince' })
  await home.addSession('read', { build: appendIgnorableEvent })
  await home.addSession('loaded', { title: 'Loaded plum', build: appendIgnorableEvent })
  const hidden = await home.addSession('hidden')
  const header = JSON.stringify({ ...JSON.parse(hidden.log.headerLine), delegationDepth: undefined })
  writeFileSync(hidden.path, await encodeLines([header, ...hidden.log.lines], true, 1))
  const lastPromptAt = refused.log.time + 1000
  const { createdAt, cwd } = refused.log.header
  const seq = refused.log.lines.length - 1
  const rows = {
    title: { ver: 1, seq, val: 'Refused quince' },
    sessionListMetadata: { ver: 1, seq, val: { blank: false, lastPromptAt } },
  }
  const unit = { name: 'session_projcache', version: 3 }
  const tables = { sessions: { refused: { identity: { createdAt, cwd }, rows } } }
  home.writeFile('storages/session_projcache.json', { unit, global: null, tables })
  await appendEvents(refused, appendUnknownEvent)
  const original = readFileSync(refused.path)
  const server = await startAtticServer()
  await server.post('/bridge')
  const dsh = await startDsh()
  await expect.poll(async () => (await server.get('/status')).dsh).toBe('connected')

  await expect(dsh.sendPrompt('refused', 'Too soon')).rejects.toThrow('removed-plugin/note')
  expect(await findItem(dsh, 'hidden')).toBeUndefined()
  expect(await readHistory(dsh, 'read')).toContain('removed-plugin/note')
  await dsh.runTurn('loaded', 'Before the repair')
  const { getRow } = await openDshPage(page, dsh.url)
  await expect(getRow('Loaded plum')).toBeVisible()

  const expectListed = async () =>
    expect(await findItem(dsh, 'refused')).toMatchObject({
      updatedAt: lastPromptAt,
      projections: { asOfSeq: -1, values: { title: 'Refused quince' } },
    })
  const firstPlanId = await applyRepair(server, ['refused'])
  await expectListed()
  expect([await undoRepair(server, firstPlanId), readFileSync(refused.path)]).toEqual([{ refused: 'done' }, original])
  await expectListed()
  await expect(readHistory(dsh, 'refused')).rejects.toThrow('removed-plugin/note')

  const ids = ['refused', 'read', 'loaded', 'hidden']
  const planId = await applyRepair(server, ids, { dshVersion: '0.1.5', preserveHomeRelease: true })
  await expect.poll(async () => (await server.findRow('loaded')).open).toBe(true)
  await expect(getRow('Loaded plum')).toBeVisible()
  const [workspace] = (await dsh.callRpc('workspace.list')).items
  // DSH's page has added a new session, at which DSH dropped `hidden` from the project.
  expect(workspace.sessionIds).toEqual(expect.arrayContaining(ids))
  for (const id of ids) {
    await dsh.runTurn(id, 'After the repair')
    const history = await readHistory(dsh, id)
    expect(history).toMatch(new RegExp(`Answer of ${id}.*After the repair`))
    expect(history).not.toContain('removed-plugin/note')
  }
  expect(await readHistory(dsh, 'loaded')).toContain('Before the repair')
  await dsh.stop()

  // What DSH appended follows the repaired numbering, so there is nothing left to repair, and no undo drops it.
  expect((await server.createPlan('repair', ids)).repairs).toEqual([])
  expect(Object.values(await undoRepair(server, planId))).toEqual(ids.map(() => 'changed-since-repair'))
})
