import { randomUUID } from 'node:crypto'
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import {
  buildCacheRecord,
  createHome,
  findFilesContaining,
  openApplication,
  writeProjectionCache,
} from '../../support/application.ts'
import { createFamilyHome, FAMILY_DONE } from '../../support/family.ts'

describe('delete', () => {
  test('removes the parent and its subagents, and keeps a fork and the fork’s subagents', async () => {
    const { runAction, listIds, get } = await openApplication(await createFamilyHome())
    expect(await runAction('delete', ['parent'])).toEqual(FAMILY_DONE)
    expect(await listIds()).toEqual(['fork', 'fork-child'])
    expect((await get('/sessions/fork/messages')).total).toBe(4)
  })

  test('removes only the parent with subagents: false', async () => {
    const { createPlan, applyPlan, listIds } = await openApplication(await createFamilyHome())
    const plan = await createPlan('delete', ['parent'], { subagents: false })
    expect([plan.subagents, await applyPlan(plan)]).toEqual([2, { parent: 'done' }])
    expect(await listIds({ kind: 'orphan' })).toEqual(['child'])
  })

  test('requires a confirmation phrase, which the server validates', async () => {
    const home = await createFamilyHome()
    const { createPlan, post, listIds } = await openApplication(home)
    const singlePlan = await createPlan('delete', ['parent'])
    const multiplePlan = await createPlan('delete', ['parent', 'fork'])
    expect([singlePlan.phrases, multiplePlan.confirm]).toEqual([
      ['The parent', 'parent', 'project'],
      'delete 5 sessions',
    ])
    for (const confirm of [undefined, '', 'yes', 'The parent', 'delete 2 sessions']) {
      await expect(post(`/plans/${multiplePlan.id}/apply`, { confirm })).rejects.toMatchObject({
        status: 400,
        code: 'not-confirmed',
      })
    }
    expect(await listIds()).toHaveLength(5)
    await post(`/plans/${multiplePlan.id}/apply`, { confirm: ' 删除５个会话 ' })
    expect(await listIds()).toEqual([])
  })

  test('marks a plan of 50 or more sessions as large', async () => {
    const home = createHome()
    const ids = Array.from({ length: 50 }, (_, index) => `s${index}`)
    for (const id of ids) await home.addSession(id)
    const { createPlan } = await openApplication(home)
    expect([(await createPlan('delete', ids.slice(1))).large, (await createPlan('delete', ids)).large]).toEqual([
      false,
      true,
    ])
  })

  test('removes the session directory recursively, and its parent directory once that is empty', async () => {
    const home = createHome()
    const { directory } = await home.addSession('session-1')
    mkdirSync(join(directory, 'nested'))
    writeFileSync(join(directory, 'nested', 'other.bin'), 'x')
    await (await openApplication(home)).runAction('delete', ['session-1'])
    expect(readdirSync(home.home.sessions)).toEqual([])
  })

  test('of a record whose data is missing clears the record', async () => {
    const home = createHome()
    await home.registerSession('dead', { archived: true, pinned: true })
    mkdirSync(join(home.home.sessions, '--project--'))
    writeProjectionCache(home, { dead: buildCacheRecord('Lost') })
    const { runAction, listIds } = await openApplication(home)
    expect([await runAction('trash', ['dead']), await runAction('delete', ['dead']), await listIds()]).toEqual([
      { dead: 'data-missing' },
      { dead: 'done' },
      [],
    ])
    expect(Object.values(home.readFiles()).join()).not.toContain('dead')
  })

  test.each([
    'session.jsonl.zstd.0123456789ab.tmp',
    'session.v4.jsonl.0123456789ab.tmp',
    'session.migration.a1b2.jsonl.zstd.tmp',
  ])('of a record whose data is missing removes its temporary log file %s', async (name) => {
    const home = createHome()
    await home.registerSession('dead')
    home.writeFile('sessions/--old--/dead/session.lock', '')
    home.writeFile(`sessions/--old--/dead/${name}`, 'xylophone')
    expect(await (await openApplication(home)).runAction('delete', ['dead'])).toEqual({ dead: 'done' })
    expect(readdirSync(home.home.sessions)).toEqual([])
  })

  test('of a record whose data is missing keeps unplanned files: a manual backup and a symlink’s target', async () => {
    const home = createHome()
    await home.registerSession('dead')
    const keptPaths = [
      home.writeFile('sessions/--old--/dead/session.jsonl.zstd.bak', 'mine'),
      home.writeFile('sessions/--old--/other/session.lock', ''),
      home.writeFile('outside/dead/session.lock', ''),
    ]
    symlinkSync(join(home.home.root, 'outside'), join(home.home.sessions, '--linked--'))
    expect(await (await openApplication(home)).runAction('delete', ['dead'])).toEqual({ dead: 'done' })
    expect(keptPaths.map(existsSync)).toEqual([true, true, true])
  })

  test.each([
    ["':memory:'", []],
    ['/var/search.sqlite', ['search-index-kept']],
    ['!!js "dshHomePath(\'search.sqlite\')"', ['search-index-kept']],
  ])('with DSH’s search index at %s adds the plan notes %j', async (path, notes) => {
    const home = createHome()
    await home.addSession('a')
    home.writeFile('profiles/web/cordis.patch.yml', `- id: session-query-sqlite\n  config: { path: ${path} }\n`)
    const { createPlan } = await openApplication(home)
    expect([(await createPlan('delete', ['a'])).notes, (await createPlan('trash', ['a'])).notes]).toEqual([notes, []])
  })

  test.each([false, true])('leaves no session text in any file (via the trash: %s)', async (viaTrash) => {
    const home = createHome()
    const secret = 'xylophonequartz'
    await home.addSession('secret', { title: secret, prompt: `${secret} 机密` })
    await home.addSession('other', { prompt: 'harmless' })
    writeProjectionCache(home, { secret: buildCacheRecord(secret), other: buildCacheRecord('harmless') })
    for (const name of ['secret.json', 'secret.json.bak.2026'])
      home.writeFile(`storages/session_projcache/sessions/${name}`, { record: buildCacheRecord(secret) })
    home.writeFile('storages/message_feedback.json', {
      tables: { sessions: { secret: { note: secret }, other: { note: 'harmless' } } },
    })
    const { runAction, searchSessions, get } = await openApplication(home)
    expect(findFilesContaining(home, secret).some((path) => path.includes('catalog'))).toBe(true)
    if (viaTrash) await runAction('trash', ['secret', 'other']).then(() => runAction('untrash', ['other']))
    expect(await runAction('delete', ['secret'])).toEqual({ secret: 'done' })
    expect([
      findFilesContaining(home, secret),
      findFilesContaining(home, 'phonequartz'),
      findFilesContaining(home, '密'),
    ]).toEqual([[], [], []])
    expect(await searchSessions('harmless')).toHaveLength(1)
    expect(home.readJson('storages/message_feedback.json').tables.sessions).toEqual({ other: { note: 'harmless' } })
    expect((await get('/status')).pendingCleanup).toBe(0)
  })

  test('removes a killed DSH’s temporary cache files that contain the session, and no other temporary file', async () => {
    const home = createHome()
    await home.addSession('a')
    const cacheBytes = readFileSync(
      writeProjectionCache(home, { a: buildCacheRecord('xylophone'), b: buildCacheRecord('harmless') }),
    )
    const writeTemporaryFile = (content) => home.writeFile(`storages/.${randomUUID()}.tmp`, content)
    writeTemporaryFile(cacheBytes.subarray(0, -20))
    const unrelatedPaths = [
      writeTemporaryFile(readFileSync(home.home.registry)),
      writeTemporaryFile(String(cacheBytes).replace(/"a"|xylophone/g, '')),
    ]
    expect(await (await openApplication(home)).runAction('delete', ['a'])).toEqual({ a: 'done' })
    expect([findFilesContaining(home, 'xylophone'), unrelatedPaths.map(existsSync)]).toEqual([[], [true, true]])
  })

  test('reports pending cleanup when a storage file cannot be cleared', async () => {
    const home = createHome()
    await home.addSession('a')
    home.writeFile('storages/message_feedback.json', '{"tables":{"sessions":{"a":{"note":"cut sh')
    const { createPlan, post, get } = await openApplication(home)
    const { id, confirm } = await createPlan('delete', ['a'])
    expect((await post(`/plans/${id}/apply`, { confirm })).results).toEqual([
      { id: 'a', outcome: 'done', pending: true },
    ])
    expect((await get('/status')).pendingCleanup).toBe(1)
  })
})

describe('when DSH’s configuration overrides the sessions root', () => {
  async function openWithMovedRoot(createPatch: (root: string) => string) {
    const home = createHome()
    await home.addSession('stale-copy')
    await home.registerSession('elsewhere')
    home.writeFile('cordis.patch.yml', createPatch(home.createDirectory('moved')))
    return { before: home.readFiles(), home, ...(await openApplication(home)) }
  }

  test.each([
    ['a byte order mark', (root) => `\ufeff- id: session-persistence-jsonl\n  config:\n    root: ${root}\n`],
    [
      'a comment straight after a quote',
      (root) => `- id: session-persistence-jsonl\n  config:\n    root: "${root}"# x\n`,
    ],
  ])('in a file with %s, every delete is refused', async (_name, createPatch) => {
    const { home, before, runAction, get } = await openWithMovedRoot(createPatch)
    const expectedOutcomes = { 'stale-copy': 'store-unavailable', elsewhere: 'store-unavailable' }
    expect([await runAction('delete', Object.keys(expectedOutcomes)), home.readFiles()]).toEqual([
      expectedOutcomes,
      before,
    ])
    expect((await get('/status')).notices[0].detail).toContain('Start with --sessions')
  })

  test('in a file that cannot be parsed, a notice is reported and no file changes', async () => {
    const { home, before, runAction, get, listIds } = await openWithMovedRoot(
      (root) => `- id: session-persistence-jsonl\n  config: { root: ${root}\n`,
    )
    expect((await get('/status')).notices).toMatchObject([
      { code: 'config-unreadable', detail: expect.stringContaining('not valid YAML') },
    ])
    expect([await listIds(), await runAction('delete', ['stale-copy']), home.readFiles()]).toEqual([
      ['stale-copy'],
      { 'stale-copy': 'config-unreadable' },
      before,
    ])
  })
})

test('a delete plan lists the files of other plugins that mention the session', async () => {
  const home = createHome()
  for (const id of ['session-1', 'session-12']) await home.addSession(id)
  home.writeFile('storages/chat/outbox.json', { sessionId: 'session-12', text: 'Quince' })
  const { createPlan } = await openApplication(home)
  expect((await createPlan('delete', ['session-12'])).mentionedIn).toEqual([join('storages', 'chat', 'outbox.json')])
  expect((await createPlan('delete', ['session-1'])).mentionedIn).toEqual([])
})
