/** Unloads idle sessions. DSH has no API for this, so it runs the teardown that DSH would run on exit. */
import { setTimeout as sleep } from 'node:timers/promises'
import { isAgentBusy } from './activity.ts'
import type { BridgeRefusal } from './protocol.ts'
import { type Context, isSessionLoaded } from './services.ts'

const EFFECT_SYMBOL = Symbol.for('cordis.effect')
const TEARDOWN_TIMEOUT_MS = 10_000

export type Teardowns = Map<string, (() => unknown)[]>

export function findTeardowns(ctx: Context): Teardowns {
  const teardowns: Teardowns = new Map()
  for (const runtime of ctx.registry?.values() ?? []) {
    for (const fiber of runtime.fibers ?? []) {
      for (const dispose of fiber._disposables ?? []) {
        const label = Object(dispose)[EFFECT_SYMBOL]?.label
        if (typeof dispose !== 'function' || !label?.startsWith('agentLoop.')) continue
        teardowns.set(label, [...(teardowns.get(label) ?? []), dispose as () => unknown])
      }
    }
  }
  return teardowns
}

function findTeardownSteps(teardowns: Teardowns, id: string) {
  const [scope = [], lifecycle = []] = ['scope', 'lifecycle'].map((name) => teardowns.get(`agentLoop.${name}(${id})`))
  return lifecycle.length === 1 && scope.length <= 1 ? [...scope, ...lifecycle] : undefined
}

/** `family` lists the parent first. Its sessions are unloaded in reverse order, children first. */
export async function unloadFamily(
  ctx: Context,
  family: string[],
  teardowns: Teardowns,
): Promise<BridgeRefusal | undefined> {
  const loadedIds = family.filter((id) => isSessionLoaded(ctx, id)).reverse()
  if (!loadedIds.every((id) => findTeardownSteps(teardowns, id))) return { code: 'needs-restart' }
  for (const id of loadedIds) {
    const session = ctx.get('sessions')?.get(id)
    if (session) await ctx.get('sessions')?.flush(session)
    // The teardown cancels running work, so there must be no `await` between this check and its start.
    if (family.some((memberId) => isAgentBusy(ctx, memberId))) return { code: 'running' }
    const unloadSession = async () => {
      for (const step of findTeardownSteps(teardowns, id) ?? []) await step()
      // Up to DSH 0.1.2 the last write completes after the teardown. `inspect` waits for it, and rejects without a log.
      await ctx
        .get('sessionPersistence')
        ?.inspect?.(id)
        .catch(() => {})
      return !isSessionLoaded(ctx, id)
    }
    if (!(await Promise.race([unloadSession(), sleep(TEARDOWN_TIMEOUT_MS, false, { ref: false })])))
      return { code: 'needs-restart' }
  }
  return undefined
}
