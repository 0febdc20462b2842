/** The ZIP entries for the attachments that a family's logs reference. */
import { lstatSync } from 'node:fs'
import {
  findAttachmentReferences,
  getAttachmentPath,
  getNamedAttachmentPath,
  IMAGE_EXTENSIONS,
  isSafeFileName,
} from '../../dsh/attachments.ts'
import type { Home } from '../../dsh/home.ts'
import { readPlainChunks } from '../../dsh/log/decode.ts'
import { computeFileDigest } from '../../filesystem/file-digest.ts'
import { FileWindow } from '../../filesystem/file-window.ts'
import { logUnlessAbsent } from '../../filesystem/read.ts'
import { isReadError } from './export-source.ts'
import type { ExportTracker } from './export-tracker.ts'
import type { ZipEntry } from './zip-encoder.ts'
import { getDamagedPath } from './zip-format.ts'

export function* readFileBytes(file: FileWindow): Generator<Buffer> {
  for (const { bytes } of readPlainChunks(file, 0)) yield bytes
}

/** Undefined unless `path` is a regular file that can be opened. */
export function openRegularFile(path: string): FileWindow | undefined {
  try {
    return lstatSync(path).isFile() ? new FileWindow(path) : undefined
  } catch (error) {
    if (!isReadError(error)) throw error
  }
}

export class FamilyAttachments {
  /** By the path in the family's directory. `sessionId` is the first session that references it. */
  readonly #attachments = new Map<string, { type: 'image' | 'file'; digest: string; sessionId: string }>()

  addReferences(lines: Buffer, sessionId: string): void {
    for (const { type, digest, name = '', mediaType = '' } of findAttachmentReferences(lines)) {
      const path =
        type === 'image'
          ? `media/sha256:${digest}.${IMAGE_EXTENSIONS.get(mediaType) ?? 'bin'}`
          : getNamedAttachmentPath(digest, isSafeFileName(name) ? name : 'file')
      this.#attachments.getOrInsert(path, { type, digest, sessionId })
    }
  }

  /** An attachment that does not match its digest goes under `damaged/`. */
  async *generateEntries(home: Home, tracker: ExportTracker): AsyncGenerator<ZipEntry> {
    for (const [index, [path, { type, digest, sessionId }]] of [...this.#attachments].entries()) {
      const sourcePath = getAttachmentPath(home, type, digest)
      const file = openRegularFile(sourcePath)
      try {
        const actual = file && (await computeFileDigest(sourcePath).catch(logUnlessAbsent))
        const isIntact = actual?.sha256 === digest
        if (!isIntact) tracker.recordGap('attachment', sessionId)
        const entryPath = isIntact ? path : getDamagedPath(`${digest}-${index + 1}`)
        if (file && actual) yield { path: entryPath, content: readFileBytes(file), compress: false }
      } finally {
        file?.close()
      }
    }
  }
}
