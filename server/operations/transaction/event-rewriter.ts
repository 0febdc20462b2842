/**
 * A log replacement that changes events. Before the renames it journals the intent, keeps the originals, and resets
 * DSH's cache records, so that they are valid for the old log and the new one.
 */
import { basename, dirname, join } from 'node:path'
import type { DshAdapter, Refusals } from '../../dsh/adapters/adapter.ts'
import { fingerprintGenerations, listLogNames } from '../../dsh/log-file.ts'
import { computeFileDigest } from '../../filesystem/file-digest.ts'
import { createErrorReason, createReason, type Reason } from '../../model/reason.ts'
import type { OriginalStore } from '../../state/originals.ts'
import type { JournalledReplacement, ReplacementIntent, ReplacementJournal } from '../../state/replacement-journal.ts'
import type { DshAccess, LogReplacer, NewLog, StagedSession } from './log-replacer.ts'
import type { ReplacementFinalizer } from './replacement-finalizer.ts'

/** DSH cannot open the sessions of a batch until it ends, and their new logs are on the disk together. */
export const REPLACEMENT_BATCH_LIMITS = { maxCount: 10, maxBytes: 32 * 1024 * 1024 }

export interface LogRewrite {
  id: string
  directory: string
  /** Runs under the hold, for one session at a time. If the logs change after it starts, nothing is replaced. */
  prepareLog(): Promise<NewLog | Reason>
}

export type RewritePurpose = Omit<ReplacementIntent, 'replacements'>

interface Dependencies {
  journal: ReplacementJournal
  originals: OriginalStore
  finalizer: ReplacementFinalizer
  logReplacer: LogReplacer
}

async function describeReplacement({ id, directory, files, workDirectory }: StagedSession) {
  const file = files[0] as string
  const path = join(directory, file)
  const [previous, next] = await Promise.all([
    computeFileDigest(path),
    computeFileDigest(workDirectory.getStagedPath(directory, file)),
  ])
  return { id, path, previous, next }
}

export class EventRewriter {
  readonly #dependencies: Dependencies

  constructor(dependencies: Dependencies) {
    this.#dependencies = dependencies
  }

  /** Returns the sessions whose log was not replaced. */
  rewriteLogs(purpose: RewritePurpose, rewrites: LogRewrite[], access: DshAccess): Promise<Refusals> {
    const families = rewrites.map(({ id, directory, prepareLog }) => [
      { id, directory, prepareLogs: () => prepareLog().then((newLog) => ('code' in newLog ? newLog : [newLog])) },
    ])
    return this.#dependencies.logReplacer.replaceLogs(families, access, {
      wrapSwap: (staged, refusals, swapLogs) => this.#commitLogs(purpose, staged, access.adapter, refusals, swapLogs),
    })
  }

  /** Adds to `refusals`. Throws only if no log was replaced. */
  async #commitLogs(
    purpose: RewritePurpose,
    staged: StagedSession[],
    adapter: DshAdapter,
    refusals: Refusals,
    swapLogs: () => Promise<void>,
  ): Promise<void> {
    const { journal, finalizer } = this.#dependencies
    const replacements = await Promise.all(staged.map(describeReplacement))
    const entry = await journal.createEntry({ ...purpose, replacements })
    try {
      for (const [index, replacement] of purpose.restoresPlanId ? [] : replacements.entries()) {
        const { fingerprint } = staged[index] as StagedSession
        const reason = await this.#keepOriginal(purpose.planId, replacement, fingerprint).catch(createErrorReason)
        if (reason) refusals.set(replacement.id, reason)
      }
      // Before the renames, since after a crash DSH may start before dsh-attic does.
      const resets = staged.flatMap(({ id }) => (refusals.has(id) ? [] : { id }))
      for (const [id, reason] of await adapter.resetCacheRecords(resets)) refusals.set(id, reason)
      await swapLogs()
    } finally {
      // It reads from the disk which logs were replaced, as after a crash.
      await finalizer.finalizeEntry(entry, adapter)
    }
  }

  async #keepOriginal(
    planId: string,
    { id, path, previous, next }: JournalledReplacement,
    fingerprint: string,
  ): Promise<Reason | undefined> {
    const directory = dirname(path)
    if (fingerprintGenerations(directory) !== fingerprint) return createReason('changed')
    await this.#dependencies.originals.keepOriginal({ planId, id }, path, {
      time: Date.now(),
      file: basename(path),
      original: previous,
      replacement: next,
      generations: listLogNames(directory),
    })
    return undefined
  }
}
