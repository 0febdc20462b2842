/** Reads the process table on Linux, macOS, the BSDs and Windows. */
import { execFile } from 'node:child_process'
import { readdirSync, readFileSync, readlinkSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import {
  mayRunDsh,
  type ProcessEnvironment,
  parsePsEnvironment,
  splitPsCommand,
  splitWindowsCommand,
} from './command-line.ts'

export interface ProcessEntry {
  pid: number
  argv: string[]
}

export interface ProcessDetails extends ProcessEnvironment {
  /** Distinguishes the process from an earlier one with the same pid. */
  startTime?: string
  uid?: number
  /** The path of the process's root directory as seen from this process. It differs from `/` in a container. */
  root?: string
  /** Whether the arguments and environment were split from one line of text, so a path may be escaped or truncated. */
  isLossy?: boolean
}

export interface ProcessTable {
  processes: ProcessEntry[]
  getParentPid(pid: number): number | undefined
  /** Returns undefined if the process has exited, or has forked and not yet called `exec`. */
  readDetails(pid: number): Promise<ProcessDetails | undefined>
}

const runProgram = (program: string, args: string[], env = process.env) =>
  promisify(execFile)(program, args, { env, windowsHide: true, timeout: 15_000, maxBuffer: 2 ** 26 })

/** Any read can fail, because the process may have exited or may belong to another user. */
function tryRead<T>(read: () => T): T | undefined {
  try {
    return read()
  } catch {
    return undefined
  }
}

const FORKED_WITHOUT_EXEC = 0x40

/** Fields of `/proc/<pid>/stat` are indexed from the last `)`, because the process name may contain any character. */
export function parseProcStat(stat: string) {
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ')
  return { ppid: Number(fields[1]), forked: (Number(fields[6]) & FORKED_WITHOUT_EXEC) !== 0, startTime: fields[19] }
}

function readLinuxProcessTable(): ProcessTable {
  const readProcFile = (pid: number, file: string) => tryRead(() => readFileSync(`/proc/${pid}/${file}`, 'utf8'))
  const readStrings = (pid: number, file: string) => readProcFile(pid, file)?.replace(/\0+$/, '').split('\0')
  const readStat = (pid: number) => {
    const stat = readProcFile(pid, 'stat')
    return stat ? parseProcStat(stat) : undefined
  }
  const pids = readdirSync('/proc').map(Number).filter(Number.isInteger)
  return {
    processes: pids.map((pid) => {
      const argv = readStrings(pid, 'cmdline') ?? []
      // Electron, and any program that sets its title, has a single string in `cmdline`.
      return { pid, argv: argv.length === 1 ? splitPsCommand(argv[0] ?? '') : argv }
    }),
    getParentPid: (pid) => readStat(pid)?.ppid,
    async readDetails(pid) {
      const pairs = readStrings(pid, 'environ')?.map((pair) => pair.split(/=(.*)/s, 2))
      const cwd = tryRead(() => readlinkSync(`/proc/${pid}/cwd`))
      const uid = tryRead(() => statSync(`/proc/${pid}`).uid)
      const stat = readStat(pid)
      if (!stat || stat.forked || !readProcFile(pid, 'cmdline')) return undefined
      return { env: pairs && Object.fromEntries(pairs), cwd, uid, startTime: stat.startTime, root: `/proc/${pid}/root` }
    },
  }
}

async function readBsdProcessTable(platform: NodeJS.Platform): Promise<ProcessTable> {
  const { default: psList } = await import('ps-list')
  const rows = new Map((await psList()).map((row) => [row.pid, row]))
  return {
    processes: [...rows.values()].map(({ pid, cmd }) => ({ pid, argv: splitPsCommand(cmd ?? '') })),
    getParentPid: (pid) => rows.get(pid)?.ppid,
    async readDetails(pid) {
      const environmentFlag = platform === 'darwin' ? '-E' : '-e'
      // `LC_ALL=C` matches ps-list, so that both outputs escape the command line identically.
      const args = [environmentFlag, '-ww', '-o', 'command=', '-p', `${pid}`]
      // Without `env`, the process's home is unknown, so it counts as serving the managed home.
      const psResult = await runProgram('ps', args, { ...process.env, LC_ALL: 'C' }).catch(() => undefined)
      const { uid, startTime, cmd = '' } = rows.get(pid) ?? {}
      const env = psResult?.stdout.startsWith(cmd) ? parsePsEnvironment(psResult.stdout.slice(cmd.length)) : undefined
      return { env, uid, startTime: startTime?.toJSON(), isLossy: true }
    },
  }
}

const CIM_QUERY =
  '[Console]::OutputEncoding = [Text.Encoding]::UTF8; Get-CimInstance Win32_Process | ' +
  'Select-Object ProcessId, ParentProcessId, Name, CommandLine | ConvertTo-Json -Compress'

export function parseCimProcesses(json: string) {
  type CimProcessRow = { ProcessId: number; ParentProcessId: number; Name: string; CommandLine: string | null }
  const rows: CimProcessRow[] = [JSON.parse(json.trim())].flat()
  return rows.map(({ ProcessId: pid, ParentProcessId: ppid, Name: name, CommandLine: line }) => ({
    pid,
    ppid,
    argv: line ? splitWindowsCommand(line) : [name],
  }))
}

let windowsTableCache: { candidatesKey: string; table: ProcessTable } | undefined

/** Only the slow `CIM_QUERY` returns command lines, so it is rerun only if ps-list's candidate processes change. */
async function readWindowsProcessTable(): Promise<ProcessTable> {
  const { default: psList } = await import('ps-list')
  // If ps-list fails, `CIM_QUERY` runs on every call.
  const processList = await psList().catch(() => undefined)
  const candidatesKey = processList && JSON.stringify(processList.filter(({ name }) => mayRunDsh(name)))
  if (windowsTableCache && windowsTableCache.candidatesKey === candidatesKey) return windowsTableCache.table

  const powershell = join(process.env.SystemRoot ?? 'C:\\Windows', 'System32/WindowsPowerShell/v1.0/powershell.exe')
  const processes = parseCimProcesses((await runProgram(powershell, ['-NoProfile', '-Command', CIM_QUERY])).stdout)
  const parentPids = new Map(processes.map(({ pid, ppid }) => [pid, ppid]))
  const table = { processes, getParentPid: (pid: number) => parentPids.get(pid), readDetails: async () => ({}) }
  windowsTableCache = candidatesKey ? { candidatesKey, table } : undefined
  return table
}

export async function readProcessTable(platform = process.platform): Promise<ProcessTable> {
  return platform === 'linux'
    ? readLinuxProcessTable()
    : platform === 'win32'
      ? readWindowsProcessTable()
      : readBsdProcessTable(platform)
}
