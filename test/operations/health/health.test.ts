import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test, vi } from 'vitest'
import { MAX_CACHE_BYTES } from '../../../server/queries/findings.ts'
import {
  buildCacheRecord,
  createHome,
  findFilesContaining,
  openApplication,
  writeProjectionCache,
} from '../../support/application.ts'
import { buildDamagedHome, FATAL_DAMAGE, FATAL_DAMAGE_AFTER_0_1_0, NONFATAL_DAMAGE } from '../../support/damage.ts'

async function openWithHealthHelpers(home) {
  const api = await openApplication(home)
  const getHealth = () => api.get('/health')
  const planFix = (finding: string) => api.post('/health/plans', { finding })
  const applyAndGetOutcome = async (plan) => Object.values(await api.applyPlan(await plan))[0]
  const undoRepair = async () => applyAndGetOutcome(api.post(`/repairs/${(await getHealth()).repairs[0].id}/undo`))
  return {
    ...api,
    getHealth,
    planFix,
    applyAndGetOutcome,
    undoRepair,
    applyFix: (finding: string) => applyAndGetOutcome(planFix(finding)),
  }
}

const DAMAGE_CASES = [
  ...[...FATAL_DAMAGE, ...FATAL_DAMAGE_AFTER_0_1_0].map((damageCase) => [...damageCase, true]),
  ...NONFATAL_DAMAGE.map((damageCase) => [...damageCase, false]),
]

test.each(DAMAGE_CASES)(
  '%s is detected and fixed, and the undo restores every byte',
  async (_, code, applyDamage, fatal) => {
    const home = createHome()
    await buildDamagedHome(home, applyDamage)
    const before = home.readFiles()
    const { getHealth, planFix, applyAndGetOutcome, undoRepair, findRow } = await openWithHealthHelpers(home)
    const { findings } = await getHealth()
    const finding = findings.find((candidate) => candidate.code === code)
    expect([finding?.fatal, findings[0].fatal]).toEqual([fatal, fatal])
    expect(existsSync(finding.file)).toBe(true)

    const plan = await planFix(finding.id)
    expect(home.readFiles()).toEqual(before)
    expect(await applyAndGetOutcome(plan)).toBe('done')
    expect((await getHealth()).findings.filter(({ code }) => code !== 'dead-records' || code === finding.code)).toEqual(
      [],
    )
    expect(await findRow('good')).toMatchObject({ archived: true })

    expect(await undoRepair()).toBe('done')
    expect(home.readFiles()).toEqual(before)
    expect(await getHealth()).toMatchObject({ findings: findings.map(({ id }) => ({ id })), repairs: [] })
  },
)

test('a healthy home has no findings, even with a log of a newer format', async () => {
  const home = createHome()
  await home.addSession('a')
  await home.addSession('newer', { version: 9 })
  writeProjectionCache(home, { a: buildCacheRecord('A') })
  expect(await (await openWithHealthHelpers(home)).getHealth()).toMatchObject({ findings: [], repairs: [] })
})

describe('setting a log aside', () => {
  const openWithZeroedLog = async (options = {}) => {
    const home = createHome()
    const { path, directory } = await home.addSession('bad', options)
    writeFileSync(path, Buffer.alloc(64))
    return { home, path, directory, finding: `log:${path}`, ...(await openWithHealthHelpers(home)) }
  }

  test('moves it to the trash, and a default untrash is refused', async () => {
    const { applyFix, finding, listIds, runAction, getHealth } = await openWithZeroedLog()
    await applyFix(finding)
    expect([await listIds(), await listIds({ state: 'trash' })]).toEqual([[], ['bad']])
    expect(await runAction('untrash', ['bad'])).toEqual({ bad: 'would-break-dsh' })
    await runAction('delete', ['bad'])
    expect(await getHealth()).toMatchObject({ findings: [], repairs: [] })
  })

  test('overrides a pin only for a log that prevents DSH from starting', async () => {
    const { applyFix, finding, path, undoRepair } = await openWithZeroedLog({ pinned: true })
    expect(await applyFix(finding)).toBe('done')
    await undoRepair()
    writeFileSync(path, '')
    expect(await applyFix(finding)).toBe('pinned')
  })

  test('skips a log that changed after planning', async () => {
    const { planFix, applyAndGetOutcome, finding, path, getHealth } = await openWithZeroedLog()
    const plan = await planFix(finding)
    writeFileSync(path, Buffer.alloc(65))
    expect([await applyAndGetOutcome(plan), (await getHealth()).repairs]).toEqual(['changed', []])
  })

  test('is undone if the destination contains only an unheld lock file, and never if it contains a log', async () => {
    const { applyFix, finding, directory, path, undoRepair, home } = await openWithZeroedLog()
    await applyFix(finding)
    await home.addSession('bad')
    expect(await undoRepair()).toBe('path-taken')
    rmSync(path)
    writeFileSync(join(directory, 'session.lock'), '')
    expect([await undoRepair(), readFileSync(path)]).toEqual(['done', Buffer.alloc(64)])
  })
})

describe('clearing dead records', () => {
  const openWithDeadRecords = async () => {
    const home = createHome()
    await home.registerSession('dead', { archived: true })
    await home.registerSession('pinned', { pinned: true })
    await home.addSession('alive', { archived: true })
    await home.addSession('other')
    writeProjectionCache(home, { dead: buildCacheRecord('Quince'), alive: buildCacheRecord('Alive') })
    return { home, before: home.readFiles(), ...(await openWithHealthHelpers(home)) }
  }

  test('is undone exactly, including pins and order', async () => {
    const { home, before, applyFix, undoRepair } = await openWithDeadRecords()
    await applyFix('dead-records')
    expect(home.readRegistry().global).toMatchObject({ archivedSessionIds: ['alive'], pinnedSessionIds: [] })
    expect(Object.keys(home.readJson('storages/session_projcache.json').tables.sessions)).toEqual(['alive'])
    await undoRepair()
    expect(readFileSync(home.home.registry)).toEqual(before['storages/workspace.json'])
    expect(home.readJson('storages/session_projcache.json')).toEqual(
      JSON.parse(before['storages/session_projcache.json']),
    )
  })

  test('is undone without losing later changes', async () => {
    const { home, applyFix, undoRepair, runAction } = await openWithDeadRecords()
    await applyFix('dead-records')
    await runAction('archive', ['other'])
    await undoRepair()
    expect(home.readRegistry().global.archivedSessionIds).toEqual(['alive', 'other', 'dead'])
  })

  test('leaves no text once the undo is discarded', async () => {
    const { home, applyFix, sendJson, getHealth } = await openWithDeadRecords()
    await applyFix('dead-records')
    await sendJson('DELETE', `/repairs/${(await getHealth()).repairs[0].id}`)
    expect(findFilesContaining(home, 'Quince')).toEqual([])
  })
})

describe('the cache', () => {
  test('is oversized above MAX_CACHE_BYTES, and fatal at any size if it is truncated', async () => {
    const home = createHome()
    await home.addSession('a')
    const file = writeProjectionCache(home, { a: buildCacheRecord('x'.repeat(MAX_CACHE_BYTES)) })
    const { getHealth } = await openWithHealthHelpers(home)
    expect((await getHealth()).findings).toMatchObject([{ code: 'cache-oversized', fatal: false }])
    writeFileSync(file, readFileSync(file).subarray(0, -5))
    expect((await getHealth()).findings).toMatchObject([{ code: 'cache-unreadable', fatal: true }])
  })

  test('produces no finding once a newer DSH has migrated it to per-session files', async () => {
    const home = createHome()
    await home.addSession('a')
    home.writeFile('storages/session_projcache.json', '{')
    home.writeFile('storages/session_projcache/sessions/a.json', { version: 7, record: buildCacheRecord('A') })
    expect((await (await openWithHealthHelpers(home)).getHealth()).findings).toEqual([])
  })

  test('is not set aside while DSH is running', async () => {
    const home = createHome()
    home.writeFile('storages/session_projcache.json', '{')
    const { application, applyFix } = await openWithHealthHelpers(home)
    const stoppedState = await application.dshMonitor.refreshState()
    vi.spyOn(application.dshMonitor, 'refreshState').mockResolvedValue({ ...stoppedState, status: 'connected' })
    expect(await applyFix('cache')).toBe('dsh-holds-file')
  })
})

test.each([
  ['cache', 'session_projcache', (text) => text],
  ['cache', 'session_projcache', (text) => text.slice(0, -3)],
  ['cache', 'session_projcache', (text) => text.replace('tables', 'tablets')],
  ['feedback', 'message_feedback', (text) => text],
])('a session deleted later leaves no text in the %s that was set aside (%#)', async (finding, name, damageText) => {
  const home = createHome()
  await home.addSession('a')
  home.writeFile(
    `storages/${name}.json`,
    damageText(JSON.stringify({ tables: { sessions: { a: buildCacheRecord('Quince') } } })),
  )
  const { applyFix, runAction } = await openWithHealthHelpers(home)
  await applyFix(finding)
  expect(findFilesContaining(home, 'Quince')).toHaveLength(1)
  await runAction('delete', ['a'])
  expect(findFilesContaining(home, 'Quince')).toEqual([])
})

test('the undo of setting feedback aside never replaces newer feedback', async () => {
  const home = createHome()
  home.writeFile('storages/message_feedback.json', '{')
  const { applyFix, undoRepair } = await openWithHealthHelpers(home)
  await applyFix('feedback')
  home.writeFile('storages/message_feedback.json', '{}')
  expect(await undoRepair()).toBe('path-taken')
})

test('a registry repair plan reports the salvaged counts, or why the file cannot be read', async () => {
  const home = createHome()
  await home.addSession('a', { archived: true })
  await home.addSession('b', { pinned: true })
  writeFileSync(home.home.registry, `${readFileSync(home.home.registry)}}`)
  const { planFix } = await openWithHealthHelpers(home)
  expect((await planFix('registry')).salvage).toEqual({ projects: 1, sessions: 2, archived: 1, pinned: 1 })
  rmSync(home.home.registry)
  mkdirSync(home.home.registry)
  await expect(planFix('registry')).rejects.toMatchObject({ code: 'cannot-read' })
})

test('a session deleted later leaves no text in a set-aside file that was saved as UTF-16', async () => {
  const home = createHome()
  await home.addSession('a')
  const encodeUtf16 = (text: string) => Buffer.from(text, 'utf16le')
  home.writeFile(
    'storages/message_feedback.json',
    encodeUtf16(JSON.stringify({ tables: { sessions: { a: 'Quince' } } })),
  )
  const { applyFix, runAction } = await openWithHealthHelpers(home)
  await applyFix('feedback')
  expect(findFilesContaining(home, encodeUtf16('Quince'))).toHaveLength(1)
  await runAction('delete', ['a'])
  expect(findFilesContaining(home, encodeUtf16('Quince'))).toEqual([])
})
