/** Puts sessions back from the trash, and restores DSH's records of them. */

import { join } from 'node:path'
import { z } from 'zod'
import type { CatalogEntry } from '../../catalog/entry.ts'
import { hasWrongEncoding } from '../../catalog/rows.ts'
import type { Snapshot } from '../../catalog/snapshot.ts'
import type { SessionRecords } from '../../dsh/adapters/adapter.ts'
import { getRelativeSessionPath } from '../../dsh/layout.ts'
import { blocksDshStartup } from '../../dsh/startup-checks.ts'
import { isCompressed } from '../../dsh/stores/store.ts'
import { issueToMessage } from '../../model/issue.ts'
import { createErrorReason, createReason } from '../../model/reason.ts'
import type { Session } from '../../model/session.ts'
import type { HomeState } from '../../queries/home-state.ts'
import { relocateTrashedSessions } from '../move/trashed-sessions.ts'
import { checkDestination, createDefaultRecords } from '../transaction/destination.ts'
import { defineSessionOperation } from './define-operation.ts'
import { FamilyBatch } from './family-batch.ts'

/** Each `HomeState` is read for one request, and the result is the same for all of its sessions. */
const compressionByState = new WeakMap<HomeState, boolean>()

/** A home with no logs accepts either encoding, but not both. Compressed is DSH's default, so it wins. */
function requiresCompression({ compressed, trash, getEntries }: Snapshot, ids: string[]): boolean {
  if (compressed !== undefined) return compressed
  const members = ids.flatMap((id) => trash.get(id) ?? []).flatMap((root) => trash.getFamily(root))
  return members.flatMap((session) => getEntries(session)[0] ?? []).some(({ stat }) => isCompressed(stat))
}

/** Of several copies in the trash, the first is the newest. */
const getTrashedEntry = (id: string, { trash, getEntries }: Snapshot) => getEntries(trash.get(id))[0] as CatalogEntry

function prepareMove({ id, location, header }: CatalogEntry, homeState: HomeState, asItWas?: boolean) {
  const { home, snapshot, trashManifests } = homeState
  const { item } = trashManifests.lookUp(location)
  const records: SessionRecords = { ...(item?.records ?? createDefaultRecords(snapshot.registry, id, header)), id }
  // The header names the only directory in which DSH accepts the log, even if it was found in another.
  const relativePath = item && (asItWas || !header) ? item.from : getRelativeSessionPath(header ?? { id })
  const { archived, slot } = records
  const to = join(home.sessions, relativePath)
  return { records, move: { id, from: location, to, archived, slot, archivedAt: item?.archivedAt ?? null } }
}

function checkTrashed({ id }: Session, homeState: HomeState) {
  // In an unmounted mount point, the only copy of the log would be hidden once the volume is mounted.
  if (homeState.snapshot.unverifiedIds.length) return createReason('store-unmounted')
  const { error } = homeState.trashManifests.lookUp(getTrashedEntry(id, homeState.snapshot).location)
  return error ? createErrorReason(error) : undefined
}

export const untrashOperation = defineSessionOperation({
  action: 'untrash',
  requestSchema: z.object({ subagents: z.boolean().optional(), asItWas: z.boolean().optional() }),
  scope: 'family',
  blockedBy: [],
  confirmation: 'none',
  selectTree: (_id, _request, { trash }) => trash,
  isDone: ({ id, members }, _request, { snapshot }) => !members.length && Boolean(snapshot.live.get(id)?.store),
  checkSession(session, { ids, asItWas }, homeState) {
    const { snapshot } = homeState
    const [entry] = snapshot.getEntries(session)
    if (snapshot.live.get(session.id)?.store) return createReason('id-taken')
    if (!entry || asItWas) return undefined
    const compressed = compressionByState.getOrInsertComputed(homeState, () => requiresCompression(snapshot, ids))
    if (hasWrongEncoding(entry, compressed)) return createReason('wrong-encoding')
    const fatalIssue = entry.issues.find((issue) => blocksDshStartup(issue, entry.stat))
    return fatalIssue && createReason('would-break-dsh', { cause: issueToMessage(fatalIssue) })
  },
  async executeBatch(families, { asItWas }, transaction) {
    const batch = new FamilyBatch(families)
    await batch.dropUnverified(transaction)
    batch.dropWhere(({ members }) => members.map((member) => checkTrashed(member, transaction.homeState)).find(Boolean))
    const relinkedCwds = new Map(transaction.homeState.ledger.relinkedCwds)
    batch.dropRefused(await relocateTrashedSessions(batch.families, transaction))
    const homeState = transaction.stateReader.getCachedState(transaction.homeState.dshState)
    const { snapshot, ledger } = homeState
    const prepared = new Map(
      batch.families.map((family) => [
        family,
        family.members.map(({ id }) => prepareMove(getTrashedEntry(id, snapshot), homeState, asItWas)),
      ]),
    )
    batch.dropWhere((family) =>
      prepared
        .get(family)
        ?.map(({ move }) => checkDestination(homeState, move.to))
        .find(Boolean),
    )
    // Their positions in a project are derived from the order in which they left it.
    const ordered = batch.families
      .toSorted((a, b) => (a.root.trashedAt ?? 0) - (b.root.trashedAt ?? 0))
      .map((family) => prepared.get(family) ?? [])
    const moveFailures = await transaction.moveDirectories(
      'untrash',
      ordered.map((members) => members.map(({ move }) => move)),
      ordered.flat().map(({ records }) => records),
    )
    const relinked = ordered
      .flat()
      .flatMap(({ records: { id, slot } }) =>
        relinkedCwds.has(id) && !moveFailures.has(id)
          ? { id, slot, cwd: getTrashedEntry(id, snapshot).header?.cwd }
          : [],
      )
    // DSH keeps the feedback of a session in the trash, bound to its former `cwd`. The session is usable without it.
    if (relinked.length) await transaction.adapter.relocateRecords(relinked).catch(() => {})
    return { refusals: new Map([...batch.refusals, ...moveFailures]), pendingIds: ledger.pendingRestores }
  },
  createUndoRequest: ({ subagents }) => ({ action: 'trash', subagents }),
})
