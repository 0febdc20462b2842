/** Bundles the bridge when dsh-attic runs from source. The build replaces this module with the resulting bundle. */
import { fileURLToPath } from 'node:url'

export async function bundleBridge(): Promise<string> {
  const { build } = await import('rolldown')
  const { output } = await build({
    cwd: fileURLToPath(new URL('../../bridge', import.meta.url)),
    input: './index.ts',
    platform: 'node',
    write: false,
    output: { banner: '// Lets dsh-attic work while DSH runs. To remove it, run `dsh-attic disconnect`.' },
  })
  return output[0].code
}
