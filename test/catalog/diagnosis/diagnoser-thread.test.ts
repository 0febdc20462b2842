import { fileURLToPath } from 'node:url'
import { expect, onTestFinished, test, vi } from 'vitest'
import { createThreadedDiagnoser } from '../../../server/catalog/diagnosis/diagnoser-thread.ts'
import { CodedError } from '../../../server/model/error.ts'
import { createHome } from '../../support/application.ts'
import { ALL_RELEASES, appendUnknownEvent } from '../../support/diagnosis.ts'

const BUILT_WORKER_PATH = fileURLToPath(new URL('../../../dist/server/diagnosis-worker.js', import.meta.url))

/** Fails in the way that the request's first argument names, and otherwise replies with its thread id. */
const FAILING_WORKER = `
  import { parentPort, threadId } from 'node:worker_threads'
  const retained = []
  parentPort.on('message', ({ args: [behavior] }) => {
    if (behavior === 'throw') throw new Error('injected')
    if (behavior === 'exit') process.exit(3)
    if (behavior === 'hang') return
    if (behavior === 'allocate' || (behavior === 'allocate-if-reused' && retained.length))
      for (;;) retained.push(new Array(10_000).fill(1))
    retained.push(behavior)
    parentPort.postMessage({ value: threadId })
  })`

function createFailingDiagnoser(limits = {}) {
  const diagnoser = createThreadedDiagnoser(createHome().writeFile('worker.mjs', FAILING_WORKER), limits)
  onTestFinished(() => diagnoser.close())
  return diagnoser
}

test.each([
  ['throw', 'diagnosis.crashed'],
  ['exit', 'diagnosis.crashed'],
  ['allocate', 'diagnosis.out-of-memory'],
])('a worker that fails (%s) rejects one call, and the next call succeeds', async (behavior, code) => {
  const { diagnoseSession } = createFailingDiagnoser({ heapMb: 16 })
  const [failed, next] = await Promise.allSettled([diagnoseSession(behavior), diagnoseSession('reply')])
  expect([failed.reason.failure.code, next.status]).toEqual([code, 'fulfilled'])
})

test('a call that exceeds the timeout is rejected', async () => {
  const { diagnoseSession } = createFailingDiagnoser({ timeoutMs: 50 })
  await expect(diagnoseSession('hang')).rejects.toMatchObject({ failure: { code: 'diagnosis.timeout' } })
})

test('a call that exhausts the heap of a reused worker is retried in a new one', async () => {
  const { diagnoseSession } = createFailingDiagnoser({ heapMb: 16 })
  const firstThreadId = await diagnoseSession('reply')
  expect(await diagnoseSession('allocate-if-reused')).toBeGreaterThan(firstThreadId)
})

test('a worker is reused until it has been idle', async () => {
  const { diagnoseSession } = createFailingDiagnoser({ idleMs: 20 })
  const threadId = await diagnoseSession('reply')
  expect(await diagnoseSession('reply')).toBe(threadId)
  await vi.waitFor(async () => expect(await diagnoseSession('reply')).not.toBe(threadId), {
    interval: 100,
    timeout: 10_000,
  })
})

test('a repair does not wait for a diagnosis, and closing rejects the call in progress', async () => {
  const { diagnoseSession, repairSession, close } = createFailingDiagnoser()
  const diagnosis = diagnoseSession('hang').catch((error) => error.failure.code)
  expect(await repairSession('reply')).toBeTypeOf('number')
  await close()
  expect(await diagnosis).toBe('diagnosis.stopped')
})

test('the built worker diagnoses and repairs, and its errors keep their code and params', async () => {
  const home = createHome()
  const answer = 'long '.repeat(50_000)
  const { directory } = await home.addSession('bad', { answer, build: appendUnknownEvent })
  const newer = await home.addSession('newer', { version: 4 })
  const { diagnoseSession, repairSession, close } = createThreadedDiagnoser(BUILT_WORKER_PATH)
  onTestFinished(close)
  const environment = { attachmentsDirectory: home.home.attachments, presets: {} }
  const repairLog = (path: string, includeContent: boolean) =>
    repairSession(path, { release: '0.1.0' }, environment, { includeContent })

  expect(await diagnoseSession(directory, environment)).toMatchObject({ refusedBy: ALL_RELEASES })
  expect(await repairLog(directory, false)).not.toHaveProperty('content')
  expect(Buffer.from((await repairLog(directory, true)).content).includes(answer)).toBe(true)
  const error = await repairLog(newer.directory, false).catch((thrown) => thrown)
  expect(error).toBeInstanceOf(CodedError)
  expect(error.failure).toMatchObject({ code: expect.stringMatching(/^repair\./), params: { release: '0.1.0' } })
})
