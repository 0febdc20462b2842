import { appendFileSync, renameSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { encodeLines, encodeLog } from '../../server/demo/log-builder.ts'
import { createHome, listIssueCodes, openApplication } from '../support/application.ts'

describe('damage', () => {
  test('each damaged log is flagged with its cause, and the valid log is not', async () => {
    const home = createHome()
    await home.addSession('good')
    writeFileSync((await home.addSession('zeros')).path, Buffer.alloc(64))
    const crowdedSession = await home.addSession('crowded')
    writeFileSync(
      crowdedSession.path,
      await encodeLines([crowdedSession.log.headerLine, ...crowdedSession.log.lines], true, 100),
    )
    await home.addSession('plain', { compressed: false })
    const movedSession = await home.addSession('moved')
    renameSync(movedSession.directory, `${movedSession.directory}-elsewhere`)
    await home.addSession('twin')
    await home.addSession('twin', { cwd: '/other', registered: false })
    const { listSessions, get } = await openApplication(home)

    expect(Object.fromEntries((await listSessions()).map((row) => [row.id, listIssueCodes(row)]))).toEqual({
      good: [],
      zeros: ['unreadable'],
      crowded: ['crowded-header'],
      plain: ['wrong-encoding'],
      moved: ['misplaced'],
      twin: ['duplicate'],
    })
    expect((await listSessions()).some(({ blank }) => blank)).toBe(false)
    expect((await get('/sessions/crowded/messages')).total).toBe(2)
  })

  test('a partially written tail is no longer flagged once it is complete, and nothing is counted twice', async () => {
    const home = createHome()
    const session = await home.addSession('a')
    const completeLog = await encodeLog(
      session.log.appendTurn({ prompt: 'Second', steps: [{ text: 'Reply' }] }),
      true,
      3,
    )
    writeFileSync(session.path, completeLog.subarray(0, -5))
    const { findRow, syncCatalog, get, searchSessions } = await openApplication(home)
    expect(listIssueCodes(await findRow('a'))).toEqual(['torn'])
    appendFileSync(session.path, completeLog.subarray(-5))
    await syncCatalog()
    expect(await get('/session', { id: 'a' })).toMatchObject({ issues: [], messages: 4 })
    expect(await searchSessions('reply')).toMatchObject([{ index: 3 }])
  })

  test('a log that was replaced is read again from its start', async () => {
    const home = createHome()
    await home.addSession('a', { prompt: 'walrus' })
    const { syncCatalog, searchSessions, findRow } = await openApplication(home)
    await home.addSession('a', { prompt: 'A much longer prompt about a narwhal and the sea that it swims in' })
    await syncCatalog()
    expect([await searchSessions('walrus'), await searchSessions('narwhal')]).toMatchObject([[], [{ sessionId: 'a' }]])
    expect((await findRow('a')).issues).toEqual([])
  })

  test('an unreadable cache blocks nothing', async () => {
    const home = createHome()
    await home.addSession('a')
    home.writeFile('storages/session_projcache.json', '{"tables":')
    expect(await (await openApplication(home)).runAction('trash', ['a'])).toEqual({ a: 'done' })
  })

  test('while the store is absent, no record is listed as having no log', async () => {
    const home = createHome()
    await home.addSession('a')
    renameSync(home.home.sessions, join(home.temporaryDirectory, 'away'))
    const { listIds, runAction } = await openApplication(home)
    expect(await listIds()).toEqual([])
    expect(await runAction('delete', ['a'])).toEqual({ a: 'store-unavailable' })
  })

  test('subagents that name each other as parent are both listed', async () => {
    const home = createHome()
    await home.addSession('a', { subagentOf: 'b' })
    await home.addSession('b', { subagentOf: 'a' })
    await home.addSession('self', { subagentOf: 'self' })
    expect(await (await openApplication(home)).runAction('trash', ['a', 'b', 'self'])).toEqual({
      a: 'done',
      b: 'done',
      self: 'done',
    })
  })

  test('a log that is a symlink to a file outside the root is not read', async () => {
    const home = createHome()
    const { path } = await home.addSession('a', { prompt: 'secret' })
    renameSync(path, join(home.temporaryDirectory, 'outside'))
    symlinkSync(join(home.temporaryDirectory, 'outside'), path)
    const { findRow, get } = await openApplication(home)
    expect(listIssueCodes(await findRow('a'))).toEqual(['unreadable'])
    expect((await get('/session/preview', { id: 'a' })).items).toEqual([])
  })
})
