/** Runs the built command as a child process. */
import { type ChildProcess, spawn } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { createApiClient } from './api.ts'

export const MAIN_SCRIPT_PATH = fileURLToPath(new URL('../../dist/server/main.js', import.meta.url))

const children = new Set<ChildProcess>()
process.on('exit', () => {
  for (const child of children) child.kill('SIGKILL')
})

export interface RunOptions {
  env?: Record<string, string | undefined>
  /** The program and its leading arguments. Defaults to Node with `MAIN_SCRIPT_PATH`. */
  command?: string[]
}

function spawnCommand(
  args: string[],
  { env, command: [program, ...programArgs] = [process.execPath, MAIN_SCRIPT_PATH] }: RunOptions,
) {
  const child = spawn(program, [...programArgs, ...args], {
    env: { ...process.env, DSH_HOME: undefined, FORCE_COLOR: undefined, ...env },
  })
  children.add(child)
  const output = { stdout: '', stderr: '' }
  for (const name of ['stdout', 'stderr']) child[name].on('data', (data) => (output[name] += data))
  const exited = new Promise<number | null>((resolve) => child.on('close', resolve)).finally(() =>
    children.delete(child),
  )
  return { child, output, exited }
}

/** Runs the command until it exits, and returns its exit code and output. */
export async function runAtticCommand(args: string[], options: RunOptions = {}) {
  const { output, exited } = spawnCommand(args, options)
  return { code: await exited, ...output }
}

export type Server = Awaited<ReturnType<typeof startServer>>

/** Resolves as soon as the server prints its URL. */
export async function startServer(args: string[], options: RunOptions = {}) {
  const { child, output, exited } = spawnCommand(['--port', '0', '--no-open', ...args], options)
  const [link, origin, token] = await new Promise<string[]>((resolve, reject) => {
    child.stdout.on('data', () => {
      const match = /(http:\/\/127\.0\.0\.1:\d+)\/#token=([\w-]+)(?=\s)/.exec(output.stdout)
      if (match) resolve(match)
    })
    exited.then(() => reject(new Error(`dsh-attic did not start:\n${output.stdout}${output.stderr}`)))
  })
  const request = (path: string, init = {}) =>
    fetch(origin + path, { ...init, headers: { authorization: `Bearer ${token}` } })
  const createSignalSender = (name: NodeJS.Signals) => async () => {
    child.kill(name)
    await exited
  }
  return {
    link,
    origin,
    token,
    pid: child.pid,
    output,
    exited,
    stop: createSignalSender('SIGTERM'),
    kill: createSignalSender('SIGKILL'),
    ...createApiClient(request),
  }
}
