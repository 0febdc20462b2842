/** Removes DSH's records of sessions that have no log. */
import { dirname, join } from 'node:path'
import { readSessionRecords } from '../../../dsh/metadata/session-records.ts'
import { readSessionsTable } from '../../../dsh/metadata/storage-files.ts'
import { writeFileAtomically, writeJson } from '../../../filesystem/durable-write.ts'
import { readText } from '../../../filesystem/read.ts'
import { ROWS_BACKUP_FILE } from '../../../state/repairs.ts'
import { sessionRecordsSchema } from '../../../state/session-records.ts'
import type { FixHandler } from './fix-handler.ts'

/** Copies of the registry. While it still equals the second, the undo restores the first byte for byte. */
const REGISTRY_BEFORE_FILE = 'workspace.json'
const REGISTRY_AFTER_FILE = 'workspace.cleared.json'

export const clearRecordsFix: FixHandler = {
  async applyFix({ details: ids }, repair, { adapter, homeState: { home, ledger } }) {
    const backupPath = join(repair.directory, ROWS_BACKUP_FILE)
    const copyRegistry = (name: string) =>
      writeFileAtomically(join(repair.directory, name), readText(home.registry) ?? '')
    await repair.writeRecord(home.registry, backupPath)
    await copyRegistry(REGISTRY_BEFORE_FILE)
    await writeJson(backupPath, { tables: { sessions: Object.fromEntries(readSessionRecords(home, ids)) } })
    for (const deferredId of await adapter.removeRecords(ids, { permanent: false }))
      ledger.pendingRemovals.set(deferredId, { erase: false, epoch: null })
    await ledger.save()
    await copyRegistry(REGISTRY_AFTER_FILE)
    return undefined
  },

  async undoFix({ file, backupPath }, { adapter, homeState: { ledger, snapshot, dshState } }) {
    const readCopy = (name: string) => readText(join(dirname(backupPath), name))
    const registryBefore = readCopy(REGISTRY_BEFORE_FILE)
    const isUnchanged = readText(file) === readCopy(REGISTRY_AFTER_FILE)
    const rows = Object.values(readSessionsTable(backupPath))
    // A session that has come back since has current records.
    const records = rows.map((row) => sessionRecordsSchema.parse(row)).filter(({ id }) => !snapshot.live.get(id)?.store)
    for (const { id } of records) ledger.pendingRemovals.delete(id)
    await ledger.save()
    const [refusal] = (await adapter.restoreRecords(records)).values()
    if (registryBefore && isUnchanged && dshState.status === 'stopped' && !refusal)
      await writeFileAtomically(file, registryBefore)
    return refusal
  },
}
