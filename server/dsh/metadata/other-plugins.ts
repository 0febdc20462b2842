/** Read-only access to the metadata that other session plugins store in the home. */
import { join } from 'node:path'
import { asArray, asCount, asRecord, asString } from '../../model/json.ts'
import type { Home } from '../home.ts'
import { readJson } from './storage-files.ts'

export const getOtherPluginPaths = (home: Home) => ({
  ledger: join(home.root, 'dsh-session-archive', 'archive-ledger.json'),
  pending: join(home.storages, 'archive-manager-pending.json'),
})

/** Returns a lookup of dsh-web's archive times. dsh-web adds the prefix `session-` to an id that lacks it. */
export function readOtherPluginArchiveTimes(home: Home): (id: string) => number | undefined {
  const { version, entries } = asRecord(readJson(getOtherPluginPaths(home).ledger))
  const archiveTimes = new Map(
    Object.entries(asRecord(version === 1 && entries)).map(([id, entry]) => [id, asCount(asRecord(entry).archivedAt)]),
  )
  return (id) => archiveTimes.get(id) || archiveTimes.get(`session-${id}`) || undefined
}

/** Returns the ids of sessions that an archive manager deleted but could not remove from the archive list. */
export const readOtherPluginPendingIds = (home: Home) =>
  new Set(asArray(asRecord(readJson(getOtherPluginPaths(home).pending)).pending).flatMap((id) => asString(id) ?? []))
