/** Permanently deletes sessions from a database. No DSH process may have it open: these stores have no write lease. */
import { createError, describeError, hasMessageCode } from '../../../model/error.ts'
import { createMessage } from '../../../model/messages/message.ts'
import { isBusyError, SqliteConnection } from './connection.ts'
import { detectDialect, UnsupportedStoreError } from './detect-dialect.ts'

interface DeleteTarget {
  id: string
  /** The session's fingerprint when the deletion was planned. */
  fingerprint: string
}

function getRemovalStrategy(db: SqliteConnection) {
  const dialect = detectDialect(db)
  if (!dialect.removal) throw new UnsupportedStoreError(createMessage('database.shared-history'))
  if (db.getValue(`SELECT 1 FROM sqlite_schema WHERE type = 'trigger'`))
    throw new UnsupportedStoreError(createMessage('database.has-triggers'))
  return { dialect, ...dialect.removal }
}

function removeRows(db: SqliteConnection, sessions: DeleteTarget[]): void {
  // SQLite ignores `foreign_keys` inside a transaction, so the dialect is detected before it and again inside it.
  const initialStrategy = getRemovalStrategy(db)
  db.runPragma(`foreign_keys = ${initialStrategy.foreignKeys}`)
  db.runPragma('secure_delete = true')
  db.runPragma('synchronous = full')
  db.runTransaction('immediate', () => {
    const { dialect, removeSessions } = getRemovalStrategy(db)
    if (dialect !== initialStrategy.dialect) throw new UnsupportedStoreError(createMessage('database.schema-changed'))
    const changedSession = sessions.find(
      ({ id, fingerprint }) => (dialect.getRevision(db, id)?.fingerprint ?? fingerprint) !== fingerprint,
    )
    if (changedSession) throw createError('database.session-changed', { id: changedSession.id })
    removeSessions(
      db,
      sessions.map(({ id }) => id),
    )
  })
}

/** `secure_delete` zeroes only what this connection frees. `VACUUM` removes the copies that DSH left in free space. */
function vacuumDatabase(db: SqliteConnection): void {
  db.runStatement('VACUUM')
  if (db.runPragma('wal_checkpoint(truncate)') !== 0) throw createError('database.checkpoint-blocked')
}

function toUserError(file: string, error: unknown): unknown {
  if (hasMessageCode(error, 'database.session-changed')) return error
  if (isBusyError(error)) return createError('database.locked', { path: file })
  const code = error instanceof UnsupportedStoreError ? 'database.delete-unsupported' : 'database.delete-failed'
  return createError(code, { path: file, cause: describeError(error) })
}

/** Deletes `sessions` atomically. Throws a `CodedError`: any code but `database.text-remains` means no change. */
export async function deleteDatabaseSessions(file: string, sessions: DeleteTarget[]): Promise<void> {
  let db: SqliteConnection | undefined
  let isCommitted = false
  try {
    db = new SqliteConnection(file, 'write')
    removeRows(db, sessions)
    isCommitted = true
    vacuumDatabase(db)
  } catch (error) {
    if (!isCommitted) throw toUserError(file, error)
    throw createError('database.text-remains', { path: file, cause: describeError(error) })
  } finally {
    db?.close()
  }
}
