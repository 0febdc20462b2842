/** The contract of a `DshAdapter` that has `canRelocate`. It runs wherever `ADAPTER_CONTRACT` does. */
import assert from 'node:assert/strict'
import { renameSync, rmSync } from 'node:fs'
import { basename, join } from 'node:path'
import { writeLog } from '../../../server/demo/home-builder.ts'
import { LogBuilder } from '../../../server/demo/log-builder.ts'
import { readCacheRecords } from '../../../server/dsh/metadata/storage-files.ts'
import type { TestHome } from '../../support/home.ts'
import { type ContractEnvironment, writeCaches } from './adapter-contract.ts'
import { createListing, findHoldTarget, getRefusalCodes, readWorkspaces } from './adapter-operations.ts'

const readProjects = (home: TestHome) =>
  readWorkspaces(home).map(({ path, sessionIds }) => `${basename(path)}: ${sessionIds.join(' ')}`)

function readCacheRecord({ home }: TestHome, id: string) {
  const { cacheRow, cacheFile } = readCacheRecords(home, [id]).get(id)
  return cacheFile?.record ?? cacheRow
}

/** Replaces the log of `id` with one in `cwd`, and returns the input of `relocateRecords`. */
async function moveLog(home: TestHome, id: string, cwd: string, before?: string | null) {
  rmSync(findHoldTarget(home, id).directory, { recursive: true })
  await writeLog(home.home, new LogBuilder({ version: 0, id, createdAt: 1, cwd }))
  return { id, cwd, slot: before === undefined ? null : { workspaceId: 'unknown', path: cwd, before } }
}

export const RELOCATION_CONTRACT: Record<string, (environment: ContractEnvironment) => Promise<void>> = {
  async 'a relink and a move keep order, flags, cache records and feedback, and are idempotent'(environment) {
    const { home } = environment
    const otherPath = home.createDirectory('other')
    for (const id of ['a', 'b', 'c']) await home.addSession(id, { archived: id === 'c' })
    for (const id of ['x', 'y']) await home.addSession(id, { cwd: otherPath })
    await home.addSession('child', { subagentOf: 'a' })
    await home.addSession('stray', { cwd: otherPath, registered: false })
    writeCaches(environment, ['a', 'b', 'child'], home.projectDirectory)
    const feedbackRow = { session: { createdAt: 1, cwd: home.projectDirectory }, items: [] }
    const unit = { name: 'message_feedback', version: 0 }
    home.writeFile('storages/message_feedback.json', { unit, global: null, tables: { sessions: { a: feedbackRow } } })
    const path = join(home.temporaryDirectory, 'renamed')
    const adapter = await environment.startAdapter()
    renameSync(home.projectDirectory, path)
    const [original] = readWorkspaces(home)
    assert.equal(adapter.canRelocate, true)

    const spec = { id: 'workspace-1', path, title: 'Unused', before: null, isRelink: true }
    for (const _ of [1, 2]) assert.equal(await adapter.saveWorkspaces([spec]), undefined)
    assert.deepEqual({ ...readWorkspaces(home)[0], updatedAt: original.updatedAt }, { ...original, path })
    const sessions = [
      await moveLog(home, 'a', path, 'c'),
      await moveLog(home, 'child', path),
      await moveLog(home, 'b', otherPath, 'x'),
      await moveLog(home, 'c', path, null),
      await moveLog(home, 'y', home.createDirectory('unregistered'), null),
      { id: 'stray', cwd: otherPath, slot: { workspaceId: 'workspace-2', path: otherPath, before: null } },
    ]
    for (const _ of [1, 2]) assert.deepEqual(getRefusalCodes(await adapter.relocateRecords(sessions)), {})
    assert.deepEqual(readProjects(home), ['renamed: c a', 'other: b x stray'])
    assert.deepEqual(home.readRegistry().global.archivedSessionIds, ['c'])
    for (const [id, cwd] of Object.entries({ a: path, child: path, b: otherPath })) {
      const rows = { title: { ver: 1, seq: 0, val: `Title of ${id}` } }
      assert.deepEqual(readCacheRecord(home, id), { identity: { createdAt: 1, cwd }, rows })
    }
    assert.equal(readCacheRecord(home, 'c'), undefined)
    assert.equal(home.readJson('storages/message_feedback.json').tables.sessions.a.session.cwd, path)
  },

  async 'workspaces are created in order, and a listing gives a title only to a session with none'(environment) {
    const { home } = environment
    const cached = await home.addSession('cached', { createdAt: 1 })
    const stale = await home.addSession('stale', { createdAt: 2 })
    writeCaches(environment, ['cached', 'stale'], home.projectDirectory)
    const adapter = await environment.startAdapter()
    const createSpec = (id: string, name: string, before: string | null) => {
      const path = name === 'missing' ? join(home.temporaryDirectory, name) : home.createDirectory(name)
      return { id, path, title: `Title of ${name}`, createdAt: '2020-01-02T03:04:05.000Z', before }
    }
    const specs = [
      createSpec('workspace-1', 'id-taken', 'w-missing'),
      createSpec('w-missing', 'missing', 'w-project'),
      { ...createSpec('w-project', 'project', null), isRelink: true },
      createSpec('w-last', 'last', null),
      createSpec('w-duplicate', 'last', 'unknown'),
      { ...createSpec('w-first', 'first', 'unknown'), isRelink: true },
    ]
    for (const _ of [1, 2]) assert.equal(await adapter.saveWorkspaces(specs), undefined)
    const workspaces = readWorkspaces(home)
    assert.deepEqual(
      workspaces.map(({ title }) => title),
      ['Title of first', 'Title of id-taken', 'Title of missing', 'project', 'Title of last'],
    )
    assert.deepEqual([workspaces[0].createdAt, workspaces[3].id], [specs[0].createdAt, 'workspace-1'])

    const { path } = specs[3]
    const log = new LogBuilder({ version: 0, id: 'new', createdAt: 3, cwd: path })
    await writeLog(home.home, log)
    const records = [cached, stale, { id: 'new', log }].map((session) => ({
      id: session.id,
      archived: false,
      slot: { workspaceId: 'w-last', path: session.log.header.cwd, before: null },
      listing: { ...createListing(session), title: 'Listed' },
    }))
    for (const _ of [1, 2]) assert.deepEqual(getRefusalCodes(await adapter.restoreRecords(records)), {})
    assert.deepEqual(readProjects(home).slice(3), ['project: stale cached', 'last: new'])
    assert.deepEqual(
      records.map(({ id }) => readCacheRecord(home, id).rows.title.val),
      ['Title of cached', 'Listed', 'Listed'],
    )
  },
}
