/** The contract of `DshAdapter`. Vitest runs it on files and on `FakeDsh`, and Playwright on the real DSH. */
import assert from 'node:assert/strict'
import { existsSync, renameSync, rmSync } from 'node:fs'
import { writeLog } from '../../../server/demo/home-builder.ts'
import { LogBuilder } from '../../../server/demo/log-builder.ts'
import type { DshAdapter } from '../../../server/dsh/adapters/adapter.ts'
import { readCacheRecords } from '../../../server/dsh/metadata/storage-files.ts'
import { openWithDshLease, readEventsWithDsh } from '../../support/dsh-libraries.ts'
import type { TestHome } from '../../support/home.ts'
import {
  findHoldTarget,
  findHoldTargets,
  getRefusalCodes,
  readArchivedIds,
  readWorkspaceSessionIds,
  trashFamilies,
} from './adapter-operations.ts'

export interface ContractEnvironment {
  home: TestHome
  /** Starts or restarts DSH, if this environment has one, and returns the adapter. */
  startAdapter(): Promise<DshAdapter>
  /** The kind of projection cache that its DSH keeps. */
  cacheKind: 'cacheRow' | 'cacheFile'
}

/** The registry lists them in the order c, b, a. */
async function addThreeSessions({ home }: ContractEnvironment) {
  for (const id of ['a', 'b', 'c']) await home.addSession(id, { archived: id === 'c' })
}

/** Retries pending cleanup as the operations do, after DSH has restarted. */
async function retryCleanup(environment: ContractEnvironment, pending: string[]) {
  if (pending.length)
    assert.deepEqual(await (await environment.startAdapter()).removeRecords(pending, { permanent: false }), [])
}

export function writeCaches(
  { home, cacheKind }: Omit<ContractEnvironment, 'startAdapter'>,
  ids: string[],
  cwd?: string,
) {
  const buildRecord = (id) => ({
    identity: { createdAt: 1, cwd },
    rows: { title: { ver: 1, seq: 0, val: `Title of ${id}` } },
  })
  if (cacheKind !== 'cacheRow') {
    for (const id of ids)
      home.writeFile(`storages/session_projcache/sessions/${id}.json`, { version: 7, record: buildRecord(id) })
    return
  }
  const sessions = Object.fromEntries(ids.map((id) => [id, buildRecord(id)]))
  const unit = { name: 'session_projcache', version: 3 }
  home.writeFile('storages/session_projcache.json', { unit, global: null, tables: { sessions } })
}

const filterCachedIds = ({ home }: ContractEnvironment, ids: string[]) =>
  [...readCacheRecords(home.home, ids)].filter(([, { cacheRow, cacheFile }]) => cacheRow ?? cacheFile).map(([id]) => id)

export const ADAPTER_CONTRACT: Record<string, (environment: ContractEnvironment) => Promise<void>> = {
  async 'archiving and restoring keep a session’s position, and are idempotent'(environment) {
    await addThreeSessions(environment)
    const adapter = await environment.startAdapter()
    for (const _ of [1, 2]) assert.deepEqual(getRefusalCodes(await adapter.setArchived(['a', 'b'], true)), {})
    assert.deepEqual(readArchivedIds(environment.home), ['c', 'a', 'b'])
    for (const _ of [1, 2])
      assert.deepEqual(getRefusalCodes(await adapter.setArchived(['c', 'a', 'never-there'], false)), {})
    assert.deepEqual(readArchivedIds(environment.home), ['b'])
    assert.deepEqual(readWorkspaceSessionIds(environment.home), ['c', 'b', 'a'])
  },

  async 'a hold that moves nothing changes nothing'(environment) {
    await addThreeSessions(environment)
    const adapter = await environment.startAdapter()
    const before = environment.home.readRegistry()
    const hold = await adapter.acquireHold(findHoldTargets(environment.home, [['a'], ['c']]))
    assert.deepEqual([getRefusalCodes(hold.refused), environment.home.readRegistry()], [{}, before])
    await hold.release()
    assert.deepEqual(environment.home.readRegistry(), before)
  },

  async 'a removed family leaves no record, and other sessions keep theirs'(environment) {
    await addThreeSessions(environment)
    await environment.home.addSession('child', { subagentOf: 'a' })
    writeCaches(environment, ['a', 'b', 'c', 'child'])
    const { refused, pending } = await trashFamilies(environment.home, await environment.startAdapter(), [
      ['a', 'child'],
      ['c'],
    ])
    assert.deepEqual(refused, {})
    assert.deepEqual(readArchivedIds(environment.home).toSorted(), pending.toSorted())
    assert.ok(!pending.includes('child'))
    await retryCleanup(environment, pending)
    assert.deepEqual([readWorkspaceSessionIds(environment.home), readArchivedIds(environment.home)], [['b'], []])
    assert.deepEqual(filterCachedIds(environment, ['a', 'b', 'c', 'child']), ['b'])
  },

  async 'restoring from the trash restores the position, the archive state and the cache record'(environment) {
    await addThreeSessions(environment)
    await environment.home.addSession('d')
    writeCaches(environment, ['a', 'b', 'c'])
    const before = readCacheRecords(environment.home.home, ['a', 'b', 'c'])
    const { restoreFamilies } = await trashFamilies(environment.home, await environment.startAdapter(), [['a'], ['c']])
    assert.deepEqual(await restoreFamilies(), {})
    assert.deepEqual(
      [readWorkspaceSessionIds(environment.home), readArchivedIds(environment.home)],
      [['d', 'c', 'b', 'a'], ['c']],
    )
    assert.deepEqual(readCacheRecords(environment.home.home, ['a', 'b', 'c']), before)
  },

  async 'restoring from the trash after a restart cancels pending cleanup'(environment) {
    await addThreeSessions(environment)
    const { restoreFamilies } = await trashFamilies(environment.home, await environment.startAdapter(), [['b']])
    assert.deepEqual(await restoreFamilies(await environment.startAdapter()), {})
    assert.deepEqual(
      [readWorkspaceSessionIds(environment.home), readArchivedIds(environment.home)],
      [['c', 'b', 'a'], ['c']],
    )
  },

  async 'a session that DSH has never seen joins its project by path, once'(environment) {
    await addThreeSessions(environment)
    const adapter = await environment.startAdapter()
    await writeLog(
      environment.home.home,
      new LogBuilder({ version: 0, id: 'new', createdAt: 1, cwd: environment.home.projectDirectory }),
    )
    const records = [
      { id: 'new', archived: true, slot: { workspaceId: 'old', path: environment.home.projectDirectory, before: 'a' } },
    ]
    for (const _ of [1, 2]) assert.deepEqual(getRefusalCodes(await adapter.restoreRecords(records)), {})
    assert.deepEqual(readWorkspaceSessionIds(environment.home), ['c', 'b', 'new', 'a'])
    assert.deepEqual(readArchivedIds(environment.home), ['c', 'new'])
  },

  async 'a record with no log is removed immediately'(environment) {
    await addThreeSessions(environment)
    rmSync(findHoldTarget(environment.home, 'c').directory, { recursive: true })
    const { pending } = await trashFamilies(environment.home, await environment.startAdapter(), [
      ['c'],
      ['never-there'],
    ])
    assert.deepEqual(
      [pending, readWorkspaceSessionIds(environment.home), readArchivedIds(environment.home)],
      [[], ['b', 'a'], []],
    )
  },

  async 'permanent deletion also removes feedback and DSH’s backup files'(environment) {
    await addThreeSessions(environment)
    const row = { session: { createdAt: 1 }, items: [] }
    const unit = { name: 'message_feedback', version: 0 }
    environment.home.writeFile('storages/message_feedback.json', {
      unit,
      global: null,
      tables: { sessions: { a: row, b: row } },
    })
    const backupPath = environment.home.writeFile('storages/session_projcache/sessions/a.json.bak.1', 'Private words')
    const readFeedbackIds = () =>
      Object.keys(environment.home.readJson('storages/message_feedback.json').tables.sessions)
    const adapter = await environment.startAdapter()
    await trashFamilies(environment.home, adapter, [['a']])
    assert.deepEqual([readFeedbackIds(), existsSync(backupPath)], [['a', 'b'], true])
    await adapter.removeRecords(['a'], { permanent: true })
    assert.deepEqual([readFeedbackIds(), existsSync(backupPath)], [['b'], false])
  },

  async 'a project whose directory is missing keeps its other sessions'(environment) {
    await addThreeSessions(environment)
    const missingDirectory = environment.home.createDirectory('away')
    for (const id of ['x', 'y']) await environment.home.addSession(id, { cwd: missingDirectory })
    renameSync(missingDirectory, `${missingDirectory}-unmounted`)
    const readSessionIds = () => environment.home.readRegistry().tables.workspaces['workspace-2'].sessionIds
    const { restoreFamilies } = await trashFamilies(environment.home, await environment.startAdapter(), [['x']])
    assert.deepEqual(readSessionIds(), ['y'])
    assert.deepEqual([await restoreFamilies(), readSessionIds()], [{}, ['y', 'x']])
  },

  async 'removing a workspace leaves its sessions'(environment) {
    await addThreeSessions(environment)
    const adapter = await environment.startAdapter()
    for (const _ of [1, 2]) assert.equal(await adapter.removeWorkspace('workspace-1'), undefined)
    const { global, tables } = environment.home.readRegistry()
    assert.deepEqual([global.workspaceIds, tables.workspaces], [[], {}])
    assert.ok(findHoldTarget(environment.home, 'a').directory)
  },

  ...(process.platform === 'linux' && {
    async 'a write lease refuses its whole family, and the adapter’s own lease lasts as long as the hold'(
      environment: ContractEnvironment,
    ) {
      await addThreeSessions(environment)
      // Without a descriptor, since 0.1.5 refuses the one that 0.1.0 writes.
      await environment.home.addSession('child', { parentSession: 'a', origin: 'subagent', registered: false })
      // The first write open creates `session.lock`.
      await readEventsWithDsh(environment.home, 'b')
      const adapter = await environment.startAdapter()
      const closeChild = await openWithDshLease(environment.home, 'child')
      const hold = await adapter.acquireHold(findHoldTargets(environment.home, [['a', 'child'], ['b']]))
      await closeChild()
      assert.deepEqual(getRefusalCodes(hold.refused), { a: 'in-use', child: 'in-use' })
      assert.equal(await openWithDshLease(environment.home, 'b'), undefined)
      await hold.release()
      const closeOther = await openWithDshLease(environment.home, 'b')
      assert.ok(closeOther)
      await closeOther()
    },
  }),
}
