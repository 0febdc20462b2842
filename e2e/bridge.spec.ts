/** Runs the adapters against the real DSH, and verifies the results through DSH's own page and API. */
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync, renameSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from '@playwright/test'
import { readDiscoveryRecords } from '../server/dsh/runtime/bridge-client.ts'
import { installBridge } from '../server/dsh/runtime/bridge-install.ts'
import {
  detectDshState,
  findHoldTarget,
  findHoldTargets,
  getRefusalCodes,
  readArchivedIds,
  readWorkspaceSessionIds,
  trashFamilies,
  waitForAdapter,
} from '../test/dsh/adapters/adapter-operations.ts'
import { type Dsh, launchDsh, waitUntil } from './support/dsh.ts'
import { test } from './support/dsh-fixtures.ts'
import { openDshPage } from './support/dsh-page.ts'
import { buildToolCallPrompt, MODEL_ANSWER, STALL_PROMPT } from './support/fake-model.ts'

const getTitles = async (dsh: Dsh) =>
  Object.fromEntries((await dsh.listSessions()).map((item) => [item.sessionId, item.projections?.values.title]))
const getActivity = async (home) => Object.fromEntries((await detectDshState(home)).activity)

test.beforeEach(({ home }) => installBridge(home.home))

test('archive, restore, trash and put back appear in DSH’s page immediately, and persist across a restart', async ({
  home,
  startDsh,
  page,
}) => {
  const firstDsh = await startDsh()
  const [plumId, pearId] = [await firstDsh.createSession('Plum'), await firstDsh.createSession('Pear')]
  await firstDsh.stop()
  const dsh = await startDsh()
  const adapter = await waitForAdapter(home, 'connected')
  const { getRow } = await openDshPage(page, dsh.url)
  await expect(getRow('Plum')).toBeVisible()

  await adapter.setArchived([plumId], true)
  await expect(getRow('Plum')).toBeHidden()
  await adapter.setArchived([plumId], false)
  await expect(getRow('Plum')).toBeVisible()

  const { restoreFamilies, pending } = await trashFamilies(home, adapter, [[plumId], [pearId]])
  expect(pending).toEqual([plumId, pearId])
  await expect(getRow('Plum').or(getRow('Pear')).or(getRow('Ungrouped'))).toHaveCount(0)
  await restoreFamilies()
  await expect(getRow('Plum').or(getRow('Pear'))).toHaveCount(2)
  await expect(getRow('Ungrouped')).toBeHidden()

  await adapter.setArchived([pearId], true)
  // Creating a workspace makes DSH overwrite its registry from memory.
  await dsh.createWorkspace(home.createDirectory('another'))
  await dsh.kill()
  const restartedDsh = await startDsh()
  expect(await getTitles(restartedDsh)).toMatchObject({ [plumId]: 'Plum', [pearId]: 'Pear' })
  expect((await restartedDsh.callRpc('workspace.list')).archivedSessionIds).toEqual([pearId])
})

test('an open session is refused until archived, then is deleted permanently without a restart', async ({
  home,
  startDsh,
  page,
}) => {
  const dsh = await startDsh()
  const id = await dsh.createSession('Secret quince')
  const adapter = await waitForAdapter(home, 'connected')
  const { getRow } = await openDshPage(page, dsh.url)
  await getRow('Secret quince').click()
  await expect(page.getByText(MODEL_ANSWER)).toBeVisible()
  expect((await trashFamilies(home, adapter, [[id]])).refused).toEqual({ [id]: 'open' })

  await adapter.setArchived([id], true)
  const { refused, pending } = await trashFamilies(home, adapter, [[id]], { permanent: true })
  expect([refused, pending]).toEqual([{}, []])
  await expect(getRow('Secret quince').or(getRow('Ungrouped')).or(page.getByText(MODEL_ANSWER))).toHaveCount(0)
  expect(await getTitles(dsh)).not.toHaveProperty(id)
  await dsh.stop()
  expect(await getTitles(await startDsh())).not.toHaveProperty(id)
  const matchingFiles = Object.entries(home.readFiles()).filter(
    ([path, content]) => /quince/.test(`${content}`) || `${path}${content}`.includes(id),
  )
  expect(matchingFiles.map(([path]) => path)).toEqual([])
})

test('a released session that is put back reappears in the open page, and accepts a prompt', async ({
  home,
  startDsh,
  page,
}) => {
  const dsh = await startDsh()
  const id = await dsh.createSession('Medlar')
  await dsh.createSession('Sloe')
  const adapter = await waitForAdapter(home, 'connected')
  const { getRow } = await openDshPage(page, dsh.url)
  await getRow('Medlar').click()
  await expect(page.getByText(MODEL_ANSWER)).toBeVisible()
  await getRow('Sloe').click()
  await adapter.setArchived([id], true)
  await (await trashFamilies(home, adapter, [[id]])).restoreFamilies()
  await adapter.setArchived([id], false)

  await getRow('Medlar').click()
  await expect(page.getByText(MODEL_ANSWER)).toHaveCount(1)
  await page.locator('textarea').fill('And another')
  await page.keyboard.press('Enter')
  await expect(page.getByText(MODEL_ANSWER)).toHaveCount(2)
})

test('a session trashed before its log was written does not reappear', async ({ home, startDsh }) => {
  const dsh = await startDsh()
  const adapter = await waitForAdapter(home, 'connected')
  const id = await dsh.createSession()
  await adapter.setArchived([id], true)
  const hold = await adapter.acquireHold([[{ id, directory: null }]])
  await hold.release()
  expect(getRefusalCodes(hold.refused)).toEqual({ [id]: 'changed' })
  expect((await trashFamilies(home, adapter, [[id]])).refused).toEqual({})
  expect(await getTitles(dsh)).toEqual({})
})

test('a stalled turn is protected, and keeps running', async ({ home, startDsh }) => {
  const dsh = await startDsh()
  const adapter = await waitForAdapter(home, 'connected')
  const id = await dsh.createSession()
  await dsh.sendPrompt(id, STALL_PROMPT)
  await waitUntil('the turn stalls', () => dsh.model.stalledCount)
  expect(await getActivity(home)).toEqual({ [id]: 'running' })
  expect(getRefusalCodes(await adapter.setArchived([id], true))).toEqual({ [id]: 'running' })
  await dsh.callRpc('workspace.archiveSession', { sessionId: id })
  expect((await trashFamilies(home, adapter, [[id]])).refused).toEqual({ [id]: 'running' })

  dsh.model.resume()
  await dsh.waitUntilIdle(id)
  expect(JSON.stringify(await dsh.callRpc('session.history', { sessionId: id }))).toContain(MODEL_ANSWER)
  expect(await getActivity(home)).toEqual({ [id]: 'open' })
})

test('a running subagent protects its idle parent, and the family can be trashed once it ends', async ({
  home,
  startDsh,
}) => {
  const dsh = await startDsh()
  const adapter = await waitForAdapter(home, 'connected')
  const parentId = await dsh.createSession(
    buildToolCallPrompt('subagent', { description: 'Wait', prompt: STALL_PROMPT, run_in_background: true }),
  )
  await waitUntil('the subagent stalls', () => dsh.model.stalledCount)
  const childId = (await dsh.listSessions()).find(({ origin }) => origin === 'subagent').sessionId
  await dsh.callRpc('workspace.archiveSession', { sessionId: parentId })
  const expectedActivity = { [parentId]: 'running', [childId]: 'running' }
  expect(await getActivity(home)).toEqual(expectedActivity)
  expect((await trashFamilies(home, adapter, [[parentId, childId]])).refused).toEqual(expectedActivity)

  dsh.model.resume()
  await expect.poll(async () => (await trashFamilies(home, adapter, [[parentId, childId]])).refused).toEqual({})
  expect([await getTitles(dsh), await getActivity(home)]).toEqual([{}, {}])
})

test('a background job protects its session', async ({ home, startDsh }) => {
  const dsh = await startDsh({ env: { DSH_PERMISSION_MODE: 'danger-full-access' } })
  await waitForAdapter(home, 'connected')
  const id = await dsh.createSession(
    buildToolCallPrompt('bash', { command: 'sleep 60', description: 'Wait', run_in_background: true }),
  )
  expect(await getActivity(home), dsh.model.toolResults.join()).toEqual({ [id]: 'running' })
  await dsh.stop()
})

test('a hold blocks DSH from opening a session, and is released when its process is killed', async ({
  home,
  startDsh,
}) => {
  const { path } = await home.addSession('cold')
  const dsh = await startDsh()
  await waitForAdapter(home, 'connected')
  const [{ port, token }] = readDiscoveryRecords(home.home)
  const request = { method: 'hold', input: { families: [['cold']], stored: ['cold'], lease: false } }
  const relayScript = `const socket = net.connect(${port}, '127.0.0.1'); process.stdin.pipe(socket).pipe(process.stdout)`
  const holdProcess = spawn(process.execPath, ['-e', relayScript])
  holdProcess.stdin.write(`${token}\n${JSON.stringify(request)}\n`)
  await once(holdProcess.stdout, 'data')
  const originalLog = readFileSync(path)
  await expect(dsh.sendPrompt('cold', 'Too soon')).rejects.toThrow('changing this session')
  expect(await getActivity(home)).toEqual({})
  expect(readFileSync(path)).toEqual(originalLog)

  holdProcess.kill('SIGKILL')
  await once(holdProcess, 'close')
  await dsh.runTurn('cold', 'Now')
  expect(readArchivedIds(home)).toEqual([])
})

test('the file adapter completes a batch after DSH is killed during it', async ({ home, startDsh }) => {
  for (const id of ['moved', 'stayed']) await home.addSession(id)
  const dsh = await startDsh()
  const adapter = await waitForAdapter(home, 'connected')
  const hold = await adapter.acquireHold(findHoldTargets(home, [['moved'], ['stayed']]))
  renameSync(findHoldTarget(home, 'moved').directory, join(home.temporaryDirectory, 'moved'))
  await dsh.kill()
  expect(await adapter.removeRecords(['moved'], { permanent: true })).toEqual(['moved'])
  await hold.release()
  expect(await (await waitForAdapter(home, 'stopped')).removeRecords(['moved'], { permanent: true })).toEqual([])
  expect([readWorkspaceSessionIds(home), readArchivedIds(home)]).toEqual([['stayed'], []])
  expect(Object.keys(await getTitles(await startDsh()))).toEqual(['stayed'])
})

test('changes are refused while two DSH processes have the registry loaded', async ({ home, startDsh }) => {
  await home.addSession('a')
  await startDsh()
  const secondDsh = await startDsh()
  await expect
    .poll(() => detectDshState(home))
    .toMatchObject({ status: 'connected', access: { refusal: 'two-registries' } })
  await secondDsh.stop()
  await (await waitForAdapter(home, 'connected')).setArchived(['a'], true)
  expect(readArchivedIds(home)).toEqual(['a'])
})

test('while a headless DSH runs, files are edited directly and its session is protected', async ({
  home,
  startDsh,
}) => {
  await home.addSession('a')
  const headless = await launchDsh(home, ['--profile', 'headless', STALL_PROMPT])
  await waitUntil('the task stalls', () => headless.model.stalledCount)
  const adapter = await waitForAdapter(home, 'connected')
  const [id] = Object.keys(await getActivity(home))
  const { refused, pending } = await trashFamilies(home, adapter, [['a'], [id]])
  expect([refused, pending, readWorkspaceSessionIds(home)]).toEqual([{ [id]: 'running' }, [], []])

  await startDsh()
  expect((await trashFamilies(home, await waitForAdapter(home, 'connected'), [[id]])).refused).toEqual({
    [id]: 'running',
  })
  headless.model.resume()
  expect([await headless.exited, headless.output]).toEqual([0, { stdout: `${MODEL_ANSWER}\n`, stderr: '' }])
})
