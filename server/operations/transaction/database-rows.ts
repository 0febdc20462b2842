/** Deletes sessions from SQLite stores, and ensures that their text leaves the database file. The ledger is the journal. */

import { existsSync } from 'node:fs'
import { relative, resolve } from 'node:path'
import type { CatalogEntry } from '../../catalog/entry.ts'
import type { Refusals } from '../../dsh/adapters/adapter.ts'
import type { Home } from '../../dsh/home.ts'
import { deleteDatabaseSessions, parseDatabasePath } from '../../dsh/stores/sqlite/index.ts'
import { createError, hasMessageCode } from '../../model/error.ts'
import { createErrorReason } from '../../model/reason.ts'
import type { DshStatus } from '../../model/status.ts'
import type { Ledger } from '../../state/ledger.ts'

export async function deleteDatabaseRows(home: Home, ledger: Ledger, entries: CatalogEntry[]): Promise<Refusals> {
  const failures: Refusals = new Map()
  for (const [file, fileEntries] of Map.groupBy(entries, ({ location }) => parseDatabasePath(location) as string)) {
    const relativePath = relative(home.root, file)
    const previousIds = ledger.pendingCompactions.get(relativePath)
    const targets = fileEntries.map(({ id, stat }) => ({ id, fingerprint: stat.fingerprint }))
    // A non-null `epoch` makes the removal wait for a complete scan: after a crash the sessions may still be stored.
    for (const { id } of targets) ledger.pendingRemovals.set(id, { erase: true, epoch: '' })
    ledger.pendingCompactions.set(relativePath, [...(previousIds ?? []), ...targets.map(({ id }) => id)])
    const error = await ledger
      .save()
      .then(() => deleteDatabaseSessions(file, targets))
      .catch((error: unknown) => error)
    const textRemains = hasMessageCode(error, 'database.text-remains')
    for (const { id } of targets) {
      if (error) failures.set(id, createErrorReason(error))
      if (!error || textRemains) ledger.recordRemoval(id, true)
      else ledger.pendingRemovals.delete(id)
    }
    if (textRemains) continue
    if (error && previousIds) ledger.pendingCompactions.set(relativePath, previousIds)
    else ledger.pendingCompactions.delete(relativePath)
  }
  return failures
}

/** Retries the ledger's pending compactions. Returns the sessions whose text still remains. */
export async function compactDatabases(home: Home, ledger: Ledger, dshStatus: DshStatus): Promise<Refusals> {
  const failures: Refusals = new Map()
  for (const [relativePath, ids] of ledger.pendingCompactions) {
    const file = resolve(home.root, relativePath)
    try {
      if (dshStatus !== 'stopped') throw createError('database.compaction-deferred', { path: file })
      if (existsSync(file)) await deleteDatabaseSessions(file, [])
      ledger.pendingCompactions.delete(relativePath)
    } catch (error) {
      for (const id of ids) failures.set(id, createErrorReason(error))
    }
  }
  await ledger.trySave()
  return failures
}
