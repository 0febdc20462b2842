/** `reserve`: disk space that a delete releases for its journal, so that it works on a full disk. */
import { randomBytes } from 'node:crypto'
import { rmSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Home } from '../dsh/home.ts'

const RESERVE_BYTES = 1024 * 1024
const getReservePath = (home: Home) => join(home.attic, 'reserve')

export function allocateReserve(home: Home): void {
  try {
    if (statSync(getReservePath(home), { throwIfNoEntry: false })?.size === RESERVE_BYTES) return
    // Random, since a file system that compresses would allocate no space for zeros.
    writeFileSync(getReservePath(home), randomBytes(RESERVE_BYTES), { mode: 0o600 })
  } catch {
    // On a nearly full disk the reserve is as large as fits. The next start or delete tries again.
  }
}

export function releaseReserve(home: Home): void {
  try {
    rmSync(getReservePath(home))
  } catch {
    // The reserve matters only on a full disk, where the journal's write then reports the error.
  }
}
