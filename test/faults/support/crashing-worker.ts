/**
 * An indexer worker that throws an uncaught error when it reads the session `poison`, or at startup if the home has a
 * file named `crash-all`.
 */
import { existsSync } from 'node:fs'
import { basename, join } from 'node:path'
import { workerData } from 'node:worker_threads'
import { JsonlStore } from '../../../server/dsh/stores/jsonl-store.ts'

if (existsSync(join(workerData.home.root, 'crash-all'))) throw new Error('injected')

const { readEvents } = JsonlStore.prototype
JsonlStore.prototype.readEvents = async function* (location, ...rest) {
  if (basename(location) === 'poison') {
    await new Promise(() =>
      setImmediate(() => {
        throw new Error('injected')
      }),
    )
  }
  yield* readEvents.call(this, location, ...rest)
}
await import('../../../server/catalog/worker.ts')
