/**
 * The plugin that runs inside DSH, in every profile. It declares no `inject`, because a missing service would prevent
 * the profile from starting. It prints nothing, because some profiles reserve stdout.
 */
import { randomBytes } from 'node:crypto'
import { dirname } from 'node:path'
import { fileURLToPath } from 'node:url'
import { publishDiscoveryRecord } from './discovery-file.ts'
import { createHandlers } from './handlers.ts'
import { PROTOCOL_VERSION } from './protocol.ts'
import { startBridgeServer } from './server.ts'
import type { Context } from './services.ts'

export const name = 'dsh-attic-bridge'

export function apply(ctx: Context): void {
  ctx.effect(() => {
    let disposers: (() => void)[] | undefined = []
    const startBridge = async () => {
      // Waits for all plugins to load, because a registry that is not open yet would be reported as `none`. DSH itself
      // reports a plugin that fails to load, and the bridge works with the others.
      await ctx
        .get('loader')
        ?.await?.()
        .catch(() => {})
      // This file is in `<home>/dsh-attic-bridge/`, but a copied home loads the original's, so `dshHomePath` takes
      // priority.
      const home = ctx.get('dshHomePath')?.() ?? dirname(dirname(fileURLToPath(import.meta.url)))
      const token = randomBytes(32).toString('hex')
      const onListening = (port: number) =>
        disposers?.push(publishDiscoveryRecord({ protocol: PROTOCOL_VERSION, home, pid: process.pid, port, token }))
      disposers?.push(startBridgeServer(createHandlers(ctx), token, onListening))
    }
    // An unhandled rejection would crash DSH. Without a discovery record, dsh-attic reports DSH as running and not
    // connected.
    startBridge().catch(() => {})
    return () => {
      for (const dispose of disposers ?? []) dispose()
      disposers = undefined
    }
  })
}
