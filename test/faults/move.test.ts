/** A relink and the return of a relinked session, under kills, a full disk, and a DSH that writes meanwhile. */
import { appendFileSync, globSync, readFileSync, rmSync, writeSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { afterEach, expect, onTestFinished, test, vi } from 'vitest'
import { encodeLines } from '../../server/demo/log-builder.ts'
import { getRelativeSessionPath } from '../../server/dsh/layout.ts'
import { readHeader } from '../../server/dsh/log/header.ts'
import { DshDetector } from '../../server/dsh/runtime/detector.ts'
import { captureCrashImages } from '../operations/contract/crash-images.ts'
import { listWorkspaces, planRelink, readCachedCwds, readLogs, relinkProject } from '../operations/move/support.ts'
import { buildCacheRecord, createHome, openApplication, writeProjectionCache } from '../support/application.ts'
import { openWithDshLease, withDshStorage } from '../support/dsh-libraries.ts'
import type { TestHome } from '../support/home.ts'
import { createSystemError, injectFailure } from './support/inject-failure.ts'

afterEach(() => void vi.restoreAllMocks())

/** `parent` has two generations. */
async function createFixture() {
  const home = createHome()
  await home.addSession('parent')
  const parent = await home.addSession('parent', { version: 3 })
  const child = await home.addSession('child', { subagentOf: 'parent', version: 3 })
  writeProjectionCache(home, {
    parent: { ...buildCacheRecord('Title'), identity: { createdAt: 1, cwd: home.projectDirectory } },
  })
  return { home, parent, child, directory: home.createDirectory('renamed'), api: await openApplication(home) }
}

const readState = (home: TestHome) => [readLogs(home), listWorkspaces(home), readCachedCwds(home)]
const listLeftovers = ({ home }: TestHome) =>
  globSync(['sessions/*/.attic~', 'attic/trash/*/.attic~', 'attic/moves/*.pending.json'], { cwd: home.root })

/** Holds in every state that DSH can find, even before dsh-attic starts again. */
async function expectAcceptedByDsh({ home }: TestHome) {
  const idsByDirectory = new Map<string, string>()
  for (const path of globSync(['*/*/session*.zstd', '*/.*/session*.zstd'], { cwd: home.sessions })) {
    const { header } = await readHeader(join(home.sessions, path), true)
    expect(dirname(path)).toBe(getRelativeSessionPath(header))
    idsByDirectory.set(dirname(path), header.id)
  }
  expect(new Set(idsByDirectory.values()).size).toBe(idsByDirectory.size)
  await withDshStorage({ home }, (context) => context.sessionPersistence.list())
}

async function restartApplication(home: TestHome) {
  const api = await openApplication(home)
  const history = (await api.get('/history')).items
  await api.close()
  expect(listLeftovers(home)).toEqual([])
  return history
}

test('a relink that is killed at any step never stops DSH, and the next start finishes it', async () => {
  const { home, api, directory } = await createFixture()
  const [plan, before] = [await planRelink(api, directory), readState(home)]
  const images = await captureCrashImages(home, () => api.applyPlan(plan))
  let finishedCount = 0
  for (const image of images) {
    await expectAcceptedByDsh(image)
    const isJournalled = globSync('attic/moves/*.json', { cwd: image.home.root }).length > 0
    const history = await restartApplication(image)
    expect(readState(image)).toEqual(isJournalled ? readState(home) : before)
    expect(history).toMatchObject(isJournalled ? [{ planId: plan.id, directory, counts: { done: 2 } }] : [])
    finishedCount += Number(isJournalled)
  }
  expect(finishedCount).toBeGreaterThan(10)
})

test('a session that a kill left hidden returns although the journal is lost, or DSH runs unconnected', async () => {
  const { home, api, directory } = await createFixture()
  const [plan, logs] = [await planRelink(api, directory), readLogs(home)]
  const images = await captureCrashImages(home, () => api.applyPlan(plan))
  const [first, second] = images.filter(
    (image) => globSync('*/.attic~/*/{parent,previous-*}', { cwd: image.home.sessions }).length > 1,
  )
  rmSync(join(first.home.attic, 'moves'), { recursive: true })
  await restartApplication(first)
  expect(readLogs(first)).toEqual(logs)

  const { detectState } = DshDetector.prototype
  const detection = vi.spyOn(DshDetector.prototype, 'detectState').mockImplementation(async function () {
    return { ...(await detectState.call(this)), status: 'running', access: { refusal: 'dsh-running' } }
  })
  const { application } = await openApplication(second)
  expect(readLogs(second)).toEqual(logs)
  detection.mockRestore()
  await application.recordCleanup.runCleanup()
  expect(readState(second)).toEqual(readState(home))
})

test('a put back after a relink, killed at any step, can be repeated', async () => {
  const { home, api, directory } = await createFixture()
  await api.runAction('trash', ['parent'])
  await relinkProject(api, directory)
  const plan = await api.createPlan('untrash', ['parent'])
  for (const image of await captureCrashImages(home, () => api.applyPlan(plan))) {
    await expectAcceptedByDsh(image)
    const restarted = await openApplication(image)
    expect((await restarted.runAction('untrash', ['parent'])).parent).toBe('done')
    await restarted.close()
    expect([readState(image), listLeftovers(image)]).toEqual([readState(home), []])
  }
})

test.each(['from then on', 'once'])(
  'a write that fails %s loses nothing, and the result says what happened',
  async (duration) => {
    vi.spyOn(console, 'error').mockImplementation(() => {})
    const outcomes = new Set<string>()
    for (let step = 1; ; step++) {
      const { home, api, directory } = await createFixture()
      const [plan, before] = [await planRelink(api, directory), readState(home)]
      let callCount = 0
      const stopFailing = injectFailure((name) => {
        if (['unlink', 'rmdir', 'rm'].includes(name)) return
        if (duration === 'once' ? ++callCount === step : ++callCount >= step) throw createSystemError('ENOSPC')
      })
      const { results } = await api.post(`/plans/${plan.id}/apply`)
      stopFailing()
      await api.close()
      await expectAcceptedByDsh(home)
      await restartApplication(home)
      outcomes.add(results.map(({ outcome }) => outcome).join())
      const [{ outcome }] = results
      if (results.every((result) => result.outcome === 'failed'))
        expect(readState(home), `write ${step}`).toEqual(before)
      const restarted = await openApplication(home)
      expect(await restarted.findRow('parent'), `write ${step}`).toMatchObject({
        cwd: outcome === 'done' ? directory : home.projectDirectory,
        project: listWorkspaces(home)[0].id,
        subagents: 1,
        issues: [],
      })
      await restarted.close()
      if (callCount < step) break
    }
    expect([...outcomes]).toEqual(expect.arrayContaining(['failed,failed', 'done,done']))
    if (duration === 'once') expect(outcomes.size).toBe(2)
  },
)

test('the whole family stays if a DSH without a lease appends to one member just before it moves', async () => {
  const { home, api, child, directory } = await createFixture()
  const frame = await encodeLines(child.log.appendTitle('Late').lines.slice(-1), true)
  const [plan, workspaces] = [await planRelink(api, directory), listWorkspaces(home)]
  const expectedLog = Buffer.concat([readFileSync(child.path), frame])
  const paths = Object.keys(readLogs(home))
  injectFailure((name, [from]) => name === 'rename' && from === child.directory && appendFileSync(child.path, frame))
  expect(await api.applyPlan(plan)).toEqual({ parent: 'changed', child: 'changed' })
  expect([readFileSync(child.path), Object.keys(readLogs(home)), listWorkspaces(home)]).toEqual([
    expectedLog,
    paths,
    workspaces,
  ])
  expect(await api.findRow('parent')).toMatchObject({ cwd: home.projectDirectory, subagents: 1, issues: [] })
})

test('nothing moves if a new log does not read back as it was written', async () => {
  const { home, api, directory } = await createFixture()
  const [plan, before] = [await planRelink(api, directory), readState(home)]
  // The first write to a descriptor is that of a header, which this shifts.
  const stopCorrupting = injectFailure((name, [descriptor]) => {
    if (name !== 'writeFile' || typeof descriptor !== 'number') return
    stopCorrupting()
    writeSync(descriptor, 'Other bytes')
  })
  const { results } = await api.post(`/plans/${plan.id}/apply`)
  expect([results[0].params.cause.code, readState(home)]).toEqual(['replacement.mismatch', before])
})

test.skipIf(process.platform === 'win32')('a family stays while DSH 0.1.5 holds the lease of a member', async () => {
  const { home, api, directory } = await createFixture()
  onTestFinished(await openWithDshLease(home, 'child'))
  const before = readState(home)
  expect([await relinkProject(api, directory), readState(home)]).toEqual([
    { parent: 'in-use', child: 'in-use' },
    before,
  ])
})
