import { Hono } from 'hono'
import { streamSSE } from 'hono/streaming'
import { z } from 'zod'
import type { Application } from '../../app/application.ts'
import { installBridge, uninstallBridge } from '../../dsh/runtime/bridge-install.ts'
import type { ServerEvent } from '../../model/status.ts'
import { booleanParamSchema, validateQuery } from '../input.ts'

/** `change` events within this interval are coalesced into one. */
const CHANGE_THROTTLE_MS = 150

type Dependencies = Pick<
  Application,
  | 'home'
  | 'events'
  | 'recovered'
  | 'runExclusive'
  | 'sessionCache'
  | 'dshMonitor'
  | 'diagnosisService'
  | 'statusPublisher'
>

export function createStatusRoutes(dependencies: Dependencies) {
  const { home, events, recovered, runExclusive, sessionCache, dshMonitor, diagnosisService, statusPublisher } =
    dependencies
  const changeBridge = async (updateInstallation: typeof installBridge) => {
    await runExclusive(() => updateInstallation(home))
    return statusPublisher.getStatus()
  }
  return new Hono()
    .get('/status', async (c) => c.json(await statusPublisher.getStatus()))
    .get('/ready', validateQuery(z.object({ diagnosis: booleanParamSchema })), async (c) => {
      await recovered
      // With no page open, nothing else refreshes DSH's runtime state.
      await Promise.all([sessionCache.waitUntilIndexed(), dshMonitor.refreshState()])
      if (c.req.valid('query').diagnosis) await diagnosisService.waitUntilDiagnosed()
      return c.json({})
    })
    .post('/bridge', async (c) => c.json(await changeBridge(installBridge)))
    .delete('/bridge', async (c) => c.json(await changeBridge(uninstallBridge)))
    .get('/events', (c) =>
      streamSSE(c, async (stream) => {
        // Hono's stream ignores a write to a closed connection, so `sendEvent` does not reject.
        const sendEvent = (event: ServerEvent) => stream.writeSSE({ event: event.type, data: JSON.stringify(event) })
        let throttleTimer: NodeJS.Timeout | undefined
        const onEvent = (event: ServerEvent) => {
          if (event.type !== 'change') return void sendEvent(event)
          throttleTimer ??= setTimeout(() => {
            throttleTimer = undefined
            sendEvent(event)
          }, CHANGE_THROTTLE_MS)
        }
        const closed = new Promise<void>((resolve) => stream.onAbort(resolve))
        events.on('event', onEvent)
        await sendEvent({ type: 'status', status: await statusPublisher.getStatus() })
        await closed
        events.off('event', onEvent)
        clearTimeout(throttleTimer)
      }),
    )
}
