import { mkdirSync, readdirSync, renameSync, rmdirSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { Application } from '../../server/app/application.ts'
import { createIndexerStarter } from '../../server/catalog/indexer-thread.ts'
import { DEFAULT_SETTINGS } from '../../server/model/policy.ts'
import { createHome, createInProcessDiagnoser, openApplication } from '../support/application.ts'
import { createSystemError, injectFailure } from './support/inject-failure.ts'

test('a full disk is reported as disk-full when saving settings and when importing', async () => {
  const home = createHome()
  await home.addSession('a')
  const { sendJson, post, downloadExport, runAction } = await openApplication(home)
  const archive = await downloadExport(['a'], 'zip')
  await runAction('delete', ['a'])
  const { id } = await post('/imports', archive)
  injectFailure(() => {
    throw createSystemError('ENOSPC')
  })
  const expectedError = { status: 507, code: 'disk-full', message: 'The disk is full. Free some space and try again.' }
  await expect(sendJson('PUT', '/settings', DEFAULT_SETTINGS)).rejects.toMatchObject(expectedError)
  await expect(post('/imports', archive)).rejects.toMatchObject(expectedError)
  expect((await post(`/plans/${id}/apply`)).results[0].reason).toContain('The disk is too full')
})

test('a failed record restore produces a notice, and is retried with exponential backoff', async () => {
  const home = createHome()
  await home.addSession('a', { archived: true })
  const { runAction, get, application } = await openApplication(home, { resident: true })
  await runAction('trash', ['a'])
  vi.useFakeTimers({ toFake: ['performance'] })
  onTestFinished(() => vi.useRealTimers())
  const stopFailing = injectFailure((_name, [path]) => {
    if (String(path).startsWith(home.home.storages)) throw createSystemError('EACCES')
  })
  await runAction('untrash', ['a'])
  expect((await get('/status')).notices).toEqual([
    {
      code: 'cleanup-failed',
      detail: 'EACCES: injected',
      params: { cause: { code: 'system.EACCES', params: { text: 'EACCES: injected' } } },
    },
  ])
  const { recordCleanup } = application
  expect(recordCleanup.isDue(application.dshMonitor.latestState)).toBe(false)
  vi.advanceTimersByTime(2000)
  await vi.waitUntil(() => recordCleanup.lastFailure.delayMs === 4000, { timeout: 20_000 })

  stopFailing()
  vi.advanceTimersByTime(4000)
  await expect.poll(async () => (await get('/status')).notices, { timeout: 20_000 }).toEqual([])
  expect(home.readRegistry().global.archivedSessionIds).toEqual(['a'])
})

test('an unreadable trash manifest is read again on the next request', async () => {
  const home = createHome()
  await home.addSession('a', { archived: true })
  const firstApi = await openApplication(home)
  await firstApi.runAction('trash', ['a'])
  await firstApi.close()
  const path = join(
    home.home.trash,
    readdirSync(home.home.trash).find((name) => name.endsWith('.json')),
  )
  renameSync(path, join(home.temporaryDirectory, 'manifest'))
  mkdirSync(path)
  vi.spyOn(console, 'error').mockImplementation(() => {})
  onTestFinished(() => vi.restoreAllMocks())
  const { runAction, findRow } = await openApplication(home)
  expect(await runAction('untrash', ['a'])).toEqual({ a: 'error' })
  rmdirSync(path)
  renameSync(join(home.temporaryDirectory, 'manifest'), path)
  expect((await findRow('a', { state: 'trash' })).archived).toBe(true)
  expect([await runAction('untrash', ['a']), (await findRow('a')).archived]).toEqual([{ a: 'done' }, true])
})

describe('a crash of the indexer’s thread', () => {
  const startIndexer = createIndexerStarter(join(import.meta.dirname, 'support/crashing-worker.ts'))
  function silenceErrors() {
    vi.spyOn(console, 'error').mockImplementation(() => {})
    onTestFinished(() => vi.restoreAllMocks())
  }

  test('flags the log that was being read, which can then be deleted, and indexes the other logs', async () => {
    silenceErrors()
    const home = createHome()
    for (const id of ['before', 'poison', 'after']) await home.addSession(id, { prompt: 'needle' })
    const { findRow, searchSessions, runAction, listIds } = await openApplication(home, { startIndexer })
    expect((await findRow('poison')).issues).toMatchObject([{ detail: 'reading it stopped the indexer: injected' }])
    expect(await searchSessions('needle')).toHaveLength(2)
    expect([await runAction('delete', ['poison']), await listIds()]).toEqual([{ poison: 'done' }, ['after', 'before']])
  })

  test('that repeats produces a notice and an error, and no request hangs', async () => {
    silenceErrors()
    const home = createHome()
    home.writeFile('crash-all', '')
    mkdirSync(home.home.attic)
    const application = new Application(home.home, {
      startIndexer,
      diagnoser: createInProcessDiagnoser(),
      resident: false,
    })
    onTestFinished(() => application.close())
    await expect(application.recovered).rejects.toMatchObject({ status: 503, code: 'indexer-failed' })
    expect((await application.statusPublisher.getStatus()).notices).toEqual([
      {
        code: 'indexer-failed',
        detail: 'injected',
        params: { cause: { code: 'verbatim.text', params: { text: 'injected' } } },
      },
    ])
  })
})
