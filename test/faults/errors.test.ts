import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs'
import { join } from 'node:path'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { resolveHome } from '../../server/dsh/home.ts'
import { renameWithRetry, writeFileAtomically } from '../../server/filesystem/durable-write.ts'
import {
  buildCacheRecord,
  createHome,
  findFilesContaining,
  openApplication,
  writeProjectionCache,
} from '../support/application.ts'
import { appendEvents } from '../support/home.ts'
import { MAIN_SCRIPT_PATH, startServer } from '../support/server.ts'
import { ALL_CHANGES, ALLOWED_LOCATIONS, OTHER_VOLUME } from './support/fixture.ts'
import { createSystemError, injectFailure } from './support/inject-failure.ts'
import { createFaultFixture, restartAndVerify } from './support/restart.ts'

vi.setConfig({ testTimeout: 300_000 })

/**
 * Runs `change` once for each N, and fails its Nth filesystem write with `code`. With `persistent`, every later write
 * fails too.
 */
async function failEachStep(change, { code, persistent = false, crossVolume = false }) {
  const errorSpy = vi.spyOn(console, 'error').mockImplementation(() => {})
  onTestFinished(() => errorSpy.mockRestore())
  const fixture = await createFaultFixture(change, crossVolume)
  const locations = new Set()
  for (let step = 1, callCount = step; callCount >= step - 1; step++) {
    const home = fixture.copyHome()
    const api = await openApplication(home)
    const { id, confirm } = await fixture.planChange(api)
    callCount = 0
    const stopFailing = injectFailure(() => {
      if (++callCount === step || (persistent && callCount > step)) throw createSystemError(code)
    })
    const [result] = (await api.post(`/plans/${id}/apply`, { confirm })).results
    stopFailing()
    await api.close()
    const location = await restartAndVerify(fixture, home, `step ${step}`)
    locations.add(location)
    if (result.outcome !== 'done')
      expect(result, `step ${step}`).toMatchObject({ outcome: 'failed', reason: expect.stringContaining(code) })
    else if (!persistent) expect(location, `step ${step}`).toBe(ALLOWED_LOCATIONS[change].at(-1))
  }
  expect(locations).toEqual(new Set(ALLOWED_LOCATIONS[change]))
}

describe('a family is never split, and a failure reports its cause', () => {
  test.each(ALL_CHANGES)('when any one step of %s fails, as with a file open on Windows', (change) =>
    failEachStep(change, { code: 'EPERM' }),
  )
  test.each(['trash', 'put back', 'delete'])('when the disk turns read-only at any step of %s', (change) =>
    failEachStep(change, { code: 'EROFS', persistent: true }),
  )
  test.skipIf(!OTHER_VOLUME)('when any step of a cross-volume move fails with ENOSPC', () =>
    failEachStep('trash', { code: 'ENOSPC', crossVolume: true }),
  )
})

describe('a full disk', () => {
  test.skipIf(process.platform === 'win32')('never truncates the registry or the patch file', async () => {
    const home = createHome()
    await home.addSession('a')
    home.writeFile('storages/workspace.json', { ...home.readRegistry(), padding: 'x'.repeat(300_000) })
    home.writeFile('cordis.patch.yml', `# ${'x'.repeat(300_000)}\n[]\n`)
    const before = home.readFiles()
    // `ulimit -f` causes a partial write at the size limit, as a full disk does.
    const command = ['sh', '-c', 'ulimit -f 200; exec "$@"', 'sh', process.execPath, MAIN_SCRIPT_PATH]
    const server = await startServer(['--home', home.home.root], { command })
    onTestFinished(server.kill)
    expect(await server.runAction('archive', ['a'])).toEqual({ a: 'error' })
    expect(home.readFiles()).toEqual(before)
    await expect(server.post('/bridge')).rejects.toThrow('EFBIG')
    expect(home.readFiles()).toMatchObject(before)
  })

  test('does not block startup or delete, which frees the space to rewrite DSH’s records', async () => {
    const home = createHome()
    await home.addSession('kept')
    writeFileSync(join((await home.addSession('large')).directory, 'bulk'), Buffer.alloc(4_000_000))
    writeProjectionCache(home, { large: buildCacheRecord('Large'), kept: buildCacheRecord('x'.repeat(2_000_000)) })
    await (await openApplication(home)).close()
    const getUsedBytes = () =>
      Object.entries(home.readFiles({ includeState: true })).reduce(
        (sum, [path, { length }]) => sum + (path.includes('catalog') ? 0 : length),
        0,
      )
    const capacity = getUsedBytes()
    injectFailure((name, [, content]) => {
      if (name === 'writeFile' && getUsedBytes() + content.length > capacity) throw createSystemError('ENOSPC')
    })
    const { runAction, get, listIds } = await openApplication(home)
    expect(await runAction('trash', ['large'])).toEqual({ large: 'error' })
    expect(await runAction('delete', ['large'])).toEqual({ large: 'done' })
    expect([await listIds(), (await get('/status')).pendingCleanup, findFilesContaining(home, 'Large')]).toEqual([
      ['kept'],
      0,
      [],
    ])
    expect(existsSync(join(home.home.attic, 'reserve'))).toBe(true)
  })
})

test('a delete that cannot unlink the log reports an error on each retry, until it succeeds', async () => {
  const home = createHome()
  await home.addSession('a', { prompt: 'plaintext', compressed: false })
  const { runAction } = await openApplication(home)
  const stopFailing = injectFailure((name, [path]) => {
    if (name === 'unlink' && String(path).endsWith('.jsonl')) throw createSystemError('EBUSY')
  })
  expect([await runAction('delete', ['a']), await runAction('delete', ['a'])]).toEqual([{ a: 'error' }, { a: 'error' }])
  stopFailing()
  expect([await runAction('delete', ['a']), findFilesContaining(home, 'plaintext')]).toEqual([{ a: 'done' }, []])
})

test('records whose restore is pending survive a restart and a second trash operation', async () => {
  const home = createHome()
  await home.addSession('__proto__', { archived: true })
  writeProjectionCache(home, Object.fromEntries([['__proto__', buildCacheRecord('Title')]]))
  const readRecords = () => [home.readRegistry(), JSON.stringify(home.readJson('storages/session_projcache.json'))]
  const before = readRecords()
  const firstApi = await openApplication(home)
  await firstApi.runAction('trash', ['__proto__'])
  const stopFailing = injectFailure((_, [path]) => {
    if (String(path).startsWith(home.home.storages)) throw createSystemError('EACCES')
  })
  for (const action of ['untrash', 'trash']) await firstApi.runAction(action, ['__proto__'])
  const { id } = await firstApi.createPlan('untrash', ['__proto__'])
  expect((await firstApi.post(`/plans/${id}/apply`)).results).toMatchObject([{ outcome: 'done', pending: true }])
  await firstApi.close()
  stopFailing()
  await openApplication(home)
  expect(readRecords()).toEqual(before)
})

test('untrash does not overwrite a file at the destination', async () => {
  const home = createHome()
  await home.addSession('other')
  const { directory } = await home.addSession('a')
  const { runAction } = await openApplication(home)
  await runAction('trash', ['a'])
  writeFileSync(directory, 'mine')
  expect(await runAction('untrash', ['a'])).toEqual({ a: 'path-taken' })
})

describe('a directory that is removed externally', () => {
  test('during a family’s move rolls back the other members', async () => {
    const home = createHome()
    const parent = await home.addSession('parent')
    const child = await home.addSession('child', { subagentOf: 'parent' })
    const { runAction, listIds } = await openApplication(home)
    injectFailure(
      (name, [path]) => name === 'rename' && path === parent.directory && rmSync(child.directory, { recursive: true }),
    )
    expect(await runAction('trash', ['parent'])).toEqual({ parent: 'error', child: 'error' })
    expect([await listIds(), readdirSync(home.home.trash)]).toEqual([['parent'], []])
  })

  test('is not recreated if it is the sessions root, and no record is cleared', async () => {
    const home = createHome()
    for (const id of ['a', 'b']) await home.addSession(id)
    const sessions = join(home.temporaryDirectory, 'volume')
    renameSync(home.home.sessions, sessions)
    const { runAction, createPlan, applyPlan } = await openApplication(home, {
      home: resolveHome(home.home.root, { sessions }),
    })
    await runAction('trash', ['a'])
    const plan = await createPlan('delete', ['b'])
    const before = home.readRegistry()
    renameSync(sessions, join(home.temporaryDirectory, 'away'))
    expect([await runAction('untrash', ['a']), await applyPlan(plan)]).toEqual([
      { a: 'store-unavailable' },
      { b: 'store-unavailable' },
    ])
    expect([existsSync(sessions), home.readRegistry()]).toEqual([false, before])
  })

  test('after a crash defers recovery until it exists again', async () => {
    const fixture = await createFaultFixture('trash')
    const home = await fixture.killAtStep(1, { pathPattern: '--.parent$' })
    const { sessions } = home.home
    renameSync(sessions, `${sessions}-away`)
    mkdirSync(sessions)
    await (await openApplication(home)).close()
    expect(readdirSync(sessions)).toEqual([])
    rmSync(sessions, { recursive: true })
    renameSync(`${sessions}-away`, sessions)
    expect(await restartAndVerify(fixture, home)).toBe('home')
  })
})

describe('a DSH that ran after a crash', () => {
  test('and created a lock file at the parent’s original path does not split the family', async () => {
    const fixture = await createFaultFixture('trash')
    const home = await fixture.killAtStep(1, { pathPattern: '--.parent$' })
    const [project] = readdirSync(home.home.sessions)
    home.writeFile(join('sessions', project, 'parent', 'session.lock'), '')
    expect(await restartAndVerify(fixture, home)).toBe('home')
  })
})

test.skipIf(!OTHER_VOLUME)('events that DSH appends while a log is copied to another volume are not lost', async () => {
  const home = (await createFaultFixture('trash', true)).copyHome()
  const session = await home.addSession('busy')
  const { runAction, get, listIds } = await openApplication(home)
  let appendPromise
  injectFailure((name, [path]) => {
    if (name !== 'rename' || !path.includes('.attic~')) return undefined
    appendPromise ??= appendEvents(session, (log) => log.appendTurn({ prompt: 'Late' }))
    return appendPromise
  })
  expect(await runAction('trash', ['busy'])).toEqual({ busy: 'error' })
  expect((await get('/sessions/busy/messages')).items.map(({ text }) => text)).toContain('Late')
  expect(await listIds({ state: 'trash' })).toEqual([])
})

test('on Windows a rename is retried while the file is temporarily open', async () => {
  const home = createHome()
  const [source, destination] = [home.writeFile('from', 'x'), join(home.home.root, 'to')]
  let remainingFailureCount = 3
  injectFailure(() => {
    if (remainingFailureCount-- > 0) throw createSystemError('EPERM')
  })
  await expect(renameWithRetry(source, destination, 'linux')).rejects.toThrow('EPERM')
  await renameWithRetry(source, destination, 'win32')
  expect(Object.keys(home.readFiles())).toEqual(['to'])
})

test.skipIf(process.platform === 'win32')('an atomic write sets mode 0600 unless keepMode is set', async () => {
  const path = createHome().writeFile('file', 'old')
  chmodSync(path, 0o664)
  await writeFileAtomically(path, 'new', { keepMode: true })
  expect(statSync(path).mode & 0o777).toBe(0o664)
  await writeFileAtomically(path, 'new')
  expect(statSync(path).mode & 0o777).toBe(0o600)
})

test('an atomic write to a symlink replaces the target and keeps the symlink', async () => {
  const home = createHome()
  const symlinkPath = join(home.home.root, 'link')
  symlinkSync(home.writeFile('real/file', 'old'), symlinkPath)
  await writeFileAtomically(symlinkPath, 'new')
  expect(Object.entries(home.readFiles()).map(String)).toEqual([`${join('real', 'file')},new`])
})
