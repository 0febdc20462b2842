import { once } from 'node:events'
import { existsSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { join } from 'node:path'
import { Client } from '@modelcontextprotocol/client'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
import { describe, expect, onTestFinished, test } from 'vitest'
import { listDefaultHomes } from '../../server/dsh/home.ts'
import { buildKillOptions } from '../faults/support/fixture.ts'
import { createHome } from '../support/application.ts'
import { FakeDsh } from '../support/fake-dsh.ts'
import { installRootBridge } from '../support/root-bridge.ts'
import { MAIN_SCRIPT_PATH, runAtticCommand, startServer } from '../support/server.ts'

const isPosix = process.platform !== 'win32'

/** Returns environment variables that point the user's home and temporary directories into the test's directory. */
function buildUserEnvironment(home) {
  const [HOME, TMPDIR] = [home.temporaryDirectory, home.createDirectory('tmp')]
  return { HOME, USERPROFILE: HOME, TMPDIR, TEMP: TMPDIR, XDG_CONFIG_HOME: undefined, APPDATA: undefined }
}

async function startTestServer(home, args: string[], { env = {}, ...options } = {}) {
  const server = await startServer(args, { ...options, env: { ...buildUserEnvironment(home), ...env } })
  onTestFinished(server.kill)
  return server
}

test('prints one line with the link, whose token is private and persists across restarts', async () => {
  const home = createHome()
  const { root, attic } = home.home
  const firstServer = await startTestServer(home, ['--home', root])
  await firstServer.get('/ready')
  await firstServer.stop()
  expect(firstServer.output).toEqual({ stdout: `dsh-attic is serving ${root} at ${firstServer.link}\n`, stderr: '' })
  if (isPosix) expect([attic, join(attic, 'token')].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600])
  expect((await startTestServer(home, ['--home', root])).token).toBe(firstServer.token)
})

test('replaces a token that is damaged', async () => {
  const home = createHome()
  home.writeFile('attic/token', 'short')
  expect((await startTestServer(home, ['--home', home.home.root])).token).toHaveLength(43)
})

describe('the home', () => {
  const [, desktopHome] = listDefaultHomes(process.platform, {}, '')

  test.each([
    ['--home, before DSH_HOME', '我的 home', ['--home', '~/我的 home'], { DSH_HOME: '~/absent' }],
    ['DSH_HOME', 'other', [], { DSH_HOME: '~/other' }],
    ['~/.dsh, if DSH_HOME is blank', '.dsh', [], { DSH_HOME: ' ' }],
    ['the community desktop app’s', desktopHome, [], {}],
  ])('is %s', async (_, name, args, env) => {
    const home = createHome(name)
    const { get } = await startTestServer(home, args, { env })
    expect(await get('/status')).toMatchObject({ home: home.home.root, demo: false })
  })

  test.each([
    ['win32', { APPDATA: '/roaming' }, '/roaming'],
    ['win32', {}, '/user/AppData/Roaming'],
    ['darwin', { XDG_CONFIG_HOME: '/config' }, '/user/Library/Application Support'],
    ['linux', { XDG_CONFIG_HOME: '/config' }, '/config'],
    ['linux', { XDG_CONFIG_HOME: '' }, '/user/.config'],
  ])('of the desktop app on %s with %j is under %s', (platform, env, expectedParent) => {
    expect(listDefaultHomes(platform, env, '/user')).toEqual([
      join('/user/.dsh'),
      join(expectedParent, 'dsh-desktop/harness'),
    ])
  })

  test.each([
    ['if there is none', 'unnamed', []],
    ['with --demo', '.dsh', ['--demo']],
  ])('is a sample %s, which is deleted on exit', async (_, name, args) => {
    const home = createHome(name)
    const { get, listIds, stop, output } = await startTestServer(home, args)
    await get('/ready')
    expect([(await get('/status')).demo, (await listIds()).length > 5]).toEqual([true, true])
    await stop()
    expect(output.stdout).toMatch(/^dsh-attic is serving a sample home at \S+\n$/)
    expect(existsSync(home.home.attic)).toBe(false)
    if (isPosix) expect(readdirSync(home.createDirectory('tmp'))).toEqual([])
  })
})

describe('a one-line error message', () => {
  async function expectErrorLine(home, args: string[], pattern: RegExp, env = {}) {
    const { code, stdout, stderr } = await runAtticCommand(['--no-open', ...args], {
      env: { ...buildUserEnvironment(home), ...env },
    })
    expect([code, stdout, stderr.split('\n')]).toEqual([1, '', [expect.stringMatching(pattern), '']])
  }

  test('for a busy port', async () => {
    const blockingServer = createServer().listen(0, '127.0.0.1')
    onTestFinished(() => void blockingServer.close())
    await once(blockingServer, 'listening')
    await expectErrorLine(
      createHome('.dsh'),
      ['--port', `${blockingServer.address().port}`],
      /is in use\. Choose another with --port/,
    )
  })

  test.each([
    [['--home', '~/absent'], {}, /no DSH home at "~\/absent"\. Check --home/],
    [[], { DSH_HOME: '~/absent' }, /no DSH home at "~\/absent"\. Check DSH_HOME/],
    [['--sessions', '~/absent'], {}, /no folder at .* Check --sessions/],
    [['--prot', '1'], {}, /unknown option '--prot'.*--help/],
    [['--port', '70000'], {}, /from 0 to 65535/],
    [['serve-it'], {}, /--help/],
    [['--demo', 'tidy'], {}, /--demo only serves/],
    [['connect', '--demo'], {}, /--demo only serves/],
  ])('for %j with %j', (args, env, pattern) => expectErrorLine(createHome('.dsh'), args, pattern, env))

  // Unlike permission bits, these cases also make the write fail for root.
  test.each([
    ['a file', (path) => writeFileSync(path, '')],
    ['a dangling symlink', (path) => symlinkSync(join(path, '..', 'absent', 'attic'), path)],
  ])('for a home whose attic directory is %s', async (_, occupyPath) => {
    const home = createHome('.dsh')
    occupyPath(home.home.attic)
    await expectErrorLine(home, ['--port', '0'], /Cannot write to .*attic \(E\w+\)\. Check its owner and permissions/)
  })
})

test.runIf(isPosix).each(['SIGINT', 'SIGTERM', 'SIGHUP'])(
  '%s while a plan is being applied lets it complete',
  async (signal) => {
    const home = createHome()
    await home.addSession('a')
    const options = buildKillOptions({ KILL_AFTER: '1', KILL_ON: '\\.tmp$', KILL_WITH: signal })
    const { runAction, exited, output } = await startTestServer(home, ['--home', home.home.root], options)
    expect([await runAction('trash', ['a']), await exited, output.stderr]).toEqual([{ a: 'done' }, 0, ''])
    expect([readdirSync(join(home.home.attic, 'journal')), existsSync(join(home.home.attic, 'owner.json'))]).toEqual([
      [],
      false,
    ])
  },
)

describe.each([
  ['serve', async (home) => (await startTestServer(home, ['--home', home.home.root])).stop()],
  ['tidy', (home) => runAtticCommand(['tidy', '--home', home.home.root])],
  [
    'mcp',
    async (home) => {
      const client = new Client({ name: 'test', version: '1' })
      const args = [MAIN_SCRIPT_PATH, 'mcp', '--home', home.home.root]
      await client.connect(new StdioClientTransport({ command: process.execPath, args }))
      await client.callTool({ name: 'archive_list', arguments: {} }).finally(() => client.close())
    },
  ],
])('%s', (_command, runCommand) => {
  test('moves a bridge from the root of the home into its directory', async () => {
    const home = createHome()
    await runAtticCommand(['connect', '--home', home.home.root])
    const expected = home.readFiles()
    await runAtticCommand(['disconnect', '--home', home.home.root])
    await installRootBridge(home)
    await runCommand(home)
    expect(home.readFiles()).toEqual(expected)
  })

  test('adds no bridge where there was none', async () => {
    const home = createHome()
    await runCommand(home)
    expect([existsSync(home.home.attic), home.readFiles()]).toEqual([true, {}])
  })
})

test.skipIf(process.platform !== 'linux')('the browser is given a single-use link, not the token', async () => {
  const home = createHome()
  const server = await startTestServer(home, ['--home', home.home.root])
  const [BROWSER, openedUrlFile] = [join(home.temporaryDirectory, 'browser'), join(home.temporaryDirectory, 'opened')]
  writeFileSync(BROWSER, `#!/bin/sh\nprintf %s "$1" > ${openedUrlFile}\n`, { mode: 0o700 })
  const desktopVariables = Object.keys(process.env).filter((name) => /DISPLAY|DESKTOP|DBUS|KDE|GNOME/.test(name))
  const env = {
    ...buildUserEnvironment(home),
    ...Object.fromEntries(desktopVariables.map((name) => [name, undefined])),
    BROWSER,
  }
  await runAtticCommand(['--home', home.home.root], { env })
  await expect.poll(() => readFileSync(openedUrlFile, 'utf8'), { timeout: 20_000 }).toContain(server.origin)
  const link = readFileSync(openedUrlFile, 'utf8')
  const fetchRedirectLocation = async () => (await fetch(link, { redirect: 'manual' })).headers.get('location')
  expect(link).not.toContain(server.token)
  expect([await fetchRedirectLocation(), await fetchRedirectLocation()]).toEqual([`/#token=${server.token}`, '/'])
})

test('a script sees what DSH has open, with no page', async () => {
  const home = createHome()
  await home.addSession('a')
  const { findRow } = await startTestServer(home, ['--home', home.home.root])
  const dsh = new FakeDsh(home, '0.2').start()
  onTestFinished(() => dsh.stop())
  dsh.loadSession('a')
  await expect.poll(() => findRow('a'), { timeout: 20_000 }).toMatchObject({ open: true })
})
