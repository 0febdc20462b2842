import { expect, test, vi } from 'vitest'
import { captureCrashImages } from '../operations/contract/crash-images.ts'
import { createHome, findFilesContaining, openApplication } from '../support/application.ts'
import { downloadBackup, importArchive, readRestoredState } from '../support/backup.ts'

vi.setConfig({ testTimeout: 300_000 })

test('a restore, killed at any step, leaves each session whole with its records, and a repeat completes it', async () => {
  const [source, home] = [createHome(), createHome()]
  const cwd = 'Q:\\work\\app'
  for (const id of ['first', 'pinned', 'archived'])
    await source.addSession(id, { cwd, title: `Title ${id}`, pinned: id === 'pinned' })
  const updatedOptions = { createdAt: 1, cwd: home.projectDirectory, title: 'Title updated' }
  await source.addSession('updated', { ...updatedOptions, build: (log) => log.appendTurn({ prompt: 'Medlar' }) })
  await home.addSession('updated', updatedOptions)
  const sourceApi = await openApplication(source)
  await sourceApi.runAction('archive', ['archived'])
  const archive = await downloadBackup(sourceApi)
  const options = { directoryMap: { [cwd]: home.createDirectory('app') }, update: true }
  const api = await openApplication(home)
  const plan = await api.post('/imports', archive)
  const images = await captureCrashImages(home, () => api.post(`/plans/${plan.id}/apply`, options))
  const expected = await readRestoredState(home, api)
  expect(expected).toMatchObject({
    pinnedIds: ['pinned'],
    projects: [{ sessionIds: ['archived', 'pinned', 'first'] }, {}],
  })

  const testedStates = new Set<string>()
  for (const [index, image] of images.entries()) {
    // A temporary file is removed unread, so images that differ only in those recover alike.
    const files = Object.entries(image.readFiles({ includeState: true })).filter(
      ([path]) => !/incoming|\.tmp$/.test(path),
    )
    const stateKey = files.map(([path, content]) => `${path}:${content.length}`).join()
    if (testedStates.has(stateKey)) continue
    testedStates.add(stateKey)
    const label = `kill point ${index + 1}`
    expect(
      findFilesContaining(image, 'Title ').filter((path) => path.includes('journal')),
      label,
    ).toEqual([])
    const restarted = await openApplication(image)
    const { sessions, projects, pinnedIds, problems } = await readRestoredState(image, restarted)
    expect(expected.sessions, label).toMatchObject(sessions)
    expect([problems, pinnedIds], label).toEqual([[], sessions.pinned ? ['pinned'] : []])
    expect(projects.flatMap(({ sessionIds }) => sessionIds).sort(), label).toEqual(Object.keys(sessions).sort())
    for (const id of Object.keys(sessions).filter((each) => each !== 'updated'))
      expect(image.readJson('storages/session_projcache.json').tables.sessions[id].rows.title.val, label).toBe(
        `Title ${id}`,
      )

    await importArchive(restarted, archive, options)
    expect(await readRestoredState(image, restarted), label).toEqual(expected)
    expect(await restarted.searchSessions('Medlar'), label).toHaveLength(1)
    await restarted.close()
  }
  expect(testedStates.size).toBeGreaterThan(10)
})
