import { hash } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { imageSize } from 'image-size'
import { ignoreNotFound, memoizeByFileVersion } from '../../filesystem/read.ts'
import { getAttachmentPath, IMAGE_EXTENSIONS } from '../attachments.ts'

/** The fields of a reference that DSH compares with the file. */
export type ImageProperties = Partial<{ mediaType: string; bytes: number; width: number; height: number }>

const readersByPath = new Map<string, () => ImageProperties | undefined>()

function readImage(path: string, digest: string): ImageProperties | undefined {
  const content = ignoreNotFound(() => readFileSync(path))
  if (!content || hash('sha256', content) !== digest) return undefined
  try {
    const { type, width, height } = imageSize(content)
    const [mediaType] = IMAGE_EXTENSIONS.entries().find(([, extension]) => extension === type) ?? []
    return mediaType ? { mediaType, bytes: content.length, width, height } : {}
  } catch {
    // DSH decoded these bytes when it stored them, with another library.
    return {}
  }
}

/** Undefined unless the attachment store has the image, with the content that `digest` names. */
export function findImage(attachments: string, digest: string): ImageProperties | undefined {
  const path = getAttachmentPath({ attachments }, 'image', digest)
  return readersByPath.getOrInsertComputed(path, () => memoizeByFileVersion(path, () => readImage(path, digest)))()
}
