/** Streams session families as a ZIP in DSH's export layout, with a manifest. No file stays open after cancellation. */
import type { Home } from '../../dsh/home.ts'
import { encodeSessionId, formatLogName } from '../../dsh/layout.ts'
import { parseHeader } from '../../dsh/log/header.ts'
import { NEWLINE } from '../../dsh/log/lines.ts'
import type { SqliteStore } from '../../dsh/stores/sqlite/sqlite-store.ts'
import { LATEST_FORMAT_VERSION, type SessionHeader } from '../../dsh/stores/store.ts'
import type { FileWindow } from '../../filesystem/file-window.ts'
import { hasStorageIssue } from '../../model/issue.ts'
import type { ExportScope, StoredSession } from './export-scope.ts'
import { getLogPath, isReadError, openSession, readLogLines, type SourceDependencies } from './export-source.ts'
import type { ExportTracker } from './export-tracker.ts'
import { MANIFEST_NAME } from './manifest.ts'
import { ManifestBuilder } from './manifest-builder.ts'
import { FamilyAttachments, openRegularFile, readFileBytes } from './zip-attachments.ts'
import { encodeZip, type ZipEntry } from './zip-encoder.ts'
import { findImportError, getDamagedPath } from './zip-format.ts'

type ZipDependencies = SourceDependencies & { home: Home }

interface Family {
  /** The family's directory with its trailing slash, or '' at the root. */
  pathPrefix: string
  dedupeName(name: string): string
  attachments: FamilyAttachments
}

const MAX_NAME_LENGTH = 200

/** Sanitizes `id` for an archive path, as DSH does. */
export const toArchiveName = (id: string) => id.replace(/[^A-Za-z0-9_-]/g, '_').slice(0, MAX_NAME_LENGTH)

/** Returns a function that appends a numeric suffix to a name already in use, compared case-insensitively. */
function createNameDeduplicator(): (name: string) => string {
  const lastSuffixes = new Map<string, number>()
  return (name) => {
    let [candidate, suffix] = [name, lastSuffixes.get(name.toLowerCase()) ?? 1]
    while (lastSuffixes.has(candidate.toLowerCase())) candidate = `${name}-${++suffix}`
    lastSuffixes.set(candidate.toLowerCase(), 1).set(name.toLowerCase(), suffix)
    return candidate
  }
}

/**
 * Splits the header line from the first non-empty chunk of `lines`. If the session has moved since `expected` was read,
 * the line gets that `cwd` again, so that it agrees with the manifest and with the logs that were written earlier.
 */
async function readHeaderLine(lines: AsyncIterator<Buffer>, expected: SessionHeader | null) {
  let chunk: IteratorResult<Buffer, undefined>
  do chunk = await lines.next()
  while (chunk.value?.length === 0)
  const bytes = chunk.value ?? Buffer.alloc(0)
  const end = bytes.indexOf(NEWLINE) + 1
  const line = bytes.toString('utf8', 0, end)
  const header = parseHeader(line)
  if (!header || !expected || header.cwd === expected.cwd) return { line, firstChunks: [bytes] }
  const restoredLine = `${JSON.stringify({ ...JSON.parse(line), cwd: expected.cwd })}\n`
  return { line: restoredLine, firstChunks: [Buffer.from(restoredLine), bytes.subarray(end)] }
}

class ZipWriter {
  readonly #dependencies: ZipDependencies
  readonly #scope: ExportScope
  readonly #tracker: ExportTracker
  readonly #manifest: ManifestBuilder
  readonly #exportedIds = new Set<string>()

  constructor(dependencies: ZipDependencies, scope: ExportScope, tracker: ExportTracker) {
    this.#dependencies = dependencies
    this.#scope = scope
    this.#tracker = tracker
    this.#manifest = new ManifestBuilder(scope)
  }

  /** The consumer must read each entry's `content` to its end before requesting the next entry. */
  async *generateEntries(): AsyncGenerator<ZipEntry> {
    const { families, kind } = this.#scope
    const dedupeFamilyName = createNameDeduplicator()
    for (const members of families) {
      const name = dedupeFamilyName(`dsh-session-${toArchiveName(members[0]?.session.id ?? '')}`)
      const pathPrefix = kind === 'sessions' && families.length === 1 ? '' : `${name}/`
      for await (const entry of this.#generateFamilyEntries(members, pathPrefix)) {
        const path = pathPrefix + entry.path
        yield { ...entry, path, content: this.#manifest.hashContent({ ...entry, path }) }
      }
    }
    yield { path: MANIFEST_NAME, content: this.#manifest.generateJson(this.#tracker.listOmissions()), compress: true }
  }

  async *#generateFamilyEntries(members: StoredSession[], pathPrefix: string): AsyncGenerator<ZipEntry> {
    const family = { pathPrefix, dedupeName: createNameDeduplicator(), attachments: new FamilyAttachments() }
    for (const [index, stored] of members.entries()) {
      yield* this.#generateSessionEntries(stored, family, index === 0)
      this.#tracker.recordSessionEnd(stored)
    }
    yield* family.attachments.generateEntries(this.#dependencies.home, this.#tracker)
  }

  async *#generateSessionEntries(stored: StoredSession, family: Family, isRoot: boolean): AsyncGenerator<ZipEntry> {
    const { session, copies } = stored
    const { id } = session
    using source = await openSession(this.#dependencies, this.#scope, stored)
    if (!source) return this.#tracker.recordRemoval(id)
    const { entry, file } = source
    if (entry.stat.file && !file) return this.#tracker.recordGap('unreadable', id)

    const allocateDamagedPath = (name: string) =>
      getDamagedPath(family.dedupeName(name), encodeSessionId(id).slice(0, MAX_NAME_LENGTH))
    let isDamaged = !entry.header || (!file && hasStorageIssue(session))
    let logPath: string | null = null
    if (entry.header) {
      const onDamage = () => (isDamaged = true)
      const onPosition = (position: number) => this.#tracker.recordPosition(stored, position)
      const lines = file
        ? readLogLines(entry, file, { onDamage, onPosition })
        : (this.#dependencies.transcriptReader.getStore(entry) as SqliteStore).readPlainLog(entry.location, onDamage)
      const iterator = lines[Symbol.asyncIterator]()
      const { line, firstChunks } = await readHeaderLine(iterator, copies[0].header)
      async function* readContent() {
        for (const chunks of [firstChunks, { [Symbol.asyncIterator]: () => iterator }])
          for await (const bytes of chunks) {
            family.attachments.addReferences(bytes, id)
            yield bytes
          }
      }
      const { version } = entry.header
      const name = formatLogName({ version, compressed: false })
      const isUsable = !this.#exportedIds.has(id) && (version > LATEST_FORMAT_VERSION || !findImportError(line))
      const directory = isRoot ? '' : `${family.dedupeName(`subagents/${toArchiveName(id)}`)}/`
      if (isUsable) logPath = family.pathPrefix + directory + name
      yield { path: isUsable ? directory + name : allocateDamagedPath(name), content: readContent(), compress: true }
    }
    if (!this.#exportedIds.has(id)) this.#manifest.addSession(session, logPath)
    this.#exportedIds.add(id)
    if (isDamaged) this.#tracker.recordGap('damaged', id)

    // The catalog also reports an append in progress as `torn`. If the tail is still torn, `isDamaged` is set.
    if (!isDamaged && !hasStorageIssue({ issues: session.issues.filter(({ code }) => code !== 'torn') })) return
    // The original files are included too, so that undecodable data survives the deletion of the session.
    for (const copy of [entry, ...copies.slice(1)]) {
      if (!copy.stat.file) continue
      const original = copy === entry ? file : openRegularFile(getLogPath(copy))
      if (!original) this.#tracker.recordGap('unreadable', id)
      else
        try {
          yield { path: allocateDamagedPath(copy.stat.file), content: this.#readOriginal(original, id), compress: true }
        } finally {
          if (original !== file) original.close()
        }
    }
  }

  /** Ends at a failed read, so that one bad sector does not prevent the backup of the other sessions. */
  *#readOriginal(file: FileWindow, id: string): Generator<Buffer> {
    try {
      yield* readFileBytes(file)
    } catch (error) {
      if (!isReadError(error)) throw error
      this.#tracker.recordGap('unreadable', id)
    }
  }
}

export const generateZip = (dependencies: ZipDependencies, scope: ExportScope, tracker: ExportTracker) =>
  encodeZip(new ZipWriter(dependencies, scope, tracker).generateEntries())
