import { existsSync } from 'node:fs'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { SESSION_OPERATIONS } from '../../../server/operations/registry.ts'
import { getBatchLimits, getHeldBytes } from '../../../server/operations/sessions/batches.ts'
import { splitIntoBatches } from '../../../server/operations/split-batches.ts'
import { detectDshState, waitForAdapter } from '../../dsh/adapters/adapter-operations.ts'
import { createHome, openApplication } from '../../support/application.ts'
import { openWithDshLease, readEventsWithDsh } from '../../support/dsh-libraries.ts'
import { FakeDsh } from '../../support/fake-dsh.ts'

const platform = vi.hoisted(() => ({ canAcquireLeases: true }))
vi.mock('../../../server/dsh/runtime/lease.ts', async (importOriginal) => {
  const lease = await importOriginal()
  return {
    ...lease,
    get CAN_ACQUIRE_LEASES() {
      return platform.canAcquireLeases
    },
    acquireLeases: (families) => lease.acquireLeases(platform.canAcquireLeases ? families : []),
  }
})

async function startBridgedDsh(home) {
  const dsh = (await new FakeDsh(home, '0.1.6').openStorage()).start()
  onTestFinished(() => dsh.stop())
  await waitForAdapter(home, 'connected')
  return dsh
}

test.each([
  ['no family', [], []],
  ['a batch exactly at maxBytes', [4, 6, 1], [[4, 6], [1]]],
  ['a family above maxBytes', [1, 11, 0, 2], [[1], [11], [0, 2]]],
  ['more than maxCount', [0, 0, 0, 0], [[0, 0, 0], [0]]],
])('splitIntoBatches with %s', (_case, sizes, expected) => {
  expect(splitIntoBatches(sizes, (bytes) => bytes, { maxCount: 3, maxBytes: 10 })).toEqual(expected)
})

test('getHeldBytes counts every member, and nothing in the trash', () => {
  const members = [{ bytes: 3 }, { bytes: 4 }]
  expect([null, 1].map((trashedAt) => getHeldBytes({ root: { trashedAt }, members }))).toEqual([7, 0])
})

describe.each([
  ['when dsh-attic acquires the leases', true, []],
  ['when DSH acquires the leases, as on Windows', false, ['trash', 'delete']],
])('%s', (_case, canAcquireLeases, limitedActions) => {
  test(`maxBytes applies to ${limitedActions.join(' and ') || 'no action'}, and never while DSH is stopped`, async () => {
    platform.canAcquireLeases = canAcquireLeases
    const home = createHome()
    await home.addSession('a')
    const listLimitedActions = async () => {
      const dshState = await detectDshState(home)
      const actions = ['archive', 'unarchive', 'trash', 'untrash', 'delete'] as const
      return actions.filter((action) =>
        Number.isFinite(getBatchLimits(SESSION_OPERATIONS[action].definition, dshState).maxBytes),
      )
    }
    expect(await listLimitedActions()).toEqual([])
    await startBridgedDsh(home)
    expect(await listLimitedActions()).toEqual(limitedActions)
  })
})

test('when DSH acquires the leases, a session that it migrates on open survives trash and untrash intact', async () => {
  platform.canAcquireLeases = false
  const home = createHome()
  const { directory } = await home.addSession('a')
  await home.addSession('leased')
  onTestFinished(await openWithDshLease(home, 'leased'))
  await startBridgedDsh(home)
  const { runAction } = await openApplication(home)
  expect([await runAction('trash', ['a', 'leased']), existsSync(directory)]).toEqual([
    { a: 'done', leased: 'in-use' },
    false,
  ])
  expect(await runAction('untrash', ['a'])).toEqual({ a: 'done' })
  expect(['session.jsonl.zstd', 'session.v3.jsonl.zstd'].map((name) => existsSync(`${directory}/${name}`))).toEqual([
    true,
    true,
  ])
  expect(JSON.stringify(await readEventsWithDsh(home, 'a'))).toContain('Answer of a')
})
