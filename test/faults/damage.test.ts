import { readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import Sqlite from 'better-sqlite3'
import { describe, expect, onTestFinished, test } from 'vitest'
import { getCatalogPath } from '../../server/catalog/database.ts'
import { LogBuilder } from '../../server/demo/log-builder.ts'
import { createHome, findFilesContaining, listIssueCodes, openApplication } from '../support/application.ts'
import { runAtticCommand, startServer } from '../support/server.ts'
import { DELETABLE_KINDS, writeDatabase } from '../support/sqlite.ts'
import { createFaultFixture } from './support/restart.ts'

const SECRET = 'xylophonequartz'

async function createTwoSessionHome() {
  const home = createHome()
  await home.addSession('a', { title: 'Apples', prompt: SECRET })
  await home.addSession('b', { title: 'Bananas', prompt: 'harmless' })
  return home
}

/** Runs the server in a separate process, because SQLite shares locks and file handles within a process. */
async function startReadyServer({ home }) {
  const server = await startServer(['--home', home.root])
  onTestFinished(server.kill)
  await server.get('/ready')
  return server
}

function connectAndExecute(file: string, sql: string) {
  const connection = new Sqlite(file).exec(sql)
  onTestFinished(() => connection.close())
  return connection
}

describe('the catalog', () => {
  test.each([
    ['garbage bytes', (bytes) => Buffer.alloc(bytes.length, 'noise')],
    ['truncation to half its size', (bytes) => bytes.subarray(0, bytes.length / 2)],
    ['a corrupted title', (bytes) => Buffer.from(bytes.toString('latin1').replaceAll('Apples', 'Ample!'), 'latin1')],
    ['a corrupted key', (bytes) => Buffer.from(bytes.toString('latin1').replaceAll('"stat"', '"stbt"'), 'latin1')],
  ])('is rebuilt at startup after damage: %s', async (_, damageBytes) => {
    const home = await createTwoSessionHome()
    await (await openApplication(home)).close()
    writeFileSync(getCatalogPath(home.home), damageBytes(readFileSync(getCatalogPath(home.home))))
    const { findRow, searchSessions } = await openApplication(home)
    expect([(await findRow('a')).title, (await searchSessions(SECRET)).length]).toEqual(['Apples', 1])
  })

  test('is rebuilt if it is damaged at runtime, and every session keeps its store during the rebuild', async () => {
    const home = await createTwoSessionHome()
    const { application, searchSessions, runAction, listIds } = await openApplication(home)
    const observedStores = new Set()
    application.sessionCache.on('progress', () =>
      observedStores.add(
        application.sessionCache
          .getSnapshot()
          .live.sessions.map(({ store }) => store)
          .join(),
      ),
    )
    connectAndExecute(getCatalogPath(home.home), 'DROP TABLE passages')
    expect(await searchSessions(SECRET)).toHaveLength(1)
    expect([...observedStores]).toEqual(['jsonl,jsonl'])
    expect([await runAction('delete', ['a']), await listIds(), findFilesContaining(home, SECRET)]).toEqual([
      { a: 'done' },
      ['b'],
      [],
    ])
  })

  test('can be overwritten under a running server', async () => {
    const home = await createTwoSessionHome()
    const { runAction, searchSessions } = await startReadyServer(home)
    const path = getCatalogPath(home.home)
    writeFileSync(path, Buffer.alloc(statSync(path).size, 'noise'))
    expect([await runAction('delete', ['a']), (await searchSessions('harmless')).length]).toEqual([{ a: 'done' }, 1])
  })

  test.each([
    ['writing', 'BEGIN IMMEDIATE'],
    ['reading', 'BEGIN; SELECT * FROM entries'],
  ])('keeps no deleted text while another program is %s it', async (_, sql) => {
    const home = await createTwoSessionHome()
    const { runAction, searchSessions } = await startReadyServer(home)
    connectAndExecute(getCatalogPath(home.home), sql)
    expect(await runAction('delete', ['a'])).toEqual({ a: 'done' })
    expect([(await searchSessions('harmless')).length, findFilesContaining(home, SECRET)]).toEqual([1, []])
  })
})

describe('a DSH database', () => {
  async function startWithDatabase() {
    const home = createHome()
    const logs = ['a', 'b'].map((id) =>
      new LogBuilder({ version: 0, id, createdAt: 1, cwd: home.projectDirectory }).appendTurn({
        prompt: id === 'a' ? SECRET : 'harmless',
      }),
    )
    for (const id of ['a', 'b']) await home.registerSession(id)
    const [kind] = DELETABLE_KINDS
    return { home, database: await writeDatabase(home.home, kind, logs), ...(await startReadyServer(home)) }
  }

  test('that is locked loses neither the session nor its records', async () => {
    const { home, database, createPlan, post, runAction, listIds } = await startWithDatabase()
    const { id, confirm } = await createPlan('delete', ['a'])
    const before = home.readRegistry()
    const otherConnection = connectAndExecute(database.file, 'BEGIN IMMEDIATE')
    expect((await post(`/plans/${id}/apply`, { confirm })).results).toMatchObject([
      { outcome: 'failed', reason: expect.stringContaining('locked') },
    ])
    expect([await listIds(), home.readRegistry()]).toEqual([['a', 'b'], before])
    otherConnection.close()
    expect(await runAction('delete', ['a'])).toEqual({ a: 'done' })
  })

  test('with an open read transaction keeps deleted text only until the delete is retried', async () => {
    const { home, database, runAction } = await startWithDatabase()
    const otherConnection = connectAndExecute(database.file, 'BEGIN; SELECT * FROM sqlite_schema')
    expect([await runAction('delete', ['a']), await runAction('delete', ['a'])]).toEqual([
      { a: 'error' },
      { a: 'error' },
    ])
    otherConnection.exec('COMMIT')
    expect([await runAction('delete', ['a']), findFilesContaining(home, SECRET)]).toEqual([{ a: 'done' }, []])
  })
})

describe('a state file under attic/', () => {
  const STATE_FILES = ['settings.json', 'ledger.json', 'journal/1.json']

  test.each(STATE_FILES)('%s is renamed and reported if it is damaged', async (name) => {
    const home = await createTwoSessionHome()
    home.writeFile(`attic/${name}`, '{"version":1,"cut sh')
    const { get, runAction } = await openApplication(home)
    const { notices } = await get('/status')
    expect(notices).toMatchObject([{ code: 'file-set-aside' }])
    expect([readFileSync(notices[0].detail, 'utf8'), await runAction('trash', ['a'])]).toEqual([
      '{"version":1,"cut sh',
      { a: 'done' },
    ])
  })

  test.each(STATE_FILES)(
    '%s of a newer version is not modified, and startup fails with a one-line error',
    async (name) => {
      const home = await createTwoSessionHome()
      const path = home.writeFile(`attic/${name}`, '{"version":99}')
      expect(await runAtticCommand(['--home', home.home.root, '--port', '0', '--no-open'])).toEqual({
        code: 1,
        stdout: '',
        stderr: `dsh-attic: ${path} was written by a newer dsh-attic. Upgrade to open this home.\n`,
      })
      expect(readFileSync(path, 'utf8')).toBe('{"version":99}')
    },
  )

  test('a trash manifest of a newer version does not break listing, and its sessions stay in the trash', async () => {
    const home = await createTwoSessionHome()
    const firstApi = await openApplication(home)
    await firstApi.runAction('trash', ['a'])
    await firstApi.close()
    const manifestName = readdirSync(home.home.trash).find((name) => name.endsWith('.json'))
    home.writeFile(`attic/trash/${manifestName}`, '{"version":99}')
    const { listIds, runAction } = await openApplication(home)
    expect([await listIds(), await listIds({ state: 'trash' }), await runAction('untrash', ['a'])]).toEqual([
      ['b'],
      ['a'],
      { a: 'error' },
    ])
  })

  test('a journal damaged during a delete leaves no staged copy', async () => {
    const home = await (await createFaultFixture('delete')).killAtStep(1, { pathPattern: '--.child$' })
    const [journalName] = readdirSync(join(home.home.attic, 'journal'))
    home.writeFile(`attic/journal/${journalName}`, '')
    const { findRow, runAction } = await openApplication(home)
    expect(listIssueCodes(await findRow('parent'))).toEqual(['data-missing'])
    expect(Object.keys(home.readFiles()).filter((path) => path.includes('.attic'))).toEqual([])
    await runAction('delete', ['parent', 'child'])
    expect(findFilesContaining(home, SECRET)).toEqual([])
  })

  test('a lock file with invalid content does not block startup', async () => {
    const home = await createTwoSessionHome()
    home.writeFile('attic/lock', 'noise'.repeat(1000))
    expect(await (await startReadyServer(home)).listIds()).toEqual(['a', 'b'])
  })
})

test('a schedule file that cannot be parsed still protects the sessions that it names', async () => {
  const home = await createTwoSessionHome()
  home.writeFile('storages/schedule.json', '{"tables":{"tasks":{"1":{"target":{"sessionId": "a"},"sta')
  expect(await (await openApplication(home)).runAction('trash', ['a', 'b'])).toEqual({ a: 'scheduled', b: 'done' })
})

test('a cache directory that cannot be listed does not block trash or listing', async () => {
  const home = await createTwoSessionHome()
  // A symlink loop makes the listing fail even for root, which ignores permissions.
  const cacheDirectory = join(dirname(home.writeFile('storages/session_projcache/other', '')), 'sessions')
  symlinkSync(cacheDirectory, cacheDirectory)
  const { runAction, listIds } = await openApplication(home)
  expect([await runAction('trash', ['a']), await listIds()]).toEqual([{ a: 'done' }, ['b']])
})
