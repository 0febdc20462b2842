/** Checks the title that DSH 0.1.5's own projection cache returns for a session restored from the trash. */
import { describe, expect, onTestFinished, test } from 'vitest'
import { createHome, openApplication, writeProjectionCache } from '../../support/application.ts'
import { listDshTitles, withDshStorage } from '../../support/dsh-libraries.ts'
import { FakeDsh } from '../../support/fake-dsh.ts'
import type { TestHome } from '../../support/home.ts'
import { waitForAdapter } from './adapter-operations.ts'

const getCachePath = (id: string) => `storages/session_projcache/sessions/${id}.json`

/** Adds a session, and returns a cache record that matches its header. */
async function addTitledSession(home: TestHome, id: string) {
  const { createdAt, cwd } = (await home.addSession(id)).log.header
  return { identity: { createdAt, cwd }, rows: { title: { ver: 1, seq: 0, val: `Title of ${id}` } } }
}

async function startBridgedDsh(home: TestHome, release: '0.1.6' | 'public-only' = '0.1.6') {
  const dsh = (await new FakeDsh(home, release).openStorage()).start()
  onTestFinished(() => dsh.stop())
  await waitForAdapter(home, 'connected')
  return dsh
}

describe.each(['stopped', 'connected'])('with DSH %s', (status) => {
  /** Returns a function that lists titles from the running DSH, or from a new one if `status` is `stopped`. */
  async function prepareDsh(home: TestHome) {
    if (status === 'stopped') return () => withDshStorage(home, listDshTitles)
    const { storage } = await startBridgedDsh(home)
    return () => listDshTitles(storage)
  }

  test('a record of any version yields the same title before trash and after untrash', async () => {
    const home = createHome()
    const versions = [2, 3, 4, 5, 6, 7, 8]
    const ids = versions.map((version) => `v${version}`)
    for (const version of versions)
      home.writeFile(getCachePath(`v${version}`), { version, record: await addTitledSession(home, `v${version}`) })
    const listTitles = await prepareDsh(home)
    const expected = Object.fromEntries(ids.map((id) => [id, ['v2', 'v8'].includes(id) ? null : `Title of ${id}`]))
    expect(await listTitles()).toEqual(expected)
    const { runAction } = await openApplication(home)
    await runAction('trash', ids)
    expect(await listTitles()).toEqual({})
    await runAction('untrash', ids)
    expect(await listTitles()).toEqual(expected)
    expect(['v2', 'v8'].map((id) => home.readJson(getCachePath(id)).version)).toEqual([2, 8])
  })

  test('a session trashed under the single-file cache has its title after DSH is upgraded', async () => {
    const home = createHome()
    // The per-session cache rejects a key with a dot.
    const ids = ['a', 'dotted.id']
    const records = {}
    for (const id of [...ids, 'other']) records[id] = await addTitledSession(home, id)
    writeProjectionCache(home, records)
    const { runAction } = await openApplication(home)
    await runAction('trash', ids)
    expect(await withDshStorage(home, listDshTitles)).toEqual({ other: 'Title of other' })
    const listTitles = await prepareDsh(home)
    expect(await runAction('untrash', ids)).toEqual({ a: 'done', 'dotted.id': 'done' })
    expect(await listTitles()).toEqual({ a: 'Title of a', 'dotted.id': null, other: 'Title of other' })
  })
})

test('untrash before the upgrade does not stop DSH from importing the single-file cache', async () => {
  const home = createHome()
  writeProjectionCache(home, { a: await addTitledSession(home, 'a'), b: await addTitledSession(home, 'b') })
  const { runAction } = await openApplication(home)
  for (const action of ['trash', 'untrash']) await runAction(action, ['a'])
  expect(await withDshStorage(home, listDshTitles)).toEqual({ a: 'Title of a', b: 'Title of b' })
})

test('if the bridge cannot read the cache version, the title is restored when DSH next starts', async () => {
  const home = createHome()
  home.writeFile(getCachePath('a'), { version: 5, record: await addTitledSession(home, 'a') })
  const dsh = await startBridgedDsh(home, 'public-only')
  const { runAction } = await openApplication(home)
  for (const action of ['trash', 'untrash']) await runAction(action, ['a'])
  await dsh.stop()
  expect(await withDshStorage(home, listDshTitles)).toEqual({ a: 'Title of a' })
})
