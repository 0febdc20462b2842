/** Stages and verifies the attachments of an archive, and verifies its files under `damaged/`. */
import { createHash } from 'node:crypto'
import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { isSafeFileName } from '../../dsh/attachments.ts'
import { createError } from '../../model/error.ts'
import { type CodedMessage, createMessage } from '../../model/messages/message.ts'
import { describeMismatch, hashContent } from './backup-index.ts'
import type { StagedLog } from './stage-log.ts'
import { getAttachmentKey, type StagedFile } from './staged-archive.ts'
import type { UnpackContext } from './unpack-logs.ts'
import { type ArchiveEntry, classifyName, isArchiveError, OS_METADATA_PATTERN } from './zip-reader.ts'

/** Writes `content` to `path`, and returns its SHA-256 digest. */
async function stageFile(content: AsyncIterable<Buffer>, path: string): Promise<string> {
  const hash = createHash('sha256')
  async function* hashChunks() {
    for await (const chunk of content) {
      hash.update(chunk)
      yield chunk
    }
  }
  await writeFile(path, hashChunks(), { mode: 0o600, flush: true })
  return hash.digest('hex')
}

/** With a manifest a damaged entry has no digest. Without one, nothing says which sessions are complete. */
const catchDamage = (digest: Promise<string>, { backup }: UnpackContext) =>
  digest.catch((error) => {
    if (!isArchiveError(error) || !backup.checksums.size) throw error
    return undefined
  })

/** `unavailable` has the listed attachments of which the archive has no intact copy, by key. */
export async function unpackAttachments(entries: ArchiveEntry[], logs: StagedLog[], context: UnpackContext) {
  const { backup, stagingDirectory, readEntry, damagedFiles } = context
  const references = Map.groupBy(
    logs.flatMap((log) => log.references),
    getAttachmentKey,
  )
  const files = new Map<string, StagedFile>()
  const mismatches = new Map<string, string>()
  for (const [index, entry] of entries.entries()) {
    if (!('digest' in entry.kind)) continue
    const { type, digest, fileName } = entry.kind
    const [key, path] = [getAttachmentKey(entry.kind), join(stagingDirectory, `attachment-${index}`)]
    // A shared attachment is in the archive once for each family.
    const staged = files.get(key)
    const content = readEntry(entry)
    if ((await catchDamage(staged ? hashContent(content) : stageFile(content, path), context)) !== digest) {
      // An attachment's name may match `OS_METADATA_PATTERN`, so only the digest distinguishes the two.
      if (!OS_METADATA_PATTERN.test(entry.name)) mismatches.set(entry.name, key)
    } else if (!staged) {
      // Archivers corrupt non-ASCII names, so a file's names are taken from the logs that reference it.
      const names = type === 'file' ? (references.get(key)?.map(({ name = fileName }) => name) ?? [fileName]) : []
      const isReferenced = references.has(key)
      files.set(key, { type, digest, path, isReferenced, names: [...new Set(names.filter(isSafeFileName))] })
    }
  }

  const unavailable = new Map<string, CodedMessage>()
  const ignored: string[] = []
  for (const [name, key] of mismatches) {
    if (backup.checksums.has(name)) damagedFiles.add(name)
    else ignored.push(name)
    if (files.has(key)) continue
    if (!backup.checksums.size) throw createError('import.digest-mismatch', { path: name })
    unavailable.set(key, describeMismatch(name))
  }
  for (const path of backup.checksums.keys()) {
    const kind = classifyName(path)
    if (!kind || !('digest' in kind) || files.has(getAttachmentKey(kind))) continue
    damagedFiles.add(path)
    unavailable.getOrInsert(getAttachmentKey(kind), createMessage('import.file-missing', { path }))
  }
  return { files, unavailable, ignored }
}

/** Returns the sessions that have an intact file under `damaged/`. None of these files is imported. */
export async function verifyOriginals(entries: ArchiveEntry[], context: UnpackContext): Promise<Set<string>> {
  const { backup, readEntry, damagedFiles } = context
  const unverifiedPaths = new Set(backup.checksums.keys().filter((path) => classifyName(path)?.type === 'original'))
  const ids = new Set<string>()
  for (const entry of entries) {
    if (entry.kind.type !== 'original') continue
    const checksum = backup.checksums.get(entry.name)
    if (checksum && checksum !== (await catchDamage(hashContent(readEntry(entry)), context))) continue
    unverifiedPaths.delete(entry.name)
    if (entry.kind.id) ids.add(entry.kind.id)
  }
  for (const path of unverifiedPaths) damagedFiles.add(path)
  return ids
}
