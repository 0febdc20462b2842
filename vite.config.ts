import { createRequire } from 'node:module'
import { fileURLToPath } from 'node:url'
import { defineConfig, normalizePath, type Plugin } from 'vite'
import solid from 'vite-plugin-solid'
import manifest from './package.json' with { type: 'json' }
import { bundleBridge } from './server/dsh/runtime/bridge-source.ts'

const resolvePath = (path: string) => fileURLToPath(new URL(path, import.meta.url))

/** Replaces `bridge-source.ts` with the bundled bridge as a string, so the built server needs no bundler. */
const inlineBridgePlugin: Plugin = {
  name: 'inline-bridge',
  async load(id) {
    if (id !== normalizePath(resolvePath('server/dsh/runtime/bridge-source.ts'))) return undefined
    return `export const bundleBridge = async () => ${JSON.stringify(await bundleBridge())}`
  },
}

const MANIFEST_READ = 'createRequire(import.meta.url)("../package.json")'

/** Each copy of `dsh-llm` reads its own manifest at import, for its version. The manifest is not beside the bundle. */
const inlineDshVersionPlugin: Plugin = {
  name: 'inline-dsh-version',
  transform: {
    filter: { id: /node_modules/, code: MANIFEST_READ },
    handler(code, id) {
      const { version } = createRequire(id)('../package.json') as { version: string }
      return { code: code.replace(MANIFEST_READ, `(${JSON.stringify({ version })})`), map: null }
    },
  },
}

export default defineConfig({
  root: resolvePath('web'),
  plugins: [solid(), inlineBridgePlugin, inlineDshVersionPlugin],
  logLevel: 'warn',
  builder: {},
  build: { license: { fileName: 'LICENSES.md' }, rolldownOptions: { checks: { bundlerTimings: false } } },
  environments: {
    client: {
      // The content security policy allows no `data:` URLs.
      build: { outDir: resolvePath('dist/web'), emptyOutDir: true, assetsInlineLimit: 0 },
    },
    ssr: {
      // One bundle loads faster than hundreds of modules. Only packages with native code or executables are external.
      resolve: { noExternal: true, external: Object.keys(manifest.dependencies) },
      build: {
        outDir: resolvePath('dist/server'),
        emptyOutDir: true,
        target: 'node26',
        rolldownOptions: {
          input: {
            main: resolvePath('server/main.ts'),
            worker: resolvePath('server/catalog/worker.ts'),
            'diagnosis-worker': resolvePath('server/catalog/diagnosis/worker.ts'),
          },
          // Chunks are emitted beside the entries, so `import.meta.url` has the same directory in all of them.
          output: { chunkFileNames: '[name]-[hash].js' },
        },
      },
    },
  },
})
