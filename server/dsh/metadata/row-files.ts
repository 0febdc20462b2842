/**
 * Edits and restores cache records and feedback in DSH's files, with at most one write of each file. A row that DSH has
 * loaded must be changed through the bridge first.
 */
import { existsSync } from 'node:fs'
import pLimit from 'p-limit'
import { resetCacheRecord } from '../../bridge/cache-reset.ts'
import { createListingRecord, getListingVersion } from '../../bridge/listing-record.ts'
import { type CacheReset, type RelocatedSession, SINGLE_FILE_CACHE_VERSION } from '../../bridge/protocol.ts'
import { relocateRow } from '../../bridge/row-relocation.ts'
import { MAX_CONCURRENT_FLUSHES, writeJson } from '../../filesystem/durable-write.ts'
import { readText } from '../../filesystem/read.ts'
import { settleAll } from '../../filesystem/settle.ts'
import { asRecord, isObject, parseJsonObject } from '../../model/json.ts'
import type { SessionRecords } from '../adapters/adapter.ts'
import type { Home } from '../home.ts'
import { getCacheFilePath, getCachePaths, getFeedbackPath, readJson } from './storage-files.ts'

/** Returns the row that replaces `row`, or undefined to keep it. `row` is undefined if there is none. */
type RowEdit<Item> = (row: unknown, item: Item) => unknown

/** DSH takes no record from a file that is not JSON. A read error throws, since the file may hold a valid one. */
const readDocument = (path: string) => parseJsonObject(readText(path) ?? '')

async function editSessionsTable<Item extends { id: string }>(
  path: string,
  document: unknown,
  items: Item[],
  editRow: RowEdit<Item>,
): Promise<void> {
  const { tables } = asRecord(document)
  if (!isObject(tables) || !isObject(tables.sessions ?? {})) return
  // A map, because assigning to the id `__proto__` would set the prototype of an object.
  const rows = new Map(Object.entries(asRecord(tables.sessions)))
  const changedRows = items.flatMap((item) => {
    const row = editRow(rows.get(item.id), item)
    return row === undefined ? [] : [[item.id, row] as const]
  })
  if (!changedRows.length) return
  tables.sessions = Object.fromEntries([...rows, ...changedRows])
  await writeJson(path, document)
}

function writeConcurrently<Item>(items: Item[], writeItem: (item: Item) => Promise<void>): Promise<void> {
  const limit = pLimit(MAX_CONCURRENT_FLUSHES)
  return settleAll(items.map((item) => limit(writeItem, item)))
}

async function editCacheRecords<Item extends { id: string }>(home: Home, items: Item[], editRecord: RowEdit<Item>) {
  const { file, directory } = getCachePaths(home)
  await editSessionsTable(file, readDocument(file), items, editRecord)
  if (!existsSync(directory)) return
  await writeConcurrently(items, async (item) => {
    const path = getCacheFilePath(home, item.id)
    const document = readDocument(path)
    const record = editRecord(document?.record, item)
    if (record) await writeJson(path, { ...document, record })
  })
}

export const resetCacheFiles = (home: Home, resets: CacheReset[]) => editCacheRecords(home, resets, resetCacheRecord)

export async function relocateRowFiles(home: Home, sessions: RelocatedSession[]): Promise<void> {
  await editCacheRecords(home, sessions, (record, { cwd }) => relocateRow('session_projcache', record, cwd))
  const path = getFeedbackPath(home)
  await editSessionsTable(path, readDocument(path), sessions, (row, { cwd }) =>
    relocateRow('message_feedback', row, cwd),
  )
}

/** Requires that DSH does not have the single-file cache loaded. Existing records are newer, and are kept. */
export async function restoreCaches(home: Home, records: SessionRecords[]): Promise<void> {
  const { file, directory } = getCachePaths(home)
  const cachedRecords = records.filter(({ cacheRow, listing }) => cacheRow !== undefined || listing)
  // Every release reads this file in a home with no cache: the later ones convert it at startup.
  const needsNewFile = cachedRecords.some(({ listing }) => listing) && !existsSync(file) && !existsSync(directory)
  const document = needsNewFile
    ? { unit: { name: 'session_projcache', version: SINGLE_FILE_CACHE_VERSION }, global: null, tables: {} }
    : cachedRecords.length && readJson(file)
  await editSessionsTable(file, document, cachedRecords, (row, { id, cacheRow, listing }) => {
    const restoredRow = row === undefined ? cacheRow : undefined
    return (listing && createListingRecord(id, listing, row ?? restoredRow)) ?? restoredRow
  })
  await restoreCacheFiles(home, records)
}

/**
 * Writes each of `records` that has no file in the per-session cache. DSH reads these files only at startup, and
 * ignores those with an unsupported version.
 */
export async function restoreCacheFiles(home: Home, records: SessionRecords[]): Promise<void> {
  // Creating the directory would prevent DSH from importing the single-file cache into it.
  if (!existsSync(getCachePaths(home).directory)) return
  await writeConcurrently(records, async ({ id, cacheRow, cacheFile, listing }) => {
    const path = getCacheFilePath(home, id)
    // DSH imports the single-file cache only once, so a row that was in the trash at that time needs its own file.
    const predatesImport = cacheFile === undefined && cacheRow !== undefined
    const savedDocument = predatesImport ? { version: SINGLE_FILE_CACHE_VERSION, record: cacheRow } : cacheFile
    const restoredDocument = existsSync(path) ? undefined : savedDocument
    const record = listing && createListingRecord(id, listing, asRecord(restoredDocument ?? readJson(path)).record)
    const document = listing && record ? { version: getListingVersion(listing), record } : restoredDocument
    if (document) await writeJson(path, document)
  })
}
