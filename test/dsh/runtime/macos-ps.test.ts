/** Detects DSH through a fake `ps` that escapes non-ASCII bytes as macOS's `ps` does. */
import { writeFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { DshDetector } from '../../../server/dsh/runtime/detector.ts'
import { readProcessTable } from '../../../server/dsh/runtime/process-table.ts'
import { createHome } from '../../support/application.ts'
import type { TestHome } from '../../support/home.ts'

const DSH_WEB = 'node /usr/local/bin/dsh web'
const DESKTOP_HOST = '/Applications/DeepSeek Harness.app/Contents/MacOS/DeepSeek Harness /app/dsh-desktop-host/index.js'

/** In the C locale, `vis(3)` writes a byte above 127 as `M-x` or `M^X`. */
const escapeBytes = (text: string) =>
  Buffer.from(text)
    .toString('latin1')
    .replace(/[\x80-\xff]/g, (character) => {
      const code = character.charCodeAt(0) & 0x7f
      return code < 0x20 ? `M^${String.fromCharCode(code + 0x40)}` : `M-${String.fromCharCode(code)}`
    })

/** Returns DSH's status for `home` while `ps` lists one process, with `command` and `environment`. */
async function getStatus(home: TestHome, command: string, environment: string) {
  const directory = home.createDirectory('bin')
  const outputs = {
    fields: `4242 1 ${process.getuid()} 0.0 0.1 Mon Jan  4 10:00:00 2027 node`,
    args: `4242 ${command}`,
    environment: `${command} ${environment}`,
  }
  for (const [name, output] of Object.entries(outputs)) {
    writeFileSync(join(directory, name), `${output}\n`)
    writeFileSync(join(directory, `${name}.C`), `${escapeBytes(output)}\n`)
  }
  const script = `#!/bin/sh
case "$*" in -E*) name=environment ;; *args=*) name=args ;; *) name=fields ;; esac
[ "$LC_ALL" = C ] && name=$name.C
cat "$(dirname "$0")/$name"
`
  writeFileSync(join(directory, 'ps'), script, { mode: 0o700 })
  vi.stubEnv('PATH', directory + delimiter + process.env.PATH)
  vi.stubEnv('LC_ALL', 'en_US.UTF-8')
  onTestFinished(() => void vi.unstubAllEnvs())
  return (await new DshDetector(home.home, () => readProcessTable('darwin')).detectState()).status
}

/** Creates a directory with a `profiles` subdirectory, which identifies a DSH home, and returns its path. */
function createOtherHome(home: TestHome, name: string) {
  home.createDirectory(`${name}/profiles/web`)
  return home.createDirectory(name)
}

describe.skipIf(process.platform === 'win32')('on macOS', () => {
  describe.each(['home', '李明/.dsh', 'café', 'OneDrive - Corp/dsh', 'work x=1', 'work '])(
    'a home named %j',
    (name) => {
      test('is served by a DSH with that DSH_HOME', async () => {
        const home = createHome(name)
        createOtherHome(home, 'work')
        expect(await getStatus(home, DSH_WEB, `HOME=${home.temporaryDirectory} DSH_HOME=${home.home.root}`)).toBe(
          'running',
        )
      })

      test('is served by a desktop app with that argument', async () => {
        const home = createHome(name)
        expect(await getStatus(home, `${DESKTOP_HOST} ${home.home.root}/profiles/desktop`, 'A=1')).toBe('running')
      })
    },
  )

  test.each(['/Users/李明明明明明明/bin', '/Users/jo/OneDrive - Corp/bin'])(
    'a DSH installed in %s is matched',
    async (binDirectory) => {
      const home = createHome()
      const command = `${binDirectory}/node ${binDirectory}/dsh web`
      const otherHome = createOtherHome(home, '.dsh')
      const padding = `PADDING=${'x'.repeat(300)}`
      expect(
        await getStatus(home, command, `DSH_HOME=${home.home.root} ${padding} HOME=${home.temporaryDirectory}`),
      ).toBe('running')
      expect(await getStatus(home, command, `DSH_HOME=${otherHome} HOME=${home.temporaryDirectory}`)).toBe('stopped')
    },
  )

  test.each([
    ['replaced bytes', (home) => `DSH_HOME=${home.temporaryDirectory}/??????/.dsh`],
    ['octal escapes', (home) => String.raw`DSH_HOME=${home.temporaryDirectory}/\346\235\216/.dsh`],
    ['a path truncated inside a name', (home) => `DSH_HOME=${home.home.root.slice(0, -2)}`],
    ['a path truncated to a directory that is not a home', (home) => `DSH_HOME=${home.createDirectory('link-parent')}`],
    ['no environment', () => ''],
    [
      'DSH_HOME also inside another value',
      (home) => `DSH_HOME=${home.home.root} LAST_COMMAND=env DSH_HOME=${createOtherHome(home, 'other')}`,
    ],
  ])('a DSH shown with %s counts as running', async (_form, getEnvironment) => {
    const home = createHome()
    expect(await getStatus(home, DSH_WEB, getEnvironment(home))).toBe('running')
  })

  test('a DSH on another home is ignored', async () => {
    const home = createHome('李明/.dsh')
    createOtherHome(home, 'Jo Li/.dsh')
    expect(await getStatus(home, DSH_WEB, `TERM=xterm HOME=${home.temporaryDirectory}/Jo Li`)).toBe('stopped')
  })
})
