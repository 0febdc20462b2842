/** A connection to a DSH database, with a prepared statement cache. */
import Sqlite from 'better-sqlite3'

/** Short, because DSH's transactions take milliseconds and the wait blocks this thread. */
const BUSY_TIMEOUT_MS = 1000

export const isBusyError = (error: unknown) =>
  error instanceof Sqlite.SqliteError && error.code.startsWith('SQLITE_BUSY')

export class SqliteConnection {
  readonly #db: Sqlite.Database
  readonly #statements = new Map<string, Sqlite.Statement>()

  constructor(file: string, access: 'read' | 'write') {
    this.#db = new Sqlite(file, { readonly: access === 'read', fileMustExist: true, timeout: BUSY_TIMEOUT_MS })
  }

  getRow<Row>(sql: string, ...values: unknown[]): Row | undefined {
    return this.#prepareStatement(sql).get(...values) as Row | undefined
  }

  getRows<Row>(sql: string, ...values: unknown[]): Row[] {
    return this.#prepareStatement(sql).all(...values) as Row[]
  }

  iterateRows<Row>(sql: string, ...values: unknown[]): Iterable<Row> {
    return this.#prepareStatement(sql).iterate(...values) as Iterable<Row>
  }

  /** Returns the first column of every row. */
  getColumn<Value>(sql: string, ...values: unknown[]): Value[] {
    return this.#prepareStatement(sql)
      .pluck()
      .all(...values) as Value[]
  }

  getValue<Value>(sql: string, ...values: unknown[]): Value | undefined {
    return this.getColumn<Value>(sql, ...values)[0]
  }

  runStatement(sql: string, ...values: unknown[]): void {
    this.#prepareStatement(sql).run(...values)
  }

  runPragma(source: string): unknown {
    return this.#db.pragma(source, { simple: true })
  }

  /** Returns the `columns` that `table` lacks: all of them if `table` does not exist. */
  findMissingColumns(table: string, columns: string[]): string[] {
    const existingColumns = this.getColumn<string>('SELECT name FROM pragma_table_info(?)', table)
    return columns.filter((column) => !existingColumns.includes(column))
  }

  hasColumns(table: string, ...columns: [string, ...string[]]): boolean {
    return this.findMissingColumns(table, columns).length === 0
  }

  runTransaction<T>(mode: 'deferred' | 'immediate', callback: () => T): T {
    return this.#db.transaction(callback)[mode]()
  }

  close(): void {
    this.#db.close()
  }

  #prepareStatement(sql: string): Sqlite.Statement {
    const statement = this.#statements.get(sql) ?? this.#db.prepare(sql)
    this.#statements.set(sql, statement)
    return statement
  }
}
