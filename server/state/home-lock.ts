/** `lock` and `owner.json`: one process owns a home at a time, and publishes its port for the others. */

import { chmodSync, mkdirSync, rmSync, truncateSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import Sqlite from 'better-sqlite3'
import type { Home } from '../dsh/home.ts'
import { readJson } from '../dsh/metadata/storage-files.ts'
import { createError, getErrorCode, isDiskFull } from '../model/error.ts'
import { asCount, asRecord } from '../model/json.ts'
import { readToken } from './token.ts'

const getOwnerPath = (home: Home) => join(home.attic, 'owner.json')

export interface HomeLock {
  publishPort(port: number): void
  /** Other processes then wait for the lock, rather than connect to a server that is stopping. */
  unpublishPort(): void
  release(): void
}

/**
 * Undefined if another process holds the lock. SQLite uses the operating system's file lock on every platform,
 * which ends with its process and so is never stale.
 */
function lockFile(path: string): Sqlite.Database | undefined {
  const database = new Sqlite(path, { timeout: 0 })
  try {
    return database.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE')
  } catch (error) {
    database.close()
    if (getErrorCode(error) === 'SQLITE_BUSY') return undefined
    if (getErrorCode(error) !== 'SQLITE_NOTADB') throw error
  }
  // The file should be empty. No process can hold a lock on one that is not a database.
  truncateSync(path)
  return lockFile(path)
}

function createUnwritableError(home: Home, error: unknown) {
  const code = isDiskFull(error) ? 'startup.disk-full' : 'startup.home-unwritable'
  return createError(code, { path: home.attic, errorCode: getErrorCode(error) })
}

/** Undefined if another process holds the lock. */
export function acquireHomeLock(home: Home): HomeLock | undefined {
  let database: Sqlite.Database | undefined
  const unpublishPort = () => rmSync(getOwnerPath(home), { force: true })
  try {
    mkdirSync(home.attic, { recursive: true, mode: 0o700 })
    chmodSync(home.attic, 0o700)
    database = lockFile(join(home.attic, 'lock'))
    if (!database) return undefined
    unpublishPort()
  } catch (error) {
    throw createUnwritableError(home, error)
  }
  return {
    publishPort(port) {
      try {
        writeFileSync(getOwnerPath(home), JSON.stringify({ pid: process.pid, port }), { mode: 0o600 })
      } catch {
        // The server must start on a full disk. Only a second process needs the file.
      }
    },
    unpublishPort,
    release() {
      unpublishPort()
      database.close()
    },
  }
}

/** The server of the process that holds the lock. Undefined while it starts, and if it is a command with no server. */
export function readOwnerAddress(home: Home): { origin: string; token: string } | undefined {
  const port = asCount(asRecord(readJson(getOwnerPath(home))).port)
  const token = readToken(home)
  return port && token ? { origin: `http://127.0.0.1:${port}`, token } : undefined
}
