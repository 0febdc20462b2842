import { describe, expect, test } from 'vitest'
import { resolveHome } from '../../../server/dsh/home.ts'
import { createHome, openApplication } from '../../support/application.ts'

describe.each(['cordis.patch.yml', 'profiles/web/cordis.patch.yml'])('%s', (patchPath) => {
  test.each([
    ['config: { root: !!js "dshHomePath(\'sessions\')" }', ['unseen']],
    ['disabled: false', ['unseen']],
    ['config: { root: /moved }', []],
    ['config: { root: !!js "dshHomePath(\'logs\')" }', []],
    ['config: { root: !!js process.env.LOGS }', []],
    ['disabled: true', []],
  ])('with the log store set to %s lists these records as having no log: %j', async (setting, expectedIds) => {
    const home = createHome()
    await home.registerSession('unseen')
    home.createDirectory('home/sessions/--project--')
    home.writeFile(patchPath, `- id: session-persistence-jsonl\n  ${setting}\n`)
    expect(await (await openApplication(home)).listIds()).toEqual(expectedIds)
  })

  test('with a log root that only DSH can evaluate uses the value of --sessions', async () => {
    const home = createHome()
    await home.registerSession('unseen')
    home.writeFile(patchPath, '- id: session-persistence-jsonl\n  config: { root: !!js process.env.LOGS }\n')
    home.createDirectory('logs/--project--')
    const { listIds } = await openApplication(home, {
      home: resolveHome(home.home.root, { sessions: home.createDirectory('logs') }),
    })
    expect(await listIds()).toEqual(['unseen'])
  })

  test.each([
    ['storage-json', '{ root: !!js "dshHomePath(\'storages\')" }', 'done'],
    ['storage-json', '{ root: STORAGES }', 'done'],
    ['storage-json', '{ root: /moved }', 'store-unavailable'],
    ['storage-json', '{ root: !!js process.env.STATE }', 'store-unavailable'],
    ['storage-domain', '{ backend: json }', 'done'],
    ['storage-domain', '{ backend: sqlite, routes: { workspace: json } }', 'done'],
    ['storage-domain', '{ backend: sqlite }', 'store-unavailable'],
    ['storage-domain', '{ backend: json, routes: { workspace: sqlite } }', 'store-unavailable'],
  ])('with %s set to %s gives archive and delete the outcome %s', async (id, config, expectedOutcome) => {
    const home = createHome()
    await home.addSession('a')
    home.writeFile(
      patchPath,
      `- id: ${id}\n  config: ${config.replace('STORAGES', JSON.stringify(home.home.storages))}\n`,
    )
    const { runAction, get } = await openApplication(home)
    expect([await runAction('archive', ['a']), await runAction('delete', ['a'])]).toEqual([
      { a: expectedOutcome },
      { a: expectedOutcome },
    ])
    expect((await get('/status')).notices).toHaveLength(expectedOutcome === 'done' ? 0 : 1)
  })
})

test('a home with an external log root reports that root, and refuses to untrash into the default one', async () => {
  const home = createHome()
  await home.addSession('a')
  const { runAction, get } = await openApplication(home)
  await runAction('trash', ['a'])
  home.writeFile('cordis.patch.yml', '- id: session-persistence-jsonl\n  config: { root: /moved }\n')
  expect(await runAction('untrash', ['a'])).toEqual({ a: 'store-unavailable' })
  expect((await get('/status')).notices).toMatchObject([{ detail: expect.stringContaining('--sessions /moved') }])
})
