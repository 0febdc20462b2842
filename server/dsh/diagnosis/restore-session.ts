/** Loads events into the `Session` of the release that writes their format, as DSH does to open or continue one. */

import { Session as Format0Session } from '@deepseek-ai/dsh-session'
import { PersistenceCoordinator } from '@deepseek-ai/dsh-session-persistence'
import * as format3 from 'dsh-session-0.1.5'
import * as format4 from 'dsh-session-0.2'

/** DSH's plugin for `image/offload` is not published. The event changes only what the model sees of an image. */
const OFFLOAD_PROJECTION = { type: 'image/offload', project: () => new Map() }

/** Formats 3 and 4. Throws what DSH would. The casts are to types that only claim what this call verifies. */
export function restoreSession(header: Record<string, unknown>, events: object[], inheritedCount: number): void {
  const { Session, interruptedTurnClosers } = header.version === 3 ? (format3 as unknown as typeof format4) : format4
  const seed = [...events, ...interruptedTurnClosers(events as never)]
  const args = [header.id, seed, header, inheritedCount, 'detached', [OFFLOAD_PROJECTION]]
  Session.fromRestore(...(args as unknown as Parameters<typeof Session.fromRestore>))
}

/** What 0.1.0's coordinator uses of its host. A real host takes longer to start than a small log takes to check. */
const FORMAT_0_HOST = {
  effect() {},
  on() {},
  sessions: {
    get() {},
    list: () => [],
    prepare: (id: never, { seed, meta }: Record<'seed' | 'meta', never>) => Format0Session.fromRestore(id, seed, meta),
  },
}

/** Format 0. Rejects with what DSH would throw. Its coordinator reads `events` as if they were stored. */
export async function restoreFormat0Session(header: Record<string, unknown>, events: object[]): Promise<void> {
  const revision = 'revision'
  const backend = {
    name: 'diagnosis',
    loadStored: async () => ({ meta: { ...header }, events, revision }),
    readStoredRevision: async () => revision,
  }
  await new PersistenceCoordinator(FORMAT_0_HOST as never, backend as never).inspect(header.id as never)
}
