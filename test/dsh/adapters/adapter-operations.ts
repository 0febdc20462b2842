/** Calls a `DshAdapter` as the operations do, for both Vitest and Playwright. */
import assert from 'node:assert/strict'
import { existsSync, readdirSync, renameSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import type { DshAdapter, Refusals } from '../../../server/dsh/adapters/adapter.ts'
import { encodeSessionId } from '../../../server/dsh/layout.ts'
import { readSessionRecords } from '../../../server/dsh/metadata/session-records.ts'
import { DshDetector } from '../../../server/dsh/runtime/detector.ts'
import type { TestHome } from '../../support/home.ts'

export const detectDshState = ({ home }: TestHome) => new DshDetector(home).detectState()

/** Waits until DSH has `status`, and returns the adapter for it. */
export async function waitForAdapter(home: TestHome, status: 'stopped' | 'connected'): Promise<DshAdapter> {
  for (const deadline = Date.now() + 30_000; ; await sleep(20)) {
    const dshState = await detectDshState(home)
    if (dshState.status === status && 'adapter' in dshState.access) return dshState.access.adapter
    assert.ok(Date.now() < deadline, `DSH is ${dshState.status}, not ${status}`)
  }
}

export const getRefusalCodes = (refused: Refusals) =>
  Object.fromEntries([...refused].map(([id, { code }]) => [id, code]))

export function findHoldTarget({ home }: TestHome, id: string) {
  const candidates = readdirSync(home.sessions).map((project) => join(home.sessions, project, encodeSessionId(id)))
  return { id, directory: candidates.find((candidate) => existsSync(candidate)) ?? null }
}

export const findHoldTargets = (home: TestHome, families: string[][]) =>
  families.map((family) => family.map((id) => findHoldTarget(home, id)))

export async function trashFamilies(home: TestHome, adapter: DshAdapter, ids: string[][], { permanent = false } = {}) {
  const families = findHoldTargets(home, ids)
  const records = readSessionRecords(home.home, ids.flat())
  const hold = await adapter.acquireHold(families)
  const movedTargets = families.flat().filter(({ id }) => !hold.refused.has(id))
  const getTrashPath = (id: string) => join(home.createDirectory('trash'), encodeSessionId(id))
  for (const { id, directory } of movedTargets) if (directory) renameSync(directory, getTrashPath(id))
  const pending = await adapter.removeRecords(
    movedTargets.map(({ id }) => id),
    { permanent },
  )
  await hold.release()
  return {
    pending,
    refused: getRefusalCodes(hold.refused),
    async restoreFamilies(restoringAdapter = adapter) {
      for (const { id, directory } of movedTargets) if (directory) renameSync(getTrashPath(id), directory)
      return getRefusalCodes(await restoringAdapter.restoreRecords(movedTargets.map(({ id }) => records.get(id))))
    },
  }
}

export const readArchivedIds = (home: TestHome): string[] => home.readRegistry().global.archivedSessionIds
export const readWorkspaceSessionIds = (home: TestHome): string[] =>
  home.readRegistry().tables.workspaces['workspace-1'].sessionIds

/** Returns the registry's workspaces in its order. */
export function readWorkspaces(home: TestHome) {
  const { global, tables } = home.readRegistry()
  return global.workspaceIds.map((id) => ({ id, ...tables.workspaces[id] }))
}

/** Returns the `SessionListing` of a session that `TestHome.addSession` added. */
export function createListing({ id, log: { header } }) {
  const { createdAt, cwd, version: format } = header
  return { title: `Title of ${id}`, createdAt, cwd, format, isSeeded: false, lastPromptAt: createdAt + 5 }
}
