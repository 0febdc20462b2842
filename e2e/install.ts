/** Installs the package outside the checkout, from a tarball and from git, and checks that it serves its page. */
import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { existsSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { TestHome } from '../test/support/home.ts'
import { startServer } from '../test/support/server.ts'
import { findOnPath } from './support/browser.ts'
import { REPOSITORY_ROOT } from './support/dsh-install.ts'

const home = new TestHome()
await home.addSession('a', { prompt: 'installed' })
const npmPath = process.env.npm_execpath
assert(npmPath, 'Run this with npm run test:install')

const packOutput = execFileSync(
  process.execPath,
  [npmPath, 'pack', '--silent', '--pack-destination', home.temporaryDirectory],
  {
    cwd: REPOSITORY_ROOT,
  },
)
const sources = {
  tarball: join(home.temporaryDirectory, String(packOutput).trim().split('\n').at(-1)),
  git: `git+${pathToFileURL(REPOSITORY_ROOT)}`,
}
// Only Node, git and the shell are on the PATH, so an install that needs a compiler fails.
const programDirectory = home.createDirectory('programs')
for (const program of ['node', 'npm', 'git', 'sh', 'sed', 'uname', 'basename'])
  symlinkSync(findOnPath(program).at(0), join(programDirectory, program))
const env = { PATH: programDirectory }
const inheritedVariables = Object.entries(process.env).filter(
  ([name]) => !/^npm_(package|lifecycle|config_(local_)?prefix)/.test(name),
)

for (const [kind, source] of Object.entries(sources)) {
  const prefix = home.createDirectory(`from ${kind}`)
  execFileSync(process.execPath, [npmPath, 'install', '--global', '--install-links', '--prefix', prefix, source], {
    cwd: prefix,
    env: { ...Object.fromEntries(inheritedVariables), ...env },
    stdio: 'inherit',
  })
  const server = await startServer(['--home', home.home.root], { command: [join(prefix, 'bin', 'dsh-attic')], env })
  const [scriptPath] = /\/assets\/[\w-]+\.js/.exec(await (await server.request('/')).text())
  assert.equal((await server.request(scriptPath)).status, 200)
  await server.get('/ready')
  assert.equal((await server.searchSessions('installed')).length, 1)
  assert.match(String(await server.downloadExport(['a'], 'markdown')), /installed/)
  assert.equal((await server.post('/bridge')).bridge, 'installed')
  assert(existsSync(join(prefix, 'lib/node_modules/dsh-attic/plugin/client.js')))
  await server.stop()
  console.log(`Installed from ${kind} with no compiler, and it serves its page.`)
}
home.remove()
