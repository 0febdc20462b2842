/** The last step of a delete: removes a session's text from staged imports, kept originals, repair backups and damaged files. */

import { rm } from 'node:fs/promises'
import { join, relative } from 'node:path'
import type { Refusals } from '../../dsh/adapters/adapter.ts'
import { deleteStorageRows, findIdsInFileText, readSessionsTable } from '../../dsh/metadata/storage-files.ts'
import { describeError } from '../../model/error.ts'
import { asRecord } from '../../model/json.ts'
import { createMessage } from '../../model/messages/message.ts'
import { createReason } from '../../model/reason.ts'
import type { Session } from '../../model/session.ts'
import {
  findDamagedCopies,
  isRemovedByDelete,
  listDamagedStateFiles,
  listRepairBackups,
} from '../../queries/damaged-copies.ts'
import type { HomeState } from '../../queries/home-state.ts'
import { ROWS_BACKUP_FILE } from '../../state/repairs.ts'
import type { Transaction } from '../transaction/transaction.ts'

/** The keys of rows that belong to one of `sessions` by their creation time, since damage may have changed a key. */
function findKeysByIdentity(path: string, sessions: Session[]): string[] {
  if (!sessions.length) return []
  const creationTimes = new Set<unknown>(sessions.map(({ createdAt }) => createdAt))
  const rows = Object.entries(readSessionsTable(path))
  return rows.flatMap(([key, row]) => (creationTimes.has(asRecord(asRecord(row).identity).createdAt) ? key : []))
}

/** Removes the text of every deleted session, including `justDeleted`, from originals, backups and damaged state files. */
export async function scrubBackups(
  { home, repairs, originals, ledger, snapshot, notices }: HomeState,
  justDeleted: Session[] = [],
): Promise<void> {
  const isDeleted = (id: string) => !snapshot.live.get(id) && !snapshot.trash.get(id)
  // While a store cannot be read, a removed session that is not listed may be in the trash.
  const isStoreUnreadable = notices.some(({ code }) => code === 'store-unreadable')
  const removedIds = isStoreUnreadable ? new Set(justDeleted.map(({ id }) => id)) : ledger.removedAt
  for (const key of originals.listKeys())
    if (removedIds.has(key.id) && isDeleted(key.id)) await originals.removeOriginal(key)
  const backupPaths = repairs.listDirectories().map((directory) => join(directory, ROWS_BACKUP_FILE))
  const damagedPaths = listDamagedStateFiles(home)
  if (!backupPaths.length && !damagedPaths.length) return
  const deletedIds = [...ledger.removedAt.keys()].filter(isDeleted)
  const cachePaths = listRepairBackups(repairs).flatMap(({ path, kind }) => (kind === 'cache-backup' ? path : []))
  for (const path of backupPaths) {
    const remainingIds = await deleteStorageRows(path, [
      ...deletedIds,
      ...findKeysByIdentity(path, justDeleted).filter(isDeleted),
    ])
    // DSH rebuilds a cache. Other damaged backups hold data that exists nowhere else, so only a confirmed plan removes them.
    if (remainingIds.length && cachePaths.includes(path)) await rm(path)
  }
  for (const path of damagedPaths) if (findIdsInFileText(path, deletedIds).length) await rm(path)
}

/** Returns those of `deleted` whose text may remain, with the files or the error. */
export async function removeResidualText(
  deleted: Session[],
  { actor, stateReader, withdrawStagedPlans }: Transaction,
): Promise<Refusals> {
  try {
    await withdrawStagedPlans(deleted.map(({ id }) => id))
    const homeState = stateReader.getCachedState()
    // A policy's phrase does not cover the backups of Health fixes.
    const removable = actor === 'policy' ? [] : findDamagedCopies(homeState, deleted).filter(isRemovedByDelete)
    for (const { path } of removable) await rm(path)
    await scrubBackups(homeState, deleted)

    const copies = findDamagedCopies(homeState, deleted)
    const warnings: Refusals = new Map()
    for (const { id } of deleted) {
      // A file of DSH's that contains the id counts as pending cleanup already.
      const paths = copies
        .filter(
          ({ kind, mentionedIds, possibleIds }) => possibleIds.has(id) && !(kind === 'dsh' && mentionedIds.has(id)),
        )
        .map(({ path }) => relative(homeState.home.root, path))
      if (paths.length)
        warnings.set(id, createReason('text-may-remain', { cause: createMessage('verbatim.paths', { paths }) }))
    }
    return warnings
  } catch (error) {
    return new Map(deleted.map(({ id }) => [id, createReason('text-may-remain', { cause: describeError(error) })]))
  }
}
