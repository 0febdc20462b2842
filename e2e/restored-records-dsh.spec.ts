/** DSH's first start on a registry and a cache that `FileAdapter` created. */
import { rmSync } from 'node:fs'
import { expect } from '@playwright/test'
import { FileAdapter } from '../server/dsh/adapters/file-adapter.ts'
import { createListing } from '../test/dsh/adapters/adapter-operations.ts'
import { test } from './support/dsh-fixtures.ts'

/** Restores the records of three sessions in the reverse of the order in which DSH would register them. */
async function restoreSessions(home, isHomeEmpty: boolean) {
  const paths = [home.projectDirectory, home.createDirectory('second')]
  const sessions = [
    await home.addSession('a', { idleDays: 3, title: 'Title of a' }),
    await home.addSession('b', { idleDays: 2, title: 'Title of b' }),
    await home.addSession('c', { idleDays: 1, title: 'Title of c', cwd: paths[1] }),
  ]
  if (!isHomeEmpty) await home.addSession('headless', { idleDays: 4 })
  rmSync(home.home.storages, { recursive: true })
  const adapter = new FileAdapter(home.home)
  await adapter.saveWorkspaces(
    paths.map((path, index) => ({ id: `w${index}`, path, title: path, before: null })),
    { isHomeEmpty },
  )
  await adapter.restoreRecords(
    sessions.map((session) => ({
      id: session.id,
      archived: false,
      pinned: true,
      slot: { workspaceId: '', path: session.log.header.cwd, before: session.id === 'a' ? 'b' : null },
      listing: createListing(session),
    })),
  )
  return sessions
}

test('an empty home keeps the restored order and titles, also after a session is continued', async ({
  home,
  startDsh,
}) => {
  const [first] = await restoreSessions(home, true)
  const dsh = await startDsh()
  const expectedProjects = ['project: Title of a, Title of b', 'second: Title of c']
  expect(await dsh.listProjects()).toEqual(expectedProjects)
  expect((await dsh.listSessions()).at(-1)).toMatchObject({
    sessionId: 'a',
    updatedAt: createListing(first).lastPromptAt,
  })
  await dsh.runTurn('a', 'Continue')
  expect(await dsh.listProjects()).toEqual(expectedProjects)
  await dsh.stop()
  const { title } = home.readJson('storages/session_projcache.json').tables.sessions.a.rows
  expect([title.val, title.seq > 0]).toEqual(['Title of a', true])
})

test('DSH registers the other sessions of a home that had no registry', async ({ home, startDsh }) => {
  await restoreSessions(home, false)
  const projects = await (await startDsh()).listProjects()
  expect(projects).toEqual(['second: Title of c', 'project: Title of b, Title of a, untitled headless'])
})
