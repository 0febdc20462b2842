/** Runs the real DSH on a temporary home with a `FakeModel`, for both specs and scripts. */
import { type ChildProcess, spawn } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { basename, delimiter, dirname } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import type { TestHome } from '../../test/support/home.ts'
import { installDsh, PNPM_BIN_DIRECTORY } from './dsh-install.ts'
import { FakeModel } from './fake-model.ts'

export interface DshOptions {
  /** Inserted directly after `web`, where `--patch` must be. */
  args?: string[]
  env?: Record<string, string>
  /** By default each DSH process has its own model, which stops when the process exits. */
  model?: FakeModel
}

export async function waitUntil<T>(
  description: string,
  predicate: () => T | Promise<T>,
  timeoutMs = 30_000,
): Promise<T> {
  for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await sleep(25)) {
    const value = await predicate()
    if (value) return value
  }
  throw new Error(`Timed out after ${timeoutMs} ms waiting until ${description}`)
}

const children = new Set<ChildProcess>()
process.on('exit', () => {
  for (const child of children) child.kill('SIGKILL')
})

/** Starts any `dsh` command. */
export async function launchDsh(home: TestHome, args: string[], options: DshOptions = {}) {
  const model = options.model ?? (await FakeModel.start())
  const env = {
    PATH: [dirname(process.execPath), PNPM_BIN_DIRECTORY, process.env.PATH].join(delimiter),
    SystemRoot: process.env.SystemRoot,
    HOME: home.createDirectory('user'),
    USERPROFILE: home.createDirectory('user'),
    TMPDIR: home.createDirectory('tmp'),
    NODE_COMPILE_CACHE: process.env.NODE_COMPILE_CACHE,
    DSH_HOME: home.home.root,
    DSH_TELEMETRY_DISABLED: '1',
    DEEPSEEK_API_KEY: 'not-a-key',
    DEEPSEEK_BASE_URL: model.url,
    DEEPSEEK_SEARCH_BASE_URL: model.url,
    ...options.env,
  }
  const child = spawn(process.execPath, [installDsh(), ...args], {
    cwd: home.projectDirectory,
    env,
    stdio: ['ignore', 'pipe', 'pipe'],
  })
  children.add(child)
  const output = { stdout: '', stderr: '' }
  for (const name of ['stdout', 'stderr']) child[name].on('data', (data) => (output[name] += data))
  const exited = new Promise<number | null>((resolve) => child.on('close', resolve)).finally(() => {
    children.delete(child)
    if (!options.model) model.stop()
  })
  const createSignalSender = (name: NodeJS.Signals) => async () => {
    child.kill(name)
    await exited
  }
  return {
    pid: child.pid,
    model,
    output,
    exited,
    isAlive: () => children.has(child),
    stop: createSignalSender('SIGTERM'),
    kill: createSignalSender('SIGKILL'),
  }
}

/** Runs a `dsh` command until it exits, and returns its stdout. Rejects with its output if the exit code is not 0. */
export async function runDsh(home: TestHome, args: string[], options?: DshOptions) {
  const { exited, output } = await launchDsh(home, args, options)
  if ((await exited) !== 0) throw new Error(`dsh ${args.join(' ')} failed:\n${output.stdout}${output.stderr}`)
  return output.stdout
}

export const runHeadless = (home: TestHome, task: string, options: DshOptions = {}) =>
  runDsh(home, ['--profile', 'headless', ...(options.args ?? []), task], options)

export type Dsh = Awaited<ReturnType<typeof startDsh>>

/** Starts `dsh web`. Rejects with its output if it fails to start. */
export async function startDsh(home: TestHome, options: DshOptions = {}) {
  const dsh = await launchDsh(home, ['web', ...(options.args ?? []), '--port', '0', '--no-open'], options)
  const findUrl = () => /http:\/\/127\.0\.0\.1:\d+/.exec(dsh.output.stdout)?.[0]
  await waitUntil('DSH starts', () => findUrl() || !dsh.isAlive(), 60_000).catch(dsh.kill)
  if (!dsh.isAlive()) throw new Error(`DSH did not start:\n${dsh.output.stdout}${dsh.output.stderr}`)
  const url = findUrl()

  async function callRpc(method: string, payload: object = {}) {
    const response = await fetch(`${url}/api/${method}`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ type: 'client-request', rpcId: randomUUID(), method, payload }),
    })
    if (!response.ok) throw new Error(`${method}: ${response.status} ${await response.text()}`)
    const { result } = await response.json()
    if (!result.ok) throw new Error(`${method}: ${result.error.code}: ${result.error.message}`)
    return result.value
  }

  const listSessions = async () => (await callRpc('session.list')).items
  const countEndedTurns = async (sessionId: string) =>
    (await callRpc('session.history', { sessionId })).events.filter(({ event }) => event.type === 'turn/end').length
  const createWorkspace = async (path = home.projectDirectory): Promise<string> =>
    (await callRpc('workspace.create', { path })).workspace.workspaceId
  /** Queues a prompt without waiting for the turn. The session stays loaded afterwards. */
  const sendPrompt = (sessionId: string, text: string) =>
    callRpc('session.prompt', { sessionId, mode: 'queue', content: [{ type: 'text', text }] })
  const waitUntilIdle = (id: string) =>
    waitUntil(`${id} is idle`, async () =>
      (await listSessions()).some((item) => item.sessionId === id && !item.running),
    )

  /** Returns once the turn has ended. */
  async function runTurn(sessionId: string, text: string) {
    const previousTurnCount = await countEndedTurns(sessionId)
    await sendPrompt(sessionId, text)
    await waitUntil('the turn ends', async () => (await countEndedTurns(sessionId)) > previousTurnCount)
    await waitUntilIdle(sessionId)
  }

  /** With `text`, also runs one turn. */
  async function createSession(text?: string, path = home.projectDirectory): Promise<string> {
    const { sessionId } = await callRpc('session.create', { workspaceId: await createWorkspace(path) })
    if (text) await runTurn(sessionId, text)
    return sessionId
  }

  /** Returns `<directory name>: <session titles>` for each project, in DSH's order. Blank sessions are omitted. */
  async function listProjects(): Promise<string[]> {
    const sessions = (await listSessions()).filter(({ blank }) => !blank)
    const titles = new Map(
      sessions.map(({ sessionId, projections }) => [sessionId, projections?.values.title ?? `untitled ${sessionId}`]),
    )
    return (await callRpc('workspace.list')).items.map(
      ({ path, sessionIds }) => `${basename(path)}: ${sessionIds.flatMap((id) => titles.get(id) ?? []).join(', ')}`,
    )
  }

  return {
    ...dsh,
    url,
    callRpc,
    listSessions,
    listProjects,
    createWorkspace,
    createSession,
    sendPrompt,
    runTurn,
    waitUntilIdle,
  }
}
