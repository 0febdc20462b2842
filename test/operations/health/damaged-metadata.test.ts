import { cpSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { buildCacheRecord, createHome, findFilesContaining, openApplication } from '../../support/application.ts'
import { appendEvents } from '../../support/home.ts'

const applyFix = async ({ post, applyPlan }, finding: string) => applyPlan(await post('/health/plans', { finding }))

describe('repairing the registry', () => {
  async function openArchived() {
    const home = createHome()
    for (const id of ['a', 'b', 'active']) await home.addSession(id)
    const api = await openApplication(home)
    await api.runAction('archive', ['a', 'b'])
    return { home, api, source: readFileSync(home.home.registry, 'utf8') }
  }

  test.each([
    ['before the archive list', (source) => source.indexOf('"archivedSessionIds"'), false],
    ['inside the archive list', (source) => source.indexOf('"b"'), false],
    ['to nothing, with a restart', () => 0, true],
  ])('that is truncated %s restores the archive flags from the ledger', async (_name, getLength, restarts) => {
    let { home, api, source } = await openArchived()
    const { archivedAt } = await api.findRow('b')
    writeFileSync(home.home.registry, source.slice(0, getLength(source)))
    if (restarts) api = await api.close().then(() => openApplication(home))
    const plan = await api.post('/health/plans', { finding: 'registry' })
    expect([plan.salvage.archived, await api.applyPlan(plan)]).toEqual([2, { 'repair-registry': 'done' }])
    expect([home.readRegistry().global.archivedSessionIds, (await api.get('/status')).notices]).toEqual([
      ['a', 'b'],
      [],
    ])
    expect((await api.findRow('b')).archivedAt).toBe(archivedAt)
  })

  test('prefers an intact archive list to the ledger, and reports no overwrite notice', async () => {
    const { home, api } = await openArchived()
    const registry = home.readRegistry()
    registry.global.archivedSessionIds = ['a']
    writeFileSync(home.home.registry, JSON.stringify(registry).slice(0, -1))
    await applyFix(api, 'registry')
    expect([await api.listIds({ state: 'archived' }), (await api.get('/status')).notices]).toEqual([['a'], []])
  })
})

describe('a delete, when damage destroyed the session’s id in a file', () => {
  async function openDamaged(name: string, replacement = '\0\0\0\0') {
    const home = createHome()
    const { log } = await home.addSession('session-1')
    const sessions = { 'session-1': buildCacheRecord('Quince', log.header.createdAt) }
    home.writeFile(`storages/${name}.json`, JSON.stringify({ tables: { sessions } }).replace('ion-1', replacement))
    const api = await openApplication(home)
    async function deleteSession() {
      const plan = await api.createPlan('delete', ['session-1'])
      return { plan, results: (await api.post(`/plans/${plan.id}/apply`, { confirm: plan.confirm })).results }
    }
    return { home, api, deleteSession }
  }

  test.each([
    ['that is no longer JSON', '\0\0\0\0', ['damaged-copy-removed']],
    ['that is still JSON', 'XXXX', []],
  ])('clears a set-aside cache %s', async (_name, replacement, notes) => {
    const { home, api, deleteSession } = await openDamaged('session_projcache', replacement)
    await applyFix(api, 'cache')
    const { plan, results } = await deleteSession()
    expect([plan.notes, results, findFilesContaining(home, 'Quince')]).toEqual([
      notes,
      [{ id: 'session-1', outcome: 'done' }],
      [],
    ])
  })

  test.each([
    ['set-aside feedback', 'message_feedback', 'feedback'],
    ['DSH’s own feedback', 'message_feedback', undefined],
    ['DSH’s own cache', 'session_projcache', undefined],
  ])('reports %s as not cleared', async (_name, fileName, finding) => {
    const { home, api, deleteSession } = await openDamaged(fileName)
    if (finding) await applyFix(api, finding)
    const { plan, results } = await deleteSession()
    const [path] = findFilesContaining(home, 'Quince')
    expect(plan.mentionedIn).toEqual([path])
    expect(results).toMatchObject([{ outcome: 'done', pending: true, code: 'text-may-remain', detail: path }])
  })

  test('keeps a cache that was written before the session existed', async () => {
    const { home, api } = await openDamaged('session_projcache')
    await applyFix(api, 'cache')
    await home.addSession('newer', { createdAt: Date.now() + 1000 })
    expect([await api.runAction('delete', ['newer']), findFilesContaining(home, 'Quince').length]).toEqual([
      { newer: 'done' },
      1,
    ])
  })
})

test('each finding of a duplicate id describes every copy', async () => {
  const home = createHome()
  const session = await home.addSession('twice', { idleDays: 9 })
  const misplacedDirectory = join(home.home.sessions, '--elsewhere--', 'twice')
  cpSync(session.directory, misplacedDirectory, { recursive: true })
  const path = join(misplacedDirectory, 'session.jsonl.zstd')
  const time = Date.now()
  await appendEvents({ ...session, path }, (log) => log.appendTurn({ prompt: 'Later', steps: [{ text: 'Yes' }], time }))
  const [finding] = (await (await openApplication(home)).get('/health')).findings
  expect(finding.copies).toMatchObject([
    {
      directory: session.directory,
      messages: 2,
      lastActivity: session.log.header.createdAt,
      issues: [],
      isTarget: false,
    },
    { messages: 4, lastActivity: time, bytes: readFileSync(path).length, issues: ['misplaced'], isTarget: true },
  ])
})
