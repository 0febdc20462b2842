/** Detects a database's dialect. Rejects a database that does not exactly match a supported schema. */

import { CodedError } from '../../../model/error.ts'
import { type CodedMessage, createMessage } from '../../../model/messages/message.ts'
import type { SqliteConnection } from './connection.ts'
import type { Dialect } from './dialect.ts'
import { officialDialect } from './official.ts'
import { rdbDialects } from './rdb.ts'
import { segmentsDialect } from './segments.ts'

const PERSISTENCE_APPLICATION_ID = 0x44534850
const SEGMENTS_APPLICATION_ID = 0x44535043

const DIALECTS = new Map([
  [`${PERSISTENCE_APPLICATION_ID}:17`, officialDialect],
  [`${PERSISTENCE_APPLICATION_ID}:1`, rdbDialects[1]],
  [`${PERSISTENCE_APPLICATION_ID}:2`, rdbDialects[2]],
  [`${PERSISTENCE_APPLICATION_ID}:3`, rdbDialects[3]],
  [`${SEGMENTS_APPLICATION_ID}:1`, segmentsDialect],
])

/** The table and column of session ids in unsupported schemas. In some schemas, one of these is an integer column. */
const ID_COLUMNS = [
  ['t_sessions', 'f_session_id'],
  ['traces', 'trace_uuid'],
  ['sessions', 'session_id'],
  ['sessions', 'session_key'],
  ['sessions', 'id'],
] as const

export class UnsupportedStoreError extends CodedError {
  /** The ids of the sessions in the database, as far as they can be inferred. */
  readonly ownedIds: string[]

  constructor(failure: CodedMessage, ownedIds: string[] = []) {
    super(failure)
    this.ownedIds = ownedIds
  }
}

function inferSessionIds(db: SqliteConnection): string[] {
  const [table, column] = ID_COLUMNS.find(([table, column]) => db.hasColumns(table, column)) ?? []
  return table ? db.getColumn(`SELECT ${column} FROM ${table} WHERE typeof(${column}) = 'text' ORDER BY 1`) : []
}

export function detectDialect(db: SqliteConnection): Dialect {
  const [applicationId, version] = [db.runPragma('application_id'), db.runPragma('user_version')]
  if (applicationId !== PERSISTENCE_APPLICATION_ID && applicationId !== SEGMENTS_APPLICATION_ID)
    throw new UnsupportedStoreError(createMessage('database.foreign-application'))
  const dialect = DIALECTS.get(`${applicationId}:${version}`)
  const schema = createMessage(
    applicationId === SEGMENTS_APPLICATION_ID ? 'database.segment-schema' : 'database.schema',
    {
      version: Number(version),
    },
  )
  if (!dialect)
    throw new UnsupportedStoreError(createMessage('database.unsupported-schema', { schema }), inferSessionIds(db))
  for (const [table, columns] of Object.entries(dialect.columns)) {
    const [missingColumn] = db.findMissingColumns(table, columns)
    if (missingColumn)
      throw new UnsupportedStoreError(
        createMessage('database.missing-column', { schema, column: `${table}.${missingColumn}` }),
        inferSessionIds(db),
      )
  }
  return dialect
}
