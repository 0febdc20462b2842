/** The bridge runs on the real session store of 0.1.5. */
import { statSync, truncateSync } from 'node:fs'
import { expect, onTestFinished, test } from 'vitest'
import { waitForAdapter } from '../../dsh/adapters/adapter-operations.ts'
import { createHome, listIssueCodes, openApplication } from '../../support/application.ts'
import { appendUnansweredCall, appendUnknownEvent, openDiagnosedApplication } from '../../support/diagnosis.ts'
import { FakeDsh } from '../../support/fake-dsh.ts'
import { appendEvents } from '../../support/home.ts'

async function connectDsh(home) {
  const dsh = await new FakeDsh(home, '0.1.6').openStorage()
  let stopPromise
  const stop = () => (stopPromise ??= dsh.stop())
  onTestFinished(stop)
  dsh.start()
  await waitForAdapter(home, 'connected')
  return { dsh, stop }
}

test('DSH’s refusal of the viewed session is shown, until it disconnects, and nothing is written', async () => {
  const home = createHome()
  for (const id of ['viewed', 'other']) await home.addSession(id, { build: appendUnknownEvent })
  await home.addSession('good')
  const { stop } = await connectDsh(home)
  const files = home.readFiles()
  // A diagnosis that misses the fault.
  const diagnoser = { diagnoseSession: async () => ({ refusedBy: [], faults: [], imageDigests: [] }), close() {} }
  const { get, listIds, findRow, waitUntilDiagnosed } = await openApplication(home, { diagnoser })
  for (const id of ['good', 'viewed']) {
    await get('/session', { id })
    await waitUntilDiagnosed()
  }
  expect(await listIds({ problems: true })).toEqual(['viewed'])
  expect(await findRow('viewed')).toMatchObject({
    refusedBy: ['0.1.5'],
    issues: [{ code: 'refused', message: expect.stringContaining('notes/added') }],
  })
  expect(home.readFiles()).toEqual(files)
  await stop()
  await get('/status')
  expect(await listIds({ problems: true })).toEqual([])
})

test('a log that DSH opens is not refused by its release, unless it cannot be continued', async () => {
  const home = createHome()
  await home.addSession('plugin', { version: 3, build: appendUnknownEvent })
  await home.addSession('call', { version: 3, build: appendUnansweredCall })
  await home.addSession('good', { version: 3 })
  const { dsh } = await connectDsh(home)
  const openedIds = []
  dsh.services.sessionPersistence.open = async (id) => {
    openedIds.push(id)
    return { close: async () => {} }
  }
  const { get, findRow, waitUntilDiagnosed, isDiagnosing } = await openDiagnosedApplication(home)
  await get('/session', { id: 'call' })
  await waitUntilDiagnosed()
  expect(await findRow('plugin')).toMatchObject({ refusedBy: ['0.2.0'], issues: [] })
  expect(listIssueCodes(await findRow('call'))).toEqual(['refused'])
  expect([openedIds.sort(), await isDiagnosing()]).toEqual([['call', 'plugin'], false])
})

test('an error that is no verdict leaves ours in place', async () => {
  const home = createHome()
  await home.addSession('bad', { version: 3, build: appendUnknownEvent })
  await home.addSession('good', { version: 3 })
  const { dsh } = await connectDsh(home)
  dsh.services.sessionPersistence.open = () => Promise.reject(Object.assign(new Error('busy'), { code: 'EMFILE' }))
  const { get, listIds, waitUntilDiagnosed, isDiagnosing } = await openDiagnosedApplication(home)
  await get('/session', { id: 'good' })
  await waitUntilDiagnosed()
  expect([await listIds({ problems: true }), await isDiagnosing()]).toEqual([['bad'], false])
})

test('the partial last frame of a running session is no fault, and its appends do not set `diagnosing`', async () => {
  const home = createHome()
  const session = await home.addSession('a', { version: 3 })
  const { dsh } = await connectDsh(home)
  dsh.loadSession('a').status = 'running'
  const { get, syncCatalog, waitUntilDiagnosed, isDiagnosing } = await openDiagnosedApplication(home)
  await appendEvents(session, (log) => log.appendTurn({ prompt: 'More' }))
  truncateSync(session.path, statSync(session.path).size - 10)
  await syncCatalog()
  expect(await isDiagnosing()).toBe(false)
  await waitUntilDiagnosed()
  expect((await get('/session', { id: 'a' })).diagnosis).toEqual({ refusedBy: [], faults: [] })
})
