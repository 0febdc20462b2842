/** Locates the Chromium executable for the tests. */
import { type ExecFileSyncOptions, execFileSync } from 'node:child_process'
import { existsSync } from 'node:fs'
import { createRequire } from 'node:module'
import { delimiter, join } from 'node:path'
import { chromium } from '@playwright/test'

export function findOnPath(name: string): string[] {
  const file = process.platform === 'win32' ? `${name}.exe` : name
  return (process.env.PATH ?? '')
    .split(delimiter)
    .map((directory) => join(directory, file))
    .filter((path) => existsSync(path))
}

const BROWSER_NAMES = ['chromium', 'chromium-browser', 'google-chrome']
/** Chromium without the browser's own interface. It opens a context in a fraction of the CPU time. */
const HEADLESS_SHELL_NAME = 'chromium-headless-shell'

/** Returns the executable's path. Installs Chromium if none is found. */
export function findChromium({ preferHeadlessShell = false } = {}): string | undefined {
  const canInstallPackages = process.getuid?.() === 0 && findOnPath('apt-get').length > 0
  // In CI, installing the headless shell takes less time than running the tests in a full browser.
  const fallbackNames = process.env.CI && canInstallPackages ? [] : BROWSER_NAMES
  const programNames = preferHeadlessShell ? [HEADLESS_SHELL_NAME, ...fallbackNames] : BROWSER_NAMES
  const findInstalled = () => programNames.flatMap(findOnPath)[0]
  const executablePath = process.env.CHROMIUM || findInstalled()
  if (executablePath) return executablePath
  if (existsSync(chromium.executablePath())) return chromium.executablePath()

  const execOptions: ExecFileSyncOptions = {
    stdio: ['ignore', 2, 2],
    env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' },
  }
  if (canInstallPackages) {
    execFileSync('apt-get', ['update', '-qq'], execOptions)
    execFileSync(
      'apt-get',
      ['install', '-qq', '--no-install-recommends', programNames[0], 'fonts-noto-cjk'],
      execOptions,
    )
    return findInstalled()
  }
  const cli = createRequire(import.meta.url).resolve('@playwright/test/cli')
  execFileSync(process.execPath, [cli, 'install', 'chromium'], execOptions)
  return chromium.executablePath()
}
