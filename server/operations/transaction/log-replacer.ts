/**
 * The one way in which a log changes. It holds a batch of sessions, stages and verifies their new logs, and renames
 * them into place. After a crash at any step, every session has either its old logs or its new ones.
 */
import { chmodSync, lstatSync } from 'node:fs'
import { dirname, join } from 'node:path'
import pLimit from 'p-limit'
import type { DshMonitor } from '../../catalog/dsh-monitor.ts'
import type { DshAdapter, Refusals } from '../../dsh/adapters/adapter.ts'
import { fingerprintGenerations } from '../../dsh/log-file.ts'
import { ReplacementDirectory } from '../../dsh/replacement-directory.ts'
import { removeIfEmpty, removeStagingFiles } from '../../dsh/session-directory.ts'
import { copyOwner, MAX_CONCURRENT_FLUSHES, syncDirectory } from '../../filesystem/durable-write.ts'
import { createErrorReason, createReason, type Reason } from '../../model/reason.ts'
import { iterateWithoutBlocking } from '../iterate-without-blocking.ts'
import { runWithHold } from './hold.ts'
import { swapLog } from './swap-log.ts'

export interface NewLog {
  /** The name of the generation to replace. */
  file: string
  /** Creates `path`, flushes it, and throws unless it reads back as intended. */
  writeLog(path: string): Promise<void>
}

export interface LogReplacement {
  id: string
  directory: string
  /** Where the session is afterwards. Without it, the session must be a family of its own, with one new log. */
  destination?: string
  /** Runs under the hold. If the logs change after it starts, nothing is replaced. */
  prepareLogs(): Promise<NewLog[] | Reason>
}

export interface StagedSession extends LogReplacement {
  files: string[]
  workDirectory: ReplacementDirectory
  fingerprint: string
}

/** `adapter` is valid for the DSH processes of `epoch`. */
export interface DshAccess {
  adapter: DshAdapter
  epoch: string
}

export interface ReplacementOptions {
  /** The number of families that are staged at once. The default is 1. */
  concurrency?: number
  /** Receives the removal of the previous logs, which takes a while for large ones. The default waits for it. */
  onCleanup?(cleanup: Promise<void>): unknown
  /**
   * Runs under the hold, once all is staged. `swapLogs` leaves out the sessions in `refusals`, and adds those for which
   * it fails. If this throws, every session is reported as failed.
   */
  wrapSwap?(staged: StagedSession[], refusals: Refusals, swapLogs: () => Promise<void>): Promise<void>
}

/** The state of one `replaceLogs` call. */
class ReplacementBatch {
  readonly refusals: Refusals = new Map()
  /** By the parent of a session's directory. */
  readonly #workDirectories = new Map<string, ReplacementDirectory>()

  refuseFamily(family: LogReplacement[], reason: Reason): void {
    for (const { id } of family) this.refusals.getOrInsert(id, reason)
  }

  /** Empty if a member is refused. */
  async stageFamily(family: LogReplacement[]): Promise<StagedSession[]> {
    const stagedFamily: StagedSession[] = []
    for (const replacement of family) {
      const staged = this.refusals.get(replacement.id) ?? (await this.#stage(replacement).catch(createErrorReason))
      if ('code' in staged) {
        this.refuseFamily(family, staged)
        return []
      }
      stagedFamily.push(staged)
    }
    return stagedFamily
  }

  async swapFamily(family: StagedSession[]): Promise<void> {
    const swapped: StagedSession[] = []
    let reason = family.map(({ id }) => this.refusals.get(id)).find(Boolean)
    for (const staged of family) {
      reason ??= await swapSession(staged).catch(createErrorReason)
      if (!reason) swapped.push(staged)
    }
    if (!reason) return
    this.refuseFamily(family, reason)
    // A member that cannot be reverted stays whole at its destination, where the caller finds it.
    for (const { directory, destination, workDirectory } of swapped)
      if (destination) await workDirectory.revertRelocation(directory, destination).catch(() => {})
    await Promise.allSettled(family.map(({ directory, workDirectory }) => workDirectory.restoreSession(directory)))
  }

  /** Also removes the project directories that are left empty. The next start removes what cannot be removed now. */
  async removeWorkDirectories(replacements: LogReplacement[]): Promise<void> {
    await Promise.allSettled(this.#workDirectories.values().map((each) => each.remove()))
    const paths = replacements.flatMap(({ directory, destination = directory }) => [directory, destination])
    for (const parent of new Set(paths.map(dirname))) {
      await removeStagingFiles(parent).catch(() => {})
      await removeIfEmpty(parent)
    }
  }

  async #stage(replacement: LogReplacement): Promise<StagedSession | Reason> {
    const { directory } = replacement
    const fingerprint = fingerprintGenerations(directory)
    const newLogs = await replacement.prepareLogs()
    if ('code' in newLogs) return newLogs
    const workDirectory = this.#workDirectories.getOrInsertComputed(dirname(directory), ReplacementDirectory.create)
    for (const { file, writeLog } of newLogs) {
      const stat = lstatSync(join(directory, file))
      // The rename would replace a link, and leave the text in its target.
      if (!stat.isFile()) return createReason('unsafe-path')
      const stagedPath = workDirectory.getStagedPath(directory, file)
      await writeLog(stagedPath)
      chmodSync(stagedPath, stat.mode)
      await copyOwner(stagedPath, stat)
    }
    return { ...replacement, files: newLogs.map(({ file }) => file), workDirectory, fingerprint }
  }
}

async function swapSession(staged: StagedSession): Promise<Reason | undefined> {
  const { directory, destination, files, workDirectory, fingerprint } = staged
  const file = files[0] as string
  const isSwapped = destination
    ? await workDirectory.relocateSession(directory, destination, files, fingerprint)
    : await swapLog(join(directory, file), workDirectory.getStagedPath(directory, file), fingerprint)
  return isSwapped ? undefined : createReason('changed')
}

/** Before the previous logs are removed. A failed flush does not undo a rename. */
async function flushRelocations(staged: StagedSession[]): Promise<void> {
  const directories = staged.flatMap(({ directory, destination }) =>
    destination ? [destination, dirname(destination), dirname(dirname(destination)), dirname(directory)] : [],
  )
  await pLimit(MAX_CONCURRENT_FLUSHES).map(new Set(directories), (each) => syncDirectory(each).catch(() => {}))
}

export class LogReplacer {
  readonly #dshMonitor: Pick<DshMonitor, 'refreshState'>

  constructor(dshMonitor: Pick<DshMonitor, 'refreshState'>) {
    this.#dshMonitor = dshMonitor
  }

  /** Each of `families` is replaced as a whole or not at all. Returns the sessions for which it was not. */
  async replaceLogs(
    families: LogReplacement[][],
    { adapter, epoch }: DshAccess,
    {
      concurrency = 1,
      onCleanup = (removal) => removal,
      wrapSwap = (_staged, _refusals, swapLogs) => swapLogs(),
    }: ReplacementOptions = {},
  ): Promise<Refusals> {
    const batch = new ReplacementBatch()
    const replacements = families.flat()
    let flushed: Promise<void> | undefined
    let cleanup: Promise<void> | undefined
    const swapLogs = async (stagedFamilies: StagedSession[][]) => {
      // A DSH that started after the hold was acquired is not bound by it, and may have loaded the old log.
      if ((await this.#dshMonitor.refreshState()).epoch !== epoch)
        return batch.refuseFamily(replacements, createReason('dsh-changed'))
      for await (const family of iterateWithoutBlocking(stagedFamilies)) await batch.swapFamily(family)
      // Both run beside the rest of `wrapSwap`.
      flushed = flushRelocations(stagedFamilies.flat())
      cleanup = flushed.then(() => batch.removeWorkDirectories(replacements))
    }
    const replaceHeldLogs = async (holdRefusals: Refusals) => {
      // The sentence of `needs-restart` is about a delete.
      for (const [id, reason] of holdRefusals)
        batch.refusals.set(id, reason.code === 'needs-restart' ? createReason('unsupported-dsh') : reason)
      const stagedFamilies = await pLimit(concurrency).map(families, (family) => batch.stageFamily(family))
      const staged = stagedFamilies.flat()
      try {
        if (staged.length) await wrapSwap(staged, batch.refusals, () => swapLogs(stagedFamilies))
      } catch (error) {
        batch.refuseFamily(replacements, createErrorReason(error))
      }
      await flushed
      await onCleanup(cleanup ?? batch.removeWorkDirectories(replacements))
    }
    const targets = families.map((family) => family.map(({ id, directory }) => ({ id, directory })))
    if (replacements.length) await runWithHold(adapter, targets, replaceHeldLogs, { replacesLogs: true })
    return batch.refusals
  }
}
