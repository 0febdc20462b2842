/** Entry point of the indexer's worker thread. */
import { parentPort, workerData } from 'node:worker_threads'
import { expose, type TransferHandler, transferHandlers } from 'comlink'
import nodeEndpoint from 'comlink/dist/umd/node-adapter.js'
import { getErrorCode } from '../model/error.ts'
import { Indexer } from './indexer.ts'
import type { WorkerData } from './indexer-thread.ts'

// Comlink sends only the name, message and stack of a thrown error. `describeError` also needs its `code`.
const throwHandler = transferHandlers.get('throw') as TransferHandler<
  { value: unknown },
  { isError: boolean; value: object }
>
transferHandlers.set('throw', {
  ...throwHandler,
  serialize(thrown: { value: unknown }) {
    const [serialized, transfers] = throwHandler.serialize(thrown)
    if (serialized.isError) Object.assign(serialized.value, { code: getErrorCode(thrown.value) })
    return [serialized, transfers]
  },
})

const port = parentPort as NonNullable<typeof parentPort>
const { home, crashCauses, locationBuffer } = workerData as WorkerData
const sharedBytes = Buffer.from(locationBuffer)
const crashGuard = { crashCauses, onReading: (location: string | null) => sharedBytes.write(`${location ?? ''}\0`) }
// Updates share the port with replies, so each arrives before the reply to the call that caused it.
expose(new Indexer(home, (update) => port.postMessage({ update }), crashGuard), nodeEndpoint(port))
