/** Finds the DSH processes that serve a home, including those whose home cannot be determined. */
import { statSync } from 'node:fs'
import { join } from 'node:path'
import { isAccessibleDirectory } from '../../filesystem/paths.ts'
import { isSameDirectory } from '../../filesystem/read.ts'
import type { Home } from '../home.ts'
import { type DshInvocation, parseDshInvocation, resolveDshHome } from './command-line.ts'
import type { ProcessDetails, ProcessTable } from './process-table.ts'

export interface DshProcess {
  pid: number
  startTime?: string
}

/** Returns the home that the process serves, as a path valid in this process, or undefined if it is indeterminate. */
function resolveServedHome(home: Home, invocation: DshInvocation, details: ProcessDetails): string | undefined {
  const servedHome = resolveDshHome(invocation, details)
  if (servedHome === undefined) return undefined
  // The root directory of another user's process is not accessible.
  const root = details.root && isAccessibleDirectory(details.root) ? details.root : undefined
  const path = root ? join(root, servedHome) : servedHome
  // `/proc` gives the exact bytes and the process's mount namespace, so the path is reliable even if it does not exist.
  const isExact = root !== undefined && !details.isLossy && !servedHome.includes('\ufffd')
  if (!isAccessibleDirectory(path)) return isExact ? path : undefined
  if (!details.isLossy || isSameDirectory(home.root, path)) return path
  // A truncated path can name another directory. DSH creates `profiles/` in every home that it runs on.
  return isAccessibleDirectory(join(path, 'profiles')) && !home.root.startsWith(`${path} `) ? path : undefined
}

/** Returns false unless the process certainly does not serve `home`. */
function servesOtherHome(home: Home, invocation: DshInvocation, details: ProcessDetails): boolean {
  const servedHome = resolveServedHome(home, invocation, details)
  if (servedHome !== undefined) return !isSameDirectory(home.root, servedHome)
  const homeStats = statSync(home.root)
  const isOtherUser = details.uid !== undefined && details.uid !== 0 && details.uid !== homeStats.uid
  return isOtherUser && (homeStats.mode & 0o022) === 0
}

/** `bridgePids` count as DSH processes regardless of their command lines, so their launchers are excluded. */
export async function findDshProcesses(home: Home, table: ProcessTable, bridgePids: number[]): Promise<DshProcess[]> {
  const candidates = table.processes.flatMap(({ pid, argv }) => {
    const invocation = parseDshInvocation(argv)
    return invocation ? [{ pid, invocation }] : []
  })
  const ancestorPids = new Set<number>()
  for (const pid of [...bridgePids, ...candidates.map(({ pid }) => pid)]) {
    for (
      let ancestorPid = table.getParentPid(pid);
      ancestorPid && !ancestorPids.has(ancestorPid);
      ancestorPid = table.getParentPid(ancestorPid)
    )
      ancestorPids.add(ancestorPid)
  }
  const dshProcesses: DshProcess[] = []
  for (const { pid, invocation } of candidates) {
    if (invocation.isLauncher && ancestorPids.has(pid)) continue
    const details = await table.readDetails(pid)
    if (details && !servesOtherHome(home, invocation, details)) dshProcesses.push({ pid, startTime: details.startTime })
  }
  return dshProcesses
}
