import { randomUUID } from 'node:crypto'
import {
  existsSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs'
import { dirname, join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { resolveHome } from '../../../server/dsh/home.ts'
import { createHome, openApplication } from '../../support/application.ts'
import { buildFamilyOutcomes, createFamilyHome, FAMILY_DONE } from '../../support/family.ts'
import { appendEvents } from '../../support/home.ts'

describe('archive and unarchive', () => {
  test('set the archive flag on the parent only, preserve unknown fields, and record the time', async () => {
    const home = await createFamilyHome()
    const registry = home.readRegistry()
    registry.extra =
      registry.global.extra =
      registry.tables.workspaces['workspace-1'].extra =
      registry.tables.other =
        { kept: [1] }
    home.writeFile('storages/workspace.json', registry)
    const firstApi = await openApplication(home)
    const startTime = Date.now()
    expect(await firstApi.runAction('archive', ['parent'])).toEqual(FAMILY_DONE)
    expect(home.readRegistry()).toEqual({ ...registry, global: { ...registry.global, archivedSessionIds: ['parent'] } })
    await firstApi.close()

    const { findRow, runAction } = await openApplication(home)
    expect((await findRow('parent')).archivedAt).toBeGreaterThanOrEqual(startTime)
    expect(await runAction('unarchive', ['child'])).toEqual({ child: 'follows-parent', grandchild: 'follows-parent' })
    expect(await runAction('unarchive', ['parent'])).toEqual(FAMILY_DONE)
    expect(home.readRegistry()).toEqual(registry)
  })

  test('work in a home that has no registry yet', async () => {
    const home = createHome()
    await home.addSession('a')
    rmSync(home.home.registry)
    await (await openApplication(home)).runAction('archive', ['a'])
    expect(home.readRegistry().global).toEqual({ initialized: false, workspaceIds: [], archivedSessionIds: ['a'] })
  })

  test('report a notice when an undetected DSH overwrites the registry', async () => {
    const home = createHome()
    await home.addSession('a')
    const { runAction, get } = await openApplication(home)
    const staleRegistry = home.readRegistry()
    await runAction('archive', ['a'])
    expect((await get('/status')).notices).toEqual([])
    home.writeFile('storages/workspace.json', staleRegistry)
    expect((await get('/status')).notices).toEqual([{ code: 'overwritten', detail: 'a', params: { ids: ['a'] } }])
  })
})

describe('a plan', () => {
  test('changes no file, and reports the family, its size and the forks that remain', async () => {
    const home = await createFamilyHome()
    const { createPlan, findRow } = await openApplication(home)
    const before = home.readFiles()
    expect(await createPlan('delete', ['parent', 'child', 'nobody'])).toMatchObject({
      included: ['parent', 'child', 'grandchild'],
      skipped: [{ id: 'nobody', code: 'not-found' }],
      bytes: (await findRow('parent')).familyBytes,
      forks: [{ id: 'fork' }],
      large: false,
    })
    expect(home.readFiles()).toEqual(before)
  })

  test('to delete lists every remaining copy of the conversation', async () => {
    const home = createHome()
    const source = await home.addSession('source', { version: 4, idleDays: 2 })
    const fork = await home.addSession('fork', { version: 4, idleDays: 1, forkOf: source.log })
    await home.addSession('fork-of-fork', { version: 4, forkOf: fork.log })
    await home.addSession('unlinked', { version: 4, idleDays: 1.5, forkOf: source.log, parentSession: undefined })
    await home.addSession('seeded', { version: 4, idleDays: 1.5, forkOf: source.log, subagentOf: 'source' })
    const createdAt = Date.now() - 60_000
    await home.addSession('unseeded', { version: 4, createdAt, subagentOf: 'source' })
    const similarSession = await home.addSession('alike', { version: 4, createdAt, prompt: 'Prompt of source' })
    await home.addSession('fork-of-alike', { version: 4, forkOf: similarSession.log })
    const { createPlan } = await openApplication(home)
    const listForkIds = async (id: string, options = {}) =>
      (await createPlan('delete', [id], options)).forks.map((copy) => copy.id).sort()
    expect(await listForkIds('source')).toEqual(['fork', 'fork-of-fork', 'unlinked'])
    expect(await listForkIds('source', { subagents: false })).toEqual(['fork', 'fork-of-fork', 'seeded', 'unlinked'])
    expect(await listForkIds('fork')).toEqual(['fork-of-fork'])
    expect(await listForkIds('fork-of-fork')).toEqual([])
  })

  test.each([
    ['archive', 'unarchive'],
    ['unarchive', 'archive'],
    ['trash', 'untrash'],
    ['untrash', 'trash'],
    ['delete', 'import'],
  ])('to %s reports "changed" if its sessions left the target state after planning', async (action, inverseAction) => {
    const home = await createFamilyHome()
    const { createPlan, applyPlan, runAction, post, downloadExport } = await openApplication(home)
    const archive = await downloadExport(['parent'], 'zip')
    await runAction(action, ['parent'])
    const plan = await createPlan(action, ['parent'])
    await applyPlan(
      await (inverseAction === 'import' ? post('/imports', archive) : createPlan(inverseAction, ['parent'])),
    )
    expect(new Set(Object.values(await applyPlan(plan)))).toEqual(new Set(['changed']))
  })

  test('without a confirmation phrase accepts confirm: null, which a script that copies the field sends', async () => {
    const { createPlan, applyPlan } = await openApplication(await createFamilyHome())
    expect(await applyPlan({ ...(await createPlan('archive', ['parent'])), confirm: null })).toEqual(FAMILY_DONE)
  })

  test('skips a family that changed or became protected after planning', async () => {
    const home = createHome()
    const [, appendedSession] = [
      await home.addSession('same'),
      await home.addSession('grown'),
      await home.addSession('pinned'),
      await home.addSession('parent'),
    ]
    const { createPlan, applyPlan } = await openApplication(home)
    const plan = await createPlan('delete', ['same', 'grown', 'pinned', 'parent'])
    await appendEvents(appendedSession, (log) => log.appendTurn({ prompt: 'Wait' }))
    await home.registerSession('pinned', { pinned: true })
    await home.addSession('new-child', { subagentOf: 'parent' })
    expect(await applyPlan(plan)).toEqual({ same: 'done', grown: 'changed', pinned: 'pinned', parent: 'changed' })
  })

  test('to delete from the trash skips a session that was untrashed after planning', async () => {
    const home = createHome()
    await home.addSession('a')
    const { createPlan, applyPlan, runAction, listIds } = await openApplication(home)
    await runAction('trash', ['a'])
    const plan = await createPlan('delete', ['a'])
    await runAction('untrash', ['a'])
    expect(await applyPlan(plan)).toEqual({ a: 'changed' })
    expect(await listIds()).toEqual(['a'])
  })

  test.each(['archive', 'unarchive', 'trash', 'untrash', 'delete'])('to %s is idempotent', async (action) => {
    const home = createHome()
    await home.addSession('a', { archived: action === 'unarchive' })
    const { createPlan, applyPlan, runAction } = await openApplication(home)
    if (action === 'untrash') await runAction('trash', ['a'])
    const [firstPlan, secondPlan] = [await createPlan(action, ['a']), await createPlan(action, ['a'])]
    expect(await Promise.all([applyPlan(firstPlan), applyPlan(secondPlan), applyPlan(firstPlan)])).toEqual(
      Array(3).fill({ a: 'done' }),
    )
    expect(await runAction(action, ['a'])).toEqual({ a: 'done' })
  })
})

describe('protection', () => {
  test.each(['archive', 'trash', 'delete'])(
    'one pinned or scheduled member protects its whole family from %s',
    async (action) => {
      const home = await createFamilyHome()
      await home.registerSession('grandchild', { cwd: null, pinned: true })
      for (const id of ['old-style', 'new-style', 'finished']) await home.addSession(id)
      const schedule = { id: 's', prompt: 'Check the build', scheduledAt: '2026-01-01T00:00:00.000Z' }
      const createScheduleBuilder = (fields) => (log) =>
        log
          .appendEvent('schedule/change', { version: 1, operation: 'create', schedule: { ...schedule, ...fields } })
          .appendEvent('schedule/change', { version: 1, operation: 'dispatch', id: 's' })
      await home.addSession('repeating', { build: createScheduleBuilder({ kind: 'every', everySeconds: 3600 }) })
      await home.addSession('fired', { build: createScheduleBuilder({ kind: 'at' }) })
      const tasks = {
        1: { sessionId: 'old-style' },
        2: { target: { sessionId: 'new-style' }, status: 'active' },
        3: { sessionId: 'finished', status: 'inactive' },
      }
      home.writeFile('storages/schedule.json', { tables: { tasks } })
      expect(
        await (await openApplication(home)).runAction(action, [
          'parent',
          'old-style',
          'new-style',
          'finished',
          'repeating',
          'fired',
        ]),
      ).toEqual({
        ...buildFamilyOutcomes('family'),
        'old-style': 'scheduled',
        'new-style': 'scheduled',
        repeating: 'scheduled',
        finished: 'done',
        fired: 'done',
      })
    },
  )

  test.each([
    ['bad JSON', '{"unit":'],
    ['another version', '{"unit":{"name":"workspace","version":3},"tables":{}}'],
  ])('a registry with %s is never overwritten', async (_, content) => {
    const home = await createFamilyHome()
    home.writeFile('storages/workspace.json', content)
    const before = home.readFiles()
    const { runAction, listIds, get } = await openApplication(home)
    for (const action of ['archive', 'trash', 'delete'])
      expect(await runAction(action, ['parent'])).toEqual(buildFamilyOutcomes('registry-unreadable'))
    expect(await listIds()).toHaveLength(5)
    expect((await get('/status')).notices).toMatchObject([{ code: 'registry-unreadable' }])
    expect(home.readFiles()).toEqual(before)
  })

  test('an id that exists in two locations is refused', async () => {
    const home = createHome()
    await home.addSession('twin')
    await home.addSession('twin', { cwd: '/other', registered: false })
    expect(await (await openApplication(home)).runAction('delete', ['twin'])).toEqual({ twin: 'duplicate' })
  })

  test('symlinks are not followed out of the sessions root, which may itself be a symlink', async () => {
    const home = createHome()
    const [inside, outside] = [await home.addSession('inside'), await home.addSession('outside', { cwd: '/linked' })]
    writeFileSync(join(home.projectDirectory, 'work.txt'), 'mine')
    symlinkSync(home.projectDirectory, join(inside.directory, 'link'))
    renameSync(home.home.sessions, join(home.temporaryDirectory, 'real'))
    symlinkSync(join(home.temporaryDirectory, 'real'), home.home.sessions)
    const { createPlan, applyPlan } = await openApplication(home)
    const plan = await createPlan('delete', ['inside', 'outside'])
    renameSync(dirname(outside.directory), join(home.temporaryDirectory, 'away'))
    symlinkSync(join(home.temporaryDirectory, 'away'), dirname(outside.directory))
    expect(await applyPlan(plan)).toEqual({ inside: 'done', outside: 'changed' })
    expect([existsSync(outside.path), readdirSync(home.projectDirectory)]).toEqual([true, ['work.txt']])
  })
})

test.each(['..', '.', '../../x', 'a/b', '__proto__', 'constructor', '会话 1', '%2e', '<img src=x>', '~0041'])(
  'every action supports the id %j',
  async (id) => {
    const home = createHome('我的 home')
    await home.addSession('bystander')
    const { path } = await home.addSession(id, { cwd: home.createDirectory('我的 项目') })
    const { runAction, get, listIds } = await openApplication(home)
    for (const action of ['archive', 'trash', 'untrash', 'unarchive'])
      expect(Object.entries(await runAction(action, [id]))).toEqual([[id, 'done']])
    expect([existsSync(path), (await get('/session/messages', { id })).total]).toEqual([true, 2])
    await runAction('delete', [id])
    expect([existsSync(path), await listIds()]).toEqual([false, ['bystander']])
  },
)

test('trash and untrash work with a custom sessions root', async () => {
  const home = createHome()
  await home.addSession('a')
  renameSync(home.home.sessions, join(home.temporaryDirectory, 'moved'))
  const { runAction, listIds } = await openApplication(home, {
    home: resolveHome(home.home.root, { sessions: join(home.temporaryDirectory, 'moved') }),
  })
  await runAction('trash', ['a'])
  await runAction('untrash', ['a'])
  expect([await listIds(), existsSync(home.home.sessions)]).toEqual([['a'], false])
})

describe('the history', () => {
  test('records ids, paths and sizes, and no title', async () => {
    const home = createHome()
    const { directory, path } = await home.addSession('a', { title: 'Private title' })
    const bytes = statSync(path).size
    const { runAction, get } = await openApplication(home)
    await runAction('archive', ['a'], { by: 'agent' })
    await runAction('delete', ['a', 'b'])
    expect((await get('/history')).items).toMatchObject([
      {
        action: 'delete',
        by: 'page',
        bytes,
        counts: { done: 1, skipped: 1, failed: 0 },
        results: [{ id: 'b' }, { id: 'a', path: directory }],
      },
      { action: 'archive', by: 'agent' },
    ])
    expect(readFileSync(join(home.home.attic, 'history.jsonl'), 'utf8')).not.toContain('Private')
  })

  test('keeps an entry for every applied plan, regardless of its size', async () => {
    const { runAction, get } = await openApplication(createHome())
    const batchSizes = [13_000, ...Array.from({ length: 30 }, () => 500)]
    for (const length of batchSizes)
      await runAction(
        'archive',
        Array.from({ length }, () => randomUUID()),
      )
    const { total, items } = await get('/history')
    expect([total, items.map(({ counts }) => counts.skipped)]).toEqual([31, batchSizes.toReversed()])
  })
})
