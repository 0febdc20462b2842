/** The real DSH lists and continues the sessions of a restored backup. */
import { expect } from '@playwright/test'
import { downloadBackup, importArchive } from '../test/support/backup.ts'
import { readEventsWithDsh } from '../test/support/dsh-libraries.ts'
import { TestHome } from '../test/support/home.ts'
import { startServer } from '../test/support/server.ts'
import { extractZip } from '../test/support/zip.ts'
import { test } from './support/attic-fixtures.ts'

const readRootLog = (archive: Buffer) => String(extractZip(archive)['session.jsonl'])

/** Returns a backup of a Windows home, and a later one in which `first` has one more turn. */
async function createWindowsBackups() {
  const source = new TestHome()
  const createdAt = Date.now() - 60_000
  const addSession = (id: string, project: string, options = {}) =>
    source.addSession(id, { createdAt, cwd: `C:\\work\\${project}`, title: `Title ${id}`, ...options })
  // An order that the creation times do not give.
  await addSession('second', 'app', { createdAt: createdAt + 1 })
  await addSession('first', 'app')
  await addSession('child', 'app', { subagentOf: 'first' })
  await addSession('archived', 'site', { archived: true })
  await addSession('flagged', 'site', { build: (log) => log.appendEvent('plugin/unknown', {}) })
  const server = await startServer(['--home', source.home.root])
  try {
    const backup = await downloadBackup(server)
    await addSession('second', 'app', {
      createdAt: createdAt + 1,
      build: (log) => log.appendTurn({ prompt: 'Medlar' }),
    })
    return [backup, await downloadBackup(server)]
  } finally {
    await server.stop()
    source.remove()
  }
}

for (const isConnected of [false, true])
  test(`a Windows backup is restored into a new home, with DSH ${isConnected ? 'connected' : 'stopped'}`, async ({
    home,
    startDsh,
    startAtticServer,
  }) => {
    const [backup, laterBackup] = await createWindowsBackups()
    for (const project of ['app', 'site']) home.createDirectory(`code/${project}`)
    const directoryMap = { 'C:\\work': home.createDirectory('code') }
    const server = await startAtticServer()
    await server.post('/bridge')
    async function connectDsh() {
      const dsh = await startDsh()
      await expect.poll(async () => (await server.get('/status')).dsh).toBe('connected')
      return dsh
    }
    const runningDsh = isConnected ? await connectDsh() : undefined
    const done = { outcome: 'done' }
    expect((await importArchive(server, backup, { directoryMap })).results).toEqual({
      ...{ first: done, second: done, child: done, archived: done },
      flagged: { ...done, needsRepair: true },
    })
    expect(await server.runAction('repair', ['flagged'])).toEqual({ flagged: 'done' })

    const dsh = runningDsh ?? (await connectDsh())
    expect(await dsh.listProjects()).toEqual(['app: Title first, Title second', 'site: Title flagged, Title archived'])
    expect((await dsh.callRpc('workspace.list')).archivedSessionIds).toEqual(['archived'])

    // Opening a session appends to its log, which must not count as a divergence.
    const workspaceId = await dsh.createWorkspace(home.createDirectory('code/app'))
    await dsh.callRpc('session.create', { sessionId: 'second', workspaceId })
    // DSH writes those events after it responds, and an append during the apply skips the update as `changed`.
    await expect.poll(() => server.downloadExport(['second'], 'zip').then(readRootLog)).toContain('approval/policy')
    const { plan, results } = await importArchive(server, laterBackup, { directoryMap, update: true })
    expect([plan.updatable, results.second]).toEqual([['second'], { ...done, isUpdated: true }])

    for (const [id, text] of Object.entries({
      first: 'Answer of first',
      second: 'Medlar',
      flagged: 'Answer of flagged',
    })) {
      await dsh.runTurn(id, 'Go on')
      expect(JSON.stringify(dsh.model.requests.at(-1).messages)).toContain(text)
    }
    await dsh.stop()
    for (const id of ['first', 'second', 'archived'])
      expect(JSON.stringify(await readEventsWithDsh(home, id))).toContain(`Answer of ${id}`)
  })
