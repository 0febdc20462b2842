/** Generates the sample home, shown when no real home exists. It has every kind of session, dated relative to now. */
import { randomUUID } from 'node:crypto'
import { mkdir, stat, truncate, utimes } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { type Home, resolveHome } from '../dsh/home.ts'
import { RELEASE_FORMATS } from '../model/diagnosis.ts'
import { billingProject } from './content/billing.ts'
import { otherProjects } from './content/other-projects.ts'
import type { SessionScript } from './content/script.ts'
import { warehouseProject } from './content/warehouse.ts'
import { type RegistryContent, writeLog, writeRegistry } from './home-builder.ts'
import { LogBuilder } from './log-builder.ts'
import { writeScreenshot } from './screenshot.ts'
import { createServerLogTurn } from './server-log.ts'

/** The sample is a home of DSH 0.1.0, so it can also show what an upgrade would refuse. */
const FORMAT_VERSION = RELEASE_FORMATS['0.1.0']
const DAY_MS = 86_400_000
const TURN_INTERVAL_MS = 150_000

interface SampleSession {
  script: SessionScript
  log: LogBuilder
}

const createSessionId = () => `session-${randomUUID()}`

function appendScript(log: LogBuilder, script: SessionScript, imageBlock: object): void {
  const finalTurns = script.kilobytes
    ? [createServerLogTurn(script.kilobytes, /\p{Script=Han}/u.test(script.title ?? ''))]
    : []
  const turns: SessionScript['turns'] = [...script.turns, ...finalTurns]
  const isSubagent = log.header.origin === 'subagent'
  if (script.title && isSubagent) log.appendLabel(script.title)
  for (const [index, { screenshot, summaryBefore, eventAfter, ...turn }] of turns.entries()) {
    if (summaryBefore) log.appendCompaction(summaryBefore)
    const prompt = screenshot ? [{ type: 'text', text: turn.prompt }, imageBlock] : turn.prompt
    log.appendTurn({ ...turn, prompt, time: log.header.createdAt + index * TURN_INTERVAL_MS })
    if (eventAfter) log.appendEvent(eventAfter.type, eventAfter.data, { ignorable: eventAfter.ignorable })
    if (script.title && !isSubagent && index === 0) log.appendTitle(script.title)
  }
}

/** Yields the session for `script`, then its subagents and forks, recursively. */
function* generateSessions(
  script: SessionScript,
  cwd: string,
  imageBlock: object,
  ancestry: { parent?: LogBuilder; source?: LogBuilder } = {},
): Generator<SampleSession> {
  const isSubagent = ancestry.parent || script.orphan
  const log = new LogBuilder({
    version: FORMAT_VERSION,
    id: isSubagent ? randomUUID() : createSessionId(),
    createdAt: Math.round(Date.now() - script.ageDays * DAY_MS),
    cwd,
    parentSession: script.orphan ? createSessionId() : (ancestry.parent ?? ancestry.source)?.header.id,
    ...(isSubagent && { origin: 'subagent', delegationDepth: (ancestry.parent?.depth ?? 0) + 1 }),
  })
  if (ancestry.source) log.seedFrom(ancestry.source)
  appendScript(log, script, imageBlock)
  yield { script, log }
  for (const subagent of script.subagents ?? []) yield* generateSessions(subagent, cwd, imageBlock, { parent: log })
  for (const fork of script.forks ?? []) yield* generateSessions(fork, cwd, imageBlock, { source: log })
}

async function writeSession(home: Home, { script, log }: SampleSession): Promise<void> {
  const path = await writeLog(home, log)
  if (script.truncated) await truncate(path, (await stat(path)).size - 20)
  await utimes(path, new Date(log.time), new Date(log.time))
}

/**
 * `directory` must be empty, and substitutes for the user's home directory. The project directories are created in it
 * too, so that no operation on the sample can affect a real directory.
 */
export async function writeSampleHome(directory: string): Promise<Home> {
  await mkdir(join(directory, '.dsh'))
  const home = resolveHome(join(directory, '.dsh'), { userHome: directory })
  const imageBlock = await writeScreenshot(home)
  const sessions: SampleSession[] = []
  const projects: RegistryContent['projects'] = {}
  const loglessId = createSessionId()
  for (const project of [billingProject, warehouseProject, ...otherProjects]) {
    const cwd = join(dirname(home.root), project.directory)
    await mkdir(join(dirname(home.root), project.renamedTo ?? project.directory), { recursive: true })
    const projectSessions = project.sessions.flatMap((script) => [...generateSessions(script, cwd, imageBlock)])
    sessions.push(...projectSessions)
    const ids = projectSessions
      .filter(({ script, log }) => !log.header.origin && !script.unregistered)
      .map(({ log }) => log.header.id)
    if (!project.unregistered) projects[cwd] = project === billingProject ? [...ids, loglessId] : ids
  }
  await Promise.all(sessions.map((session) => writeSession(home, session)))
  const listIdsWithFlag = (flag: 'archived' | 'pinned') =>
    sessions.filter(({ script }) => script[flag]).map(({ log }) => log.header.id)
  await writeRegistry(home, {
    projects,
    archived: [...listIdsWithFlag('archived'), loglessId],
    pinned: listIdsWithFlag('pinned'),
  })
  return home
}
