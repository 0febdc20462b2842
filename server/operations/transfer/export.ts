/** Resolves the sessions of an export. Its content is generated lazily, during the download. */
import { randomUUID } from 'node:crypto'
import type { SessionCache } from '../../catalog/session-cache.ts'
import type { Home } from '../../dsh/home.ts'
import { createError } from '../../model/error.ts'
import type { ExportRequest } from '../../model/export.ts'
import { createIssue, type Issue } from '../../model/issue.ts'
import type { ServerEvent } from '../../model/status.ts'
import { MINUTE_MS } from '../../model/time.ts'
import type { TranscriptReader } from '../../queries/transcript-reader.ts'
import { type ExportScope, resolveScope } from './export-scope.ts'
import { openSession, type SourceDependencies } from './export-source.ts'
import { ExportTracker } from './export-tracker.ts'
import { listProjectIds } from './manifest-builder.ts'
import { formatGap, formatMessage, formatTitleBlock } from './markdown.ts'
import { generateZip, toArchiveName } from './zip-writer.ts'

export interface ExportDependencies extends SourceDependencies {
  home: Home
  sessionCache: Pick<SessionCache, 'indexer' | 'getSnapshot' | 'getKnownArchivedIds' | 'waitUntilIndexed'>
  transcriptReader: Pick<TranscriptReader, 'getStore' | 'readTranscript'>
  recovered: Promise<void>
  emit(event: ServerEvent): void
}

export interface PreparedExport {
  /** Its progress events carry this as their `planId`. */
  id: string
  name: string
  projectCount: number
  /** Requested ids that have no data to export. */
  missing: string[]
  tracker: ExportTracker
  openStream(): AsyncIterable<Buffer>
}

const CHUNK_LENGTH = 64 * 1024
/** In code points, so that the name stays within 255 bytes. */
const MAX_TITLE_LENGTH = 50

async function* generateMarkdown(
  dependencies: ExportDependencies,
  scope: ExportScope,
  tracker: ExportTracker,
): AsyncGenerator<Buffer> {
  if (scope.kind !== 'sessions' && scope.omitted.length) {
    const descriptions = scope.omitted.map(({ kind, count }) => (count ? `${kind} (${count})` : kind))
    yield Buffer.from(`**Not in this file:** ${descriptions.join(', ')}.\n\n`)
  }
  for (const stored of scope.families.flat()) {
    const { session } = stored
    using source = await openSession(dependencies, scope, stored)
    let text = formatTitleBlock(session)
    const appendGap = (issue: Issue) => {
      tracker.recordGap('damaged', session.id)
      text += formatGap(issue)
    }
    if (!source) {
      tracker.recordRemoval(session.id)
      text += formatGap(createIssue('data-missing'))
    }
    for (const issue of source?.entry.issues ?? [])
      if (issue.code === 'unreadable' || issue.code === 'newer-format') appendGap(issue)
    for await (const item of source ? dependencies.transcriptReader.readTranscript(source.entry) : []) {
      if (text.length >= CHUNK_LENGTH) {
        yield Buffer.from(text)
        text = ''
      }
      if ('role' in item) text += formatMessage(item)
      else appendGap(item)
    }
    yield Buffer.from(text)
    tracker.recordSessionEnd(stored)
  }
}

const WRITERS = {
  zip: { extension: 'zip', write: generateZip },
  markdown: { extension: 'md', write: generateMarkdown },
}

function formatBaseName({ kind, projectId = '', snapshot, time, families }: ExportScope): string {
  if (kind === 'sessions')
    return families.length > 1
      ? `dsh-sessions-${families.length}`
      : `dsh-session-${toArchiveName(families[0]?.[0]?.session.id ?? '')}`
  const title = [...(snapshot.projects.get(projectId)?.title ?? '')].slice(0, MAX_TITLE_LENGTH).join('')
  const localDate = new Date(time - new Date(time).getTimezoneOffset() * MINUTE_MS).toISOString().slice(0, 10)
  return ['dsh-backup', ...(title.match(/[\p{L}\p{M}\p{N}_]+/gu) ?? []), localDate].join('-')
}

async function resolveIndexedScope({ sessionCache, runExclusive }: ExportDependencies, request: ExportRequest) {
  const { indexer } = sessionCache
  const resolveCurrentScope = () => resolveScope(sessionCache, request)
  // A first indexing of the home takes too long for the mutex.
  if (!request.ids) await sessionCache.waitUntilIndexed()
  // Under the mutex, no operation is half applied.
  return runExclusive(async () => {
    await indexer.scanLocations([])
    // A log's title and issues are known only once it is fully indexed.
    const { families } = resolveCurrentScope()
    await indexer.indexLocations(families.flat().map(({ copies }) => copies[0].location))
    return resolveCurrentScope()
  })
}

export async function prepareExport(dependencies: ExportDependencies, request: ExportRequest): Promise<PreparedExport> {
  await dependencies.recovered
  const scope = await resolveIndexedScope(dependencies, request)
  if (!scope.families.length) throw createError(request.ids ? 'export.no-logs' : 'export.nothing-to-back-up')

  const id = randomUUID()
  const tracker = new ExportTracker(scope, (done, total) =>
    dependencies.emit({ type: 'progress', planId: id, done, total, results: [] }),
  )
  const includedIds = new Set(scope.families.flat().map(({ session }) => session.id))
  const { extension, write } = WRITERS[request.format]
  return {
    id,
    name: `${formatBaseName(scope)}.${extension}`,
    projectCount: listProjectIds(scope).length,
    missing: request.ids?.filter((requestedId) => !includedIds.has(requestedId)) ?? [],
    tracker,
    openStream: () => write(dependencies, scope, tracker),
  }
}
