/** Deletes sessions from a session-rdb store, keeping every event that another session links to. */
import { asRecord } from '../../../model/json.ts'
import type { SqliteConnection } from './connection.ts'
import { hasDomainRecords, readDomainRecords } from './rdb-metadata.ts'

const ID_LIST_SQL = '(SELECT value FROM json_each(?))'

const UNLINKED_EVENTS_SQL = `
  SELECT f_event_id AS id, f_parent_id AS parent FROM t_events
  WHERE f_event_id NOT IN (SELECT f_event_id FROM t_session_events)`

const RECOUNT_USAGE_SQL = `
  UPDATE t_event_usage SET f_subagent = EXISTS (
    SELECT 1 FROM t_session_events link JOIN t_sessions USING (f_session_id)
    WHERE link.f_event_id = t_event_usage.f_event_id AND f_origin = 'subagent')
  WHERE f_event_id IN ${ID_LIST_SQL}`

const DELETE_STORAGE_RECORDS_SQL = `
  DELETE FROM t_storage_records
  WHERE f_domain IN ('message_feedback', 'session_projcache') AND f_table = 'sessions' AND f_key IN ${ID_LIST_SQL}`

const UPDATE_WORKSPACE_RECORD_SQL = `
  UPDATE t_storage_records SET f_value = ? WHERE f_domain = 'workspace' AND f_table = ? AND f_key = ?`

/**
 * Returns the events in `eventIds` that no session links to, plus the unlinked descendants of any of `eventIds`. A
 * rewind leaves such descendants, and they also contain session text.
 */
function findOrphanEvents(db: SqliteConnection, eventIds: string[]): string[] {
  const unlinkedEvents = db.getRows<{ id: string; parent: string }>(UNLINKED_EVENTS_SQL)
  const childIdsByParent = new Map<string, string[]>()
  for (const { id, parent } of unlinkedEvents)
    childIdsByParent.set(parent, [...(childIdsByParent.get(parent) ?? []), id])
  const reachableIds = new Set(eventIds)
  for (const id of reachableIds) for (const child of childIdsByParent.get(id) ?? []) reachableIds.add(child)
  return unlinkedEvents.flatMap(({ id }) => (reachableIds.has(id) ? id : []))
}

function removeFromWorkspaces(db: SqliteConnection, ids: Set<unknown>): void {
  for (const { table, key, value } of readDomainRecords(db, 'workspace')) {
    const record = asRecord(value)
    const before = JSON.stringify(record)
    for (const name of table === '' ? ['archivedSessionIds', 'pinnedSessionIds'] : ['sessionIds']) {
      const listedIds = record[name]
      if (Array.isArray(listedIds)) record[name] = listedIds.filter((id) => !ids.has(id))
    }
    const after = JSON.stringify(record)
    if (after !== before) db.runStatement(UPDATE_WORKSPACE_RECORD_SQL, after, table, key)
  }
}

export function removeRdbSessions(db: SqliteConnection, ids: string[]): void {
  const idsJson = JSON.stringify(ids)
  const eventIds = db.getColumn<string>(
    `SELECT f_event_id FROM t_session_events WHERE f_session_id IN ${ID_LIST_SQL}`,
    idsJson,
  )
  db.runStatement(`DELETE FROM t_session_events WHERE f_session_id IN ${ID_LIST_SQL}`, idsJson)
  db.runStatement(`DELETE FROM t_sessions WHERE f_session_id IN ${ID_LIST_SQL}`, idsJson)
  db.runStatement(
    `DELETE FROM t_events WHERE f_event_id IN ${ID_LIST_SQL}`,
    JSON.stringify(findOrphanEvents(db, eventIds)),
  )

  // These tables were added to schema 3 without a version change.
  if (db.hasColumns('t_event_usage', 'f_event_id', 'f_subagent'))
    db.runStatement(RECOUNT_USAGE_SQL, JSON.stringify(eventIds))
  if (db.hasColumns('t_workspace_sessions', 'f_session_id'))
    db.runStatement(`DELETE FROM t_workspace_sessions WHERE f_session_id IN ${ID_LIST_SQL}`, idsJson)
  if (hasDomainRecords(db)) db.runStatement(DELETE_STORAGE_RECORDS_SQL, idsJson)
  removeFromWorkspaces(db, new Set(ids))
}
