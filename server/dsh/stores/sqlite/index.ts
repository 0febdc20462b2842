/** DSH's opt-in SQLite stores. `docs/sqlite-stores.md` lists which support reading and which support deletion. */
export { findDatabases, type SessionDatabase } from './databases.ts'
export { deleteDatabaseSessions } from './delete.ts'
export { parseDatabasePath } from './location.ts'
export type { DatabaseMetadata } from './rdb-metadata.ts'
export { openSqliteStore, type SqliteStore } from './sqlite-store.ts'
