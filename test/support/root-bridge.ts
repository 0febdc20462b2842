import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { bundleBridge } from '../../server/dsh/runtime/bridge-source.ts'
import { readText } from '../../server/filesystem/read.ts'
import type { TestHome } from './home.ts'

/** Installs the bridge as dsh-attic 0.1.0 did: one file in the root of the home, and a row that names it. */
export async function installRootBridge(home: TestHome) {
  const url = pathToFileURL(home.writeFile('dsh-attic-bridge-0123456789ab.mjs', await bundleBridge())).href
  const row = `- insert: # Lets dsh-attic work while DSH runs. \`dsh-attic disconnect\` removes this.
    - id: dsh-attic-bridge
      name: "${url}"
      disabled: !!js "!process.getBuiltinModule('fs').existsSync(new URL('${url}'))"
`
  const patch = readText(join(home.home.root, 'cordis.patch.yml')) ?? ''
  home.writeFile(
    'cordis.patch.yml',
    patch.replace(/^\uFEFF?/, (byteOrderMark) => byteOrderMark + row),
  )
}
