/** Verifies against the real DSH which Health findings are fatal, and that their fixes work. */
import { appendFileSync, rmSync } from 'node:fs'
import { expect } from '@playwright/test'
import { buildDamagedHome, FATAL_DAMAGE, NONFATAL_DAMAGE } from '../test/support/damage.ts'
import { test } from './support/attic-fixtures.ts'

for (const [name, code, applyDamage] of FATAL_DAMAGE) {
  test(`${name} prevents DSH from starting until it is fixed`, async ({ home, startDsh, startAtticServer }) => {
    await buildDamagedHome(home, applyDamage)
    await expect(startDsh()).rejects.toThrow('DSH did not start')

    const { get, post, applyPlan } = await startAtticServer()
    const [finding] = (await get('/health')).findings
    expect(finding).toMatchObject({ code, fatal: true })
    expect(Object.values(await applyPlan(await post('/health/plans', { finding: finding.id })))).toEqual(['done'])

    const dsh = await startDsh()
    expect(await dsh.callRpc('workspace.list')).toMatchObject({ archivedSessionIds: ['good'] })
    expect(await dsh.listSessions()).toContainEqual(expect.objectContaining({ sessionId: 'good' }))
  })
}

test('DSH starts with all nonfatal problems present', async ({ home, startDsh, startAtticServer }) => {
  const sessions = []
  for (const index of NONFATAL_DAMAGE.keys()) sessions.push(await home.addSession(`bad-${index}`))
  await home.addSession('good')
  for (const [index, [, , applyDamage]] of NONFATAL_DAMAGE.entries()) await applyDamage(home, sessions[index])
  const { findings } = await (await startAtticServer()).get('/health')
  expect(findings.length).toBeGreaterThanOrEqual(NONFATAL_DAMAGE.length)
  expect(findings.filter(({ fatal }) => fatal)).toEqual([])
  expect(await (await startDsh()).listSessions()).toContainEqual(expect.objectContaining({ sessionId: 'good' }))
})

test('DSH’s own cache and registry produce no findings', async ({ home, startDsh, startAtticServer }) => {
  const dsh = await startDsh()
  await dsh.createSession('Quince')
  await dsh.stop()
  expect(Object.keys(home.readJson('storages/session_projcache.json').tables.sessions)).toHaveLength(1)
  expect((await (await startAtticServer()).get('/health')).findings).toEqual([])
})

test('DSH registers the sessions again after an empty registry is repaired', async ({
  home,
  startDsh,
  startAtticServer,
}) => {
  await home.addSession('a')
  home.writeFile('storages/workspace.json', '')
  await expect(startDsh()).rejects.toThrow('DSH did not start')
  const { post, applyPlan } = await startAtticServer()
  await applyPlan(await post('/health/plans', { finding: 'registry' }))
  expect((await (await startDsh()).callRpc('workspace.list')).items).toMatchObject([
    { path: home.projectDirectory, sessionIds: ['a'] },
  ])
})

test('nonfatal problems are fixed, and the fixes undone, through the bridge', async ({
  home,
  startDsh,
  startAtticServer,
}) => {
  await home.addSession('good')
  appendFileSync((await home.addSession('torn')).path, Buffer.alloc(64))
  rmSync((await home.addSession('dead', { archived: true })).directory, { recursive: true })
  const { get, post, applyPlan, findRow } = await startAtticServer()
  await post('/bridge')
  const dsh = await startDsh()
  await expect.poll(async () => (await get('/status')).dsh).toBe('connected')
  const getSessionIds = async () => (await dsh.listSessions()).map(({ sessionId }) => sessionId).sort()
  const planAndApply = async (path: string, body = {}) => Object.values(await applyPlan(await post(path, body)))

  for (const { id } of (await get('/health')).findings)
    expect(await planAndApply('/health/plans', { finding: id })).toEqual(['done'])
  const { findings, repairs } = await get('/health')
  expect([findings, repairs.length, await getSessionIds()]).toEqual([[], 2, ['good']])
  for (const { id } of repairs) expect(await planAndApply(`/repairs/${id}/undo`)).toEqual(['done'])
  expect(await getSessionIds()).toEqual(['good', 'torn'])
  expect(await findRow('torn')).toMatchObject({ archived: false, project: 'workspace-1' })
})
