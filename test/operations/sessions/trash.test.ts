import { existsSync, readdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import {
  buildCacheRecord,
  createHome,
  listIssueCodes,
  openApplication,
  writeProjectionCache,
} from '../../support/application.ts'
import { createFamilyHome, FAMILY_DONE } from '../../support/family.ts'

describe('the trash', () => {
  test('untrash restores the directory, the cache records, the index in sessionIds and the archive flag', async () => {
    const home = await createFamilyHome()
    await home.addSession('later')
    await home.registerSession('parent', { archived: true })
    await home.addSession('latest')
    writeProjectionCache(home, { parent: buildCacheRecord('The parent'), fork: buildCacheRecord('Fork') })
    home.writeFile('storages/session_projcache/sessions/child.json', { version: 7, record: buildCacheRecord('Child') })
    const readParsedFiles = () =>
      Object.entries(home.readFiles())
        .map(([path, bytes]) => [path, path.endsWith('.json') ? JSON.parse(bytes) : bytes])
        .sort()
    const before = readParsedFiles()
    const firstApi = await openApplication(home)
    expect(await firstApi.runAction('trash', ['parent'])).toEqual(FAMILY_DONE)
    expect(
      Object.entries(home.readFiles()).filter(([path, bytes]) =>
        /\b(parent|grandchild)\b|\/child/.test(path.endsWith('.json') ? path + bytes : path),
      ),
    ).toEqual([])
    await firstApi.close()

    const { runAction, listIds, get } = await openApplication(home)
    expect([await listIds(), await listIds({ state: 'trash', fold: true })]).toEqual([
      ['fork', 'fork-child', 'later', 'latest'],
      ['parent'],
    ])
    expect((await get('/session/preview', { id: 'parent' })).items).toHaveLength(2)
    expect(await runAction('untrash', ['parent'])).toEqual(FAMILY_DONE)
    expect(readParsedFiles()).toEqual(before)
    expect(readdirSync(home.home.trash)).toEqual([])
    expect((await get('/sessions')).items.flatMap(listIssueCodes)).toEqual([])
  })

  test('untrash never overwrites a session, and refuses a log that would prevent DSH from starting', async () => {
    const home = createHome()
    await home.addSession('taken')
    await home.addSession('plain', { compressed: false })
    writeFileSync((await home.addSession('zeros')).path, Buffer.alloc(64))
    const { runAction, findRow } = await openApplication(home)
    await runAction('trash', ['taken', 'plain', 'zeros'])
    await home.addSession('taken', { cwd: '/elsewhere', title: 'Newer', registered: false })
    expect(await runAction('untrash', ['taken', 'plain', 'zeros'])).toEqual({
      taken: 'id-taken',
      plain: 'wrong-encoding',
      zeros: 'would-break-dsh',
    })
    expect(await findRow('taken')).toMatchObject({ title: 'Newer', issues: [{ code: 'reappeared' }] })
    expect(await runAction('untrash', ['zeros'], { asItWas: true })).toEqual({ zeros: 'done' })
  })

  test('untrash into an empty home never mixes compressed and uncompressed logs', async () => {
    const home = createHome()
    await home.addSession('plain', { compressed: false })
    await home.addSession('zstd')
    const { runAction } = await openApplication(home)
    await runAction('trash', ['plain', 'zstd'])
    expect(await runAction('untrash', ['plain', 'zstd'])).toEqual({ plain: 'wrong-encoding', zstd: 'done' })
  })

  test.each(['bcd', 'dcb', 'cbd', 'cdb'])(
    'sessions trashed individually in the order %s are restored in their original order',
    async (order) => {
      const home = createHome()
      for (const id of 'abcde') await home.addSession(id)
      const before = home.readRegistry()
      const { runAction } = await openApplication(home)
      for (const id of order) await runAction('trash', [id])
      await runAction('untrash', [...'bdc'])
      expect(home.readRegistry()).toEqual(before)
    },
  )

  test('an unknown archive time is still unknown after untrash', async () => {
    const home = createHome()
    await home.addSession('a', { archived: true })
    const { runAction, findRow } = await openApplication(home)
    await runAction('trash', ['a'])
    await runAction('untrash', ['a'])
    expect(await findRow('a')).toMatchObject({ archived: true, archivedAt: null })
  })

  test('a session whose manifest is corrupt can still be untrashed into its project', async () => {
    const home = createHome()
    const { path } = await home.addSession('a')
    const firstApi = await openApplication(home)
    await firstApi.runAction('trash', ['a'])
    await firstApi.close()
    writeFileSync(
      join(
        home.home.trash,
        readdirSync(home.home.trash).find((name) => name.endsWith('.json')),
      ),
      'oops',
    )
    const { runAction, findRow } = await openApplication(home)
    expect(await runAction('untrash', ['a'])).toEqual({ a: 'done' })
    expect([existsSync(path), (await findRow('a')).project]).toEqual([true, 'workspace-1'])
  })
})
