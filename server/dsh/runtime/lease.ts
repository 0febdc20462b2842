/**
 * Acquires DSH's write lease: from 0.1.3, an `flock` on the `session.lock` of a loaded session. This protects sessions
 * in a DSH process that detection misses. A lease is released when this process exits.
 */
import { spawn } from 'node:child_process'
import { closeSync, constants, lstatSync, openSync, writeFileSync } from 'node:fs'
import { availableParallelism } from 'node:os'
import { join } from 'node:path'
import { copyOwner } from '../../filesystem/durable-write.ts'
import { ignoreNotFound, readText } from '../../filesystem/read.ts'
import { getErrorCode } from '../../model/error.ts'
import { createErrorReason, createReason, type Reason } from '../../model/reason.ts'
import type { Hold, HoldOptions, HoldTarget, Refusals } from '../adapters/adapter.ts'
import { createRefusals, propagateRefusals } from '../adapters/holds.ts'
import { LOCK_FILE } from '../layout.ts'

/** On Windows the lease is a named semaphore, for which Node has no API. */
export const CAN_ACQUIRE_LEASES = process.platform !== 'win32'

interface LockFile {
  id: string
  path: string
  dev: bigint
  ino: bigint
}

interface LockResult {
  busyLocks: LockFile[]
  release(): Promise<unknown>
}

/** Returns the files with an `FLOCK` entry in `/proc/locks`, as `major:minor:inode` in decimal. */
export function parseProcLocks(text: string): Set<string> {
  const rows = text.matchAll(/^\d+: FLOCK +\S+ +\S+ +\S+ +([\da-f]+):([\da-f]+):(\d+) /gm)
  const parseHex = (hex = '') => Number.parseInt(hex, 16)
  return new Set([...rows].map(([, major, minor, inode]) => `${parseHex(major)}:${parseHex(minor)}:${inode}`))
}

const getProcLocksKey = ({ dev, ino }: LockFile) =>
  `${(dev >> 8n) & 0xfffn}:${(dev & 0xffn) | ((dev >> 12n) & ~0xffn)}:${ino}`

/** Above the exit codes that `flock` uses for its own errors. */
const FIRST_BUSY_EXIT_CODE = 130
/** Below `min`, starting another chain costs more than it saves. `max` keeps the exit codes below 256. */
const CHAIN_LENGTH = { min: 48, max: 120 }

/**
 * Node has no `flock` API, and one process per file would be slow. Each `flock` command therefore execs the next,
 * keeping its lock, and the last execs `cat`, which runs until its stdin closes. If a file is already locked, the exit
 * code is `FIRST_BUSY_EXIT_CODE` plus its index.
 */
async function acquireLockChain(locks: LockFile[]): Promise<LockResult> {
  if (!locks.length) return { busyLocks: [], release: async () => {} }
  // `/proc/self/exe` is `flock` again, without a search of `PATH`. Loading a locale would cost as much.
  const chain = locks.flatMap(({ path }, index) => [
    '/proc/self/exe',
    '-n',
    '-F',
    '-E',
    `${FIRST_BUSY_EXIT_CODE + index}`,
    path,
  ])
  const child = spawn('flock', [...chain.slice(1), 'cat'], {
    stdio: ['pipe', 'pipe', 'ignore'],
    env: { ...process.env, LC_ALL: 'C' },
  })
  const exited = new Promise<number | null>((resolve) => child.on('close', resolve).on('error', () => resolve(null)))
  // EPIPE means that `flock` has exited, which `exited` reports.
  child.stdin.on('error', () => {}).write('\n')
  const isHeld = await Promise.race([
    exited.then(() => false),
    new Promise<boolean>((resolve) => child.stdout.once('data', () => resolve(true))),
  ])
  if (isHeld) return { busyLocks: [], release: () => Promise.all([child.stdin.end(), exited]) }
  const failedLock = locks[((await exited) ?? 0) - FIRST_BUSY_EXIT_CODE]
  // This finds all the busy ones at once, but reading it takes over 10 ms.
  const lockedKeys = parseProcLocks(readText('/proc/locks') ?? '')
  const busyLocks = locks.filter((lock) => lock === failedLock || lockedKeys.has(getProcLocksKey(lock)))
  // Without `failedLock`, `flock` is missing or is BusyBox's. `/proc/locks` is then the only check.
  const retryResult = await acquireLockChain(failedLock ? locks.filter((lock) => !busyLocks.includes(lock)) : [])
  return { ...retryResult, busyLocks: [...busyLocks, ...retryResult.busyLocks] }
}

async function acquireLinuxLocks(locks: LockFile[]): Promise<LockResult> {
  const lengthPerCore = Math.ceil(locks.length / availableParallelism())
  const chainLength = Math.min(Math.max(lengthPerCore, CHAIN_LENGTH.min), CHAIN_LENGTH.max)
  const chains: Promise<LockResult>[] = []
  for (let index = 0; index < locks.length; index += chainLength)
    chains.push(acquireLockChain(locks.slice(index, index + chainLength)))
  const results = await Promise.all(chains)
  return {
    busyLocks: results.flatMap(({ busyLocks }) => busyLocks),
    release: () => Promise.all(results.map(({ release }) => release())),
  }
}

/** On macOS and the BSDs, this `open` flag acquires an `flock`. Node passes it through but has no constant for it. */
const O_EXLOCK = 0x20

function acquireBsdLocks(locks: LockFile[]): LockResult {
  const descriptors: number[] = []
  const busyLocks = locks.filter(({ path }) => {
    try {
      descriptors.push(openSync(path, constants.O_RDONLY | constants.O_NONBLOCK | O_EXLOCK))
      return false
    } catch (error) {
      // Any other error means that the file is missing or does not support locks, so DSH holds no lock on it either.
      return (error as NodeJS.ErrnoException).code === 'EAGAIN'
    }
  })
  return { busyLocks, release: async () => descriptors.splice(0).map((descriptor) => closeSync(descriptor)) }
}

/** Without a lock file there is nothing to hold, and a DSH could create one and take the lease. Never replaces one. */
async function ensureLockFile(directory: string): Promise<Reason | undefined> {
  const path = join(directory, LOCK_FILE)
  try {
    writeFileSync(path, '', { flag: 'wx', mode: 0o600 })
    await copyOwner(path, lstatSync(directory))
    return undefined
  } catch (error) {
    if (getErrorCode(error) !== 'EEXIST') return createErrorReason(error)
    return lstatSync(path).isFile() ? undefined : createReason('unsafe-path')
  }
}

export async function acquireLeases(families: HoldTarget[][], { replacesLogs }: HoldOptions = {}): Promise<Hold> {
  const failures: Refusals = new Map()
  for (const { id, directory } of replacesLogs && CAN_ACQUIRE_LEASES ? families.flat() : []) {
    const reason = directory && (await ensureLockFile(directory))
    if (reason) failures.set(id, reason)
  }
  const locks = families.flat().flatMap(({ id, directory }): LockFile[] => {
    if (!directory || !CAN_ACQUIRE_LEASES) return []
    const path = join(directory, LOCK_FILE)
    const stat = ignoreNotFound(() => lstatSync(path, { bigint: true, throwIfNoEntry: false }))
    return stat?.isFile() ? [{ id, path, dev: stat.dev, ino: stat.ino }] : []
  })
  const { busyLocks, release } = process.platform === 'linux' ? await acquireLinuxLocks(locks) : acquireBsdLocks(locks)
  const busyIds = busyLocks.map(({ id }) => id)
  return {
    refused: propagateRefusals(families, new Map([...failures, ...createRefusals(busyIds, 'in-use')])),
    release: async () => void (await release()),
  }
}
