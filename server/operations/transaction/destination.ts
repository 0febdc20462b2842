/** Checks and records for a session that enters the home, from the trash or from an import. */

import { existsSync } from 'node:fs'
import type { SessionRecords } from '../../dsh/adapters/adapter.ts'
import type { Registry } from '../../dsh/metadata/registry.ts'
import { isAbsentOrLockOnly, isSessionLocation } from '../../dsh/session-directory.ts'
import type { SessionHeader } from '../../dsh/stores/store.ts'
import { isPathWithin } from '../../filesystem/paths.ts'
import { createReason, type Reason } from '../../model/reason.ts'
import type { HomeState } from '../../queries/home-state.ts'

/** For a session that DSH has no record of: first in the project of its `cwd`, if that is registered. */
export function createDefaultRecords(
  { workspaces }: Registry,
  id: string,
  header: SessionHeader | null,
): SessionRecords {
  const [workspaceId, workspace] = [...workspaces].find(([, { path }]) => path === header?.cwd) ?? []
  const slot =
    workspaceId && workspace && header?.origin !== 'subagent'
      ? { workspaceId, path: workspace.path, before: workspace.sessionIds[0] ?? null }
      : null
  return { id, archived: false, slot }
}

/** Why no session can be moved to `directory` now, if that is so. */
export function checkDestination(
  { home, notices }: Pick<HomeState, 'home' | 'notices'>,
  directory: string,
): Reason | undefined {
  // A missing root outside the home is on an unmounted volume. A store that cannot be listed may hold the same id.
  const isUnmounted = !isPathWithin(home.root, home.sessions) && !existsSync(home.sessions)
  if (isUnmounted || notices.some(({ code }) => code === 'store-unreadable')) return createReason('store-unavailable')
  if (!isSessionLocation(home.sessions, directory)) return createReason('unsafe-path')
  return isAbsentOrLockOnly(directory) ? undefined : createReason('path-taken', { path: directory })
}
