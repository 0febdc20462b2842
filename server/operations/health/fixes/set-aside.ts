/** Moves a log that stops DSH, or is damaged, into the trash. */

import { rm } from 'node:fs/promises'
import { basename, dirname, join, relative, resolve } from 'node:path'
import { encodeSessionId, formatLogName, parseLogName } from '../../../dsh/layout.ts'
import { readHeader } from '../../../dsh/log/header.ts'
import { readSessionRecords } from '../../../dsh/metadata/session-records.ts'
import { moveSessionDirectory, removeIfEmpty } from '../../../dsh/session-directory.ts'
import { pathExists } from '../../../filesystem/paths.ts'
import { createReason } from '../../../model/reason.ts'
import { createTrashBatchPath } from '../../../state/trash-manifests.ts'
import { checkDestination } from '../../transaction/destination.ts'
import type { FixHandler } from './fix-handler.ts'

/** A single file gets a session directory in the trash, so that it can be previewed there. */
async function getTrashPathForFile(batchDirectory: string, path: string): Promise<string> {
  const compressed = path.endsWith('.zstd')
  const { header } = await readHeader(path, compressed)
  const name = parseLogName(basename(path))
    ? basename(path)
    : formatLogName({ version: header?.version ?? 0, compressed })
  return join(batchDirectory, encodeSessionId(header?.id ?? basename(path)), name)
}

/** DSH's records stay: they are harmless without a log, and correct for the other of two duplicates. */
export const setAsideFix: FixHandler = {
  async applyFix({ entry, file }, repair, transaction) {
    const { home, trashManifests } = transaction.homeState
    const batchDirectory = createTrashBatchPath(home)
    const mismatch = entry && (await transaction.verifyEntry(entry))
    if (mismatch) return mismatch
    const from = entry?.location ?? file
    const to = entry ? join(batchDirectory, encodeSessionId(entry.id)) : await getTrashPathForFile(batchDirectory, file)
    const records = entry && readSessionRecords(home, [entry.id]).get(entry.id)
    await repair.writeRecord(from, to)
    const items = records
      ? [{ folder: basename(to), from: relative(home.sessions, from), archivedAt: null, records }]
      : []
    await trashManifests.createManifest(batchDirectory, items, true)
    const [refusal] = await transaction
      .runWithHold(entry ? [[{ id: entry.id, directory: from }]] : [], async (refusals) => {
        if (!refusals.size) await moveSessionDirectory(from, to)
        return refusals.values()
      })
      .finally(() => trashManifests.pruneBatch(batchDirectory))
    await removeIfEmpty(dirname(from))
    await transaction.sessionCache.indexer.scanLocations([from])
    await transaction.sessionCache.recordOwnRemoval()
    return refusal
  },

  async undoFix({ file, backupPath }, { adapter, homeState }) {
    const { home, snapshot, trashManifests } = homeState
    const [batchName = '', directoryName = ''] = relative(home.trash, backupPath).split(/[/\\]/)
    const trashedDirectory = resolve(home.trash, batchName, directoryName)
    const { item } = trashManifests.lookUp(trashedDirectory)
    const refusal = item
      ? checkDestination(homeState, file)
      : pathExists(file) && createReason('path-taken', { path: file })
    if (refusal) return refusal
    await rm(file, { recursive: true, force: true })
    await moveSessionDirectory(backupPath, file)
    await removeIfEmpty(trashedDirectory)
    // DSH drops the slot of a session that has no log. This fails while the registry is invalid, which Health reports.
    if (item && !snapshot.live.get(item.records.id)?.store) await adapter.restoreRecords([item.records]).catch(() => {})
    await trashManifests.pruneBatch(resolve(home.trash, batchName))
    return undefined
  },
}
