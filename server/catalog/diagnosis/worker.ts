/** Entry point of the worker threads that diagnose and repair. */
import { parentPort } from 'node:worker_threads'
import { describeError } from '../../model/error.ts'
import { createDiagnoser } from './diagnoser.ts'
import type { WorkerReply, WorkerRequest } from './diagnoser-thread.ts'

const port = parentPort as NonNullable<typeof parentPort>
const diagnoser = createDiagnoser()

/** A repaired log may be hundreds of megabytes, so it is moved, not copied. A pooled buffer cannot be moved. */
function listTransferables(value: object): ArrayBuffer[] {
  const { content } = value as { content?: Uint8Array<ArrayBuffer> }
  return content && content.byteLength > Buffer.poolSize ? [content.buffer] : []
}

port.on('message', async ({ method, args }: WorkerRequest) => {
  try {
    const value: object = await Reflect.apply(diagnoser[method], undefined, args)
    port.postMessage({ value } satisfies WorkerReply, listTransferables(value))
  } catch (error) {
    port.postMessage({ failure: describeError(error) } satisfies WorkerReply)
  }
})
