import { rmSync } from 'node:fs'
import { expect, test, vi } from 'vitest'
import { createHome, openApplication } from '../support/application.ts'
import { appendEvents } from '../support/home.ts'

const subscribe = vi.hoisted(() => vi.fn(() => Promise.reject(new Error('inotify_add_watch: No space left on device'))))
vi.mock('@parcel/watcher', () => ({ subscribe }))

test('changes are detected by polling when the inotify watch limit is reached', async () => {
  const home = createHome()
  const [oldSession, removedSession] = [await home.addSession('old', { idleDays: 90 }), await home.addSession('gone')]
  const { listIds, searchSessions } = await openApplication(home, { resident: true })
  await expect.poll(() => subscribe.mock.calls).toHaveLength(1)

  await appendEvents(oldSession, (log) => log.appendTurn({ prompt: 'quince' }))
  await home.addSession('new', { cwd: home.createDirectory('another') })
  rmSync(removedSession.directory, { recursive: true })
  const readSnapshot = async () => [
    await listIds({ kind: 'session', size: 1 }),
    (await searchSessions('quince')).length,
  ]
  await expect.poll(readSnapshot, { timeout: 30_000 }).toEqual([['new', 'old'], 1])
})

test('a session is rescanned as soon as its activity changes, without a file event or a poll', async () => {
  const home = createHome()
  const [busySession, otherSession] = [
    await home.addSession('busy', { idleDays: 90 }),
    await home.addSession('other', { idleDays: 90 }),
  ]
  const { application, searchSessions } = await openApplication(home)
  for (const session of [busySession, otherSession])
    await appendEvents(session, (log) => log.appendTurn({ prompt: 'quince' }))
  application.sessionCache.setActivity(new Map([['busy', 'running']]))
  await expect.poll(async () => (await searchSessions('quince')).map(({ sessionId }) => sessionId)).toEqual(['busy'])
})
