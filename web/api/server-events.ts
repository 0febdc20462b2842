/** The server's event stream. `EventSource` cannot send the token, so it is read through `fetch`. */
import { EventSourceParserStream } from 'eventsource-parser/stream'
import { createEffect, createSignal, onCleanup } from 'solid-js'
import type { ServerEvent, Status } from '../../server/model/status.ts'
import { fetchWithToken, refetchAll } from './client.ts'
import { recordRequestFailure } from './request-failure.ts'

const RECONNECT_DELAY_MS = 1500
/** Minimum interval between refetches during indexing, which a refetch on every change event would slow down. */
const INDEXING_REFETCH_INTERVAL_MS = 700

const [status, setStatus] = createSignal<Status>()
const [isUnreachable, setUnreachable] = createSignal(false)

export { isUnreachable, status }

const [connectionCount, setConnectionCount] = createSignal(0)

type Progress = Extract<ServerEvent, { type: 'progress' }>
const progressListeners = new Map<string, (progress: Progress) => void>()

/** Calls `listener` with each progress event of the plan or export `id`. Returns an unsubscribe function. */
export function watchProgress(id: string, listener: (progress: Progress) => void): () => void {
  progressListeners.set(id, listener)
  return () => progressListeners.delete(id)
}

let activeRefetch: Promise<unknown> | undefined
let isRefetchQueued = false

/** Runs one refetch at a time and queues at most one more, so that frequent events cannot cancel every request. */
function scheduleRefetch(): void {
  isRefetchQueued = activeRefetch !== undefined
  const minimumDelay = new Promise((resolve) =>
    setTimeout(resolve, status()?.indexing ? INDEXING_REFETCH_INTERVAL_MS : 0),
  )
  // Rejections are ignored here: each query exposes its own `error`.
  activeRefetch ??= Promise.allSettled([refetchAll(), minimumDelay]).then(() => {
    activeRefetch = undefined
    if (isRefetchQueued) scheduleRefetch()
  })
}

async function readEventStream(signal: AbortSignal): Promise<void> {
  const { body, ok } = await fetchWithToken('/api/events', { signal })
  // The caller reports an error response like a closed stream, by setting `isUnreachable`.
  if (!ok || !body) return
  setUnreachable(false)
  setConnectionCount((count) => count + 1)
  // Changes made before the stream opened produced no event.
  scheduleRefetch()
  const handleEvent = ({ data }: { data: string }) => {
    const event = JSON.parse(data) as ServerEvent
    if (event.type === 'status') setStatus(event.status)
    else if (event.type === 'progress') progressListeners.get(event.planId)?.(event)
    else scheduleRefetch()
  }
  await body
    .pipeThrough(new TextDecoderStream())
    .pipeThrough(new EventSourceParserStream())
    .pipeTo(new WritableStream({ write: handleEvent }))
}

/**
 * Reloads the page after a reconnection if a lazy chunk failed to load, because the server was down or an upgrade
 * replaced the chunk. Neither applies during the first connection, where a reload would loop forever.
 */
export function reloadOnChunkLoadFailure(): void {
  const [hasChunkFailed, setChunkFailed] = createSignal(false)
  addEventListener('vite:preloadError', ({ payload }) => {
    recordRequestFailure(payload)
    setChunkFailed(true)
  })
  createEffect(() => hasChunkFailed() && connectionCount() > 1 && !isUnreachable() && location.reload())
}

/** Keeps the event stream open while the tab is visible. Browsers allow six connections per host across all tabs. */
export function subscribeToServerEvents(): void {
  const [isVisible, setVisible] = createSignal(!document.hidden)
  const onVisibilityChange = () => setVisible(!document.hidden)
  document.addEventListener('visibilitychange', onVisibilityChange)
  onCleanup(() => document.removeEventListener('visibilitychange', onVisibilityChange))

  createEffect(() => {
    if (!isVisible()) return
    const controller = new AbortController()
    onCleanup(() => controller.abort())
    const runReconnectLoop = async () => {
      while (!controller.signal.aborted) {
        // The error is discarded: however the stream ends, `isUnreachable` shows a banner.
        await readEventStream(controller.signal).catch(() => {})
        if (!controller.signal.aborted) setUnreachable(true)
        await new Promise((resolve) => setTimeout(resolve, RECONNECT_DELAY_MS))
      }
    }
    queueMicrotask(runReconnectLoop)
  })
}
