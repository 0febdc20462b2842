/** Serves token-authenticated requests on loopback. It never keeps DSH's event loop alive or throws into DSH. */
import { timingSafeEqual } from 'node:crypto'
import { createServer, type Socket } from 'node:net'
import { createInterface } from 'node:readline'
import type { BridgeHandlers } from './handlers.ts'
import { type BridgeReply, READ_ONLY_METHODS } from './protocol.ts'
import { toErrorRefusal } from './services.ts'

const AUTH_TIMEOUT_MS = 10_000

export function startBridgeServer(
  handlers: BridgeHandlers,
  token: string,
  onListening: (port: number) => void,
): () => void {
  const expectedTokenLine = Buffer.from(`${token}\n`)
  const sockets = new Set<Socket>()
  let mutationQueue: Promise<unknown> = Promise.resolve()

  async function handleRequest(line: string, connectionClosed: Promise<void>): Promise<BridgeReply<unknown>> {
    try {
      const { method, input } = JSON.parse(line) as { method: keyof BridgeHandlers; input: never }
      if (!Object.hasOwn(handlers, method)) return { error: `The bridge has no call "${method}"` }
      const callHandler = () => handlers[method](input, connectionClosed)
      if (READ_ONLY_METHODS.includes(method)) return { value: await callHandler() }
      const value = mutationQueue.then<unknown>(callHandler)
      // Only the queue ignores the error: `await value` sends it to the caller.
      mutationQueue = value.catch(() => {})
      return { value: await value }
    } catch (error) {
      const { detail, errorCode } = toErrorRefusal(error)
      return { error: detail, errorCode }
    }
  }

  const server = createServer({ noDelay: true }, (socket) => {
    sockets.add(socket.unref())
    // Resolves on `end` too, so that a hold is released before the client sees the connection close.
    const connectionClosed = new Promise<void>((resolve) => socket.once('end', resolve).once('close', () => resolve()))
    // `close` follows every socket error, which `readline` re-emits. An unhandled `error` event would crash DSH.
    socket.on('close', () => sockets.delete(socket)).on('error', () => {})
    socket.setTimeout(AUTH_TIMEOUT_MS, () => socket.destroy())
    const authenticateClient = () => {
      const receivedTokenLine: Buffer | null = socket.read(expectedTokenLine.length)
      if (!receivedTokenLine) return
      if (
        receivedTokenLine.length !== expectedTokenLine.length ||
        !timingSafeEqual(receivedTokenLine, expectedTokenLine)
      )
        return void socket.destroy()
      socket.off('readable', authenticateClient).setTimeout(0)
      createInterface({ input: socket })
        .on('error', () => {})
        .once('line', (line) => {
          handleRequest(line, connectionClosed)
            .then((reply) => socket.write(`${JSON.stringify(reply)}\n`))
            // The caller sees the connection close without a reply.
            .catch(() => socket.destroy())
        })
    }
    socket.on('readable', authenticateClient)
  })
  // If listening fails, nothing is announced, and dsh-attic reports DSH as running and not connected.
  server.on('error', () => {}).unref()
  server.listen(0, '127.0.0.1', () => {
    const address = server.address()
    if (address && typeof address === 'object') onListening(address.port)
  })
  return () => {
    server.close()
    for (const socket of sockets) socket.destroy()
  }
}
