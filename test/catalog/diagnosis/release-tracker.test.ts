import { expect, test } from 'vitest'
import { LogBuilder } from '../../../server/demo/log-builder.ts'
import { DEFAULT_SETTINGS } from '../../../server/model/policy.ts'
import { waitForAdapter } from '../../dsh/adapters/adapter-operations.ts'
import { createHome, listIssueCodes, openApplication } from '../../support/application.ts'
import { appendIgnorableEvent, openDiagnosedApplication } from '../../support/diagnosis.ts'
import { FakeDsh } from '../../support/fake-dsh.ts'
import { appendEvents } from '../../support/home.ts'
import { createZip, formatPlainLog } from '../../support/zip.ts'

const getRelease = async ({ get }) => (await get('/status')).release
const setOverride = ({ sendJson }, dshVersion) => sendJson('PUT', '/settings/release', { dshVersion })
const writeCacheRecord = (home, version: number, identity: object) =>
  home.writeFile('storages/session_projcache/sessions/a.json', { version, record: { identity, rows: {} } })

test.each([
  [[], '0.2.0', 'default'],
  [[0], '0.1.0', 'files'],
  [[0, 3], '0.1.5', 'files'],
  [[4, 0], '0.2.0', 'files'],
  [[0, 5], '0.1.0', 'files'],
])('logs of the formats %j mean %s', async (versions, value, source) => {
  const home = createHome()
  for (const version of versions) await home.addSession(`format-${version}`, { version })
  expect(await getRelease(await openApplication(home))).toEqual({ value, source, detected: value })
})

test('a cache record shows an upgrade before any log is migrated', async () => {
  const home = createHome()
  await home.addSession('a')
  writeCacheRecord(home, 7, { createdAt: 1, formatVersion: 3 })
  expect(await getRelease(await openApplication(home))).toMatchObject({ value: '0.1.5', source: 'files' })
})

test.each([
  ['0.1.0-rc.8', [], '0.1.0'],
  ['0.1.5', [0], '0.1.5'],
  ['0.1.5', [4], '0.2.0'],
])('a link to DSH %s, with logs of the formats %j, means %s', async (installedVersion, versions, value) => {
  const home = createHome()
  for (const version of versions) await home.addSession('a', { version })
  home.writeFile('profiles/node_modules/@deepseek-ai/dsh/package.json', { version: installedVersion })
  expect(await getRelease(await openApplication(home))).toMatchObject({ value, source: 'files' })
})

test('the cache of 0.1.2 shows that its descriptor version is valid in format 0', async () => {
  const home = createHome()
  const descriptor = { version: 3, mode: 'one-shot', provider: 'spawn' }
  await home.addSession('a', { origin: 'subagent', build: (log) => log.appendEvent('subagent/descriptor', descriptor) })
  const { findRow, waitUntilDiagnosed } = await openDiagnosedApplication(home)
  expect(listIssueCodes(await findRow('a'))).toEqual(['refused'])
  writeCacheRecord(home, 5, { createdAt: 1 })
  await waitUntilDiagnosed()
  expect(listIssueCodes(await findRow('a'))).toEqual([])
})

test('an imported log is evidence only once it is continued', async () => {
  const home = createHome()
  await home.addSession('own')
  const client = await openApplication(home)
  const log = new LogBuilder({ version: 4, id: 'imported', createdAt: 1, cwd: '/p' }).appendTurn({ prompt: 'Quince' })
  await client.application.diagnosisService.setReleaseOverride('0.2.0')
  const plan = await client.post('/imports', createZip({ 'session.v4.jsonl': formatPlainLog(log) }))
  expect(await client.applyPlan(plan)).toEqual({ imported: 'done' })
  await client.application.diagnosisService.setReleaseOverride(null)
  expect(await getRelease(client)).toMatchObject({ value: '0.1.0' })

  const path = `${home.home.sessions}/--p--/imported/session.v4.jsonl.zstd`
  await appendEvents({ log, path }, () => log.appendTurn({ prompt: 'More', time: Date.now() }))
  await client.syncCatalog()
  expect(await getRelease(client)).toMatchObject({ value: '0.2.0' })
})

test('an override moves the alarm, outlasts other settings and a restart, and can be reset', async () => {
  const home = createHome()
  await home.addSession('a', { build: appendIgnorableEvent })
  const first = await openDiagnosedApplication(home)
  expect(await first.listIds({ problems: true })).toEqual([])
  expect(await setOverride(first, '0.1.5')).toEqual({ value: '0.1.5', source: 'user', detected: '0.1.0' })
  expect(await first.listIds({ problems: true })).toEqual(['a'])
  await expect(setOverride(first, '9.9.9')).rejects.toMatchObject({ status: 400 })
  await first.sendJson('PUT', '/settings', DEFAULT_SETTINGS)
  await first.close()

  const second = await openDiagnosedApplication(home)
  expect(await getRelease(second)).toMatchObject({ value: '0.1.5', source: 'user' })
  expect(await setOverride(second, null)).toMatchObject({ value: '0.1.0', source: 'files' })
  expect([await second.listIds({ problems: true }), second.diagnosedIds]).toEqual([[], []])
})

test('an override of an older release holds until a later release writes a turn', async () => {
  const home = createHome()
  const session = await home.addSession('a', { version: 3 })
  const client = await openApplication(home)
  expect(await setOverride(client, '0.1.0')).toEqual({ value: '0.1.0', source: 'user', detected: '0.1.5' })
  await client.syncCatalog()
  await appendEvents(session, (log) => log.appendTurn({ prompt: 'More', time: Date.now() }))
  await client.syncCatalog()
  expect(await getRelease(client)).toMatchObject({ value: '0.1.5', source: 'files' })
})

test.each([
  ['0.1.6', '0.1.5'],
  ['0.1.7', '0.2.0'],
])('a connected DSH %s replaces the override, and is remembered as %s', async (version, value) => {
  const home = createHome()
  await home.addSession('a')
  const client = await openApplication(home)
  await setOverride(client, '0.1.0')
  const dsh = (await new FakeDsh(home, version).openStorage()).start()
  try {
    await waitForAdapter(home, 'connected')
    expect(await getRelease(client)).toMatchObject({ value, source: 'bridge' })
  } finally {
    await dsh.stop()
  }
  await client.close()
  expect(await getRelease(await openApplication(home))).toMatchObject({ value, source: 'files' })
})
