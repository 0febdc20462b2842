/** The originals that repairs keep, and the undo that puts them back. */
import { appendFileSync, globSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { encodeLines } from '../../../server/demo/log-builder.ts'
import { createHome, findFilesContaining, openApplication } from '../../support/application.ts'
import { readEventsWithDsh } from '../../support/dsh-libraries.ts'
import { captureCrashImages } from '../contract/crash-images.ts'
import { appendUnknownEvent, applyRepair, listOriginalIds, planUndo, undoRepair } from '../contract/repair-scenario.ts'

async function createRepairedHome(ids = ['a'], sessionOptions = {}, repairOptions = {}) {
  const home = createHome()
  const sessions = {}
  for (const id of ids) {
    const session = await home.addSession(id, { title: `Title of ${id}`, build: appendUnknownEvent, ...sessionOptions })
    sessions[id] = { ...session, original: readFileSync(session.path) }
  }
  const api = await openApplication(home)
  return { home, api, sessions, planId: await applyRepair(api, ids, repairOptions) }
}

test('originals are listed with their size, and are restored or discarded one at a time or together', async () => {
  const { home, api, sessions, planId } = await createRepairedHome(['a', 'b/..', 'c', 'd'])
  const [item] = (await api.get('/originals')).items
  const expectedSessions = Object.values(sessions).map(({ id, original }) => ({
    id,
    title: `Title of ${id}`,
    untitled: false,
    state: 'live',
    bytes: original.length,
  }))
  expect(item.sessions.toSorted((a, b) => a.id.localeCompare(b.id))).toEqual(expectedSessions)
  expect(item).toMatchObject({ planId, bytes: expectedSessions.reduce((sum, { bytes }) => sum + bytes, 0) })

  expect(await undoRepair(api, planId, { ids: ['b/..'] })).toEqual({ 'b/..': 'done' })
  expect(readFileSync(sessions['b/..'].path)).toEqual(sessions['b/..'].original)
  await api.sendJson('DELETE', `/originals/${planId}?id=a`)
  expect((await listOriginalIds(api)).sort()).toEqual(['c', 'd'])
  const pendingUndo = await planUndo(api, planId)
  await api.sendJson('DELETE', `/originals/${planId}`)
  expect(await api.applyPlan(pendingUndo)).toEqual({ c: 'changed', d: 'changed' })
  expect(globSync('originals/*', { cwd: home.home.attic })).toEqual([])
  for (const request of [() => planUndo(api, planId), () => api.sendJson('DELETE', `/originals/${planId}`)])
    await expect(request()).rejects.toMatchObject({ status: 404, messageCode: 'replacement.no-originals' })
})

test('only a session repair has an undo in the history', async () => {
  const { home, api } = await createRepairedHome()
  home.writeFile('storages/message_feedback.json', '{')
  const [finding] = (await api.get('/health')).findings
  for (const plan of [
    await api.post('/health/plans', { finding: finding.id }),
    await api.createPlan('archive', ['a']),
  ]) {
    await api.applyPlan(plan)
    await expect(planUndo(api, plan.id)).rejects.toMatchObject({ status: 400, messageCode: 'replacement.not-undoable' })
  }
  expect((await api.get('/history')).items.map(({ target }) => target)).toEqual([undefined, undefined, 'log'])
  await expect(planUndo(api, '..%2F..')).rejects.toMatchObject({
    status: 404,
    messageCode: 'replacement.apply-not-found',
  })
})

test('several repairs of one session are undone in reverse order', async () => {
  const { api, sessions, planId } = await createRepairedHome()
  const firstResult = readFileSync(sessions.a.path)
  const secondPlanId = await applyRepair(api, ['a'], { dshVersion: '0.1.5' })
  expect(await undoRepair(api, planId)).toEqual({ a: 'later-repair' })
  expect([await undoRepair(api, secondPlanId), readFileSync(sessions.a.path)]).toEqual([{ a: 'done' }, firstResult])
  expect([await undoRepair(api, planId), readFileSync(sessions.a.path)]).toEqual([{ a: 'done' }, sessions.a.original])
})

test('an undo is skipped, and keeps the original, if it would drop events, be shadowed, or restore damage', async () => {
  const ids = ['appended', 'migrated', 'truncated', 'unrecorded', 'removed']
  const { home, api, sessions, planId } = await createRepairedHome(ids, {}, { dshVersion: '0.1.5' })
  appendFileSync(
    sessions.appended.path,
    await encodeLines(sessions.appended.log.appendTitle('New').lines.slice(-1), true),
  )
  await readEventsWithDsh(home, 'migrated')
  const getKeptPath = (path: string) => join(home.home.attic, 'originals', planId, path)
  writeFileSync(getKeptPath('truncated/session.jsonl.zstd'), sessions.truncated.original.subarray(0, -1))
  writeFileSync(getKeptPath('unrecorded/original.json'), '{')
  rmSync(sessions.removed.directory, { recursive: true })
  const files = home.readFiles()
  expect(await undoRepair(api, planId)).toEqual({
    appended: 'changed-since-repair',
    migrated: 'migrated-since',
    truncated: 'original-damaged',
    unrecorded: 'original-damaged',
    removed: 'not-found',
  })
  expect([home.readFiles(), (await listOriginalIds(api)).sort()]).toEqual([files, ids.toSorted()])
})

test('an original follows its session through the trash and a restart', async () => {
  const { home, api, sessions, planId } = await createRepairedHome()
  await api.runAction('trash', ['a'])
  await api.close()
  const restarted = await openApplication(home)
  expect((await restarted.get('/originals')).items[0].sessions).toMatchObject([{ title: 'Title of a', state: 'trash' }])
  expect(await undoRepair(restarted, planId)).toEqual({ a: 'in-trash' })
  await restarted.runAction('untrash', ['a'])
  expect([await undoRepair(restarted, planId), readFileSync(sessions.a.path)]).toEqual([
    { a: 'done' },
    sessions.a.original,
  ])
})

test.each(['the home', 'the trash'])(
  'a delete from %s clears the original, after a kill at any point too',
  async (source) => {
    const { home, api } = await createRepairedHome(['a', 'b'], { compressed: false })
    if (source === 'the trash') await api.runAction('trash', ['a'])
    const plan = await api.createPlan('delete', ['a'])
    const images = await captureCrashImages(home, () => api.applyPlan(plan))
    expect([findFilesContaining(home, 'Answer of a'), await listOriginalIds(api)]).toEqual([[], ['b']])
    for (const image of images) {
      const restarted = await openApplication(image)
      const isStored = (await restarted.findRow('a')) ?? (await restarted.findRow('a', { state: 'trash' }))
      expect((await listOriginalIds(restarted)).sort()).toEqual(isStored ? ['a', 'b'] : ['b'])
      expect(findFilesContaining(image, 'Answer of a')).toHaveLength(isStored ? 2 : 0)
      await restarted.close()
    }
  },
)
