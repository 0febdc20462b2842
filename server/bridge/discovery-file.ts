/** Maintains the discovery file with this bridge's port and token. Only the home's owner can read it. */
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { DISCOVERY_DIRECTORY, type DiscoveryRecord } from './protocol.ts'

/** The file is recreated periodically, because the user may delete its directory while DSH runs. */
const RENEW_INTERVAL_MS = 2000

export function isProcessAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0)
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM'
  }
}

/** Safe to ignore: without a discovery record, DSH counts as running without a bridge, and changes are refused. */
function ignoreErrors(operation: () => void): void {
  try {
    operation()
  } catch {}
}

export function publishDiscoveryRecord(discoveryRecord: DiscoveryRecord): () => void {
  const { home } = discoveryRecord
  const directory = join(home, ...DISCOVERY_DIRECTORY)
  const path = join(directory, `${discoveryRecord.pid}-${discoveryRecord.port}.json`)
  const writeDiscoveryRecord = () => {
    if (existsSync(path) || !existsSync(home)) return
    mkdirSync(directory, { recursive: true, mode: 0o700 })
    for (const name of readdirSync(directory)) {
      const pid = /^(\d+)-\d+\.json/.exec(name)?.[1]
      if (pid && !isProcessAlive(Number(pid))) rmSync(join(directory, name), { force: true })
    }
    writeFileSync(`${path}.tmp`, JSON.stringify(discoveryRecord), { mode: 0o600 })
    renameSync(`${path}.tmp`, path)
  }
  ignoreErrors(writeDiscoveryRecord)
  const timer = setInterval(() => ignoreErrors(writeDiscoveryRecord), RENEW_INTERVAL_MS).unref()
  return () => {
    clearInterval(timer)
    ignoreErrors(() => rmSync(path, { force: true }))
  }
}
