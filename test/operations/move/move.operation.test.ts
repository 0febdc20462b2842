import {
  appendFileSync,
  existsSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { getRelativeSessionPath } from '../../../server/dsh/layout.ts'
import { createHome, listIssueCodes, openApplication } from '../../support/application.ts'
import { createFamilyHome, FAMILY_DONE } from '../../support/family.ts'
import { appendEvents } from '../../support/home.ts'
import { describeOperationContract } from '../contract/operation-contract.ts'
import { listWorkspaces, readGenerations, readLogs } from './support.ts'

describeOperationContract('move', {
  action: 'move',
  expectedIds: ['parent', 'child'],
  protections: ['running'],
  takesHold: true,
  async prepare({ home }) {
    return (await home.addSession('resident', { cwd: home.createDirectory('target') })).log.header.cwd
  },
  createPlan: (api, directory) => api.createPlan('move', ['parent'], { directory }),
  changeTarget: ({ sessions }) => appendEvents(sessions.child, (log) => log.appendTitle('Renamed')),
})

test.each([true, false])('changes only the header of every generation (compressed: %s)', async (compressed) => {
  const home = createHome()
  const older = await home.addSession('a', { compressed })
  const { path, directory: source } = await home.addSession('a', { compressed, version: 3 })
  // A torn tail is history too.
  appendFileSync(path, compressed ? Buffer.from([0x28, 0xb5, 0x2f]) : '{"type":"turn/st')
  writeFileSync(join(source, 'session.lock'), '')
  writeFileSync(join(source, 'plugin-notes.txt'), 'Kept')
  const before = await readGenerations(home, 'a', home.projectDirectory)
  const [lockInode, modifiedAt] = [statSync(join(source, 'session.lock')).ino, statSync(older.path).mtimeMs]
  const directory = home.createDirectory('项目 "two"')
  const api = await openApplication(home)

  expect(await api.runAction('move', ['a'], { directory })).toEqual({ a: 'done' })
  expect(before).toHaveLength(2)
  expect(await readGenerations(home, 'a', directory)).toEqual(before.map((each) => ({ ...each, cwd: directory })))
  const destination = join(home.home.sessions, getRelativeSessionPath({ id: 'a', cwd: directory }))
  expect(statSync(join(destination, 'session.lock')).ino).toBe(lockInode)
  expect(statSync(join(destination, before[0].file)).mtimeMs).toBeCloseTo(modifiedAt, 0)
  expect(readFileSync(join(destination, 'plugin-notes.txt'), 'utf8')).toBe('Kept')
  expect(existsSync(dirname(source))).toBe(false)
  expect(readdirSync(directory)).toEqual([])
})

test('takes the subagents, leaves the forks, and creates the project', async () => {
  const home = await createFamilyHome()
  const directory = home.createDirectory('target')
  const api = await openApplication(home)
  const plan = await api.createPlan('move', ['parent'], { directory })
  expect(plan).toMatchObject({ directory, project: null, subagents: 2 })
  expect(await api.applyPlan(plan)).toEqual(FAMILY_DONE)
  expect(listWorkspaces(home)).toMatchObject([
    { path: directory, title: 'target', sessionIds: ['parent'] },
    { id: 'workspace-1', sessionIds: ['fork'] },
  ])
  expect(await api.findRow('parent')).toMatchObject({ title: 'The parent', cwd: directory, subagents: 2, issues: [] })
  expect((await api.get('/history')).items[0]).toMatchObject({ action: 'move', directory })
  expect(await api.runAction('move', ['fork-child'], { directory })).toEqual({ 'fork-child': 'moves-with-parent' })
})

test('puts the sessions first in an existing project, in their order', async () => {
  const home = createHome()
  const directory = home.createDirectory('target')
  for (const id of ['c', 'b', 'a']) await home.addSession(id)
  await home.addSession('resident', { cwd: directory })
  const api = await openApplication(home)
  const plan = await api.createPlan('move', ['c', 'resident', 'a'], { directory })
  expect(plan.project).toEqual({ id: 'workspace-2', title: 'target' })
  expect(await api.applyPlan(plan)).toEqual({ a: 'done', c: 'done', resident: 'done' })
  expect(listWorkspaces(home).map(({ sessionIds }) => sessionIds)).toEqual([['b'], ['a', 'c', 'resident']])
})

test('adopts an unregistered session without touching its log', async () => {
  const home = createHome()
  await home.addSession('listed')
  const { path } = await home.addSession('stray', { registered: false })
  const inode = statSync(path).ino
  const api = await openApplication(home)
  expect(await api.runAction('move', ['stray'], { directory: home.projectDirectory })).toEqual({ stray: 'done' })
  expect([listWorkspaces(home)[0].sessionIds, statSync(path).ino]).toEqual([['stray', 'listed'], inode])
})

test('a subagent keeps a subdirectory that the destination has', async () => {
  const home = createHome()
  await home.addSession('parent')
  for (const name of ['present', 'absent'])
    await home.addSession(name, { subagentOf: 'parent', cwd: join(home.projectDirectory, name) })
  const directory = dirname(home.createDirectory('target/present'))
  const api = await openApplication(home)
  await api.runAction('move', ['parent'], { directory })
  const readCwd = async (id) => (await api.get('/session', { id })).cwd
  expect([await readCwd('present'), await readCwd('absent')]).toEqual([join(directory, 'present'), directory])
})

test('moves between two paths that have the same session directory', async () => {
  const home = createHome()
  const [cwd, directory] = [home.createDirectory('a/b'), home.createDirectory('a-b')]
  await home.addSession('a', { cwd })
  const api = await openApplication(home)
  expect(await api.runAction('move', ['a'], { directory })).toEqual({ a: 'done' })
  expect(await readGenerations(home, 'a', cwd)).toMatchObject([{ cwd: directory }])
  expect(await api.findRow('a')).toMatchObject({ cwd: directory, issues: [] })
})

test.each(['C:\\work\\app', undefined])('gives a usable directory to a session whose cwd is %s', async (cwd) => {
  const home = createHome()
  await home.addSession('a', { cwd, registered: false })
  const api = await openApplication(home)
  await api.waitUntilDiagnosed()
  expect(await api.runAction('move', ['a'], { directory: home.projectDirectory })).toEqual({ a: 'done' })
  await api.waitUntilDiagnosed()
  const row = await api.findRow('a')
  expect([row.cwd, row.refusedBy, listIssueCodes(row)]).toEqual([home.projectDirectory, [], []])
})

test('stores the real path of a typed directory, and refuses one that is missing', async () => {
  const home = createHome()
  await home.addSession('a')
  const [directory, link] = [home.createDirectory('target'), join(home.temporaryDirectory, 'link')]
  symlinkSync(directory, link)
  const api = await openApplication(home)
  await expect(api.createPlan('move', ['a'], { directory: `${directory}-typo` })).rejects.toMatchObject({
    status: 400,
    message: expect.stringContaining('target-typo'),
  })
  await expect(api.createPlan('move', ['a'])).rejects.toMatchObject({ status: 400 })
  const plan = await api.createPlan('move', ['a'], { directory: ` "${link}/" ` })
  expect(plan.directory).toBe(directory)
  rmSync(directory, { recursive: true })
  expect(await api.applyPlan(plan)).toEqual({ a: 'changed' })
})

test('skips a whole family for a member whose log cannot be rewritten, and moves the others', async () => {
  const home = createHome()
  const directory = home.createDirectory('target')
  for (const id of ['parent', 'blocked', 'linked', 'movable']) await home.addSession(id)
  await home.addSession('newer', { subagentOf: 'parent', version: 5 })
  home.writeFile(join('sessions', getRelativeSessionPath({ id: 'blocked', cwd: directory }), 'notes.txt'), 'Occupied')
  const linked = await home.addSession('linked', { version: 3 })
  rmSync(join(linked.directory, 'session.jsonl.zstd'))
  symlinkSync(home.writeFile('elsewhere', 'Outside'), join(linked.directory, 'session.jsonl.zstd'))
  await home.registerSession('missing')
  const api = await openApplication(home)
  const logs = readLogs(home)
  const ids = ['parent', 'blocked', 'linked', 'missing', 'movable']
  expect(await api.runAction('move', ids, { directory })).toEqual({
    parent: 'not-movable',
    newer: 'not-movable',
    blocked: 'path-taken',
    linked: 'unsafe-path',
    missing: 'not-movable',
    movable: 'done',
  })
  const changedPaths = Object.keys(logs).filter((path) => !readLogs(home)[path]?.equals(logs[path]))
  expect(changedPaths).toEqual([expect.stringContaining('movable')])
})
