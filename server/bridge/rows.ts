/** Deletes, resets, relocates and restores a session's rows in DSH's projection cache and feedback store. */
import { resetCacheRecord } from './cache-reset.ts'
import { createListingRecord, getListingVersion } from './listing-record.ts'
import {
  type BridgeSessionRecords,
  type CacheReset,
  type RelocatedSession,
  SINGLE_FILE_CACHE_VERSION,
} from './protocol.ts'
import { relocateRow } from './row-relocation.ts'
import type { Context, Table } from './services.ts'

const SESSIONS_TABLE = 'sessions'
/** The `per-record` layout throws on any other key. */
const PER_RECORD_KEY = /^[\w-]+$/

const getSessionsTable = (ctx: Context, domain: string) =>
  ctx.get('storageDomain')?.get(domain)?.table<unknown>(SESSIONS_TABLE)

/**
 * An undefined `value` deletes the row. A single-file store is written once, whereas DSH would write it once per row.
 */
async function writeRows(table: Table, rows: [id: string, value: unknown][]): Promise<void> {
  const { records, host } = table
  const storedRows = host?.unit?.state?.tables?.get(SESSIONS_TABLE)
  if (rows.length < 2 || !records || !storedRows || !host?.enqueue || !host.unit?.publish) {
    for (const [id, value] of rows) await (value === undefined ? table.delete(id) : table.put(id, value))
    return
  }
  const applyRows = (map: Map<string, unknown>, values: typeof rows) => {
    for (const [id, value] of values) value === undefined ? map.delete(id) : map.set(id, value)
  }
  await host.enqueue(async () => {
    const previousRows: typeof rows = rows.map(([id]) => [id, storedRows.get(id)])
    applyRows(storedRows, rows)
    try {
      await host.unit?.publish?.()
    } catch (error) {
      applyRows(storedRows, previousRows)
      throw error
    }
    applyRows(records, rows)
  })
}

/** Unloading a session enqueues a final write of its row. */
const drainWriteQueue = (table: Table) => table.host?.enqueue?.(async () => {})

/** `editRow` returns undefined to keep a row. */
async function editRows<Item extends { id: string }>(
  table: Table | undefined,
  items: Item[],
  editRow: (row: unknown, item: Item) => unknown,
): Promise<void> {
  if (!table) return
  await drainWriteQueue(table)
  const rows = items.flatMap((item): [string, unknown][] => {
    const row = editRow(table.get(item.id), item)
    return row ? [[item.id, row]] : []
  })
  await writeRows(table, rows)
}

export const resetRows = (ctx: Context, resets: CacheReset[]) =>
  editRows(getSessionsTable(ctx, 'session_projcache'), resets, resetCacheRecord)

export async function relocateRows(ctx: Context, sessions: RelocatedSession[]): Promise<void> {
  for (const domain of ['session_projcache', 'message_feedback'] as const)
    await editRows(getSessionsTable(ctx, domain), sessions, (row, { cwd }) => relocateRow(domain, row, cwd))
}

export async function deleteRows(ctx: Context, ids: string[], permanent: boolean): Promise<void> {
  for (const domain of permanent ? ['session_projcache', 'message_feedback'] : ['session_projcache']) {
    const table = getSessionsTable(ctx, domain)
    if (!table) continue
    await drainWriteQueue(table)
    const presentIds = ids.filter((id) => table.get(id) !== undefined)
    await writeRows(
      table,
      presentIds.map((id) => [id, undefined]),
    )
  }
}

/**
 * Restores the `records` whose version this DSH accepts, because any other could prevent it from starting. An existing
 * row is newer, and is kept.
 */
export async function restoreRows(ctx: Context, records: BridgeSessionRecords[]): Promise<void> {
  const table = getSessionsTable(ctx, 'session_projcache')
  const descriptor = table?.host?.unit?.descriptor
  if (!descriptor) return
  const acceptedVersions = [descriptor.version, ...(descriptor.compatibleVersions ?? [])]
  await editRows(table, records, (row, { id, cacheRow, cacheFile, listing }) => {
    if (descriptor.layout === 'per-record' && !PER_RECORD_KEY.test(id)) return undefined
    const savedEntries = row ? [] : [Object(cacheFile), { version: SINGLE_FILE_CACHE_VERSION, record: cacheRow }]
    const restoredRow = savedEntries.find(
      ({ version, record }) => acceptedVersions.includes(version) && record?.identity && record.rows,
    )?.record
    // A listing record is also valid in every version before its own.
    const acceptsListing = listing && acceptedVersions.some((version) => version <= getListingVersion(listing))
    return (acceptsListing && createListingRecord(id, listing, row ?? restoredRow)) || restoredRow
  })
}
