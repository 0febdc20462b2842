/** Asks DSH's real code what each release makes of a session directory. It shares no code with the diagnosis. */
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { basename, dirname, join } from 'node:path'
import { setImmediate } from 'node:timers/promises'
import { constants, zstdDecompressSync } from 'node:zlib'
import { findRequestError, type WireMessage } from '../../e2e/support/provider-rules.ts'
import { decodeSessionId, parseLogName } from '../../server/dsh/layout.ts'
import type { LogEvent } from '../../server/dsh/stores/store.ts'
import type { DshRelease } from '../../server/model/diagnosis.ts'
import { importDshPackage, startJsonlStore } from './dsh-libraries.ts'

export interface DshVerdict {
  /** DSH's error, if it does not list, open or resume the session. */
  refusal?: string
  /** Why the provider would reject the next request of a session that opens. */
  requestError?: string
  /** The events that DSH reads, in the format of the release. Empty if it refuses. */
  events: LogEvent[]
}

/** What a log refers to outside itself. Without it, the oracle checks neither images nor presets. */
export interface OracleEnvironment {
  attachmentsDirectory: string
  presets: { '0.1.0'?: string[] }
}

/** Converts `message` to the wire format, in which each tool result is a message. */
function toWireMessages(message): WireMessage[] {
  const { role, content } = message
  if (role === 'tool') return [{ role, tool_call_id: message.toolCallId, content } as WireMessage]
  const listBlocks = (type: string) => content.filter((block) => block?.type === type)
  const texts = listBlocks('text').map(({ text }) => text)
  if (role === 'assistant')
    return [{ role, content: [texts, listBlocks('reasoning')], tool_calls: listBlocks('tool-call') } as WireMessage]
  const results = listBlocks('tool-result').map((block) => ({
    role: 'tool',
    tool_call_id: block.toolCallId,
    content: block.content,
  }))
  return [...(texts.length || !results.length ? [{ role, content: texts }] : []), ...results]
}

/** Reads each image in `blocks` with the attachment store of 0.1.0, the only one available. Rejects if that fails. */
async function readImages(blocks, attachmentsDirectory: string): Promise<void> {
  for (const block of blocks.filter((candidate) => candidate?.type === 'image')) {
    const { readImageFile } = await importDshPackage('0.1.0', 'dsh-attachment-local')
    await readImageFile(attachmentsDirectory, block.attachment)
  }
}

/** Closes an open last turn as the release `installName` does, and checks the model's context against the provider. */
async function checkNextRequest(
  installName: Parameters<typeof importDshPackage>[0],
  events,
  environment?: OracleEnvironment,
) {
  const { deriveEventMessage, foldSurface, interruptedTurnClosers } = await importDshPackage(installName, 'dsh-session')
  try {
    const closedEvents = [...events, ...interruptedTurnClosers(events)]
    const messages = foldSurface(closedEvents).nodes.flatMap((seq) => deriveEventMessage(closedEvents[seq]) ?? [])
    if (environment)
      await readImages(
        messages.flatMap(({ content }) => content),
        environment.attachmentsDirectory,
      )
    return findRequestError(messages.flatMap(toWireMessages))
  } catch (error) {
    return `DSH cannot build the request: ${error.message}`
  }
}

/** Runs `use` with the store of `installName` on a temporary root that holds only a copy of `directory`. */
async function withStoreOnCopy<T>(
  installName: '0.1.0' | '0.1.5-storage',
  directory: string,
  use: (store, id: string) => Promise<T>,
): Promise<T> {
  const root = mkdtempSync(join(tmpdir(), 'attic-oracle-'))
  cpSync(directory, join(root, basename(dirname(directory)), basename(directory)), { recursive: true })
  const compression = readdirSync(directory).some((name) => name.endsWith('.zstd')) ? 'zstd' : 'none'
  const context = await startJsonlStore(installName, { root, compression })
  try {
    if (!(await context.sessionPersistence.list()).length) throw new Error('the session is not listed')
    return await use(context.sessionPersistence, decodeSessionId(basename(directory)))
  } finally {
    await context.fiber.dispose()
    rmSync(root, { recursive: true, force: true })
  }
}

/** The plugins of 0.1.0 that register a projection, after the services that they need, with their configs. */
const PROJECTION_PLUGINS = {
  'dsh-session-projection': undefined,
  'dsh-session': undefined,
  'dsh-system-prompt': undefined,
  'dsh-tools': undefined,
  'dsh-agent': undefined,
  'dsh-token-meter': undefined,
  'dsh-session-stats': undefined,
  'dsh-plan-mode': { section: 'Plan' },
  'dsh-session-title': { fallbackMaxWords: 5, fallbackMaxBytes: 40, maxTitleBytes: 80 },
  'dsh-tool-todo': { allowParallelInProgress: true },
  'dsh-goal': undefined,
  'dsh-permission-presets': { defaultPreset: 'workspace-write' },
}

async function startProjections() {
  const context = new (await importDshPackage('0.1.0', 'cordis')).Context()
  // `dsh-permission-presets` reads only its defaults from these two services.
  context.provide('shell', { sandboxMode: 'workspace-write' })
  context.provide('approval', { config: { policy: 'ask' } })
  for (const [packageName, config] of Object.entries(PROJECTION_PLUGINS)) {
    const plugin = await importDshPackage('0.1.0', packageName)
    await context.plugin(plugin.default ?? plugin, config)
  }
  // Each plugin registers its projection in an `inject` callback, which runs asynchronously.
  await setImmediate()
  return context
}

let projectionContext: ReturnType<typeof startProjections> | undefined

async function openIn010(directory: string, presets?: string[]) {
  const { resolveSessionPreset } = await importDshPackage('0.1.0', 'dsh-agent-presets')
  const { Inbox } = await importDshPackage('0.1.0', 'dsh-agent')
  const { foldSubagentDescriptor } = await importDshPackage('0.1.0', 'dsh-subagent')
  return withStoreOnCopy('0.1.0', directory, async (store, id) => {
    const { meta: header, events } = await store.inspect(id)
    projectionContext ??= startProjections()
    // `session.history` fails if a projection throws. The history of a subagent is served regardless.
    if (header.origin !== 'subagent') (await projectionContext).sessionProjections.restore({}, events, 0)
    new Inbox({ header, events }, {})
    // The `subagent` projection keeps the last descriptor, and a child without a valid one is listed as corrupt.
    if (header.origin === 'subagent' && !foldSubagentDescriptor(events.toReversed()))
      throw new Error('the subagent is listed as corrupt')
    const preset = resolveSessionPreset({ header, events })
    if (presets && preset !== undefined && !presets.includes(preset)) throw new Error(`unknown preset ${preset}`)
    return events
  })
}

/** Restores a session as `installName` does to continue it. The inbox of 0.1.0 substitutes for its unavailable one. */
async function resumeSession(installName: '0.1.5-storage' | '0.2.0-validator', header, events, inheritedCount: number) {
  const { Session, interruptedTurnClosers } = await importDshPackage(installName, 'dsh-session')
  const { Inbox } = await importDshPackage('0.1.0', 'dsh-agent')
  Session.fromRestore(header.id, [...events, ...interruptedTurnClosers(events)], header, inheritedCount, 'detached')
  new Inbox({ header: { seedLength: inheritedCount }, events }, {})
  return events
}

const openIn015 = (directory: string) =>
  withStoreOnCopy('0.1.5-storage', directory, async (store, id) => {
    const handle = await store.open(id, 'write')
    const { events } = await handle.read().finally(() => handle.close())
    return resumeSession('0.1.5-storage', handle.header, events, handle.inheritedEventCount)
  })

/** The store of 0.2.0 is not available, so this reads the complete lines itself and does not check the framing. */
async function openIn020(path: string) {
  const { validateStoredEvents } = await importDshPackage('0.2.0-validator', 'dsh-session-persistence')
  const session = await importDshPackage('0.2.0-validator', 'dsh-session')
  const bytes = readFileSync(path)
  const text = path.endsWith('.zstd') ? zstdDecompressSync(bytes, { finishFlush: constants.ZSTD_e_flush }) : bytes
  const [{ type: _type, ...header }, ...events] = String(text)
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line))
  for (const event of events)
    if (event.sourceEventSeqs !== undefined) event.sourceEventSeqs = session.decodeSeqRanges(event.sourceEventSeqs)
  validateStoredEvents(header, events)
  session.foldSurface(events)
  const seedEndIndex = events.findLastIndex(({ type, data }) => type === 'session/end-seed' && data?.inherited === true)
  if (header.isSeeded !== seedEndIndex >= 0) throw new Error('isSeeded disagrees with the inherited end-seed')
  return resumeSession('0.2.0-validator', header, events, Math.max(seedEndIndex, 0))
}

/**
 * Returns undefined where the oracle does not reach: `release` reads no generation in `directory`, or it is 0.2.0 and
 * would have to migrate one. `directory` is not modified.
 */
export async function getDshVerdict(
  directory: string,
  release: DshRelease,
  environment?: OracleEnvironment,
): Promise<DshVerdict | undefined> {
  const logNames = new Map(readdirSync(directory).map((name) => [parseLogName(name)?.version ?? -1, name]))
  const newestVersion = Math.max(...logNames.keys())
  const [installName, isReachable, open] = (
    {
      '0.1.0': ['0.1.0', logNames.has(0), () => openIn010(directory, environment?.presets['0.1.0'])],
      '0.1.5': ['0.1.5-storage', newestVersion <= 3, () => openIn015(directory)],
      '0.2.0': ['0.2.0-validator', newestVersion === 4, () => openIn020(join(directory, logNames.get(4)))],
    } as const
  )[release]
  if (!isReachable) return undefined
  try {
    const events = await open()
    return { events, requestError: await checkNextRequest(installName, events, environment) }
  } catch (error) {
    return { events: [], refusal: error.message }
  }
}

/** Returns the error of each release in reach that refuses the session in `directory` or cannot continue it. */
export async function listDshErrors(
  directory: string,
  environment?: OracleEnvironment,
): Promise<Partial<Record<DshRelease, string>>> {
  const errors = {}
  for (const release of ['0.1.0', '0.1.5', '0.2.0'] as const) {
    const verdict = await getDshVerdict(directory, release, environment)
    const error = verdict?.refusal ?? verdict?.requestError
    if (error) errors[release] = error
  }
  return errors
}
