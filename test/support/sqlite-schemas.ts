/** The schema of each kind of database that DSH or its plugins write. */
const PERSISTENCE_APPLICATION_ID = 0x44534850
const SEGMENTS_APPLICATION_ID = 0x44535043

const buildHeaderColumns = (prefix: string) => `
  ${prefix}version INTEGER NOT NULL, ${prefix}created_at INTEGER NOT NULL, ${prefix}cwd TEXT, ${prefix}parent_session TEXT,
  ${prefix}seed_length INTEGER, ${prefix}origin TEXT, ${prefix}delegation_depth INTEGER,
  ${prefix}incarnation TEXT NOT NULL, ${prefix}revision INTEGER NOT NULL`

const buildIdentityTable = (table: string, prefix: string) => `
  CREATE TABLE ${table} (${prefix}singleton INTEGER PRIMARY KEY CHECK (${prefix}singleton = 1), ${prefix}store_id TEXT NOT NULL) STRICT;
  INSERT INTO ${table} VALUES (1, lower(hex(randomblob(16))));`

const OFFICIAL_SCHEMA = `
  PRAGMA application_id = ${PERSISTENCE_APPLICATION_ID}; PRAGMA user_version = 17; ${buildIdentityTable('persistence_state', '')}
  CREATE TABLE sessions (id TEXT PRIMARY KEY, ${buildHeaderColumns('')}, agent_preset TEXT) STRICT;
  CREATE TABLE events (
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE, seq INTEGER NOT NULL, type TEXT NOT NULL,
    time INTEGER NOT NULL, data ANY NOT NULL, source_event_seqs ANY, surface_op TEXT, ignorable INTEGER,
    PRIMARY KEY (session_id, seq)) STRICT;`

const ROW_ID = 'f_id INTEGER PRIMARY KEY AUTOINCREMENT'
const SESSION_FOREIGN_KEY = 'f_session_id TEXT NOT NULL REFERENCES t_sessions (f_session_id) ON DELETE CASCADE'
const EVENT_FOREIGN_KEY = 'f_event_id TEXT NOT NULL REFERENCES t_events (f_event_id) ON DELETE CASCADE'
const buildTextColumns = (...names: string[]) => names.map((name) => `${name} TEXT NOT NULL DEFAULT ''`).join()

function buildRdbSchema(version: number, { sessions = '', events = '', links = '', extraTables = '' }) {
  const strict = version === 1 ? 'STRICT' : ''
  return `
    PRAGMA application_id = ${PERSISTENCE_APPLICATION_ID}; PRAGMA user_version = ${version}; ${buildIdentityTable('t_persistence_state', 'f_')}
    CREATE TABLE t_sessions (${ROW_ID}, f_session_id TEXT NOT NULL UNIQUE, ${buildTextColumns('f_head_event_id')},
      f_head_sequence INTEGER NOT NULL DEFAULT -1, ${buildHeaderColumns('f_')} ${sessions}) ${strict};
    CREATE TABLE t_events (${ROW_ID}, f_event_id TEXT NOT NULL UNIQUE, f_data TEXT NOT NULL,
      f_created_at INTEGER NOT NULL DEFAULT 0,
      ${buildTextColumns('f_parent_id', 'f_kind', 'f_role', 'f_name', 'f_action_id', 'f_encoding')} ${events}) ${strict};
    CREATE TABLE t_session_events (${ROW_ID}, ${SESSION_FOREIGN_KEY}, ${EVENT_FOREIGN_KEY}, f_sequence INTEGER NOT NULL ${links},
      UNIQUE (f_session_id, f_sequence)) ${strict};
    ${version > 1 ? 'CREATE INDEX links_by_event ON t_session_events (f_event_id);' : ''} ${extraTables}`
}

const METADATA_TABLES = `
  CREATE TABLE t_session_projcache_row (${ROW_ID}, ${SESSION_FOREIGN_KEY}, f_key TEXT, f_ver INTEGER, f_seq INTEGER, f_val TEXT);
  CREATE TABLE t_event_usage (${EVENT_FOREIGN_KEY} PRIMARY KEY, f_subagent INTEGER);
  CREATE TABLE t_workspaces (f_workspace_id TEXT PRIMARY KEY, f_path TEXT, f_title TEXT, f_created_at TEXT,
    f_updated_at TEXT, f_position INTEGER);
  CREATE TABLE t_workspace_sessions (${ROW_ID}, f_workspace_id TEXT REFERENCES t_workspaces ON DELETE CASCADE,
    f_session_id TEXT, f_position INTEGER);
  CREATE TABLE t_workspace_state (f_singleton INTEGER PRIMARY KEY, f_initialized INTEGER);
  CREATE TABLE t_schedule_tasks (f_id TEXT PRIMARY KEY, f_session_id TEXT, f_status TEXT);
  CREATE TABLE t_storage_records (f_domain TEXT, f_table TEXT, f_key TEXT, f_value TEXT, UNIQUE (f_domain, f_table, f_key));`

const SEGMENTS_SCHEMA = `
  PRAGMA application_id = ${SEGMENTS_APPLICATION_ID}; PRAGMA user_version = 1;
  CREATE TABLE segments (segment_uuid TEXT PRIMARY KEY, parent_segment_uuid TEXT REFERENCES segments,
    parent_end_seq INTEGER, base_seq INTEGER NOT NULL) STRICT;
  CREATE TABLE traces (trace_uuid TEXT PRIMARY KEY, header TEXT NOT NULL,
    tail_segment_uuid TEXT NOT NULL UNIQUE REFERENCES segments, inherited_count INTEGER NOT NULL) STRICT;
  CREATE TABLE frames (segment_uuid TEXT NOT NULL REFERENCES segments, start_seq INTEGER NOT NULL,
    end_seq INTEGER NOT NULL, codec INTEGER NOT NULL, payload BLOB NOT NULL, PRIMARY KEY (segment_uuid, start_seq)) STRICT;`

export const SCHEMAS = {
  official: OFFICIAL_SCHEMA,
  rdb1: buildRdbSchema(1, { events: ', f_original_seq INTEGER NOT NULL, f_source_event_seqs TEXT, f_surface_op TEXT' }),
  rdb2: buildRdbSchema(2, {
    events: `, ${buildTextColumns('f_type')}`,
    links: ', f_original_seq INTEGER NOT NULL, f_surface_op TEXT',
  }),
  rdb3: buildRdbSchema(3, {
    sessions: ', f_title TEXT, f_archived_at INTEGER, f_pinned_seq INTEGER',
    events: `, ${buildTextColumns('f_type')}`,
    links: ', f_surface_op TEXT',
    extraTables: METADATA_TABLES,
  }),
  segments: SEGMENTS_SCHEMA,
}
