/** Attachments: the images and files that messages reference. DSH stores them by digest, shared between sessions. */
import { join } from 'node:path'
import { asRecord, asString, parseJsonObject } from '../model/json.ts'
import type { Home } from './home.ts'

/** File extension by media type, for the images that DSH accepts. SVG, which can contain scripts, is not one. */
export const IMAGE_EXTENSIONS = new Map([
  ['image/png', 'png'],
  ['image/jpeg', 'jpg'],
  ['image/webp', 'webp'],
  ['image/gif', 'gif'],
])

/** Returns undefined unless `attachmentId` is a SHA-256 digest, which prevents path traversal. */
export const parseAttachmentDigest = (attachmentId: string) => /^sha256:([0-9a-f]{64})$/.exec(attachmentId)?.[1]

export const getAttachmentPath = (home: Pick<Home, 'attachments'>, type: 'image' | 'file', digest: string) =>
  join(home.attachments, type === 'image' ? 'objects' : 'file-objects', digest.slice(0, 2), digest)

/** Returns the relative path, ending in `name`, that DSH gives to the model for a file. Exports use the same path. */
export const getNamedAttachmentPath = (digest: string, name: string) => `files/${digest.slice(0, 2)}/${digest}/${name}`

export const isSafeFileName = (name: string) =>
  name !== '.' && name !== '..' && /^[^/\\\p{Cc}]+$/u.test(name) && Buffer.byteLength(name) <= 255

/** Finds the attachment references in `lines`, in events of any type: DSH also needs those in queued prompts. */
export function findAttachmentReferences(lines: Buffer) {
  const ATTACHMENT_ID_KEY = '"attachmentId"'
  const references: { type: 'image' | 'file'; digest: string; name?: string; mediaType?: string }[] = []
  const candidateLines = lines.includes(ATTACHMENT_ID_KEY) ? lines.toString().split('\n') : []
  const values: unknown[] = candidateLines.filter((line) => line.includes(ATTACHMENT_ID_KEY)).map(parseJsonObject)
  for (const value of values) {
    const { type, attachment } = asRecord(value)
    const { attachmentId, name, mediaType } = asRecord(attachment)
    const digest = parseAttachmentDigest(asString(attachmentId) ?? '')
    if (digest && (type === 'image' || type === 'file'))
      references.push({ type, digest, name: asString(name), mediaType: asString(mediaType) })
    for (const child of Object.values(asRecord(value))) if (typeof child === 'object') values.push(child)
  }
  return references
}
