/** The apply of an import: creates the projects, then moves the staged sessions into the home in batches. */

import { link, mkdir } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import type { Refusals } from '../../dsh/adapters/adapter.ts'
import { getAttachmentPath, getNamedAttachmentPath } from '../../dsh/attachments.ts'
import type { Home } from '../../dsh/home.ts'
import { getSessionPath } from '../../dsh/layout.ts'
import { copyWithHeader, createRelocatedHeader, readHeaderBlock } from '../../dsh/log-header-file.ts'
import { moveSessionDirectory } from '../../dsh/session-directory.ts'
import { renameWithRetry } from '../../filesystem/durable-write.ts'
import { pathExists } from '../../filesystem/paths.ts'
import { createError } from '../../model/error.ts'
import type { DetailedApplyResult, ImportOutcome } from '../../model/plan.ts'
import { createErrorReason, createReason, type Reason } from '../../model/reason.ts'
import type { HomeState } from '../../queries/home-state.ts'
import { iterateWithoutBlocking } from '../iterate-without-blocking.ts'
import { splitIntoBatches } from '../split-batches.ts'
import { checkDestination } from '../transaction/destination.ts'
import { REPLACEMENT_BATCH_LIMITS } from '../transaction/event-rewriter.ts'
import { createResult } from '../transaction/results.ts'
import type { Transaction } from '../transaction/transaction.ts'
import { checkHome, checkIdAvailable, createFormatCheck } from './import-checks.ts'
import type { DirectoryResolver } from './import-directories.ts'
import { type LocatedSession, ProjectLayout } from './import-projects.ts'
import { updateSessions } from './import-update.ts'
import { getAttachmentKey, type StagedArchive, type StagedFile, type StagedSession } from './staged-archive.ts'

/** Each batch rewrites DSH's metadata in full, and a cancellation takes effect only between two. */
export const IMPORT_BATCH_LIMITS = { maxCount: 1000, maxBytes: 128 * 1024 * 1024 }
const MAX_BATCH_COUNT = 8

export interface ImportWork {
  archive: StagedArchive
  sessions: LocatedSession[]
  updates: StagedSession[]
  resolveDirectory: DirectoryResolver
}

const getDestination = (home: Home, { header: { id }, localDirectory }: LocatedSession) =>
  getSessionPath(home, { id, cwd: localDirectory?.cwd })

const getBytes = ({ session }: StagedSession) => session.bytes

/** Attachments are content-addressed, so one that exists already is identical. */
async function storeAttachments(home: Home, files: Iterable<StagedFile>): Promise<void> {
  for (const { type, digest, names, path } of files) {
    const storedPath = getAttachmentPath(home, type, digest)
    if (!pathExists(storedPath)) await moveSessionDirectory(path, storedPath)
    for (const linkPath of names.map((name) => join(home.attachments, getNamedAttachmentPath(digest, name)))) {
      if (pathExists(linkPath)) continue
      await mkdir(dirname(linkPath), { recursive: true, mode: 0o700 })
      await link(storedPath, linkPath)
    }
  }
}

const listFiles = ({ files }: StagedArchive, { attachments }: StagedSession) =>
  attachments.flatMap((attachment) => files.get(getAttachmentKey(attachment)) ?? [])

async function relocateStagedLog({ path, header, localDirectory }: LocatedSession, compressed: boolean): Promise<void> {
  if (localDirectory?.cwd === header.cwd) return
  const block = await readHeaderBlock(path, compressed)
  if (!block) throw createError('replacement.mismatch', { path })
  const relocatedPath = `${dirname(path)}.relocated`
  await copyWithHeader(path, relocatedPath, block, await createRelocatedHeader(block, localDirectory?.cwd, compressed))
  await renameWithRetry(relocatedPath, path)
}

function reportBatch<Staged extends StagedSession>(
  batch: Staged[],
  refusals: Refusals,
  transaction: Transaction,
  getOutcome: (staged: Staged) => ImportOutcome,
): void {
  const { live, getEntries } = transaction.stateReader.getCachedState().snapshot
  const results = batch.map((staged): DetailedApplyResult => {
    const { id, bytes, issues } = staged.session
    if (refusals.has(id)) return createResult(id, refusals.get(id))
    const outcome = { ...getOutcome(staged), ...(issues.length > 0 && { needsRepair: true }) }
    return { ...createResult(id), ...outcome, path: getEntries(live.get(id))[0]?.location, bytes }
  })
  transaction.reportResults(results)
}

function createSessionCheck(homeState: HomeState, { compressed }: StagedArchive) {
  const homeRefusal = checkHome(homeState, compressed)
  return (located: LocatedSession): Reason | undefined =>
    checkIdAvailable(homeState.snapshot, located.header.id) ??
    homeRefusal ??
    checkDestination(homeState, getDestination(homeState.home, located))
}

/** Returns the sessions that were not moved. */
async function moveBatch(
  batch: LocatedSession[],
  archive: StagedArchive,
  layout: ProjectLayout,
  transaction: Transaction,
) {
  const refusals: Refusals = new Map()
  const listRemaining = () => batch.filter(({ header }) => !refusals.has(header.id))
  // Before the state is read, since rewriting the logs can take long enough for it to change.
  for (const located of batch)
    await relocateStagedLog(located, archive.compressed).catch((error) =>
      refusals.set(located.header.id, createErrorReason(error)),
    )
  const homeState = await transaction.refreshState()
  const { home, snapshot } = homeState
  const checkSession = createSessionCheck(homeState, archive)
  for await (const located of iterateWithoutBlocking(listRemaining())) {
    const reason =
      checkSession(located) ?? (await storeAttachments(home, listFiles(archive, located)).catch(createErrorReason))
    if (reason) refusals.set(located.header.id, reason)
  }
  const slots = layout.createSlots(listRemaining(), snapshot.registry)
  const items = layout.sortForRestore(listRemaining()).map((located) => {
    const { id } = located.header
    const { archived = false, archivedAt = null, pinned = false } = archive.backup.sessions.get(id) ?? {}
    const records = { id, archived, slot: slots.get(id) ?? null, pinned: pinned && !archived }
    return {
      family: [{ ...records, archivedAt, from: located.directory, to: getDestination(home, located) }],
      records: { ...records, listing: located.listing && { ...located.listing, cwd: located.localDirectory?.cwd } },
    }
  })
  const failures = await transaction.moveDirectories(
    'import',
    items.map(({ family }) => family),
    items.map(({ records }) => records),
  )
  return new Map([...refusals, ...failures])
}

/** Skips the sessions that can no longer be imported, and creates the projects of the others. */
async function prepareHome({ archive, sessions, resolveDirectory }: ImportWork, transaction: Transaction) {
  const homeState = await transaction.refreshState()
  const { home, snapshot } = homeState
  const checkSession = createSessionCheck(homeState, archive)
  const checkFormat = createFormatCheck(homeState)
  const reasons = await Array.fromAsync(
    iterateWithoutBlocking(sessions),
    (located) => checkSession(located) ?? checkFormat(located),
  )
  transaction.reportResults(
    sessions.flatMap(({ header }, index) => (reasons[index] ? createResult(header.id, reasons[index]) : [])),
  )
  const importable = sessions.filter((_, index) => !reasons[index])
  const layout = new ProjectLayout(archive.backup, importable)
  const specs = layout.listNewWorkspaces(snapshot.registry, resolveDirectory)
  const isHomeEmpty = archive.backup.projects.length > 0 && !snapshot.live.sessions.some(({ store }) => store)
  const refusal = specs.length ? await transaction.adapter.saveWorkspaces(specs, { isHomeEmpty }) : undefined
  if (refusal) transaction.reportResults(importable.map(({ header }) => createResult(header.id, refusal)))
  else if (importable.length)
    await storeAttachments(
      home,
      archive.files.values().filter(({ isReferenced }) => !isReferenced),
    )
  return { layout, importable: refusal ? [] : importable }
}

/** The adapter puts new pins first, so each pinned session is a batch of its own, from the last pin to the first. */
function planBatches(
  sessions: LocatedSession[],
  { backup }: StagedArchive,
  { dshState }: HomeState,
): LocatedSession[][] {
  const isPinned = ({ header }: LocatedSession) => backup.sessions.get(header.id)?.pinned
  const getPinIndex = ({ header }: LocatedSession) => backup.sessions.get(header.id)?.pinIndex ?? 0
  const pinned = sessions.filter(isPinned).sort((a, b) => getPinIndex(b) - getPinIndex(a))
  const others = sessions.filter((each) => !isPinned(each))
  const { maxCount, maxBytes } = IMPORT_BATCH_LIMITS
  // A call to the bridge has a timeout, so only without one do the batches grow with the import.
  const scaledCount = dshState.status === 'stopped' ? Math.max(maxCount, others.length / MAX_BATCH_COUNT) : maxCount
  return [...pinned.map((each) => [each]), ...splitIntoBatches(others, getBytes, { maxCount: scaledCount, maxBytes })]
}

export async function executeImport(work: ImportWork, transaction: Transaction): Promise<void> {
  const { archive, updates } = work
  const cancelBatch = (batch: StagedSession[]) =>
    transaction.reportResults(batch.map(({ header }) => createResult(header.id, createReason('cancelled'))))
  if (transaction.signal.aborted) return cancelBatch([...work.sessions, ...updates])
  const { layout, importable } = await prepareHome(work, transaction)
  for (const batch of planBatches(importable, archive, transaction.homeState)) {
    if (transaction.signal.aborted) cancelBatch(batch)
    else
      reportBatch(batch, await moveBatch(batch, archive, layout, transaction), transaction, ({ localDirectory }) =>
        localDirectory?.exists === false ? { isDirectoryMissing: true } : {},
      )
  }
  const storeFiles = (staged: StagedSession) => storeAttachments(transaction.homeState.home, listFiles(archive, staged))
  for (const batch of splitIntoBatches(updates, getBytes, REPLACEMENT_BATCH_LIMITS)) {
    if (transaction.signal.aborted) cancelBatch(batch)
    else
      reportBatch(batch, await updateSessions(batch, transaction, storeFiles), transaction, () => ({
        isUpdated: true,
      }))
  }
}
