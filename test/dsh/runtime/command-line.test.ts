import { describe, expect, test } from 'vitest'
import {
  parseDshInvocation,
  parsePsEnvironment,
  resolveDshHome,
  splitPsCommand,
  splitWindowsCommand,
} from '../../../server/dsh/runtime/command-line.ts'
import { parseProcLocks } from '../../../server/dsh/runtime/lease.ts'
import { parseCimProcesses, parseProcStat } from '../../../server/dsh/runtime/process-table.ts'

const DSH_SCRIPT_PATH = '/opt/lib/node_modules/@deepseek-ai/dsh/lib/bin.js'
const MAC_APP_CONTENTS = '/Applications/DeepSeek Harness.app/Contents'

test.each([
  `node ${DSH_SCRIPT_PATH} web`,
  'node /usr/local/bin/dsh web --port 0',
  'node /opt/bin/dsh --profile headless explain plugin --help',
  '/usr/bin/node24 --max-old-space-size=4096 -r hook.cjs node_modules/.bin/dsh --profile tui',
  'node --import tsx/esm apps/cli/src/bin.ts web',
  `bun ${DSH_SCRIPT_PATH} acp`,
])('is a DSH invocation: %s', (commandLine) => {
  expect(parseDshInvocation(commandLine.split(' '))).toMatchObject({ isLauncher: false })
})

test.each([
  'node /usr/local/bin/dsh-attic --home /srv/dsh',
  'node /opt/dsh-attic/dist/server/main.js --home dsh',
  `vim ${DSH_SCRIPT_PATH}`,
  'tail -f /srv/dsh',
  'sh -c dsh web',
  'npm exec @deepseek-ai/dsh web',
  'node /opt/bin/npx @deepseek-ai/dsh web',
  'node /opt/bin/pnpm.cjs dsh web',
  `node ${DSH_SCRIPT_PATH} plugin --profile web add x`,
  `node ${DSH_SCRIPT_PATH} --version`,
  `node ${DSH_SCRIPT_PATH} web --dump-config`,
  'deepseek-harness --type=renderer',
  '',
])('is not a DSH invocation: %s', (commandLine) => {
  expect(parseDshInvocation(commandLine.split(' '))).toBeUndefined()
})

describe('the home of a DSH process', () => {
  const cliInvocation = { isLauncher: false }
  test.each([
    [{ env: { HOME: '/home/a' } }, '/home/a/.dsh'],
    [{ env: { HOME: '/home/a', DSH_HOME: ' ' } }, '/home/a/.dsh'],
    [{ env: { HOME: '/home/a', DSH_HOME: '~/work' } }, '/home/a/work'],
    [{ env: { DSH_HOME: '/srv/dsh' } }, '/srv/dsh'],
    [{ env: { DSH_HOME: 'here' }, cwd: '/srv' }, '/srv/here'],
    [{ env: { DSH_HOME: 'here' } }, undefined],
    [{ env: {} }, undefined],
    [{}, undefined],
  ])('%j', (processEnvironment, expectedHome) => {
    expect(resolveDshHome(cliInvocation, processEnvironment, 'linux')).toBe(expectedHome)
  })

  test('is unknown for a desktop app', () => {
    expect(
      resolveDshHome(parseDshInvocation(['/opt/DSH Desktop/dsh-desktop']), { env: { HOME: '/home/a' } }, 'linux'),
    ).toBeUndefined()
  })
})

describe('macOS', () => {
  test('paths with spaces are parsed from ps output', () => {
    const commandLine = `/Users/Jo Li/bin/node /Users/Jo Li${DSH_SCRIPT_PATH} web --port 1`
    expect(splitPsCommand(commandLine)).toEqual([
      '/Users/Jo Li/bin/node',
      `/Users/Jo Li${DSH_SCRIPT_PATH}`,
      'web',
      '--port',
      '1',
    ])
    expect(parseDshInvocation(splitPsCommand('node /Users/Jo Li/bin/dsh plugin add x'))).toBeUndefined()
  })

  test('the desktop host has its home in its arguments, and the window process is a launcher', () => {
    const appPath = `${MAC_APP_CONTENTS}/MacOS/DeepSeek Harness`
    const hostCommandLine = `${appPath} ${MAC_APP_CONTENTS}/Resources/@deepseek-ai/dsh-desktop-host/lib/index.js /Users/Jo Li/.dsh/profiles/desktop`
    expect(parseDshInvocation(splitPsCommand(hostCommandLine))).toEqual({
      isLauncher: false,
      home: '/Users/Jo Li/.dsh',
    })
    expect(parseDshInvocation(splitPsCommand(appPath))).toMatchObject({ isLauncher: true })
  })

  test('environment values with spaces are parsed from ps output', () => {
    const env = parsePsEnvironment(' TERM=xterm DSH_HOME=/Users/Jo Li/work HOME=/Users/Jo Li\n')
    expect(env).toMatchObject({ DSH_HOME: '/Users/Jo Li/work', HOME: '/Users/Jo Li' })
  })
})

describe('Windows', () => {
  test('npm’s shim starts a DSH whose home is unknown', () => {
    const commandLine = String.raw`"C:\Program Files\nodejs\node.exe"  "C:\Users\李\npm\\node_modules\@deepseek-ai\dsh\lib\bin.js" web`
    expect(resolveDshHome(parseDshInvocation(splitWindowsCommand(commandLine)), {}, 'win32')).toBeUndefined()
    expect(parseDshInvocation(splitWindowsCommand(commandLine))).toEqual({ isLauncher: false })
  })

  test('the desktop host has its home in its arguments', () => {
    const CommandLine = String.raw`"C:\Apps\DeepSeek Harness.exe" C:\Apps\dsh-desktop-host\lib\index.js "C:\Users\Jo Li\.dsh\profiles\desktop"`
    const [{ argv }] = parseCimProcesses(JSON.stringify({ ProcessId: 8, ParentProcessId: 4, CommandLine }))
    expect(resolveDshHome(parseDshInvocation(argv), {}, 'win32')).toBe(String.raw`C:\Users\Jo Li\.dsh`)
  })

  test('a process whose command line is unavailable has its name as argv', () => {
    const rows = [{ ProcessId: 4, ParentProcessId: 0, Name: 'System', CommandLine: null }]
    expect(parseCimProcesses(`\uFEFF${JSON.stringify(rows)}\r\n`)).toEqual([{ pid: 4, ppid: 0, argv: ['System'] }])
  })
})

describe('Linux', () => {
  test('a name with parentheses does not shift the fields of /proc/<pid>/stat', () => {
    const stat = '9 (a) S (b) S 7 9 9 0 -1 4194368 1 0 0 0 0 0 0 0 20 0 1 0 5555 1 1'
    expect(parseProcStat(stat)).toEqual({ ppid: 7, forked: true, startTime: '5555' })
  })

  test('only held flocks count as leases', () => {
    const locks = [
      '1: POSIX  ADVISORY  READ  5433 08:01:7864448 128 128',
      '2: FLOCK  ADVISORY  WRITE 2001 fd:1a:7864554 0 EOF',
      '2: -> FLOCK  ADVISORY  WRITE 2002 08:01:1 0 EOF',
    ]
    expect([...parseProcLocks(locks.join('\n'))]).toEqual(['253:26:7864554'])
  })
})
