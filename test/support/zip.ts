import { createHash } from 'node:crypto'
import { unzipSync, zipSync } from 'fflate'
import { MANIFEST_NAME } from '../../server/operations/transfer/manifest.ts'
import type { TestHome } from './home.ts'

export const computeSha256 = (content: Buffer | string) => createHash('sha256').update(content).digest('hex')

export const createZip = (files: Record<string, Buffer | string>, options = {}) =>
  Buffer.from(
    zipSync(Object.fromEntries(Object.entries(files).map(([name, data]) => [name, Buffer.from(data)])), options),
  )

export const extractZip = (archive: Buffer): Record<string, Buffer> =>
  Object.fromEntries(Object.entries(unzipSync(archive)).map(([name, data]) => [name, Buffer.from(data)]))

/** The entries of `archive` without its manifest, which has the time of the export. */
export function extractContent(archive: Buffer): Record<string, Buffer> {
  const { [MANIFEST_NAME]: _manifest, ...files } = extractZip(archive)
  return files
}

export const formatPlainLog = (log) => `${[log.headerLine, ...log.lines].join('\n')}\n`

/** Writes an attachment, and returns the content block that references it. */
export function writeAttachment(home: TestHome, type: 'image' | 'file', content: string, name?: string) {
  const digest = computeSha256(content)
  home.writeFile(
    `attachments/v1/${type === 'image' ? 'objects' : 'file-objects'}/${digest.slice(0, 2)}/${digest}`,
    content,
  )
  const mediaType = type === 'image' ? 'image/png' : undefined
  return { type, attachment: { attachmentId: `sha256:${digest}`, mediaType, name, bytes: content.length } }
}
