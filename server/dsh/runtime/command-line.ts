/** Identifies a DSH process and its home from its arguments and environment. Performs no I/O. */
import { posix, win32 } from 'node:path'

export interface DshInvocation {
  /**
   * Whether the process may only be the parent of the real DSH, such as a version manager's shim or a desktop window.
   */
  isLauncher: boolean
  /** The home's path, if the arguments specify it. */
  home?: string
  /** A desktop app, which chooses its own home unless `DSH_HOME` is set. */
  isDesktopApp?: boolean
}

const RUNTIME_NAME = /^(node(js)?[\d.-]*|bun|deno|electron)$/
const DESKTOP_APP_NAME = /^(deepseek[ -]harness|dsh[ -]desktop)/
const CLI_ENTRY_PATH = /(@deepseek-ai\/dsh\/lib\/bin\.js|(^|\/)apps\/cli\/(src|lib)\/bin\.[jt]s)$/
const DESKTOP_HOST_PATH = /(dsh-|apps\/)desktop-host(\/.*\.[cm]?[jt]s)?$/
const OPTION_WITH_VALUE = /^(-r|-C|--require|--import|--loader|--experimental-loader|--conditions|--env-file|--title)$/
const NON_SERVING_ARGUMENT = /^(plugin|-V|--version|-h|--help)$/

const normalizeSlashes = (path: string) => path.replaceAll('\\', '/')
const getProgramName = (path: string) =>
  posix
    .basename(normalizeSlashes(path))
    .replace(/\.exe$/i, '')
    .toLowerCase()

/** Whether `program` is an executable that can run DSH, so that its arguments need inspecting. */
export function mayRunDsh(program: string): boolean {
  const name = getProgramName(program)
  return name === 'dsh' || RUNTIME_NAME.test(name) || DESKTOP_APP_NAME.test(name)
}

const isServingCommand = (args: string[]) =>
  !NON_SERVING_ARGUMENT.test(args[0] ?? '') && !/^--dump-(default-)?config$/.test(args.at(-1) ?? '')

export function parseDshInvocation([program = '', ...args]: string[]): DshInvocation | undefined {
  if (!mayRunDsh(program)) return undefined
  const name = getProgramName(program)
  if (name === 'dsh') return isServingCommand(args) ? { isLauncher: true } : undefined

  const paths = args.map(normalizeSlashes)
  const scriptIndex = paths.findIndex(
    (arg, index) => !arg.startsWith('-') && !OPTION_WITH_VALUE.test(args[index - 1] ?? ''),
  )
  if (DESKTOP_HOST_PATH.test(paths[scriptIndex] ?? '')) {
    const profile = args.map((arg) => /^(.+)[/\\]profiles[/\\]desktop[/\\]?$/.exec(arg)).find(Boolean)
    return { isLauncher: false, home: profile?.[1] }
  }
  const entryIndex = /(^|\/)dsh$/.test(paths[scriptIndex] ?? '')
    ? scriptIndex
    : paths.findIndex((arg) => CLI_ENTRY_PATH.test(arg))
  // A script that receives DSH's entry point as an argument either imports it or spawns it.
  if (entryIndex >= 0)
    return isServingCommand(args.slice(entryIndex + 1)) ? { isLauncher: entryIndex !== scriptIndex } : undefined
  const isHelperProcess = args.some((arg) => arg.startsWith('--type=')) || /\.[cm]?js$/.test(paths[scriptIndex] ?? '')
  return DESKTOP_APP_NAME.test(name) && !isHelperProcess ? { isLauncher: true, isDesktopApp: true } : undefined
}

export interface ProcessEnvironment {
  env?: Record<string, string | undefined>
  cwd?: string
}

/** Resolves the home as DSH does. Returns undefined if `invocation`, `env` and `cwd` do not determine it. */
export function resolveDshHome(
  invocation: DshInvocation,
  { env, cwd }: ProcessEnvironment,
  platform = process.platform,
) {
  const path = platform === 'win32' ? win32 : posix
  const configuredHome =
    invocation.home ?? (env?.DSH_HOME?.trim() ? env.DSH_HOME : invocation.isDesktopApp ? undefined : '~/.dsh')
  if (configuredHome === undefined) return undefined
  if (/^~($|[/\\])/.test(configuredHome)) return env?.HOME ? path.join(env.HOME, configuredHome.slice(1)) : undefined
  if (path.isAbsolute(configuredHome)) return configuredHome
  return cwd && path.join(cwd, configuredHome)
}

/** Splits a Windows command line, in which arguments that contain spaces are quoted. */
export function splitWindowsCommand(line: string): string[] {
  return (line.match(/(?:"[^"]*"?|[^\s"])+/g) ?? []).map((arg) => arg.replaceAll('"', ''))
}

/**
 * `ps` joins arguments with spaces, so an absolute path is assumed to extend to the next option or absolute path, or to
 * the end of a runtime or script name.
 */
export function splitPsCommand(line: string): string[] {
  return line.split(/ (?=\/|-\S)/).flatMap((segment) => {
    if (!segment.startsWith('/')) return segment.split(' ')
    const [, path, rest] = /^(.*?(?:\/(?:node|bun|deno|dsh)|\.[cm]?[jt]s)) (.*)$/.exec(segment) ?? []
    return path && rest ? [path, ...rest.split(' ')] : [segment]
  })
}

/**
 * `ps` appends the environment to the command line, also joined with spaces. A value can contain what looks like
 * another variable, so the result is undefined if a variable that locates the home occurs twice.
 */
export function parsePsEnvironment(line: string): Record<string, string> | undefined {
  if (/ ((?:DSH_)?HOME)=.* \1=/.test(line)) return undefined
  const pairs = line.trimEnd().matchAll(/ ([A-Za-z_]\w*)=(.*?)(?= [A-Za-z_]\w*=|$)/g)
  return Object.fromEntries([...pairs].map(([, name, value]) => [name, value]))
}
