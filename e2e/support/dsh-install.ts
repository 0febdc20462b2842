/** Installs DSH's real packages into `.cache/`, each set from its manifest in `e2e/dsh-install/`. */
import { execFileSync } from 'node:child_process'
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

export const REPOSITORY_ROOT = fileURLToPath(new URL('../..', import.meta.url))
export const getInstallDirectory = (name: string) => join(REPOSITORY_ROOT, '.cache', name)
/** Holds `pnpm`, which `dsh plugin` also needs on its `PATH`. */
export const PNPM_BIN_DIRECTORY = join(getInstallDirectory('pnpm'), 'node_modules/.bin')

// The peer ranges of the later packages cannot be resolved, so their manifests list the peers.
const NPM_INSTALL = ['npm', 'install', '--legacy-peer-deps', '--ignore-scripts', '--no-audit', '--global=false']
// npm's resolver does not finish on the dependency tree of the whole DSH.
const PNPM_INSTALL = [join(PNPM_BIN_DIRECTORY, 'pnpm'), 'install', '--no-frozen-lockfile', '--ignore-scripts']

/** Does nothing if `name` was last installed from the same manifest files. */
function installPackages(name: string, [program, ...args] = NPM_INSTALL): string {
  const [source, directory] = [join(REPOSITORY_ROOT, 'e2e/dsh-install', name), getInstallDirectory(name)]
  const manifests = readdirSync(source)
    .map((file) => readFileSync(join(source, file), 'utf8'))
    .join()
  const markerPath = join(directory, 'installed')
  if (existsSync(markerPath) && readFileSync(markerPath, 'utf8') === manifests) return directory
  rmSync(directory, { recursive: true, force: true })
  cpSync(source, directory, { recursive: true })
  execFileSync(program, args, { cwd: directory, stdio: 'pipe', timeout: 600_000, shell: process.platform === 'win32' })
  writeFileSync(markerPath, manifests)
  return directory
}

/** Installs the whole of DSH 0.1.0, and returns the path of its entry script. */
export function installDsh(): string {
  installPackages('pnpm')
  return join(installPackages('0.1.0', PNPM_INSTALL), 'node_modules/@deepseek-ai/dsh/lib/bin.js')
}

/** Installs the parts of later releases that the registry has: 0.1.5's storage layer and 0.2.0's validator. */
export function installDshLibraries(): void {
  for (const name of ['0.1.5-storage', '0.2.0-validator']) installPackages(name)
}
