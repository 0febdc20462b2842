/** Discovers the bridges that are announced in a home, and sends requests to them. */
import { statSync } from 'node:fs'
import { connect } from 'node:net'
import { uptime } from 'node:os'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { z } from 'zod'
import { isProcessAlive } from '../../bridge/discovery-file.ts'
import {
  type BridgeInput,
  type BridgeMethods,
  type BridgeOutput,
  DISCOVERY_DIRECTORY,
  type DiscoveryRecord,
  READ_ONLY_METHODS,
  REGISTRY_CLOSED,
} from '../../bridge/protocol.ts'
import { isSameDirectory, readDirectory, readText } from '../../filesystem/read.ts'
import { CodedError, createError, describeExternalError, hasMessageCode } from '../../model/error.ts'
import { createMessage } from '../../model/messages/message.ts'
import type { Home } from '../home.ts'

const discoveryRecordSchema = z.object({
  protocol: z.number(),
  home: z.string(),
  pid: z.int().positive(),
  port: z.int().min(1).max(65_535),
  token: z.string(),
})
const replySchema = z.union([
  z.object({ error: z.string(), errorCode: z.string().optional() }),
  z.object({ value: z.json() }),
])

/** Whether the connection closed without a valid reply, because DSH exited or unloaded the bridge. */
export const isConnectionClosedError = (error: unknown) => hasMessageCode(error, 'bridge.connection-closed')

export const describeBridgeError = (text: string, errorCode: string | undefined) =>
  errorCode === REGISTRY_CLOSED ? createMessage('bridge.registry-closed') : describeExternalError(text, errorCode)

function parseJsonWithSchema<T>(schema: z.ZodType<T>, json: string | undefined): T | undefined {
  try {
    return schema.parse(JSON.parse(json ?? ''))
  } catch {
    // An invalid discovery record or reply counts as no bridge, so changes are refused while that DSH runs.
    return undefined
  }
}

export function readDiscoveryRecords(home: Home): DiscoveryRecord[] {
  const directory = join(home.root, ...DISCOVERY_DIRECTORY)
  const bootTime = Date.now() - (uptime() + 60) * 1000
  return readDirectory(directory)
    .filter((entry) => entry.isFile() && entry.name.endsWith('.json'))
    .map(({ name }) => join(directory, name))
    .filter((path) => (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0) > bootTime)
    .flatMap((path) => parseJsonWithSchema(discoveryRecordSchema, readText(path)) ?? [])
    .filter((bridge) => isProcessAlive(bridge.pid) && isSameDirectory(bridge.home, home.root))
}

export interface BridgeResponse<Value> {
  value: Value
  /** Closes the connection. Resolves once the bridge has released any hold tied to it. */
  close(): Promise<void>
}

const REQUEST_TIMEOUT_MS = { read: 3000, change: 300_000 }

export function openBridgeRequest<Method extends keyof BridgeMethods>(
  bridge: DiscoveryRecord,
  method: Method,
  input: BridgeInput<Method>,
) {
  return new Promise<BridgeResponse<BridgeOutput<Method>>>((resolve, reject) => {
    const socket = connect({ host: '127.0.0.1', port: bridge.port, noDelay: true })
    const closed = new Promise<void>((resolveClosed) => socket.once('close', () => resolveClosed()))
    closed.then(() => reject(createError('bridge.connection-closed')))
    // `close` follows every socket error, and rejects the call.
    socket.on('error', () => {})
    socket.setTimeout(READ_ONLY_METHODS.includes(method) ? REQUEST_TIMEOUT_MS.read : REQUEST_TIMEOUT_MS.change)
    socket.on('timeout', () => {
      reject(createError('bridge.timeout'))
      socket.destroy()
    })
    const close = () => {
      socket.setTimeout(REQUEST_TIMEOUT_MS.read).end()
      return closed
    }
    // `readline` re-emits the socket's errors.
    const lines = createInterface({ input: socket }).on('error', () => {})
    lines.once('line', (line) => {
      const reply = parseJsonWithSchema(replySchema, line)
      socket.setTimeout(0)
      if (reply && 'value' in reply) return resolve({ value: reply.value as BridgeOutput<Method>, close })
      if (reply) reject(new CodedError(describeBridgeError(reply.error, reply.errorCode)))
      socket.destroy()
    })
    socket.write(`${bridge.token}\n${JSON.stringify({ method, input })}\n`)
  })
}

export async function callBridge<Method extends keyof BridgeMethods>(
  bridge: DiscoveryRecord,
  method: Method,
  input: BridgeInput<Method>,
) {
  const { value, close } = await openBridgeRequest(bridge, method, input)
  // Not awaited: `close` never rejects, and only a hold has cleanup to wait for.
  void close()
  return value
}
