/** The log replacement transaction under kills, a full disk, and a DSH that opens or writes the session meanwhile. */
import { appendFileSync, closeSync, globSync, openSync, readFileSync, statSync } from 'node:fs'
import { join, relative } from 'node:path'
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest'
import { encodeLines } from '../../server/demo/log-builder.ts'
import { DshDetector } from '../../server/dsh/runtime/detector.ts'
import { captureCrashImages } from '../operations/contract/crash-images.ts'
import {
  appendUnknownEvent,
  applyRepair,
  listOriginalIds,
  planUndo,
  undoRepair,
} from '../operations/contract/repair-scenario.ts'
import { createHome, openApplication, writeProjectionCache } from '../support/application.ts'
import { openWithDshLease } from '../support/dsh-libraries.ts'
import type { TestHome } from '../support/home.ts'
import { createSystemError, injectFailure } from './support/inject-failure.ts'

afterEach(() => void vi.restoreAllMocks())

const CACHE_FILE = 'storages/session_projcache/sessions/a.json'
/** In a plain log, the repair of a torn line is a prefix of the original, which recovery must tell apart. */
const DAMAGE = {
  'an unknown event': { options: { build: appendUnknownEvent } },
  'a torn line': { options: { compressed: false }, tail: '{"type":"turn/st' },
}

async function createFixture(action: 'repair' | 'undo', { options, tail = '' } = DAMAGE['an unknown event']) {
  const home = createHome()
  const session = await home.addSession('a', { title: 'Title', ...options })
  appendFileSync(session.path, tail)
  const readLog = (copy = home) => readFileSync(join(copy.home.root, relative(home.home.root, session.path)))
  const original = readLog()
  const api = await openApplication(home)
  const repairId = action === 'undo' ? await applyRepair(api, ['a']) : undefined
  const { createdAt, cwd } = session.log.header
  const record = {
    identity: { createdAt, cwd },
    rows: { title: { ver: 1, seq: 5, val: 'Title' }, stats: { ver: 1, seq: 5, val: 1 } },
  }
  writeProjectionCache(home, { a: record })
  home.writeFile(CACHE_FILE, { version: 5, record })
  const createPlan = (client = api) => (repairId ? planUndo(client, repairId) : client.createPlan('repair', ['a']))
  return { home, api, session, original, logBefore: readLog(), readLog, createPlan }
}
type Fixture = Awaited<ReturnType<typeof createFixture>>

/** Holds in every state that DSH can find, even before dsh-attic starts again. */
function expectUsableByDsh({ logBefore, readLog }: Fixture, home: TestHome, logAfter: Buffer) {
  const isReplaced = !readLog(home).equals(logBefore)
  expect(readLog(home)).toEqual(isReplaced ? logAfter : logBefore)
  const records = [home.readJson(CACHE_FILE).record, home.readJson('storages/session_projcache.json').tables.sessions.a]
  for (const { rows } of records) {
    expect(rows.title.val).toBe('Title')
    if (isReplaced) expect(rows).toEqual({ title: { ver: 1, seq: -1, val: 'Title' } })
  }
  expect(globSync('*/*/session*.jsonl*', { cwd: home.home.sessions })).toHaveLength(1)
  return isReplaced
}

/** After a restart no temporary file remains, and the original is either the log or can be put back. */
async function expectRecovered({ original, readLog }: Fixture, home: TestHome) {
  const api = await openApplication(home)
  const patterns = ['attic/journal/*', 'attic/journal/.*', 'sessions/*/.attic~', 'storages/**/.attic-*']
  expect(globSync(patterns, { cwd: home.home.root })).toEqual([])
  if (!readLog(home).equals(original)) {
    const [{ planId }] = (await api.get('/originals')).items
    expect([await undoRepair(api, planId), readLog(home)]).toEqual([{ a: 'done' }, original])
  }
  expect(globSync('attic/originals/*', { cwd: home.home.root })).toEqual([])
  await api.close()
}

describe.each(['repair', 'undo'] as const)('%s', (action) => {
  test.each(Object.keys(DAMAGE))('of %s, killed at any step, leaves the old log or the new one', async (damage) => {
    const fixture = await createFixture(action, DAMAGE[damage])
    const plan = await fixture.createPlan()
    const images = await captureCrashImages(fixture.home, () => fixture.api.applyPlan(plan))
    const states = new Set<boolean>()
    for (const image of images) {
      states.add(expectUsableByDsh(fixture, image, fixture.readLog()))
      await expectRecovered(fixture, image)
    }
    expect([...states]).toEqual([false, true])
  })

  test('on a disk that is full from any write on, reports what happened and loses nothing', async () => {
    const outcomes = new Set<string>()
    vi.spyOn(console, 'error').mockImplementation(() => {})
    for (let step = 1; ; step++) {
      const fixture = await createFixture(action)
      const { home, api } = fixture
      const plan = await fixture.createPlan()
      let callCount = 0
      const stopFailing = injectFailure((name, [path]) => {
        if (['unlink', 'rmdir', 'rm'].includes(name) || ++callCount < step) return
        // The write that fills the disk leaves part of its file.
        if (name === 'writeFile' && callCount === step) closeSync(openSync(path, 'a'))
        throw createSystemError('ENOSPC')
      })
      const [result] = (await api.post(`/plans/${plan.id}/apply`)).results
      stopFailing()
      await api.close()
      outcomes.add(result.params?.cause.code ?? result.outcome)
      expect(expectUsableByDsh(fixture, home, fixture.readLog()), `write ${step}`).toBe(result.outcome === 'done')
      await expectRecovered(fixture, home)
      if (callCount < step) break
    }
    expect([...outcomes]).toEqual(['file.disk-full', 'done'])
  })

  test.each([
    ['while the new log is written', (name, [path]) => name === 'writeFile' && path.includes('.attic~')],
    ['while the cache is reset', (name, [, to]) => name === 'rename' && to.endsWith('session_projcache.json')],
    ['between the last check and the rename', (name, [, to]) => name === 'rename' && to.endsWith('.zstd')],
  ])('keeps what a DSH without a lease appends %s', async (_moment, isMoment) => {
    const { api, session, logBefore, readLog, createPlan } = await createFixture(action)
    const frame = await encodeLines(session.log.appendTitle('Late').lines.slice(-1), true)
    const plan = await createPlan()
    const stopIntercepting = injectFailure((name, args) => {
      if (!isMoment(name, args)) return
      stopIntercepting()
      appendFileSync(session.path, frame)
    })
    expect(await api.applyPlan(plan)).toEqual({ a: 'changed' })
    expect(readLog()).toEqual(Buffer.concat([logBefore, frame]))
    expect(await listOriginalIds(api)).toEqual(action === 'undo' ? ['a'] : [])
  })
})

describe.skipIf(process.platform === 'win32')('the lease of DSH 0.1.5', () => {
  test('cannot be taken at any write of a repair, although the session had no lock file, and is free afterwards', async () => {
    const { home, api, session, createPlan } = await createFixture('repair', { options: {}, tail: '\0'.repeat(64) })
    const plan = await createPlan()
    const lockPath = join(session.directory, 'session.lock')
    const attempts: unknown[] = []
    async function tryToOpen(name: string, [path]: string[]) {
      if (!['writeFile', 'rename'].includes(name) || path === lockPath || path.endsWith('history.jsonl')) return
      attempts.push([await openWithDshLease(home, 'a'), statSync(lockPath).ino])
    }
    const stopIntercepting = injectFailure(tryToOpen)
    expect(await api.applyPlan(plan)).toEqual({ a: 'done' })
    stopIntercepting()
    expect(attempts.length).toBeGreaterThan(5)
    expect(attempts).toEqual(attempts.map(() => [undefined, statSync(lockPath).ino]))
    const closeSession = await openWithDshLease(home, 'a')
    await closeSession()
  })

  test('skips a session that it holds, and the others of the batch are repaired', async () => {
    const home = createHome()
    const [held, free] = [await home.addSession('held', { version: 3 }), await home.addSession('free', { version: 3 })]
    onTestFinished(await openWithDshLease(home, 'held'))
    for (const { path } of [held, free]) appendFileSync(path, Buffer.alloc(64))
    const heldLog = readFileSync(held.path)
    const { runAction } = await openApplication(home)
    expect([await runAction('repair', ['held', 'free'], { dshVersion: '0.1.5' }), readFileSync(held.path)]).toEqual([
      { held: 'in-use', free: 'done' },
      heldLog,
    ])
  })
})

test('nothing is replaced if a DSH starts while the logs are staged', async () => {
  const { api, logBefore, readLog, createPlan } = await createFixture('repair')
  const plan = await createPlan()
  const { detectState } = DshDetector.prototype
  injectFailure((_, [path]) => {
    if (!String(path).includes('originals')) return
    vi.spyOn(DshDetector.prototype, 'detectState').mockImplementation(async function () {
      return { ...(await detectState.call(this)), epoch: 'started' }
    })
  })
  expect([await api.applyPlan(plan), readLog(), await listOriginalIds(api)]).toEqual([
    { a: 'dsh-changed' },
    logBefore,
    [],
  ])
})
