/** Lists and reads the entries of an uploaded ZIP. Errors from `yauzl` are replaced with `import.*` messages. */
import { isUtf8 } from 'node:buffer'
import { pipeline, type Readable } from 'node:stream'
import { crc32, createInflateRaw, inflateRawSync } from 'node:zlib'
import yauzl from 'yauzl'
import { decodeSessionId, parseLogName } from '../../dsh/layout.ts'
import { CodedError, createError } from '../../model/error.ts'
import { MANIFEST_NAME } from './manifest.ts'
import { DAMAGED_PATH_PATTERN } from './zip-format.ts'

/** The sizes are far beyond any home: free disk space is the real bound, and `ratio` is what stops a ZIP bomb. */
export const ZIP_LIMITS = { archive: 1e12, unpacked: 10e12, entries: 5_000_000, ratio: 500 }
/** An entry, or a whole archive, that unpacks to at most this size is exempt from `ZIP_LIMITS.ratio`. */
const RATIO_CHECK_MIN_BYTES = { entry: 10e6, archive: 100e6 }
const INFLATE_CHUNK_BYTES = 256 * 1024

/** Metadata files that archivers and file managers add. */
export const OS_METADATA_PATTERN = /(^|\/)(\.DS_Store|Thumbs\.db|desktop\.ini|\._[^/]*)$/
/** Windows and macOS replace the colon after `sha256` on extraction. */
const IMAGE_PATH_PATTERN = /(?:^|\/)media\/sha256.([0-9a-f]{64})\.\w+$/
/** The file name may be in any encoding, and a wrongly decoded one can contain a path separator. */
const FILE_PATH_PATTERN = /(?:^|\/)files\/[0-9a-f]{2}\/([0-9a-f]{64})\/(.+)$/s

export interface AttachmentKind {
  type: 'image' | 'file'
  digest: string
  /** The name as it appears in the archive. */
  fileName: string
}

type EntryKind =
  | AttachmentKind
  | { type: 'log'; version: number }
  | { type: 'manifest' }
  /** A file under `damaged/`, with the `id` of its session if its path has one. */
  | { type: 'original'; id: string | undefined }

export interface ArchiveEntry {
  name: string
  kind: EntryKind
  bytes: number
  compressedBytes: number
  readContent(): AsyncGenerator<Buffer>
}

/**
 * Returns `replacement`, unless `error` is already coded or is a system call error, which the archive did not cause.
 */
function toArchiveError(error: unknown, replacement: CodedError): unknown {
  return error instanceof CodedError || (error as NodeJS.ErrnoException).syscall ? error : replacement
}

function rethrowAsUnreadable(error: unknown): never {
  throw toArchiveError(error, createError('import.invalid-zip'))
}

export const openZip = (path: string) =>
  yauzl.openPromise(path, { autoClose: false, decodeStrings: false }).catch(rethrowAsUnreadable)

/** Info-ZIP writes UTF-8 names without setting the UTF-8 flag. */
function decodeName({ fileNameRaw, generalPurposeBitFlag, extraFields }: yauzl.Entry): string {
  const UTF8_FLAG = 0x800
  const flags = generalPurposeBitFlag | (isUtf8(fileNameRaw) ? UTF8_FLAG : 0)
  return yauzl.getFileNameLowLevel(flags, fileNameRaw, extraFields, false)
}

export function classifyName(name: string): EntryKind | undefined {
  const [, digest, fileName] = FILE_PATH_PATTERN.exec(name) ?? IMAGE_PATH_PATTERN.exec(name) ?? []
  if (digest) return { type: fileName ? 'file' : 'image', digest, fileName: fileName ?? '' }
  const baseName = name.slice(name.lastIndexOf('/') + 1)
  const [isOriginal, encodedId] = DAMAGED_PATH_PATTERN.exec(name) ?? []
  if (isOriginal) return { type: 'original', id: encodedId && decodeSessionId(encodedId) }
  if (baseName === MANIFEST_NAME) return { type: 'manifest' }
  const log = parseLogName(baseName)
  return log && !log.compressed ? { type: 'log', version: log.version } : undefined
}

function assertEntryReadable(entry: yauzl.Entry, name: string): void {
  if (((entry.externalFileAttributes >>> 16) & 0o170000) === 0o120000)
    throw createError('import.link-entry', { path: name })
  if (entry.isEncrypted()) throw createError('import.encrypted-entry', { path: name })
  if (!entry.canDecodeFileData()) throw createError('import.unsupported-compression', { path: name })
  if (entry.uncompressedSize > Math.max(RATIO_CHECK_MIN_BYTES.entry, entry.compressedSize * ZIP_LIMITS.ratio))
    throw createError('import.compression-ratio', { path: name, limit: ZIP_LIMITS.ratio })
}

/** yauzl inflates in chunks of 16 KiB, which costs more than twice the CPU time. */
async function openEntry(zip: yauzl.ZipFile, entry: yauzl.Entry): Promise<Readable | Buffer[]> {
  const stored = await zip.openReadStreamPromise(entry, { decodeFileData: false })
  if (!entry.isCompressed()) return stored
  if (Math.max(entry.compressedSize, entry.uncompressedSize) <= INFLATE_CHUNK_BYTES)
    return [inflateRawSync(Buffer.concat(await stored.toArray()), { maxOutputLength: INFLATE_CHUNK_BYTES })]
  // The reader of the result receives the error of either stream.
  return pipeline(stored, createInflateRaw({ chunkSize: INFLATE_CHUNK_BYTES }), () => {})
}

async function* readVerifiedEntry(zip: yauzl.ZipFile, entry: yauzl.Entry, name: string): AsyncGenerator<Buffer> {
  let [checksum, byteCount] = [0, 0]
  try {
    for await (const chunk of await openEntry(zip, entry)) {
      byteCount += chunk.length
      // The limits were checked against the declared size.
      if (byteCount > entry.uncompressedSize) break
      checksum = crc32(chunk, checksum)
      yield chunk as Buffer
    }
  } catch (error) {
    throw toArchiveError(error, createError('import.damaged-entry', { path: name }))
  }
  if (checksum !== entry.crc32 || byteCount !== entry.uncompressedSize)
    throw createError('import.damaged-entry', { path: name })
}

/** Entries that share their data pass the ratio one by one, so it also applies to the whole archive. */
function assertUnpackedSize(unpackedBytes: number, archiveBytes: number): void {
  if (unpackedBytes > ZIP_LIMITS.unpacked)
    throw createError('import.unpacked-too-large', { limit: ZIP_LIMITS.unpacked / 1e9 })
  if (unpackedBytes > Math.max(RATIO_CHECK_MIN_BYTES.archive, archiveBytes * ZIP_LIMITS.ratio))
    throw createError('import.archive-ratio', { limit: ZIP_LIMITS.ratio })
}

/** Every name and size is checked before anything is unpacked. */
export async function listZipEntries(zip: yauzl.ZipFile, signal?: AbortSignal) {
  if (zip.entryCount > ZIP_LIMITS.entries) throw createError('import.too-many-entries', { limit: ZIP_LIMITS.entries })
  const entries: ArchiveEntry[] = []
  const ignored: string[] = []
  let unpackedBytes = 0
  try {
    for await (const entry of zip.eachEntry()) {
      if (signal?.aborted) throw createError('import.cancelled')
      const name = decodeName(entry)
      if (yauzl.validateFileName(name)) throw createError('import.path-traversal', { path: name })
      if (name.endsWith('/')) continue
      const kind = classifyName(name)
      if (kind) {
        assertEntryReadable(entry, name)
        const { uncompressedSize: bytes, compressedSize: compressedBytes } = entry
        entries.push({ name, kind, bytes, compressedBytes, readContent: () => readVerifiedEntry(zip, entry, name) })
        unpackedBytes += bytes
        assertUnpackedSize(unpackedBytes, zip.fileSize)
      } else if (!OS_METADATA_PATTERN.test(name)) ignored.push(name)
    }
  } catch (error) {
    rethrowAsUnreadable(error)
  }
  return { entries, ignored }
}

/** Whether `error` is about the archive's content, and not about the disk or the request. */
export const isArchiveError = (error: unknown): error is CodedError =>
  error instanceof CodedError && error.code === 'bad-archive'
